"""Arithmetic on sizes and indices that no polynomial gives. Each result holds wherever the facts do."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ircheck.ir.dims import Dim, DimCall, DimVar, terms_of
from ircheck.oracles.indexed.facts import TOO_MANY_ELEMENTS, Facts
from ircheck.oracles.indexed.polynomials import ONE, ZERO, Monomial, Poly, Shape, product, without
from ircheck.oracles.symbolic.arithmetic import RANGES
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.terms import Term


def choice(facts: Facts, condition: Term, then: Poly, otherwise: Poly) -> Poly:
    if condition.op == "not":
        return choice(facts, condition.args[0], otherwise, then)
    if then == otherwise or condition.op == "constant":
        return then if condition is facts.terms.true else otherwise
    # As in broadcasting, one side may give just what the other would.
    if condition.op == "zero":
        if (then - otherwise).over(condition.value) is not None:
            return otherwise
        extent = facts.places.get(otherwise.factor) if otherwise.factor else None
        if then == ZERO and extent and extent - 1 in (condition.value, -condition.value):
            return otherwise
    same, either = facts.zero(then - otherwise), facts.terms.any_of
    if facts.implies(either([facts.negated(condition), same])):
        return otherwise
    if facts.implies(either([condition, same])):
        return then
    return Poly.of(facts.terms.make("choice", "int64", (condition,), (then, otherwise)))


def extreme(facts: Facts, name: str, x: Poly, y: Poly) -> Poly:
    """`name` is "min" or "max"."""
    if (x - y).terms and (x - y).ordered()[0][1] < 0:
        x, y = y, x
    greater = facts.terms.false if facts.plainly_natural(y - x) else facts.natural(x - y)
    return choice(facts, greater, x, y) if name == "max" else choice(facts, greater, y, x)


def quotient(facts: Facts, dividend: Poly, divisor: Poly) -> Poly:
    """The floor. Nothing may depend on it where the divisor is not positive."""
    if divisor == ZERO:
        return ZERO
    whole, rest = dividend.divided(divisor)
    if rest == ZERO:
        return whole
    for shift in (0, -1, 1):
        if facts.below(rest - divisor * shift, divisor) is facts.terms.true:
            return whole + shift
    for inner in rest.factors():
        slope, others = rest.divided(Poly.of(inner))
        if inner.op == "quotient" and slope == ONE:
            inner_dividend, inner_divisor = inner.value
            return whole + quotient(facts, inner_dividend + others * inner_divisor, divisor * inner_divisor)
    for common, remaining in _shared_factors(facts, rest, divisor):
        coarse, fine = rest.divided(common)
        if facts.below(fine, common) is facts.terms.true:
            return whole + quotient(facts, coarse, remaining)
    if facts.implies(facts.below(rest, divisor)):
        return whole
    return whole + Poly.of(facts.terms.make("quotient", "int64", (), (rest, divisor)))


def _shared_factors(facts: Facts, dividend: Poly, divisor: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Ways to write the divisor as a product, whose first part is not negative and divides a term."""
    lead, lead_scale = divisor.ordered()[0]
    for monomial, scale in dividend.ordered():
        shared = tuple([factor for factor in dict.fromkeys(lead) if factor in monomial])
        common = Poly({shared: math.gcd(scale, lead_scale)})
        if (
            monomial
            and common != ONE
            and (remaining := divisor.over(common))
            and facts.plainly_natural(common)
        ):
            yield common, remaining


def truncated(facts: Facts, dividend: Poly, divisor: Poly) -> Poly:
    """The quotient toward zero, as `quotient` gives the floor."""
    natural = facts.settled(facts.natural(dividend))
    if natural is facts.terms.true:
        return quotient(facts, dividend, divisor)
    return choice(facts, natural, quotient(facts, dividend, divisor), -quotient(facts, -dividend, divisor))


def unflattened(facts: Facts, position: Poly, shape: Sequence[Poly]) -> Shape:
    """The index of a row-major position that is in range."""
    index = []
    for axis in reversed(range(len(shape))):
        outer = ZERO if all(size == ONE for size in shape[:axis]) else quotient(facts, position, shape[axis])
        index.append(ZERO if shape[axis] == ONE else position - outer * shape[axis])
        position = outer
    return tuple(index[::-1])


def size_of(facts: Facts, dim: Dim, named: Mapping[Any, Poly]) -> Poly:
    if isinstance(dim, DimVar):
        return named[dim]
    if not isinstance(dim, DimCall):
        terms = [
            product([size_of(facts, each, named) for each in part]) * scale for part, scale in terms_of(dim)
        ]
        return sum(terms, ZERO)
    left, right = size_of(facts, dim.left, named), size_of(facts, dim.right, named)
    if dim.function == "broadcast":
        return choice(facts, facts.zero(left - 1), right, left)
    if dim.function != "floordiv":
        return extreme(facts, dim.function, left, right)
    if not facts.implies(facts.natural(right - 1)):
        raise Undecided("a size is divided by one that may not be positive")
    return quotient(facts, left, right)


def fits(facts: Facts, poly: Poly, dtype: str) -> bool:
    """Whether a machine's integer holds it without wrapping."""
    low, high = RANGES[dtype]
    if magnitude(facts, poly) <= high and (low < 0 or facts.plainly_natural(poly)):
        return True
    return facts.implies(facts.below(poly - low, Poly.of(high - low + 1)))


def magnitude(facts: Facts, poly: Poly) -> int | float:
    """A bound on the absolute value."""
    return sum(abs(scale) * _largest_product(facts, monomial) for monomial, scale in poly.terms.items())


def _largest_product(facts: Facts, monomial: Monomial) -> int | float:
    largest = math.prod([_largest(facts, factor) for factor in monomial])
    for shape in facts.session.footprints if monomial else ():
        count = product(shape)
        if len(count.terms) != 1 or any(len(size.terms) != 1 for size in shape):
            continue
        [(factors, scale)] = count.terms.items()
        if without(factors, monomial) is None:
            continue
        if scale > 0 and all(facts.implies(facts.natural(Poly.of(factor) - 1)) for factor in factors):
            largest = min(largest, TOO_MANY_ELEMENTS // scale)
        elif all(len(part) <= 1 for size in shape for part in size.terms):
            largest = min(largest, TOO_MANY_ELEMENTS)
    return largest


def _largest(facts: Facts, factor: Term) -> int | float:
    match factor.op:
        case "size":
            return facts.session.largest
        case "place" if factor in facts.places:
            return magnitude(facts, facts.places[factor])
        case "quotient":
            return magnitude(facts, factor.value[0])
        case "choice":
            return max(magnitude(facts, each) for each in factor.value)
        case "number":
            return max(map(abs, factor.args[0].range))
    return math.inf
