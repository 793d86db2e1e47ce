"""Whether a library has started threads in this process. A forked child would wait for them forever."""

import os


def _count() -> int:
    return len(os.listdir("/proc/self/task")) if os.path.isdir("/proc/self/task") else 1


# The pytest plugin imports this before any of the user's code, so it counts only pytest's own.
_AT_START = _count()


def has_new_threads() -> bool:
    """Ask just after a fork: a library that is ready for one has then stopped its threads."""
    return _count() > _AT_START
