"""Symbolic values, and how those of several paths merge into one."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import DTYPE_NAME, Array, array
from ircheck.ir.nodes import Function, Var
from ircheck.ir.values import Data, Value
from ircheck.oracles.symbolic.guards import Guards
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.terms import Term, Terms


@dataclass(frozen=True, slots=True)
class Dense:
    """A tensor of a known shape, in row-major order."""

    shape: tuple[int, ...]
    dtype: str
    elements: tuple[Term, ...]

    def is_constant(self) -> bool:
        return all(element.op == "constant" for element in self.elements)

    def to_array(self) -> Array:
        return array([element.value for element in self.elements], self.dtype).reshape(self.shape)


@dataclass(frozen=True, slots=True, eq=False)
class Constructed:
    constructor: str
    fields: tuple[Symbolic, ...]


class Scope(dict[Var | DimVar, Any]):
    """One call's variables, and for each named dimension its sizes under their guards."""

    def __init__(self, outer: Scope | None) -> None:
        self.outer = outer

    def __missing__(self, name: Var | DimVar) -> Any:
        assert self.outer is not None, name
        return self.outer[name]


@dataclass(frozen=True, slots=True, eq=False)
class Closure:
    function: Function
    scope: Scope | None


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    """What was written to it later is in the path's store."""

    initial: Symbolic


@dataclass(frozen=True, slots=True, eq=False)
class OneOf:
    """Values that no `select` can merge: each has another shape or constructor, or is another object.

    On every path that holds the value, exactly one of the guards is true.
    """

    cases: tuple[tuple[Term, Symbolic], ...]


Symbolic: TypeAlias = "Dense | tuple[Symbolic, ...] | Constructed | Closure | Reference | OneOf"
Cases: TypeAlias = Sequence[tuple[Term, Any]]


def cases_of(value: Symbolic, guards: Guards) -> Cases:
    return value.cases if type(value) is OneOf else ((guards.true, value),)


def kind_of(value: Symbolic) -> Hashable:
    """Values of one kind differ only in their parts."""
    if isinstance(value, Dense):
        return value.shape, value.dtype
    if isinstance(value, Constructed):
        return value.constructor
    return len(value) if isinstance(value, tuple) else value


def lift(value: Value, terms: Terms) -> Symbolic:
    if isinstance(value, np.ndarray):
        terms.work.spend(value.size)
        dtype = DTYPE_NAME[value.dtype]
        return Dense(value.shape, dtype, tuple([terms.constant(x, dtype) for x in value.ravel().tolist()]))
    if isinstance(value, tuple):
        return tuple([lift(field, terms) for field in value])
    if isinstance(value, Data):
        return Constructed(value.constructor, tuple([lift(field, terms) for field in value.fields]))
    raise Undecided("an argument holds a function or a ref")


def merge(cases: Cases, guards: Guards) -> Symbolic:
    """One value for all the cases, of which exactly one holds."""
    first: Symbolic = cases[0][1]
    if all(value is first for _, value in cases):
        return first
    guards.terms.work.spend(len(cases))
    if isinstance(first, tuple):
        return tuple([merge([(g, value[at]) for g, value in cases], guards) for at in range(len(first))])
    kinds: dict[Hashable, list[tuple[Term, Term, Any]]] = {}
    for guard, value in cases:
        for inner, case in cases_of(value, guards):
            if (whole := guards.both(guard, inner)) is not guards.false:
                kinds.setdefault(kind_of(case), []).append((whole, guard, case))
    merged = [_merge_alike([(guard, case) for _, guard, case in kind], guards) for kind in kinds.values()]
    if len(merged) <= 1:
        return merged[0] if merged else first
    wholes = [guards.any_of([whole for whole, _, _ in kind]) for kind in kinds.values()]
    return OneOf(tuple(zip(wholes, merged, strict=True)))


def _merge_alike(cases: Cases, guards: Guards) -> Symbolic:
    last: Symbolic = cases[-1][1]
    if len(cases) > 1 and isinstance(last, Dense):
        select, elements = guards.terms.select, last.elements
        for guard, tensor in cases[-2::-1]:
            elements = tuple([select(guard, *pair) for pair in zip(tensor.elements, elements, strict=True)])
        return Dense(last.shape, last.dtype, elements)
    if len(cases) > 1 and isinstance(last, Constructed):
        fields = merge([(guard, data.fields) for guard, data in cases], guards)
        assert isinstance(fields, tuple)
        return Constructed(last.constructor, fields)
    return last
