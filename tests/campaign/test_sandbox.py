"""A user's code runs only where we can lose it."""

import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import unruly
from support.campaigns import campaign
from support.command import TESTS
from support.in_process import ircheck

UNRULY = TESTS / "support" / "unruly.py"
THREADED = """
from concurrent.futures import ThreadPoolExecutor
from ircheck.passes import fold_constants
pool = ThreadPoolExecutor(1)
pool.submit(int).result()
def good(module):
    return pool.submit(fold_constants, module).result()
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "add.rly").write_text("def @main(%x: int32) { %x + (1 + 2) }")
    return tmp_path


@pytest.mark.parametrize("command", ["check", "verify", "opt"])
@pytest.mark.parametrize(
    ("name", "words"),
    [("exits", "abort status 0"), ("segfaults", "abort SIGSEGV"), ("interrupts", "crash KeyboardInterrupt")],
)
def test_a_pass_that_ends_its_process_has_failed(folder, command, name, words):
    done = ircheck(command, "add.rly", "--passes", f"{UNRULY}:{name}", status=1, cwd=folder)
    assert words in done.stdout + done.stderr


@pytest.mark.parametrize(
    "words",
    [
        ("fuzz", "--passes", "leaves.py:f"),
        ("check", "add.rly", "--target", "leaves.py:f"),
        ("run", "add.rly", "--engine", "leaves.py:f"),
        ("rules", "leaves.py:f"),
    ],
)
def test_a_module_that_exits_as_it_is_imported_is_bad_input(folder, words):
    (folder / "leaves.py").write_text("import os\nos._exit(0)\n")
    assert "exit status 0" in ircheck(*words, status=2, cwd=folder).stderr


@pytest.mark.parametrize(
    ("pass_", "symptom"), [(unruly.late_call_hangs, "hang"), (unruly.late_call_segfaults, "abort SIGSEGV")]
)
def test_a_fault_that_needs_earlier_calls_is_a_finding_that_replays(tmp_path, pass_, symptom):
    [finding] = campaign(tmp_path, pass_, programs=100, timeout=0.5, first=True).run().findings
    assert finding.symptom == f"{pass_.__name__}: {symptom}"
    ircheck(*shlex.split(finding.command)[1:], status=1, cwd=os.getcwd())


def test_a_crash_is_seen_though_a_child_holds_the_pipe(tmp_path):
    [finding] = campaign(tmp_path, unruly.keeps_a_pool_then_segfaults, programs=3, first=True).run().findings
    assert "SIGSEGV" in finding.symptom


def test_a_message_that_is_no_text_is_still_stored_and_read(tmp_path):
    campaign(tmp_path, unruly.undecodable_message, programs=1).run()
    ircheck("report", ".", status=1, cwd=tmp_path)


def test_a_pass_that_is_still_waiting_when_time_runs_out_has_not_passed(tmp_path):
    summary = campaign(tmp_path, unruly.sleeps, time=0.3, programs=5, timeout=1).run()
    assert summary.status() == 3
    assert "sleeps was past its timeout" in summary.nothing_shown()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, None])
def test_no_process_that_a_pass_started_is_left(tmp_path, ending):
    length = ["--time", "600"] if ending else ["--programs", "2"]
    line = [sys.executable, "-m", "ircheck", "fuzz", "--passes", f"{UNRULY}:starts_a_daemon", "--jobs", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*line, *length], cwd=tmp_path, **pipes) as process:
        while not (tmp_path / "daemon").exists():
            assert process.poll() is None
            time.sleep(0.05)
        if ending:
            process.send_signal(ending)
        # The daemon holds these pipes too.
        process.communicate(timeout=120)
    daemon = int((tmp_path / "daemon").read_text())
    assert not psutil.pid_exists(daemon)


def test_a_commands_child_does_not_keep_us_waiting(folder):
    ircheck("check", "add.rly", "--pass-command", "sleep 600 & cat", "--timeout", 3, cwd=folder)


def test_a_commands_output_is_capped(folder):
    assert (
        "too much output" in ircheck("check", "add.rly", "--pass-command", "yes", status=1, cwd=folder).stdout
    )


def test_a_library_that_starts_threads_as_it_is_imported_works(pytester):
    pytester.makepyfile(threaded=THREADED)
    pytester.makepyfile(
        test_it="""
        import ircheck, threaded
        def test_it():
            module = ircheck.parse("def @main(%x: int32) { %x + (1 + 2) }")
            assert ircheck.assert_sound(module, [lambda m: threaded.good(m)])
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    pytester.makefile(".rly", add="def @main(%x: int32) { %x + (1 + 2) }")
    ircheck("check", "add.rly", "--passes", "threaded.py:good", cwd=pytester.path)


@pytest.mark.parametrize("name", ["cancels_the_alarm_and_sleeps", "stops"])
def test_the_timeout_needs_no_help_from_the_worker(folder, name):
    words = ("check", "add.rly", "--passes", f"{UNRULY}:{name}", "--timeout", 0.2)
    assert f"{name}: hang" in ircheck(*words, status=1, cwd=folder).stdout


def test_a_pass_may_leave_its_folder_and_close_its_output(tmp_path):
    assert campaign(tmp_path, unruly.leaves_a_mess, programs=3).run().status() == 0
