"""The pipes to a compiler in another process."""

import os
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from ircheck.targets.kit.helper_time import helper_seconds
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.remote import Remote, RemoteError
from ircheck.targets.relay.format import ENVIRONMENT

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def remote():
    service = Path(__file__).with_name("stand_in.py")
    with closing(Remote("Toy", sys.executable, service, ENVIRONMENT, 200 << 20)) as made:
        yield made


def eventually(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_downloads_are_off_and_what_a_request_prints_is_kept_apart(remote, monkeypatch):
    monkeypatch.setenv("TOPHUB_LOCATION", "elsewhere")
    answer = remote.ask("environment", name="TOPHUB_LOCATION")
    assert (answer.result, answer.output) == ("NONE", '{"result": "not a reply"}\n')
    assert remote.ask("pids").output == ""


def test_an_error_comes_with_its_diagnostics_and_costs_only_the_child(remote):
    server, child = remote.ask("pids").result
    assert remote.ask("pids").result == [server, child]
    with pytest.raises(RemoteError, match="ValueError: no good") as raised:
        remote.ask("fail")
    assert raised.value.output == "a diagnostic\n"
    assert has_ended(child)
    assert remote.ask("pids").result[0] == server


def test_a_native_crash_is_an_abort(remote):
    with pytest.raises(Fault) as raised:
        remote.ask("segfault")
    assert (raised.value.kind, raised.value.cause) == ("abort", "SIGSEGV")
    assert remote.ask("allocate", size=3).result == 3


def test_the_callers_timer_limits_the_far_side_whose_time_is_counted(remote):
    remote.ask("pids")
    before = helper_seconds()
    signal.setitimer(signal.ITIMER_PROF, 0.5)
    try:
        with pytest.raises(Fault) as raised:
            remote.ask("spin", seconds=30)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    assert raised.value.kind == "hang"
    assert helper_seconds() - before > 0.3


def test_a_request_that_only_waits_is_a_hang(remote, tmp_path):
    with pytest.raises(Fault) as raised:
        remote.ask("sleep", note=str(tmp_path / "note"), wall_seconds=0.1)
    assert raised.value.kind == "hang"


def test_memory_is_capped(remote):
    assert remote.ask("allocate", size=20 << 20).result == 20 << 20
    with pytest.raises(RemoteError, match="MemoryError"):
        remote.ask("allocate", size=400 << 20)


def test_a_killed_worker_leaves_no_process_and_does_not_disturb_its_parent(remote, tmp_path):
    ours, note = remote.ask("pids").result, tmp_path / "note"
    if (worker := os.fork()) == 0:
        try:
            remote.ask("sleep", note=str(note))
        finally:
            os._exit(1)
    eventually(lambda: note.exists() and note.read_text().endswith("\n"))
    theirs = [int(each) for each in note.read_text().split()]
    assert not set(theirs) & set(ours)
    os.kill(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    eventually(lambda: all(map(has_ended, theirs)))
    assert remote.ask("pids").result == ours
    remote.close()
    assert all(map(has_ended, ours))


def test_a_far_side_that_was_killed_is_started_again(remote):
    server, _ = remote.ask("pids").result
    os.kill(server, signal.SIGKILL)
    eventually(lambda: has_ended(server))
    assert remote.ask("pids").result[0] != server
