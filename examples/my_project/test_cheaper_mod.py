from cheaper_mod import cheaper_mod


def test_cheaper_mod_is_sound(ircheck_fuzz):
    ircheck_fuzz([cheaper_mod], time=40, first=True)
