"""The big stack that programs run on. Its pages cost nothing until a run touches them."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import addressof, c_char

from ircheck.llvm.runtime import STATE

_STACK_BYTES = 512 << 20
# The top of the stack stays resident between runs.
_WARM_BYTES = 1 << 20
# Room under the deepest call for the runtime, kernels, the C library and signal handlers.
_SPARE_BYTES = 1 << 20

# A hook may start another run, which needs a stack of its own.
_idle: list[mmap.mmap] = []


@contextmanager
def big_stack(frame_bytes: int) -> Iterator[int]:
    """Sets the run's stack limit for frames of up to that size, and gives the top of the stack."""
    memory = _idle.pop() if _idle else mmap.mmap(-1, _STACK_BYTES, flags=mmap.MAP_PRIVATE)
    bottom = addressof(c_char.from_buffer(memory))
    top = bottom + _STACK_BYTES
    STATE.stack_limit = bottom + _SPARE_BYTES + frame_bytes
    STATE.stack_lowest = top
    try:
        yield top
    finally:
        if STATE.stack_lowest < top - _WARM_BYTES:
            memory.madvise(mmap.MADV_DONTNEED, 0, _STACK_BYTES - _WARM_BYTES)
        _idle.append(memory)
