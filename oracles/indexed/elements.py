"""Builds elements. Integers that come from sizes stay polynomials for as long as they cannot wrap."""

import math
import operator
from collections.abc import Sequence

from ircheck.ir.dtypes import FLOATS, INTEGERS, ITEM_BYTES
from ircheck.oracles.indexed import indices
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.polynomials import ZERO, Poly
from ircheck.oracles.indexed.structure import about_indices
from ircheck.oracles.symbolic.arithmetic import RANGES, Number
from ircheck.oracles.symbolic.terms import Term

RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
RELATIONS = ("eq", "ne", "lt", "le")
# A float64 holds every integer up to here.
_EXACT_FLOATS = 2**53


def from_index(facts: Facts, poly: Poly, dtype: str = "int64") -> Term:
    if poly.constant is not None:
        return facts.terms.constant(poly.constant, dtype)
    if (factor := poly.factor) and factor.op == "number" and factor.args[0].dtype == dtype:
        return factor.args[0]
    return facts.terms.make("index", dtype, (), poly)


def to_index(facts: Facts, x: Term) -> Poly:
    """The integer that an element holds."""
    if (exact := _exact(facts, x)) is not None:
        return exact
    if x.op in ("min", "max"):
        return indices.extreme(facts, x.op, *[to_index(facts, arg) for arg in x.args])
    if x.op == "cast" and x.args[0].dtype in INTEGERS:
        (low, high), (least, greatest) = x.args[0].range, RANGES[x.dtype]
        if least <= low and high <= greatest:
            return to_index(facts, x.args[0])
    return Poly.of(facts.terms.make("number", "int64", (x,)))


def _wrapped(x: Term) -> Poly | None:
    """A polynomial that gives this integer once it is wrapped."""
    if x.dtype not in INTEGERS or x.op not in ("constant", "index"):
        return None
    return Poly.of(x.value)


def _exact(facts: Facts, x: Term) -> Poly | None:
    poly = _wrapped(x)
    return poly if poly is None or x.op == "constant" or indices.fits(facts, poly, x.dtype) else None


def _both_exact(facts: Facts, x: Term, y: Term) -> tuple[Poly, Poly] | None:
    if "index" not in (x.op, y.op) or _wrapped(x) is None or _wrapped(y) is None:
        return None
    left, right = _exact(facts, x), _exact(facts, y)
    return None if left is None or right is None else (left, right)


def relation(facts: Facts, name: str, x: Poly, y: Poly) -> Term:
    if name in ("eq", "ne"):
        return facts.zero(x - y) if name == "eq" else facts.negated(facts.zero(x - y))
    return facts.natural(y - x - (name == "lt"))


def arithmetic(facts: Facts, name: str, x: Poly, y: Poly) -> Poly | None:
    """A primitive on unbounded integers. A divisor must be positive wherever the result is used."""
    if name in RING:
        return Poly.of(RING[name](x, y))
    if name in ("min", "max"):
        return indices.extreme(facts, name, x, y)
    if name not in ("div", "rem") or not facts.implies(facts.natural(y)):
        return None
    whole = indices.truncated(facts, x, y)
    return whole if name == "div" else x - whole * y


def primitive(facts: Facts, name: str, dtype: str, args: Sequence[Term]) -> Term:
    """`dtype` is the result's."""
    terms = facts.terms
    if name == "select":
        return _select(facts, *args)
    if name == "cast":
        return _cast(facts, args[0], dtype)
    if name in RELATIONS:
        return _compare(facts, name, *args)
    if len(args) == 2:
        return _binary(facts, name, *args)
    if name == "neg" and args[0].op == "index":
        return from_index(facts, -args[0].value, dtype)
    return facts.negated(args[0]) if name == "not" else terms.unary(name, args[0])


def _binary(facts: Facts, name: str, x: Term, y: Term) -> Term:
    if name in RING:
        left, right = _wrapped(x), _wrapped(y)
        if left is not None and right is not None:
            return from_index(facts, RING[name](left, right), x.dtype)
    elif pair := _both_exact(facts, x, y):
        defined = name not in ("div", "rem") or facts.implies(facts.natural(pair[1] - 1))
        if defined and (result := arithmetic(facts, name, *pair)) is not None:
            return from_index(facts, result, x.dtype)
    return facts.terms.binary(name, x, y)


def _compare(facts: Facts, name: str, x: Term, y: Term) -> Term:
    if pair := _both_exact(facts, x, y):
        return relation(facts, name, *pair)
    for chosen, other in ((x, y), (y, x)):
        if chosen.op == "select" and all(each.op == "constant" for each in (other, *chosen.args[1:])):
            pairs = [(arm, other) if chosen is x else (other, arm) for arm in chosen.args[1:]]
            return _select(facts, chosen.args[0], *[facts.terms.compare(name, *each) for each in pairs])
    if name == "lt" and y.op == "constant" and y.dtype == "float64" and 1 <= y.value <= _EXACT_FLOATS:
        # Rounding never takes a growing product of whole numbers back across a limit that is exact.
        count = _product_of_counts(facts, x)
        if count is not None and indices.magnitude(facts, count) < y.value:
            return facts.terms.true
    return facts.terms.compare(name, x, y)


def _product_of_counts(facts: Facts, x: Term) -> Poly | None:
    """Of a float that multiplies whole numbers from 1 up."""
    if x.op == "mul":
        left, right = [_product_of_counts(facts, arg) for arg in x.args]
        return None if left is None or right is None else left * right
    if x.op == "constant":
        return Poly.of(int(x.value)) if math.isfinite(x.value) and x.value >= 1 and x.value % 1 == 0 else None
    count = _exact(facts, x.args[0]) if x.op == "cast" else None
    return count if count is not None and facts.implies(facts.natural(count - 1)) else None


def _cast(facts: Facts, x: Term, dtype: str) -> Term:
    if dtype == "bool" != x.dtype:
        return _compare(facts, "ne", x, facts.terms.constant(0, x.dtype))
    narrows = ITEM_BYTES[dtype] <= ITEM_BYTES[x.dtype]
    if x.op == "index" and dtype in INTEGERS and (narrows or _exact(facts, x) is not None):
        return from_index(facts, x.value, dtype)
    return facts.terms.cast(x, dtype)


def _select(facts: Facts, condition: Term, then: Term, otherwise: Term) -> Term:
    terms = facts.terms
    if about_indices(condition) and then is not otherwise:
        condition = facts.settled(condition)
        left, right = _wrapped(then), _wrapped(otherwise)
        if left is not None and right is not None and "index" in (then.op, otherwise.op):
            return from_index(facts, indices.choice(facts, condition, left, right), then.dtype)
    if about_indices(then) and about_indices(otherwise):
        return terms.any_of([terms.both(condition, then), terms.both(facts.negated(condition), otherwise)])
    if condition.op == "not":
        return terms.select(condition.args[0], otherwise, then)
    return terms.select(condition, then, otherwise)


def identity(name: str, dtype: str) -> Number:
    """What a reduction by this primitive gives for no elements."""
    low, high = (-math.inf, math.inf) if dtype in FLOATS else RANGES[dtype]
    return {"add": 0, "mul": 1, "max": low, "min": high, "or": 0, "and": 1}[name]


def not_negative(facts: Facts, extent: Poly) -> Poly:
    return indices.extreme(facts, "max", extent, ZERO)
