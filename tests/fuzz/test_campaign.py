"""The seeded campaign. --ircheck-time, --ircheck-programs and --ircheck-seed make it longer or new."""


def test_engines_and_passes_agree(ircheck_fuzz):
    ircheck_fuzz(programs=600, seed=0)
