"""Memory that a worker shares with its parent, which can read it even after a crash."""

import mmap
import os
import struct
import time
from typing import NamedTuple

_STEP = struct.Struct("qd200p")
_STATUS = struct.Struct("i")


class Doing(NamedTuple):
    """The last step that the worker began. It should end by `due`, on the monotonic clock, or has if 0."""

    program: int
    due: float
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
        due = seconds and time.monotonic() + seconds
        _STEP.pack_into(self._memory, 0, program, due, culprit.encode(errors="replace"))

    @property
    def doing(self) -> Doing:
        program, due, culprit = _STEP.unpack_from(self._memory)
        return Doing(program, due, culprit.decode(errors="replace"))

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
