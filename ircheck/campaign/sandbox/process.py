"""A process that runs functions for us, and that we can lose.

It is forked, so it can use whatever the user passed in, lambdas included, with nothing to import. A fork
leaves threads behind, though. If one hangs where there were some, it is started afresh from then on.
"""

import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, Protocol

from ircheck.campaign.sandbox.board import Board, Doing
from ircheck.campaign.sandbox.keeper import fork_worker, keep
from ircheck.campaign.sandbox.threads import has_new_threads
from ircheck.campaign.sandbox.worker import HANG_SIGNALS, Context, serve
from ircheck.ir.stack import deep_stack

_AFRESH = "from ircheck.campaign.sandbox.worker import serve_afresh; serve_afresh()"

# Any child closes these, or a keeper would not notice when we are killed.
_our_ends: set["Connection[Any, Any]"] = set()


def _close_our_ends() -> None:
    while _our_ends:
        _our_ends.pop().close()


os.register_at_fork(after_in_child=_close_our_ends)


class OutOfTime(Exception):
    """The deadline came before the answer."""


class Portable(Context, Protocol):
    def before_fork(self) -> None:
        """Loads what every worker would have to."""

    def pickled(self) -> bytes | None:
        """For a process that is not forked; None if there is no way."""


@dataclass(frozen=True, slots=True)
class Death:
    """`status` is the exit status, or minus the signal. `notes` are those of the last call."""

    status: int
    notes: Sequence[Any]
    doing: Doing

    @property
    def hung(self) -> bool:
        return -self.status in HANG_SIGNALS

    @property
    def from_outside(self) -> bool:
        return -self.status in (signal.SIGKILL, signal.SIGTERM)

    def __str__(self) -> str:
        if self.status >= 0:
            return f"exit status {self.status}"
        return next((each.name for each in signal.Signals if each == -self.status), f"signal {-self.status}")


@dataclass(frozen=True, slots=True)
class _Process:
    keeper: int
    connection: "Connection[Any, Any]"
    lifeline: "Connection[Any, Any]"
    board: Board
    lost_threads: bool


class Sandbox:
    """Runs one call at a time. A process starts when one is needed."""

    def __init__(self, context: Portable) -> None:
        # On the monotonic clock. After it, `collect` raises OutOfTime.
        self.deadline: float | None = None
        self._context = context
        self._process: _Process | None = None
        self._afresh: bytes | None = None
        self._call: tuple[Callable[..., object], tuple[object, ...]] = (print, ())
        self._worn = False
        self._spent_before = self._spent_now = 0.0

    @property
    def cpu_seconds(self) -> float:
        return self._spent_before + self._spent_now

    @property
    def doing(self) -> Doing:
        assert self._process
        return self._process.board.doing

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(self.deadline - time.monotonic(), 0)

    def fileno(self) -> int:
        """It is readable when `collect` has something to read."""
        assert self._process
        return self._process.connection.fileno()

    @deep_stack()
    def submit(self, function: Callable[..., object], *args: object) -> None:
        """Starts `function(inside, *args)`."""
        if self._worn:
            self.close()
        self._process = self._process or self._start()
        self._call = function, args
        # If it was killed while idle, `collect` says so.
        with suppress(ConnectionError):
            self._process.connection.send(self._call)

    @deep_stack()
    def collect(self, patiently: bool = False) -> Any:
        """The call's result, or a Death. An exception in the call is raised here.

        It ignores the deadline if it is to wait `patiently`.
        """
        assert self._process
        process, notes = self._process, list[object]()
        while True:
            if self.deadline and not patiently and not process.connection.poll(self.seconds_left):
                self.close()
                raise OutOfTime
            try:
                kind, content, self._spent_now, self._worn = process.connection.recv()
            except (EOFError, OSError):
                return self._mourn(process, notes, patiently)
            if kind == "note":
                notes.append(content)
            elif kind == "error":
                raise content
            else:
                return content

    def _mourn(self, process: _Process, notes: Sequence[object], patiently: bool) -> Any:
        status, doing = self._reap()
        death = Death(status, notes, doing)
        if not (death.hung and process.lost_threads and (pickled := self._context.pickled())):
            return death
        self._afresh = pickled
        self.submit(self._call[0], *self._call[1])
        return self.collect(patiently)

    def close(self) -> None:
        if self._process:
            self._reap()

    def _reap(self) -> tuple[int, Doing]:
        assert self._process
        process, self._process = self._process, None
        for end in (process.lifeline, process.connection):
            _our_ends.discard(end)
            end.close()
        _, own_status, usage = os.wait4(process.keeper, 0)
        self._spent_before += max(usage.ru_utime + usage.ru_stime, self._spent_now)
        self._spent_now, self._worn = 0.0, False
        ending = os.waitstatus_to_exitcode(own_status) or process.board.status, process.board.doing
        process.board.close()
        return ending

    def _start(self) -> _Process:
        self._context.before_fork()
        (ours, theirs), (their_line, our_line), board = Pipe(), Pipe(duplex=False), Board()
        _our_ends.update((ours, our_line))
        sys.stdout.flush()
        with warnings.catch_warnings():
            # About threads, which are dealt with here.
            warnings.simplefilter("ignore", DeprecationWarning)
            keeper = os.fork()
            if keeper == 0:
                self._keep(theirs, their_line, board)
        theirs.close()
        their_line.close()
        lost_threads = not self._afresh and has_new_threads()
        if lost_threads:
            our_line.send("threads")
        if self._afresh:
            ours.send(sys.path)
            ours.send_bytes(self._afresh)
        return _Process(keeper, ours, our_line, board, lost_threads)

    def _keep(
        self, connection: "Connection[Any, Any]", lifeline: "Connection[Any, Any]", board: Board
    ) -> NoReturn:
        def work() -> None:
            lifeline.close()
            if self._afresh:
                descriptors = connection.fileno(), board.descriptor
                for each in descriptors:
                    os.set_inheritable(each, True)
                os.execv(sys.executable, [sys.executable, "-c", _AFRESH, *map(str, descriptors)])
            serve(self._context, connection, board)

        try:
            worker = fork_worker(work)
            connection.close()
            keep(worker, lifeline, board)
            os._exit(0)
        finally:
            os._exit(1)
