"""The life of a worker: it runs the functions that its sandbox sends, one at a time."""

import gc
import os
import resource
import signal
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Protocol

from ircheck.campaign.sandbox.board import WALL_FACTOR, Board
from ircheck.ir.errors import InputError
from ircheck.ir.stack import deep_stack
from ircheck.targets.kit.helper_time import helper_seconds

HANG_SIGNALS = (signal.SIGPROF, signal.SIGALRM)
# Kernels pile up, and LLVM keeps a little memory for each module. A process that has grown by this much
# is replaced, unless it is young: a user's target may need that much from the start.
_MAX_GROWTH_KIB = 250 << 10
_YOUNG_CPU_SECONDS = 60
# A timer cannot be set much further ahead.
_LONGEST_SECONDS = 1e8


class Context(Protocol):
    def prepare(self, inside: "Inside") -> None:
        """Runs in each new worker, before its first call."""


class Inside:
    """What a function that runs in a worker is given."""

    def __init__(self, context: Any, connection: "Connection[Any, Any]", board: Board) -> None:
        self.context = context
        # What its lab gave it to keep, and the number of the program that it is at.
        self.cargo: Any = ()
        self.program = -1
        self._connection = connection
        self._board = board

    def note(self, note: object) -> None:
        """If the worker dies, the parent gets those of the call that it was in."""
        self._connection.send(("note", note, _cpu_seconds(), False))

    def allow(self, seconds: float, culprit: str = "") -> None:
        """The kernel ends the process after this much more CPU time, even in native code. 0 is no limit."""
        seconds = min(seconds, _LONGEST_SECONDS)
        self._board.begin(self.program, seconds, culprit)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * WALL_FACTOR)


@deep_stack()
def serve(context: Context, connection: "Connection[Any, Any]", board: Board) -> None:
    _detach()
    inside, prepared, me = Inside(context, connection, board), False, os.getpid()
    # A process that the user's code forks must not answer in our place.
    os.register_at_fork(after_in_child=connection.close)
    largest = _peak_kib() + _MAX_GROWTH_KIB
    while os.getpid() == me:
        function, args = connection.recv()
        try:
            if not prepared:
                context.prepare(inside)
                _settle_collector()
                prepared = True
            reply = ("result", function(inside, *args))
        except InputError as error:
            reply = ("error", InputError(str(error)))
        except Exception as error:
            reply = ("error", RuntimeError(f"in a worker: {error!r}\n{traceback.format_exc()}"))
        inside.allow(0)
        # The user's code may have closed it.
        with suppress(ValueError):
            sys.stdout.flush()
        spent = _cpu_seconds()
        connection.send((*reply, spent, spent > _YOUNG_CPU_SECONDS and _peak_kib() > largest))
        del function, args, reply
        gc.collect(1)


def _cpu_seconds() -> float:
    return time.process_time() + helper_seconds() + sum(os.times()[2:4])


def _peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _detach() -> None:
    for number in (*HANG_SIGNALS, signal.SIGTERM, signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # What a user's pass prints must not end up in the JSON on standard output.
    os.dup2(2, 1)


def _settle_collector() -> None:
    """Young cycles are collected while they are in the CPU's cache, and the rest after each call."""
    gc.freeze()
    gc.set_threshold(1_500, 500, 10)


def serve_afresh() -> None:
    """What a worker that was not forked runs. Its parent's import path and context come first."""
    connection, board = Connection(int(sys.argv[1])), Board(int(sys.argv[2]))
    sys.path[:] = connection.recv()
    try:
        serve(connection.recv(), connection, board)
    finally:
        # Without waiting for the threads of the user's libraries.
        os._exit(1)
