from support.command import WRONG
from support.in_process import ircheck, ircheck_json

RULES = """
from ircheck.passes import Rule
RULE = Rule("add-zero", lambda x: x + 0, lambda x: x, ("int8", "float32"))
"""
RANKED = """
from ircheck.builder import op
from ircheck.passes import Rule
RULE = Rule("no-transpose", lambda x: op.transpose(x), lambda x: x, ("int8",), (...,), max_rank=2)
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


def test_a_proof_over_the_reals_has_to_be_asked_for(tmp_path):
    written(
        tmp_path,
        spread='let %f = cast(%x, dtype="float32"); %f * 5f + %f * 2f',
        joined='cast(%x, dtype="float32") * 7f',
    )
    files = ("verify", "spread.rly", "joined.rly")
    assert "--reals" in ircheck(*files, status=1, cwd=tmp_path).stdout
    assert ircheck_json(*files, "--reals", cwd=tmp_path)["verdict"] == "proved-over-reals"


def test_a_rule_with_ranks_gets_a_row_for_each(tmp_path):
    (tmp_path / "ranked.py").write_text(RANKED)
    rows = ircheck_json("rules", "ranked.py:RULE", status=1, cwd=tmp_path)["rules"]
    assert [(row["rank"], row["verdict"]) for row in rows] == [
        (0, "proved"),
        (1, "proved"),
        (2, "counterexample"),
    ]
    assert (
        "no-transpose (int8; rank 0, 1): proved"
        in ircheck("rules", "ranked.py:RULE", status=1, cwd=tmp_path).stdout
    )


def test_each_changed_place_of_a_long_program_gets_a_line(tmp_path):
    for name, step in (("long", "%a20 - 1"), ("short", "%a20 + -1")):
        lets = [f"let %a{at + 1} = {step if at == 20 else f'%a{at} * %x + 3'};" for at in range(40)]
        body = f"let %a0 = %x; {' '.join(lets)} %a40"
        (tmp_path / f"{name}.rly").write_text(
            f'#[version = "0.0.5"]\ndef @main(%x: Tensor[(?), int32]) {{ {body} }}'
        )
    report = ircheck_json("verify", "long.rly", "short.rly", cwd=tmp_path)
    assert report["places"] == [{"place": "%a21 = add", "verdict": "proved", "reason": "for all inputs"}]
