import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import WRONG, ircheck, ircheck_json

SMALL = ("--profile", "small", "--seed", 1, "--jobs", 1, "--operators", "add,subtract")


def test_json_has_what_scripts_rely_on(tmp_path):
    result = ircheck_json("fuzz", "--programs", 20, "--seed", 0, "--out", tmp_path)
    assert (result["programs"], result["findings"]) == (20, [])
    assert result["cpu_seconds"] > sum(result["stage_seconds"].values()) > 0
    assert result["mean_nodes"] > result["mean_operator_calls"] > result["inconclusive"] / 20
    assert 0 < result["features"]["closure"] <= 1
    assert Path(result["report"]).with_suffix(".json").is_file()


def test_a_finding_replays_reduces_merges_and_joins_the_corpus(tmp_path):
    mine = ("--passes", f"{WRONG}:swap_subtract")
    [finding] = ircheck_json("fuzz", *SMALL, "--programs", 20, *mine, status=1, cwd=tmp_path)["findings"]
    path = finding["path"]
    assert (
        "swap_subtract: wrong-result"
        in ircheck(*shlex.split(finding["command"])[1:], status=1, cwd=tmp_path).stdout
    )
    assert "A file never loads code" in ircheck("check", path, status=2, cwd=tmp_path).stderr
    assert "subtract" in ircheck("reduce", path, *mine, cwd=tmp_path).stdout
    merged = ircheck_json("report", "reports", "reports", "--out", "merged", status=1, cwd=tmp_path)
    assert (merged["programs"], merged["findings"][0]["count"]) == (20, finding["count"])
    ircheck("promote", path, "--name", "swapped", cwd=tmp_path)
    assert (tmp_path / "tests/corpus/swapped.rly").read_text() == finding["example"]["case_file"]
    assert not (tmp_path / path).exists()


def test_a_mutant_finding_fails_again_until_it_is_promoted(tmp_path):
    words = ("fuzz", "--mutant", "pe-else-assumes-true", "--passes", "pe", "--first", "--seed", 0)
    path = ircheck_json(*words, status=1, cwd=tmp_path)["findings"][0]["path"]
    ircheck("check", path, status=1, cwd=tmp_path)
    ircheck("promote", path, "--to", "corpus", cwd=tmp_path)
    ircheck("check", "corpus", cwd=tmp_path)


def test_a_pass_that_changes_nothing_shows_nothing(tmp_path):
    done = ircheck(
        "fuzz", *SMALL, "--programs", 5, "--passes", f"{WRONG}:nothing", "--out", tmp_path, status=3
    )
    assert "the pass nothing changed no program" in done.stdout


def test_a_pass_from_the_current_folder_may_print(tmp_path):
    (tmp_path / "mine.py").write_text(WRONG.read_text() + '\nprint("loading")\n')
    result = ircheck_json("fuzz", *SMALL, "--programs", 5, "--passes", "mine:copy_results", cwd=tmp_path)
    assert result["passes_changed"]["copy_results"] > 0


def test_settings_come_from_pyproject_unless_given(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.ircheck]\nprograms = 3\nseed = 9\npasses = ["copy"]\nout = "o"\n'
    )
    [settings] = ircheck_json("fuzz", "--seed", 4, cwd=tmp_path)["settings"]
    assert (settings["programs"], settings["seed"], settings["passes"]) == (3, 4, ["copy"])
    assert list((tmp_path / "o").glob("*.html"))
    (tmp_path / "pyproject.toml").write_text("[tool.ircheck]\ntime = 0.01\n")
    assert ircheck_json("fuzz", *SMALL, "--programs", 3, cwd=tmp_path)["programs"] == 3
    (tmp_path / "pyproject.toml").write_text("[tool.ircheck]\nprogram = 3\n")
    assert "did you mean programs?" in ircheck("fuzz", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--passes", "dec"), "did you mean dce?"),
        (("--passes", "no_such_module:f"), "cannot load no_such_module:f"),
        (("--operators", "ad"), "did you mean add?"),
        (("--passes", ""), "it is empty"),
        (("--shard", "3/2"), "from 1 to N"),
        (("--out", "/dev/null/x"), "cannot write"),
    ],
)
def test_bad_usage_is_a_clear_error(words, message, tmp_path):
    done = ircheck("fuzz", *words, "--json", status=2, cwd=tmp_path)
    assert message in done.stderr
    assert message in json.loads(done.stdout)["error"]


def test_a_campaign_of_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "campaign-1.json").write_text('{"format": 99}')
    assert "upgrade" in ircheck("report", tmp_path, status=2, cwd=tmp_path).stderr


def test_after_kill_9_findings_are_kept_no_worker_is_left_and_it_resumes(tmp_path):
    words = [
        "fuzz",
        *SMALL,
        "--jobs",
        2,
        "--programs",
        100,
        "--passes",
        f"{WRONG}:swap_subtract",
        "--out",
        tmp_path,
    ]
    line = [sys.executable, "-m", "ircheck", *map(str, words)]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        announced = process.stderr.readline()
        os.kill(process.pid, signal.SIGKILL)
        # The workers hold this pipe too, so it ends only when they have.
        process.stderr.read()
    assert Path(announced.rpartition(": ")[2].strip()).is_file()
    [stored] = [json.loads(path.read_text()) for path in tmp_path.glob("*.json")]
    assert stored["findings"]
    assert not stored["finished"]
    resumed = ircheck_json(*words, "--resume", status=1)
    assert (resumed["name"], resumed["programs"]) == (stored["name"], 100)
