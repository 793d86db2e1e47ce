"""Interval arithmetic on arrays of floats, wide enough for any engine's rounding and order of operations.

Each element is a point (NaN and the infinities too), a finite interval, or *anything*: from -inf to inf,
NaN included. Ends are float64, whatever the dtype. Use all this under `np.errstate(all="ignore")`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ops import OPERATORS
from ircheck.ops.accuracy import FORMATS, finite_magnitude, widened
from ircheck.ops.error_function import erf
from ircheck.ops.families.datatype import convert
from ircheck.ops.families.unary import round_half_away

# A run of additions, or of multiplications, may be regrouped up to this many terms.
LONGEST_CHAIN = 64


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """The least and the greatest value of each element. Integers and booleans keep their own dtype."""

    low: Array
    high: Array
    chain: Chain | None = None

    def map(self, change: Callable[[Array], Any]) -> Span:
        low = change(self.low)
        return Span(low, low if self.high is self.low else change(self.high))

    def sure(self) -> Array:
        result: Array = (self.low == self.high) | (self.low != self.low)
        return result

    def is_point(self) -> bool:
        return self.low is self.high or bool(self.sure().all())

    def unbounded(self) -> Array:
        result: Array = (self.low == -np.inf) & (self.high == np.inf)
        return result

    def magnitude(self) -> Array:
        return np.maximum(finite_magnitude(self.low), finite_magnitude(self.high))


@dataclass(frozen=True, slots=True, eq=False)
class Chain:
    """The terms behind a sum or a product, which another engine may group in any way.

    No partial result exceeds `mass`, and the whole is a multiple of `grain` (0 if a term is uncertain).
    """

    kind: Literal["sum", "product"]
    count: int
    unrounded: Span
    mass: Array
    grain: Array


def point(x: Array) -> Span:
    value = widened(x) if dtype_of(x) in FLOATS else x
    return Span(value, value)


def or_anything(x: Span, where: Array) -> Span:
    if not where.any():
        return x
    return Span(np.where(where, -np.inf, x.low), np.where(where, np.inf, x.high), x.chain)


def hull(ends: Sequence[Array]) -> Span:
    """All that lies between these floats. Where only some are NaN or infinite, that is anything."""
    x = Span(functools.reduce(np.minimum, ends), functools.reduce(np.maximum, ends))
    finite = np.isfinite(x.low) & np.isfinite(x.high)
    if finite.all():
        return x
    return or_anything(x, ~finite & (x.low != x.high) & ~np.isnan(functools.reduce(np.fmin, ends)))


def rounded(x: Span, slack: Any, dtype: str) -> Span:
    """Widens by `slack`, and rounds the ends to the dtype, so that they overflow where it does."""
    # Adding a slack of 0.0 would lose the sign of -0.0.
    ends = [widened(convert(np.asarray(end), dtype)) for end in (x.low - slack, -(-x.high - slack))]
    return or_anything(hull(ends), np.asarray(slack == np.inf))


def off_by(x: Span, ulps: int, dtype: str) -> Array:
    form = FORMATS[dtype]
    return ulps * (form.epsilon * x.magnitude() + form.least)


def _corners(function: Callable[[Array, Array], Array], x: Span, y: Span) -> Span:
    """For a function that is monotonic in each operand."""
    lefts, rights = ([z.low] if z.low is z.high else [z.low, z.high] for z in (x, y))
    corners = hull([function(left, right) for left in lefts for right in rights])
    return or_anything(corners, x.unbounded() | y.unbounded())


def grain(x: Span) -> Array:
    """The greatest power of two that divides a point. It is inf for zero, NaN and the infinities."""
    mantissa, exponent = np.frexp(finite_magnitude(x.low))
    bits = np.ldexp(mantissa, 53).astype(np.int64)
    lowest = np.where(bits == 0, np.inf, np.ldexp(widened(bits & -bits), exponent - 53))
    return np.where(x.sure(), lowest, 0.0)


def _chain(x: Span, kind: Literal["sum", "product"]) -> Chain:
    if x.chain and x.chain.kind == kind and x.chain.count < LONGEST_CHAIN:
        return x.chain
    mass = x.magnitude() if kind == "sum" else np.maximum(x.magnitude(), 1)
    return Chain(kind, 1, Span(x.low, x.high), mass, grain(x))


def settle(chain: Chain, dtype: str) -> Span:
    """What every grouping of the terms may round to. With few enough bits, none rounds at all."""
    form, value = FORMATS[dtype], chain.unrounded
    growth = form.growth(chain.count)
    size, underflow = (chain.mass, 1.0) if chain.kind == "sum" else (value.magnitude(), chain.mass)
    exact = size < chain.grain * (2 / form.epsilon)
    if chain.kind == "product":
        exact &= (chain.grain >= form.least * chain.mass) & (size >= chain.grain) | (chain.grain == np.inf)
    slack = np.where(exact, 0.0, growth * size + chain.count * form.least * underflow)
    if chain.count > 2:
        overflows = chain.mass * (1 + growth) >= form.largest
        # A partial product may underflow to 0 before it meets an infinity.
        slack = np.where(overflows | (np.isinf(value.low) & (chain.kind == "product")), np.inf, slack)
    result = rounded(value, slack, dtype)
    return Span(result.low, result.high, chain)


def negate(x: Span) -> Span:
    chain = x.chain and Chain(
        x.chain.kind, x.chain.count, negate(x.chain.unrounded), x.chain.mass, x.chain.grain
    )
    return Span(-x.high, -x.low, chain)


def add(x: Span, y: Span, dtype: str) -> Span:
    a, b = _chain(x, "sum"), _chain(y, "sum")
    value = _corners(np.add, a.unrounded, b.unrounded)
    return settle(
        Chain("sum", a.count + b.count, value, a.mass + b.mass, np.minimum(a.grain, b.grain)), dtype
    )


def subtract(x: Span, y: Span, dtype: str) -> Span:
    return add(x, negate(y), dtype)


def multiply(x: Span, y: Span, dtype: str) -> Span:
    a, b = _chain(x, "product"), _chain(y, "product")
    value = _corners(np.multiply, a.unrounded, b.unrounded)
    # Zero times an uncertain number is exact: that gives a NaN here, which `fmin` drops.
    result = settle(
        Chain("product", a.count + b.count, value, a.mass * b.mass, np.fmin(a.grain * b.grain, np.inf)), dtype
    )
    if x is not y:
        return result
    return Span(np.where(result.unbounded(), -np.inf, np.maximum(result.low, 0)), result.high, result.chain)


def _undoes(result: Span, factor: Span, product: Span, dtype: str) -> Array:
    """Where `result` times `factor` is exactly `product`, so that a quotient or a root needs no rounding."""
    back = multiply(rounded(result, 0.0, dtype), Span(factor.low, factor.high), dtype)
    special = ~np.isfinite(factor.low) | (factor.low == 0)
    exact: Array = factor.sure() & product.sure() & (back.sure() & (back.low == product.low) | special)
    return exact


def divide(x: Span, y: Span, dtype: str) -> Span:
    value = or_anything(_corners(np.divide, x, y), (y.low <= 0) & (y.high >= 0) & ~y.sure())
    value = or_anything(value, (x.low <= 0) & (x.high >= 0) & ~x.sure() & (y.low == 0))
    return rounded(value, np.where(_undoes(value, y, x, dtype), 0.0, off_by(value, 2, dtype)), dtype)


def remainder(x: Span, y: Span, dtype: str) -> Span:
    quotient = unary("trunc", divide(x, y, dtype), dtype)
    value = or_anything(subtract(x, multiply(quotient, y, dtype), dtype), ~np.isfinite(quotient.low * y.low))
    sure, exact = x.sure() & y.sure(), np.fmod(x.low, y.low)
    return Span(np.where(sure, exact, value.low), np.where(sure, exact, value.high))


def power(x: Span, y: Span, dtype: str) -> Span:
    ends = _corners(np.float_power, x, y)
    # An even power is least at zero. Otherwise a base that is not positive has poles and gaps.
    nearest_zero = np.float_power(np.where(x.sure(), x.low, np.clip(0, x.low, x.high)), y.low)
    smooth = (x.low > 0) | (y.sure() & (x.sure() | (y.low >= 0) | (x.high < 0)))
    value = or_anything(hull([ends.low, ends.high, nearest_zero]), ~smooth)
    return rounded(value, off_by(value, FORMATS[dtype].library_ulps, dtype), dtype)


def extreme(function: np.ufunc, x: Span, y: Span) -> Span:
    return or_anything(Span(function(x.low, y.low), function(x.high, y.high)), x.unbounded() | y.unbounded())


_STEPS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": round_half_away,
}


def unary(name: str, x: Span, dtype: str) -> Span:
    if name == "neg":
        return negate(x)
    if name in _STEPS:
        return x.map(_STEPS[name])
    if name == "abs":
        nearest_zero = np.abs(np.clip(0, x.low, x.high))
        return or_anything(Span(nearest_zero, np.maximum(np.abs(x.low), np.abs(x.high))), x.unbounded())
    if name == "cosh":
        x = unary("abs", x, dtype)
    function = erf if name == "erf" else getattr(np, name)
    first, last = function(x.low), function(x.high)
    width = np.where(x.sure(), 0.0, x.high - x.low)
    if name in ("sin", "cos"):
        first, last = np.maximum(first - width, -1), np.minimum(first + width, 1)
    value = or_anything(hull([first, last]), x.unbounded())
    if name == "tan":
        value = or_anything(value, (width > 1) | (first > last))
    if name == "sqrt":
        exact = _undoes(value, rounded(value, 0.0, dtype), x, dtype)
        return rounded(value, np.where(exact, 0.0, off_by(value, 2, dtype)), dtype)
    form = FORMATS[dtype]
    slack = off_by(value, form.library_ulps, dtype)
    if OPERATORS[name].cancels_near_zero:
        # Compilers expand these into formulas that are only absolutely accurate near 0.
        slack = slack + form.library_ulps * form.epsilon
    result = rounded(value, slack, dtype)
    return (
        result.map(lambda end: np.where(np.isfinite(end), np.maximum(end, 0), end))
        if name == "exp"
        else result
    )
