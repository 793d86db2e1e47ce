"""Exit status 0 has to mean that something was judged, and found right."""

import json
import shlex

import pytest
from support import unruly, wrong
from support.campaigns import campaign
from support.command import TESTS, WRONG
from support.in_process import ircheck, ircheck_json

from ircheck.campaign.verdict import shortfall

UNRULY = TESTS / "support" / "unruly.py"


def scalar(number, dtype="int32"):
    return {"dtype": dtype, "shape": [], "data": [number]}


def write(folder, name, body, *cases, dtype="int32"):
    lines = [f"// case: {json.dumps(case)}" for case in cases]
    (folder / name).write_text("\n".join([*lines, f"def @main(%x: {dtype}) {{ {body} }}"]))


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, "add.rly", "%x + 1", {"args": [scalar(2)], "expect": scalar(3)})
    return tmp_path


@pytest.mark.parametrize(
    ("judged", "given", "least", "enough"),
    [(100, 50_000, None, True), (99, 50_000, None, False), (5, 50, None, True), (4, 50, None, False),
     (0, 0, None, False), (4, 50, 4, True), (100, 100, 101, False)],
)  # fmt: skip
def test_a_hundred_programs_or_a_tenth_are_enough(judged, given, least, enough):
    assert (shortfall(judged, given, least) is None) == enough


@pytest.mark.parametrize(
    ("pass_", "words"),
    [
        (unruly.mostly_declines, "mostly because: no"),
        (unruly.declines_what_it_would_rewrite, "rewrote nothing"),
        (unruly.only_tidies, "only tidied"),
    ],
)
def test_a_campaign_in_which_too_little_was_rewritten_and_compared_does_not_pass(tmp_path, pass_, words):
    summary = campaign(tmp_path, pass_, programs=12).run()
    assert summary.status() == 3
    assert words in summary.nothing_shown()


def test_a_pass_may_declare_that_tidying_is_its_job(tmp_path):
    assert campaign(tmp_path, unruly.tidies_on_purpose, programs=8).run().status() == 0


def test_each_pass_of_a_pipeline_has_to_rewrite(tmp_path):
    summary = campaign(tmp_path, unruly.sound, wrong.nothing, programs=12).run()
    assert (summary.status(), summary.to_json()["rewritten"]) == (3, 0)


def test_an_option_sets_how_many_are_needed(tmp_path):
    statuses = [campaign(tmp_path, unruly.sound, programs=8, min_tested=n).run().status() for n in (1, 9)]
    assert statuses == [0, 3]


@pytest.mark.parametrize("subject", [("--passes", f"{UNRULY}:declines"), ("--pass-command", "exit 3")])
@pytest.mark.parametrize("command", ["check", "verify", "opt"])
def test_a_recorded_result_does_not_make_up_for_a_pass_that_declined(folder, command, subject):
    ircheck(command, "add.rly", *subject, status=3, cwd=folder)


def test_one_file_that_was_not_judged_is_one_too_many(folder):
    write(folder, "other.rly", "%x * 2", {"args": [scalar(2)]})
    words = ("check", ".", "--passes", f"{UNRULY}:declines_what_it_would_rewrite")
    assert "too little was judged: 1 of 2" in ircheck(*words, status=3, cwd=folder).stdout
    assert "changed nothing in 1" in ircheck(*words, "--min-tested", 1, cwd=folder).stdout


def test_skipped_inputs_are_counted_beside_passed(folder):
    write(folder, "divide.rly", "6 / %x + 1", {"args": [scalar(2)]}, {"args": [scalar(0)]})
    shown = ircheck("check", "divide.rly", "--passes", f"{UNRULY}:sound", cwd=folder).stdout
    assert "1 passed (1 of their inputs skipped: the source traps" in shown


def test_verify_says_when_the_passes_changed_nothing(folder):
    assert (
        "changed nothing" in ircheck("verify", "add.rly", "--passes", f"{WRONG}:nothing", cwd=folder).stdout
    )


def test_a_pass_is_excused_only_by_what_it_declares(folder):
    cases = [{"args": [scalar(each, "float32")]} for each in ("nan", 1)]
    write(folder, "nan.rly", "isnan(%x)", *cases, dtype="float32")
    ircheck("check", "nan.rly", "--passes", f"{UNRULY}:forgets_nan", status=1, cwd=folder)
    excused = ircheck("check", "nan.rly", "--passes", f"{UNRULY}:assumes_finite", cwd=folder).stdout
    assert "assumes that there is no non-finite" in excused
    ircheck("verify", "nan.rly", "--passes", f"{UNRULY}:assumes_finite", status=3, cwd=folder)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("let %y = debug(%x); %x", "%x"),
        ("fn (%y: int32) { %x + %y }", "fn (%y: int32) { %x - %y }"),
        ("cast(%x, dtype='float32') * 0f", "0f"),
    ],
)
def test_each_saved_counterexample_fails_check(folder, before, after):
    write(folder, "before.rly", before.replace("'", '"'))
    write(folder, "after.rly", after)
    found = ircheck_json("verify", "before.rly", "after.rly", status=1, cwd=folder)
    ircheck(*shlex.split(found["command"])[1:], status=1, cwd=folder)


def test_a_report_with_a_shard_missing_does_not_pass(tmp_path):
    for shard in ("1/3", "3/3"):
        campaign(tmp_path, programs=6, shard=shard).run()
    assert "shards are missing: 2/3" in ircheck("report", ".", status=3, cwd=tmp_path).stdout
    campaign(tmp_path, programs=6, shard="2/3").run()
    ircheck("report", ".", cwd=tmp_path)


def test_a_good_campaign_does_not_carry_an_idle_one_in_a_report(tmp_path):
    campaign(tmp_path, programs=20).run()
    campaign(tmp_path, target=lambda module, args: unruly.declines(module), programs=2).run()
    ircheck("report", ".", status=3, cwd=tmp_path)


def test_every_case_file_under_a_folder_is_read(folder, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    write(elsewhere, "linked.rly", "%x", {"args": [scalar(2)], "expect": scalar(9)})
    write(folder, "LOUD.RLY", "%x", {"args": [scalar(2)], "expect": scalar(9)})
    (folder / "link").symlink_to(elsewhere)
    (folder / "circle").symlink_to(folder)
    assert len(ircheck_json("check", ".", status=1, cwd=folder)["failed"]) == 2
    (folder / "dangling").symlink_to(folder / "gone")
    assert "dangling" in ircheck("check", ".", status=2, cwd=folder).stderr


def test_generate_never_overwrites_another_program(tmp_path):
    for size in (10, 30, 30):
        ircheck("generate", "--programs", 1, "--size", size, "--out", ".", cwd=tmp_path)
    assert len(list(tmp_path.glob("*.rly"))) == 2


def test_a_fault_of_ours_is_not_taken_for_a_finding(folder, monkeypatch):
    monkeypatch.setattr("ircheck.campaign.examine.checking.replay", lambda _: 1 / 0)
    errors = ircheck("check", "add.rly", status=2, cwd=folder).stderr
    assert "ZeroDivisionError" in errors
    assert "Traceback" not in errors


def test_it_knows_its_version(tmp_path):
    assert ircheck("--version", cwd=tmp_path).stdout.startswith("ircheck 0.")


def test_a_change_that_main_never_reaches_was_not_judged(folder):
    (folder / "two.rly").write_text("def @other(%x: int32) { %x + 1 }\ndef @main(%x: int32) { %x }")
    for command in ("check", "verify"):
        done = ircheck(command, "two.rly", "--passes", f"{WRONG}:add_to_subtract", status=3, cwd=folder)
        assert "@main never calls" in done.stdout
    assert "- 1" in ircheck("opt", "two.rly", "--passes", f"{WRONG}:add_to_subtract", cwd=folder).stdout


def test_an_endless_result_is_found_under_a_large_budget(folder):
    words = ("check", "add.rly", "--passes", f"{UNRULY}:never_ends", "--steps", 50_000_000)
    assert "it diverges" in ircheck(*words, status=1, cwd=folder).stdout


def test_map_args_may_write_to_the_arguments(folder):
    words = ("add.rly", "--passes", f"{UNRULY}:shifts_in_place")
    ircheck("check", *words, "--validate", cwd=folder)
    assert ircheck_json("verify", *words, status=3, cwd=folder)["verdict"] == "unknown"


def stop_at_once(summary):
    raise KeyboardInterrupt


@pytest.mark.parametrize("length", [{"programs": 40}, {"time": 600}])
def test_a_campaign_that_was_stopped_is_held_to_what_it_was_to_do(tmp_path, length):
    summary = campaign(tmp_path, unruly.sound, on_progress=stop_at_once, **length).run()
    assert (summary.programs, summary.status()) == (1, 3)
    ircheck("report", ".", status=3, cwd=tmp_path)


def test_a_shard_that_was_stopped_at_once_is_missing(tmp_path):
    campaign(tmp_path, unruly.sound, shard="1/2").run()
    campaign(tmp_path, unruly.sound, shard="2/2", on_progress=stop_at_once).run()
    assert "shards are missing: 2/2" in ircheck("report", ".", status=3, cwd=tmp_path).stdout
    campaign(tmp_path, unruly.sound, shard="2/2").run()
    ircheck("report", ".", cwd=tmp_path)


def test_another_command_does_not_inherit_a_stopped_campaign(tmp_path):
    campaign(tmp_path, pass_command="cat", on_progress=stop_at_once).run()
    done = [campaign(tmp_path, pass_command=each, resume=True) for each in ("cat", "sed s/+/-/")]
    assert [each.summary.programs for each in done] == [1, 0]
