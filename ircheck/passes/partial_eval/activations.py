"""Which active calls are a recursion, and the fuel that a new call offers."""

import numpy as np

from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.fuel import FUEL, TOP, Levels
from ircheck.passes.partial_eval.values import Activation, Application, Closure, Compound, Partial, Subject


def subject_of(call: Application) -> Subject:
    closures = [arg.static.function if isinstance(arg.static, Closure) else None for arg in call.args]
    return (call.closure.function, *closures)


def offer(call: Application, previous: Activation | None, now: int) -> Levels:
    """A part of a structure, or a closure that another captured, was made before the whole."""
    values = (call.callee, *call.args)
    times = [value.born or now if isinstance(value.static, Compound | Closure) else now for value in values]
    patience = limits.PATIENCE - (previous.round + 1 if previous else 0)
    return FUEL.measure(times, [_integer(arg) for arg in call.args], patience)


def descends(previous: Activation, offered: Levels) -> bool:
    """Whether the times alone make progress: the recursion walks down a static structure."""
    assert previous.fuel is not TOP
    times = 1 + len(previous.call.args)
    return bool(FUEL.meet(previous.fuel[:times], offered[:times])[1])


def _integer(value: Partial) -> int | None:
    static = value.static
    if isinstance(static, np.ndarray) and not static.shape and static.dtype.kind in "iu":
        return int(static)
    return None
