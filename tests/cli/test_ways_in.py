"""Passes that are commands, and campaigns on the user's own programs."""

import shlex

import pytest
from support.command import TESTS, WRONG, ircheck, ircheck_json

SMALL = ["--profile", "small", "--operators", "add,subtract,less", "--dtypes", "int32,bool", "--seed", 1]


def fuzz(folder, command, *more, status):
    words = ["--pass-command", command, "--jobs", 1, "--out", folder, *SMALL, *more]
    return ircheck_json("fuzz", *words, status=status)


def test_a_wrong_command_is_caught_reduced_and_replayed(tmp_path):
    [finding] = fuzz(tmp_path, "sed 's/ - / + /'", "--programs", 10, status=1)["findings"]
    assert finding["signature"] == "command: wrong-result (subtract)"
    assert finding["nodes"] <= 8
    ircheck(*shlex.split(finding["command"])[1:], status=1)


@pytest.mark.parametrize(
    ("command", "symptom", "words"),
    [
        ("echo oops >&2; exit 7", "command: crash status 7", "oops"),
        ("echo 'def @main('", "command: ill-formed", "no module"),
    ],
)
def test_a_command_that_fails_is_a_finding(tmp_path, command, symptom, words):
    [finding] = fuzz(tmp_path, command, "--programs", 2, status=1)["findings"]
    assert finding["symptom"] == symptom
    assert words in finding["example"]["message"]


def test_a_command_that_waits_forever_hangs(tmp_path):
    (tmp_path / "one.rly").write_text("def @main() { 1 }")
    done = ircheck("check", tmp_path, "--pass-command", "sleep 600", "--timeout", 0.3, status=1)
    assert "command: hang" in done.stdout


@pytest.mark.parametrize("command", ["cat", "exit 3"])
def test_a_command_that_changes_nothing_shows_nothing(tmp_path, command):
    assert fuzz(tmp_path, command, "--programs", 3, status=3)["nothing_shown"]


def test_a_command_that_is_missing_is_bad_usage(tmp_path):
    assert "cannot be run" in fuzz(tmp_path, "./no-such-tool", "--programs", 3, status=2)["error"]


def test_the_users_own_programs_are_mutated(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "a.rly").write_text("def @main(%x: int32, %y: int32) { (%x + %y) * (%y + 2) }")
    words = ["--from", tmp_path / "models", "--seed", 0, "--programs", 60, "--out", tmp_path / "out"]
    found = ircheck_json("fuzz", *words, "--passes", f"{WRONG}:add_to_subtract", status=1)
    assert found["findings"][0]["culprit"] == "add_to_subtract"
    assert not ircheck_json("fuzz", *words)["findings"]


def test_a_folder_with_nothing_to_mutate_is_refused(tmp_path):
    assert "no .rly file" in ircheck("fuzz", "--from", TESTS / "cli", "--out", tmp_path, status=2).stderr
