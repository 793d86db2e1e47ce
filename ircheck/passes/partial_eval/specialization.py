"""Residual functions for the static part of a call. Calls with equal outlines share one.

A specialization is a global function. The holes of the outline are its parameters, be they arguments,
fields of arguments, or values that a closure captured.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ircheck.ir import Constructor, DimVar, FuncType, Global, Type
from ircheck.ir.types import free_names, substitute
from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.casts import Casts
from ircheck.passes.partial_eval.values import Application, Cell, Closure, Compound, Partial, Static, parts_of


@dataclass(frozen=True, slots=True)
class Outline:
    """The static part of a value, down to holes. `head` is what `sample` has besides its parts."""

    type: Type
    head: Hashable = None
    parts: tuple[Outline, ...] = ()
    sample: Static | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class CallOutline:
    callee: Outline
    args: tuple[Outline, ...]
    type_args: tuple[Type, ...]
    # The values that fill the holes in the call that was outlined, in order.
    holes: Sequence[Partial] = field(compare=False)

    @property
    def tells_nothing(self) -> bool:
        return all(arg.sample is None for arg in self.args)


def outline_call(call: Application, casts: Casts, other: Application | None = None) -> CallOutline | None:
    """What is static in `call`, and the same in `other`. None if no global function could stand for it."""
    if call.closure.function.dim_params or any(free_names(each) for each in call.type_args):
        return None
    if other and other.type_args != call.type_args:
        return None
    outliner = _Outliner(casts)
    other = other or call
    callee = outliner.outline(call.callee, other.callee)
    args = tuple(map(outliner.outline, call.args, other.args))
    holes = outliner.holes
    if callee.sample is None or len(holes) > limits.PARAMETERS or not outliner.closed:
        return None
    return CallOutline(callee, args, call.type_args, holes)


def whole_outline(call: Application, casts: Casts) -> CallOutline | None:
    """The outline of a call that is small enough for it to leave nothing out."""
    weight = call.callee.weight + sum(arg.weight for arg in call.args)
    return outline_call(call, casts) if weight <= limits.OUTLINE_SIZE else None


class _Outliner:
    def __init__(self, casts: Casts) -> None:
        self._casts = casts
        self._size = 0
        self.holes: list[Partial] = []
        # Whether every type in the outline could be written in a global function with no parameters.
        self.closed = True

    def outline(self, value: Partial, other: Partial) -> Outline:
        static, type_ = value.static, value.type
        # Keying on what a branch assumed would copy a loop once for each branch in it.
        wanted = not value.assumed and limits.allows(limits.OUTLINE_SIZE, self._size)
        head = _head(static) if wanted else None
        if free_names(type_):
            self.closed = False
        if head is None or (other is not value and head != _head(other.static)):
            if isinstance(type_, FuncType) and type_.generic:
                self.closed = False
            self.holes.append(value)
            return Outline(type_)
        self._size += 1
        mine = self._casts.fields(value) if isinstance(static, Compound) else parts_of(static)
        parts = [self.outline(part, twin) for part, twin in zip(mine, parts_of(other.static), strict=True)]
        return Outline(type_, head, tuple(parts), static)


def _head(static: Static | None) -> Hashable:
    """None for what must be a hole: a cell has an identity, and a name in a type has a scope."""
    if static is None or isinstance(static, Cell):
        return None
    if isinstance(static, Compound):
        return ("data", static.constructor.name) if static.constructor else ("tuple", len(static.fields))
    if isinstance(static, Closure):
        if any(isinstance(each, DimVar) or free_names(each) for each in static.names.values()):
            return None
        return static.function, tuple(static.names.values())
    if isinstance(static, Constructor):
        return "constructor", static.name
    assert isinstance(static, np.ndarray)
    return (static.shape, static.tobytes()) if static.nbytes <= limits.FOLDED_BYTES else None


class Specializations:
    """Names the specializations. Their bodies are made later, for those that residual code still calls."""

    def __init__(self, taken: Collection[str]) -> None:
        self._taken = taken
        self._globals: dict[CallOutline, Global] = {}
        self.outlines: dict[str, CallOutline] = {}

    def find(self, outline: CallOutline) -> Global | None:
        return self._globals.get(outline)

    def has_room(self) -> bool:
        return limits.allows(limits.SPECIALIZATIONS, len(self.outlines))

    def add(self, outline: CallOutline, call: Application) -> Global:
        number = 1
        while (name := f"{call.closure.name}_{number}") in self._taken or name in self.outlines:
            number += 1
        result = substitute(call.closure.function.result_type, call.names())
        self.outlines[name] = outline
        self._globals[outline] = Global(name, FuncType(tuple([hole.type for hole in outline.holes]), result))
        return self._globals[outline]
