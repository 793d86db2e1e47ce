"""Room on Python's stack for code that recurses on the nesting of a program."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deep_stack(frames: int = 20_000) -> Iterator[None]:
    """Lifts the recursion limit for a while. As a decorator: `@deep_stack()`."""
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, frames))
    try:
        yield
    finally:
        sys.setrecursionlimit(previous)
