"""The process between us and a worker. It runs no user's code, so it is always there to clean up.

Whatever the worker starts becomes the keeper's child once it is orphaned, even a daemon. When the worker
ends, or we do, by any signal, the keeper kills them all.
"""

import ctypes
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from ircheck.campaign.examine.board import Board

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_BLOCKED_SECONDS = 1.0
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
    threading.Thread(target=_follow, args=(worker, lifeline, board), daemon=True).start()
    while (ended := os.wait())[0] != worker:
        pass
    board.status = os.waitstatus_to_exitcode(ended[1])
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG):
            _kill_descendants()


def _follow(worker: int, lifeline: "Connection[Any, Any]", board: Board) -> None:
    number = signal.SIGKILL
    with suppress(EOFError, OSError):
        # We are told only if the worker may be waiting for a thread that the fork left behind.
        lifeline.recv()
        if _blocks(worker, lifeline, board):
            number = signal.SIGALRM
    with suppress(ProcessLookupError):
        os.kill(worker, number)


def _blocks(worker: int, lifeline: "Connection[Any, Any]", board: Board) -> bool:
    """Whether it falls asleep in a step with nobody to wake it, before the lifeline is closed."""
    import psutil

    with suppress(psutil.Error):
        process, before = psutil.Process(worker), None
        while not lifeline.poll(_BLOCKED_SECONDS):
            now = board.doing, process.cpu_times()
            asleep = now == before and board.doing.due and process.status() == psutil.STATUS_SLEEPING
            if asleep and process.num_threads() == 1 and not process.children():
                return True
            before = now
    return False


def _kill_descendants() -> None:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
