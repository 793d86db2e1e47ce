"""Memory that a worker shares with its parent, which can read it even after a crash."""

import mmap
import os
import struct
import time
from typing import NamedTuple

# A step that only waits uses no CPU time, so the wall clock has a limit too: this many times as long.
WALL_FACTOR = 10
_STEP = struct.Struct("qdd200p")
_STATUS = struct.Struct("i")


class Doing(NamedTuple):
    """The last step that the worker began. It should end by `due`, on the monotonic clock, or has if 0.

    At `given_up` it is a hang, even if it has used no CPU time.
    """

    program: int
    due: float
    given_up: float
    culprit: str

    @property
    def overdue(self) -> bool:
        return 0 < self.due < time.monotonic()


class Board:
    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = os.memfd_create("ircheck") if descriptor is None else descriptor
        os.ftruncate(self.descriptor, _STEP.size + _STATUS.size)
        self._memory = mmap.mmap(self.descriptor, 0)

    def begin(self, program: int, seconds: float, culprit: str) -> None:
        now = seconds and time.monotonic()
        times = now + seconds, now + seconds * WALL_FACTOR
        _STEP.pack_into(self._memory, 0, program, *times, culprit.encode(errors="replace"))

    @property
    def doing(self) -> Doing:
        program, due, given_up, culprit = _STEP.unpack_from(self._memory)
        return Doing(program, due, given_up, culprit.decode(errors="replace"))

    @property
    def status(self) -> int:
        """The worker's exit status, or minus the signal that ended it."""
        return int(_STATUS.unpack_from(self._memory, _STEP.size)[0])

    @status.setter
    def status(self, status: int) -> None:
        _STATUS.pack_into(self._memory, _STEP.size, status)

    def close(self) -> None:
        self._memory.close()
        os.close(self.descriptor)
