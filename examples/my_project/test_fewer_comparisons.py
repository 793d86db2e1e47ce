from fewer_comparisons import fewer_comparisons


def test_fewer_comparisons_is_sound(ircheck_fuzz):
    ircheck_fuzz([fewer_comparisons], programs=1_000)
