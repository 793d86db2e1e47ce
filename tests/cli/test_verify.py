from support.command import WRONG
from support.in_process import ircheck, ircheck_json

RULES = """
from ircheck.passes import Rule
RULE = Rule("add-zero", lambda x: x + 0, lambda x: x, ("int8", "float32"))
"""


def written(folder, **bodies):
    for name, body in bodies.items():
        (folder / f"{name}.rly").write_text(f'#[version = "0.0.5"]\ndef @main(%x: int32) {{ {body} }}')


def test_a_counterexample_is_saved_as_a_case_that_check_fails_on(tmp_path):
    written(tmp_path, before="if (%x == 1234567) { 1 } else { %x }", after="%x")
    report = ircheck_json("verify", "before.rly", "after.rly", status=1, cwd=tmp_path)
    assert report["verdict"] == "counterexample"
    assert report["args"] == [{"dtype": "int32", "shape": [], "data": [1234567]}]
    assert "expected 1, got 1234567" in ircheck("check", report["path"], status=1, cwd=tmp_path).stdout


def test_a_users_pass_is_verified_and_its_counterexample_replays(tmp_path):
    written(tmp_path, rare="if (%x == 1234567) { %x - 1 } else { 0 }")
    chosen = ("--passes", f"{WRONG}:swap_subtract")
    shown = ircheck("verify", "rare.rly", *chosen, "--out", "found", status=1, cwd=tmp_path).stdout
    assert "%x = 1234567" in shown
    ircheck("check", "found", *chosen, status=1, cwd=tmp_path)


def test_the_exit_status_tells_proved_from_unknown_and_from_bad_input(tmp_path):
    written(tmp_path, plain="%x * 2 + 0", other="%x + %x", test="%x > 0")
    assert ircheck_json("verify", "plain.rly", "--passes", "simplify,pe", cwd=tmp_path)["verdict"] == "proved"
    ircheck("verify", "plain.rly", "other.rly", "--solver-steps", 0, status=3, cwd=tmp_path)
    assert "had the type" in ircheck("verify", "plain.rly", "test.rly", status=2, cwd=tmp_path).stderr
    ircheck("verify", "plain.rly", status=2, cwd=tmp_path)


def test_a_users_rule_gets_a_verdict_for_each_dtype(tmp_path):
    (tmp_path / "rules_to_verify.py").write_text(RULES)
    rows = ircheck_json("rules", "rules_to_verify.py:RULE", status=1, cwd=tmp_path)["rules"]
    assert [(row["dtype"], row["verdict"]) for row in rows] == [
        ("int8", "proved"),
        ("float32", "counterexample"),
    ]
    assert "must be" in ircheck("rules", "rules_to_verify.py:Rule", status=2, cwd=tmp_path).stderr
