"""The process between us and a worker. It runs no user's code, so it is always there to clean up.

Whatever the worker starts becomes the keeper's child once it is orphaned, even a daemon. When the worker
ends, or we do, by any signal, the keeper kills them all.
"""

import ctypes
import itertools
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from ircheck.campaign.sandbox.board import Board

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_LOOK_EVERY = 1.0
_prctl = ctypes.CDLL(None).prctl


def fork_worker(work: Callable[[], object]) -> int:
    """Makes this process a keeper, and gives its worker's id."""
    # Out of reach of what is sent to our process group, such as Ctrl-C.
    os.setpgid(0, 0)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTTOU):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    if worker == 0:
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
        os.setpgid(0, 0)
        work()
        os._exit(1)
    return worker


def keep(worker: int, lifeline: "Connection[Any, Any]", board: Board) -> None:
    """Returns when nothing is left of the worker. Closing the other end of `lifeline` kills it."""
    hung = threading.Event()
    threading.Thread(target=_follow, args=(worker, lifeline, board, hung), daemon=True).start()
    while (ended := os.wait())[0] != worker:
        pass
    board.status = -signal.SIGALRM if hung.is_set() else os.waitstatus_to_exitcode(ended[1])
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG):
            _kill_descendants()


def _follow(worker: int, lifeline: "Connection[Any, Any]", board: Board, hung: threading.Event) -> None:
    """It keeps the wall clock too: the user's code may cancel the alarm, or be stopped at a prompt."""
    blocked: Iterator[bool] = itertools.repeat(False)
    with suppress(EOFError, OSError):
        while not hung.is_set():
            if lifeline.poll(_LOOK_EVERY):
                # We are told only if the worker may be waiting for a thread that the fork left behind.
                lifeline.recv()
                blocked = _blocked(worker, board)
            elif 0 < board.doing.given_up < time.monotonic() or next(blocked, False):
                hung.set()
    with suppress(ProcessLookupError):
        os.kill(worker, signal.SIGKILL)


def _blocked(worker: int, board: Board) -> Iterator[bool]:
    """Whether it has slept in one step since the last look, with nobody to wake it."""
    import psutil

    with suppress(psutil.Error):
        process, before = psutil.Process(worker), None
        while True:
            now = board.doing, process.cpu_times()
            asleep = now == before and board.doing.due > 0 and process.status() == psutil.STATUS_SLEEPING
            yield asleep and process.num_threads() == 1 and not process.children()
            before = now


def _kill_descendants() -> None:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
