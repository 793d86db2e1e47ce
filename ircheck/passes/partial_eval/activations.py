"""The calls whose bodies are being evaluated, each with the fuel that it has left."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ircheck.ir import Function
from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.fuel import FUEL, TOP, Fuel, Levels
from ircheck.passes.partial_eval.let_list import Checkpoint
from ircheck.passes.partial_eval.store import Store
from ircheck.passes.partial_eval.values import Application, Closure, Compound, Partial

# A function, with the function that each argument is a closure of. A map inside the closure that
# another map was given is thus no recursion.
Subject: TypeAlias = tuple[Function | None, ...]
Active: TypeAlias = Mapping[Subject, "Activation"]


@dataclass(slots=True, eq=False)
class Activation:
    call: Application
    fuel: Fuel
    # Its place in the trace, and how many activations of the same subject enclose it.
    index: int
    round: int
    start: Checkpoint
    work_before: int
    # The store of the residual function that it is unfolded into. None for that function's own body.
    store: Store | None
    # The outermost activation of its subject in that residual function, if that is another.
    first: Activation | None = None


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
