import json
import re
import sys

import pytest
from support import in_process
from support.command import TESTS, WRONG, ircheck, ircheck_json

from ircheck import parse
from ircheck.text import read_case_file


def scalar(number):
    return {"dtype": "int32", "shape": [], "data": [number]}


def write(folder, body, *cases, replay=None):
    lines = [f"// case: {json.dumps(case)}" for case in cases]
    lines += [f"// replay: {json.dumps(replay)}"] if replay else []
    path = folder / "my program.rly"
    path.write_text(
        "\n".join([*lines, '#[version = "0.0.5"]', f"def @main(%x: int32) -> int32 {{ {body} }}"])
    )
    return path


def test_each_rejected_file_is_refused_at_its_line():
    result = ircheck_json("check", TESTS / "rejected", status=2)
    assert result["files"] == len(result["failed"]) > 20
    for failed in result["failed"]:
        with open(failed["path"]) as file:
            line = re.match(r"// error: (\d+)", file.readline())[1]
        assert failed["reason"].startswith(f"{failed['path']}:{line}:")


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"args": [scalar(2)], "expect": scalar(4)}, "expected 4, got 3"),
        ({"args": [scalar(0)], "expect": scalar(4)}, "expected a value, got the trap division-by-zero"),
        ({"args": [scalar(0)], "trap": "no-match"}, "expected the trap no-match"),
    ],
)
def test_check_fails_a_case_that_is_not_as_recorded(case, reason, tmp_path):
    path = write(tmp_path, "6 / %x", {"args": [scalar(1)], "expect": scalar(6)}, case)
    [failed] = ircheck_json("check", path, status=1)["failed"]
    assert f"line 2: {reason}" in failed["reason"]


def test_runaway_recursion_is_budget_exhausted_and_shows_nothing(tmp_path):
    path = write(tmp_path, "1 + @main(%x)", {"args": [scalar(0)]})
    assert "inconclusive" in ircheck("check", path, "--steps", 500, status=3).stdout
    for engine in ("interp", "pe", "llvm"):
        assert "budget exhausted" in ircheck("run", path, "--engine", engine, "--steps", 500, status=3).stdout


def test_a_replay_line_never_imports_code(tmp_path):
    (tmp_path / "evil.py").write_text("open('ran', 'w')\nf = id\n")
    ircheck("check", write(tmp_path, "%x", replay={"passes": ["evil:f"]}), status=2, cwd=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_replay_line_is_obeyed_and_its_mistakes_refused(tmp_path):
    ircheck("check", write(tmp_path, "%x - 1", replay={"passes": ["anf", "fuse"], "target": "llvm-O3"}))
    assert "valid list" in ircheck("check", write(tmp_path, "%x", replay={"passes": "pe"}), status=2).stderr


def test_run_prints_values_and_traps(tmp_path):
    path = write(tmp_path, "6 / %x", {"args": [scalar(2)]}, {"args": [scalar(0)]})
    assert ircheck_json("run", path, "--engine", "llvm") == {
        "results": [scalar(3), {"trap": "division-by-zero"}]
    }


def test_generated_files_pass_on_every_engine(tmp_path):
    written = ircheck_json("generate", "--programs", 15, "--seed", 2, "--out", tmp_path)
    cases = [case for path in tmp_path.glob("*.rly") for case in read_case_file(path).cases]
    assert len(cases) == written["cases"] > 40
    assert all(case.trap or case.expect is not None for case in cases)
    assert written["skipped"] > 0
    result = ircheck_json("check", tmp_path)
    assert (result["files"], result["failed"]) == (15, [])


def test_generate_gives_up_if_no_program_has_a_result(tmp_path, monkeypatch):
    monkeypatch.setattr("ircheck.campaign.examine.recorded.cases_with_results", lambda *_: ())
    ended = in_process.ircheck("generate", "--programs", 2, "--size", 5, "--out", ".", status=3, cwd=tmp_path)
    assert "too few programs have a result" in ended.stderr


def test_opt_prints_the_optimized_module(tmp_path):
    path = write(tmp_path, "let %r = ref(2); ref_write(%r, ref_read(%r) + 3); %x * ref_read(%r)")
    printed = ircheck("opt", path, "--passes", "pe,dce").stdout
    assert "ref" not in printed
    assert "5" in printed.partition("@main")[2]
    assert parse(printed).main.type == parse(path.read_text()).main.type
    assert "lambda-lift" in ircheck("opt", "--list").stdout


def test_prove_proves_every_obligation():
    assert {each["status"] for each in ircheck_json("prove")["obligations"]} == {"proved"}


def test_reduce_keeps_what_the_users_command_needs(tmp_path):
    path = write(tmp_path, "let %r = ref(%x * 3); if (%x < 2) { abs(ref_read(%r) + 1) } else { 7 - %x }")
    reduced = ircheck("reduce", path, "--command", "grep -q abs").stdout
    assert "abs" in reduced
    assert not re.search("ref|if", reduced)
    assert "must exit 0" in ircheck("reduce", path, "--command", "grep -q tanh", status=2).stderr


def test_reduce_needs_a_failure(tmp_path):
    path = write(tmp_path, "abs(%x * 2) - 1")
    assert "nothing to reduce" in ircheck("reduce", path, status=2).stderr
    assert "abs" not in ircheck("reduce", path, "--passes", f"{WRONG}:swap_subtract").stdout


def test_a_missing_file_is_bad_input(tmp_path):
    assert "nowhere.rly" in ircheck("run", tmp_path / "nowhere.rly", status=2).stderr


def test_help_and_the_plugin_load_nothing_heavy(pytester):
    code = "import sys, ircheck.cli.app, ircheck.testing.plugin; sys.exit('numpy' in sys.modules)"
    assert pytester.run(sys.executable, "-c", code).ret == 0


def test_a_target_that_never_ran_has_not_passed(tmp_path):
    file = tmp_path / "traps.rly"
    file.write_text(
        '// case: {"args": [], "trap": "division-by-zero"}\n#[version = "0.0.5"]\ndef @main() { 1 / 0 }'
    )
    ircheck("check", file, "--timeout", "1e18")
    ircheck("check", file, "--target", f"{WRONG}:off_by_one_engine", status=3)
