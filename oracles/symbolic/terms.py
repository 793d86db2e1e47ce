"""Scalar terms. Each is made once, so two programs that compute the same thing give the same object."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ircheck.ir.dtypes import FLOATS
from ircheck.oracles.symbolic.arithmetic import RANGES, Number, Range, calculate, number, result_range
from ircheck.oracles.symbolic.limits import Work

COMMUTATIVE = frozenset({"add", "mul", "min", "max", "and", "or", "xor", "eq", "same"})
_NO_RANGE = (0, -1)


@dataclass(slots=True, eq=False, repr=False)
class Term:
    """`op` is a primitive of the scalar domain, or one of these:

    constant, variable   `value` is the number, or the variable's name
    same                 two floats are one value: all NaNs are, and the two zeros are not
    guard                a `select` on booleans that `Guards` keeps in a normal form
    call                 an operator that stays uninterpreted; `value` is its `Signature`
    part                 element number `value` of a call's results

    An integer or a boolean always lies in `range`.
    """

    op: str
    dtype: str
    args: tuple[Term, ...]
    value: Any
    range: Range
    serial: int


class Terms:
    def __init__(self, work: Work) -> None:
        self.work = work
        self._made: dict[tuple[object, ...], Term] = {}
        self.false = self.constant(0, "bool")
        self.true = self.constant(1, "bool")

    def make(
        self, op: str, dtype: str, args: tuple[Term, ...], value: Any = None, within: Range | None = None
    ) -> Term:
        key = (op, dtype, args, value)
        term = self._made.get(key)
        if term is None:
            within = within or RANGES.get(dtype, _NO_RANGE)
            term = self._made[key] = Term(op, dtype, args, value, within, len(self._made))
        return term

    def constant(self, value: Number, dtype: str) -> Term:
        if dtype not in FLOATS and (known := self._made.get((dtype, value))):
            return known
        value = number(value, dtype)
        # As keys, Python takes 0.0 for -0.0 and no NaN for itself.
        key, within = (
            ((dtype, repr(value)), _NO_RANGE) if dtype in FLOATS else ((dtype, value), (value, value))
        )
        return self._made.setdefault(key, Term("constant", dtype, (), value, within, len(self._made)))

    def variable(self, name: str, dtype: str) -> Term:
        return self.make("variable", dtype, (), name)

    def unary(self, op: str, x: Term) -> Term:
        return x.args[0] if op == x.op == "not" else self._primitive(op, x.dtype, x)

    def binary(self, op: str, x: Term, y: Term) -> Term:
        if x.dtype == "bool":
            op = {"min": "and", "max": "or"}.get(op, op)
            if op in ("and", "or"):
                decides, neutral = (self.false, self.true) if op == "and" else (self.true, self.false)
                if x is decides or y is neutral or x is y:
                    return x
                if y is decides or x is neutral:
                    return y
        return self._primitive(op, x.dtype, x, y)

    def compare(self, op: str, x: Term, y: Term) -> Term:
        if op == "ne":
            return self.unary("not", self.compare("eq", x, y))
        if x.dtype in FLOATS:
            return self.true if op == "same" and x is y else self._primitive(op, "bool", x, y)
        if op == "le":
            return self.unary("not", self.compare("lt", y, x))
        below, above = x.range[1] < y.range[0], y.range[1] < x.range[0]
        if op == "lt":
            if below or x is y or y.range[1] <= x.range[0]:
                return self.true if below else self.false
            return self._primitive("lt", "bool", x, y)
        if below or above or x is y:
            return self.true if x is y else self.false
        return self._primitive("eq", "bool", x, y)

    def cast(self, x: Term, dtype: str) -> Term:
        if dtype == x.dtype:
            return x
        if dtype == "bool":
            return self.compare("ne", x, self.constant(0, x.dtype))
        if x.dtype == "bool":
            return self.select(x, self.constant(1, dtype), self.constant(0, dtype))
        return self._primitive("cast", dtype, x)

    def select(self, condition: Term, then: Term, otherwise: Term) -> Term:
        self.work.spend()
        if condition is self.true or then is otherwise:
            return then
        if condition is self.false:
            return otherwise
        if then is self.true and otherwise is self.false:
            return condition
        within = min(then.range[0], otherwise.range[0]), max(then.range[1], otherwise.range[1])
        return self.make("select", then.dtype, (condition, then, otherwise), None, within)

    def both(self, x: Term, y: Term) -> Term:
        return self.binary("and", x, y)

    def any_of(self, conditions: Iterable[Term]) -> Term:
        return functools.reduce(functools.partial(self.binary, "or"), conditions, self.false)

    def _primitive(self, op: str, dtype: str, *args: Term) -> Term:
        self.work.spend()
        first, last = args[0], args[-1]
        if first.op == last.op == "constant":
            return self.constant(calculate(op, [arg.value for arg in args], first.dtype, dtype), dtype)
        if op in COMMUTATIVE and first.serial > last.serial:
            args = (last, first)
        if dtype == "bool" or dtype in FLOATS or first.dtype in FLOATS:
            return self.make(op, dtype, args)
        low, high = result_range(op, [arg.range for arg in args], dtype)
        return self.constant(low, dtype) if low == high else self.make(op, dtype, args, None, (low, high))
