"""Room on Python's stack for code that recurses on the nesting of a program."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FRAMES = 20_000


@contextmanager
def deep_stack(frames: int = _FRAMES) -> Iterator[None]:
    """Lifts the recursion limit for a while. As a decorator: `@deep_stack()`."""
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, frames))
    try:
        yield
    finally:
        sys.setrecursionlimit(previous)


@contextmanager
def tree_work(frames: int = _FRAMES) -> Iterator[None]:
    """A deep stack, and no cycle collection: each full one would walk the growing tree and free nothing."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        with deep_stack(frames):
            yield
    finally:
        if collecting:
            gc.enable()
