from support.command import ircheck, ircheck_json

from ircheck.campaign.hunt import hunt
from ircheck.campaign.mutants import all_mutants, find_mutant
from ircheck.campaign.settings import Settings

RARE = """#[version = "0.0.5"]
// case: {"args": [{"dtype": "int32", "shape": [], "data": [1]}]}
def @main(%x: int32) { BODY }
"""
MINE = """
import ircheck

def drop_everything(module):
    return ircheck.parse('#[version = "0.0.5"] def @main(%x: int32) { 0 }')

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
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "rare.rly").write_text(RARE.replace("BODY", "where(%x == 1234567, 1, 0)"))
    words = ("check", "rare.rly", "--passes", "mine.py:drop_everything")
    ircheck(*words, cwd=tmp_path)
    assert "drop_everything: wrong-result" in ircheck(*words, "--validate", status=1, cwd=tmp_path).stdout


def test_an_input_for_a_missed_branch_is_given_to_targets_too(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    program = RARE.replace("BODY", "if (%x == 1234567) { 1 } else { 0 }")
    (tmp_path / "rare.rly").write_text(program + '// replay: {"validate": true}\n')
    shown = ircheck("check", "rare.rly", "--target", "mine.py:zero", status=1, cwd=tmp_path).stdout
    assert "zero: wrong-result" in shown


def test_a_solver_only_mutant_is_hunted_with_validation():
    assert sum(mutant.solver_only for mutant in all_mutants().values()) >= 5
    settings = Settings(seed=0, programs=300, passes=("simplify",))
    found = hunt(find_mutant("simplify-difference-in-a-short"), settings, float("inf"), reduce=False)
    assert found.killed
    assert found.right_culprit
