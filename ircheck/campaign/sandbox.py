"""A forked process that runs functions for us, and that we can lose.

Forking lets it use whatever the user passed in, lambdas included, with nothing to pickle or import.
"""

import gc
import os
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from ircheck.ir.errors import InputError
from ircheck.ir.stack import deep_stack
from ircheck.targets.kit.helper_time import helper_seconds
from ircheck.targets.kit.registry import prepare_worker

# Kernels pile up, and LLVM keeps a little memory for each module. A process that has grown by this much
# is replaced, unless it is young: a user's target may need that much from the start.
_MAX_GROWTH_KIB = 250 << 10
_YOUNG_CPU_SECONDS = 60
# A step that only waits uses no CPU time, so the wall clock has a limit too: this many times as long.
WALL_FACTOR = 10
# A timer cannot be set much further ahead.
_LONGEST_SECONDS = 1e8
_HANG_SIGNALS = (signal.SIGPROF, signal.SIGALRM)

# A child closes these, or its siblings would not notice when the parent is killed.
_parent_ends: set["Connection[Any, Any]"] = set()


@dataclass(frozen=True, slots=True)
class Death:
    """`status` is the exit status, or minus the signal. `note` is the last one that the process left."""

    status: int
    note: Any

    @property
    def hung(self) -> bool:
        return -self.status in _HANG_SIGNALS

    def __str__(self) -> str:
        return signal.Signals(-self.status).name if self.status < 0 else f"exit status {self.status}"


class Inside:
    """What a function that runs in the sandbox is given."""

    def __init__(self, context: Any, connection: "Connection[Any, Any]") -> None:
        self.context = context
        self._connection = connection

    def note(self, note: object) -> None:
        self._connection.send(("note", note, _cpu_seconds(), False))

    @staticmethod
    def allow(seconds: float) -> None:
        """The kernel ends the process after this much more CPU time, even in native code. 0 is no limit."""
        seconds = min(seconds, _LONGEST_SECONDS)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * WALL_FACTOR)


class Sandbox:
    """Runs one call at a time. A process starts when one is needed, and runs `prepare` first."""

    def __init__(self, context: object, prepare: Callable[[], object]) -> None:
        self._context = context
        self._prepare = prepare
        self._process: tuple[int, Connection[Any, Any]] | None = None
        self._worn = False
        self._spent_before = self._spent_now = 0.0

    @property
    def cpu_seconds(self) -> float:
        return self._spent_before + self._spent_now

    def fileno(self) -> int:
        """It is readable when `collect` has something to read."""
        assert self._process
        return self._process[1].fileno()

    @deep_stack()
    def submit(self, function: Callable[..., object], *args: object) -> None:
        """Starts `function(inside, *args)`."""
        if self._worn:
            self.close()
        self._process = self._process or self._fork()
        # If it was killed while idle, `collect` says so.
        with suppress(ConnectionError):
            self._process[1].send((function, args))

    @deep_stack()
    def collect(self) -> Any:
        """The call's result, or a Death. An exception in the call is raised here."""
        assert self._process
        note = None
        while True:
            try:
                kind, content, self._spent_now, self._worn = self._process[1].recv()
            except (EOFError, OSError):
                return Death(self._reap(), note)
            if kind == "note":
                note = content
            elif kind == "error":
                raise content
            else:
                return content

    def close(self) -> None:
        if self._process:
            os.kill(self._process[0], signal.SIGKILL)
            self._reap()

    def _reap(self) -> int:
        assert self._process
        (pid, connection), self._process = self._process, None
        _parent_ends.discard(connection)
        connection.close()
        _, status, usage = os.wait4(pid, 0)
        self._spent_before += max(usage.ru_utime + usage.ru_stime, self._spent_now)
        self._spent_now, self._worn = 0.0, False
        return os.waitstatus_to_exitcode(status)

    def _fork(self) -> tuple[int, "Connection[Any, Any]"]:
        ours, theirs = Pipe()
        _parent_ends.add(ours)
        sys.stdout.flush()
        with warnings.catch_warnings():
            # pytest-xdist's workers have a thread, whose locks the child never takes.
            warnings.simplefilter("ignore", DeprecationWarning)
            pid = os.fork()
        if pid == 0:
            self._live(theirs)
        theirs.close()
        return pid, ours

    def _live(self, connection: "Connection[Any, Any]") -> NoReturn:
        try:
            _detach()
            prepare_worker()
            inside, prepared = Inside(self._context, connection), False
            largest = _peak_kib() + _MAX_GROWTH_KIB
            with deep_stack():
                while True:
                    function, args = connection.recv()
                    try:
                        if not prepared:
                            self._prepare()
                            _settle_collector()
                            prepared = True
                        reply = ("result", function(inside, *args))
                    except InputError as error:
                        reply = ("error", InputError(str(error)))
                    except Exception:
                        reply = ("error", RuntimeError(f"in a worker:\n{traceback.format_exc()}"))
                    inside.allow(0)
                    sys.stdout.flush()
                    spent = _cpu_seconds()
                    connection.send((*reply, spent, spent > _YOUNG_CPU_SECONDS and _peak_kib() > largest))
                    del function, args, reply
                    gc.collect(1)
        finally:
            os._exit(1)


def _cpu_seconds() -> float:
    return time.process_time() + helper_seconds()


def _peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _detach() -> None:
    while _parent_ends:
        _parent_ends.pop().close()
    # Ctrl-C is for the parent, which saves the campaign and then ends us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (*_HANG_SIGNALS, signal.SIGTERM, signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS):
        signal.signal(number, signal.SIG_DFL)
    # What a user's pass prints must not end up in the JSON on standard output.
    os.dup2(2, 1)


def _settle_collector() -> None:
    """Young cycles are collected while they are in the CPU's cache, and the rest after each call."""
    gc.freeze()
    gc.set_threshold(1_500, 500, 10)
