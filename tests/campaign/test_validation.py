from support.command import ircheck_json
from support.in_process import ircheck

from ircheck.campaign.hunt import hunt
from ircheck.campaign.mutants import all_mutants, find_mutant
from ircheck.campaign.settings import Settings

RARE = """#[version = "0.0.5"]
// case: {"args": [{"dtype": "int32", "shape": [], "data": [1]}]}
def @main(%x: int32) { BODY }
"""
PASS = """
import ircheck

def drop_everything(module):
    return ircheck.parse('#[version = "0.0.5"] def @main(%x: int32) { 0 }')
"""
TARGET = """
def zero(module, args):
    return args[0] * 0
"""


def test_a_campaign_reports_the_share_of_each_verdict(tmp_path):
    words = ("--programs", 12, "--seed", 0, "--jobs", 1, "--passes", "simplify,pe", "--validate")
    report = ircheck_json("fuzz", *words, cwd=tmp_path)
    assert report["validations"] >= 12
    assert report["verdicts"]["proved"] + report["verdicts"]["bounded"] > 0.7
    assert "Verdicts of z3" in (tmp_path / report["report"]).read_text()
    assert "z3 verdicts   proved" in ircheck("report", "reports", cwd=tmp_path).stdout


def test_validation_finds_the_one_input_on_which_a_users_pass_is_wrong(tmp_path):
    (tmp_path / "rare_pass.py").write_text(PASS)
    (tmp_path / "rare.rly").write_text(RARE.replace("BODY", "where(%x == 1234567, 1, 0)"))
    words = ("check", "rare.rly", "--passes", "rare_pass.py:drop_everything")
    ircheck(*words, cwd=tmp_path)
    assert "drop_everything: wrong-result" in ircheck(*words, "--validate", status=1, cwd=tmp_path).stdout


def test_an_input_for_a_missed_branch_is_given_to_targets_too(tmp_path):
    (tmp_path / "rare_target.py").write_text(TARGET)
    program = RARE.replace("BODY", "if (%x == 1234567) { 1 } else { 0 }")
    (tmp_path / "rare.rly").write_text(program + '// replay: {"validate": true}\n')
    shown = ircheck("check", "rare.rly", "--target", "rare_target.py:zero", status=1, cwd=tmp_path).stdout
    assert "zero: wrong-result" in shown


def test_a_solver_only_mutant_is_hunted_with_validation():
    assert sum(mutant.solver_only for mutant in all_mutants().values()) >= 5
    settings = Settings(seed=0, programs=300, passes=("simplify",))
    found = hunt(find_mutant("simplify-different-by-a-hash"), settings, float("inf"), reduce=False)
    assert found.killed
    assert found.right_culprit
