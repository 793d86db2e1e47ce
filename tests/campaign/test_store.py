"""Stored campaigns are data: old ones open, and none decides what is written or where."""

import json

import pytest
from support.command import TESTS
from support.in_process import ircheck, ircheck_json

[OLD] = (TESTS / "stored" / "format-1").glob("*.json")
SAME_CAMPAIGN = ("--programs", 6, "--seed", 1, "--profile", "small", "--operators", "add,less")
MINE = "from support.wrong import add_to_subtract\ndef mine(module):\n    return add_to_subtract(module)\n"


def stored(folder, change=lambda data: None):
    data = json.loads(OLD.read_text())
    change(data)
    (folder / "out").mkdir()
    (folder / "out" / OLD.name).write_text(json.dumps(data))
    return data


def resume(folder):
    (folder / "old_pass.py").write_text(MINE)
    words = (
        "--dtypes",
        "int32,bool",
        "--passes",
        "old_pass.py:mine",
        "--out",
        "out",
        "--resume",
        "--jobs",
        1,
    )
    return ircheck_json("fuzz", *SAME_CAMPAIGN, *words, status=1, cwd=folder)


def test_format_1_opens_whole(tmp_path):
    old = stored(tmp_path)
    new = ircheck_json("report", "out", status=1, cwd=tmp_path)
    for key in ("programs", "cpu_seconds", "features", "mean_nodes", "settings", "missed_pairs"):
        assert new[key] == old[key]
    [before], [after] = old["findings"], new["findings"]
    for key in ("signature", "count", "file_name", "known", "program_number"):
        assert after[key] == before[key]
    assert after["example"].items() >= before["example"].items()
    assert (tmp_path / after["path"]).read_text() == before["example"]["case_file"]


def test_a_known_finding_of_format_1_stays_known(tmp_path):
    stored(tmp_path, lambda data: data["findings"][0].update(known=True))
    assert ircheck_json("report", "out", cwd=tmp_path)["findings"][0]["known"]


def test_a_stopped_campaign_of_format_1_resumes(tmp_path):
    old = stored(tmp_path, lambda data: data.update(finished=False))
    assert resume(tmp_path)["name"] == old["name"]


@pytest.mark.parametrize("name", ["conftest.rly", "../../conftest.py", "test_x-0123abcd.rly", "/etc/x.rly"])
def test_a_stored_name_is_never_written_to(tmp_path, name):
    def plant(data):
        data.update(name="../escaped", finished=False)
        data["findings"][0].update(file_name=name, path=name, symptom="test_x: crash")
        data["findings"][0]["example"]["script"] = "raise SystemExit"

    stored(tmp_path, plant)
    ircheck("report", "out", "--out", "out", status=1, cwd=tmp_path)
    resume(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {"out", "old_pass.py", "__pycache__"}
    [script] = {path.name for path in (tmp_path / "out").rglob("*.py")}
    assert script.startswith("test-x-crash-")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data.pop("tally"), "tally: Field required"),
        (lambda data: data.update(format="x"), "format"),
        (lambda data: data.update(seconds=float("nan")), "seconds"),
        (lambda data: data["tally"]["programs"].update(all="many"), "tally.programs.all"),
        (lambda data: data["settings"][0].update(shard=[1]), "shard"),
        (lambda data: data["findings"][0].update(example=None), "findings.0.example"),
    ],
)
def test_a_corrupt_campaign_is_bad_input(tmp_path, change, words):
    stored(tmp_path, change)
    errors = ircheck("report", "out", status=2, cwd=tmp_path).stderr
    assert errors.startswith(f"out/{OLD.name}: ")
    assert words in errors
