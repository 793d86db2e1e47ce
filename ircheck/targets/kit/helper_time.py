"""CPU time that this process's long-lived children have used, which the kernel tells only once they end."""

import os

_seconds: list[float] = [0.0]


def add_helper_seconds(seconds: float) -> None:
    _seconds[0] += seconds


def helper_seconds() -> float:
    return _seconds[0]


os.register_at_fork(after_in_child=lambda: add_helper_seconds(-helper_seconds()))
