"""Judges the floats of an engine, or of a pass, that may round and order them as it likes.

The interpreter runs the program once, and each float that it makes gets an interval of all the values that
rounding explains. Everything else must stay certain, so the other run takes the same path as this one.
"""

import itertools
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import Budget, Returned, Run, Trap
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS, Operator
from ircheck.ops.accuracy import finite_magnitude
from ircheck.ops.declaration import Arrays, Result, tensors_of
from ircheck.ops.domain import Scalar
from ircheck.ops.kernel import run_kernel
from ircheck.oracles.bounding.shadows import Known, Shadow, Shadows, sums_exactly, takes_shadows
from ircheck.oracles.bounding.span_domain import SpanDomain, Straddles
from ircheck.oracles.bounding.spans import Span, hull, or_anything, point, rounded
from ircheck.oracles.compare import all_parts, run_difference
from ircheck.oracles.work import call_works

# Each (rtol, atol) that a case file may get, tightest first.
_TOLERANCES = [
    (float(f"1e{-5 + relative}"), float(f"1e{-6 + absolute}"))
    for relative, absolute in sorted(itertools.product(range(5), range(6)), key=sum)
]

# The spans of tensors, by identity: closures, refs and data hand on the very array, so they need no rules.
# An entry goes when its array does, before another can get the id.
_Spans: TypeAlias = dict[int, tuple[weakref.ref[Array], Span | Shadow]]

_LONG_SUM, _MANY_LAYERS, _MANY_PRODUCTS = 16, 4, 1 << 18


@dataclass(frozen=True, slots=True)
class Undecided:
    """Rounding may change the path that the run takes, or something that is not a float."""

    reason: str


class Unsettled(Exception):
    """Leaves a run that is `Undecided`, or a later call of a closure that it made."""


class Bounds:
    """The reference `run`, and how far from it another may be."""

    def __init__(self, run: Run, spans: _Spans) -> None:
        self.run = run
        self._spans = spans

    def outside(self, run: Run) -> str | None:
        """Names the first part of a run, in its result or a `debug` argument, that rounding cannot explain.

        The two zeros count as equal.
        """
        return run_difference(self.run, run, self.first_outside)

    @np.errstate(all="ignore")
    def first_outside(self, expected: Array, actual: Array) -> tuple[tuple[int, ...], str] | None:
        span, got = _span(self._spans, expected), point(actual).low
        inside = ((span.low <= got) & (got <= span.high)) | ((got != got) & (span.low != span.low))
        inside |= span.unbounded()
        if inside.all():
            return None
        at = tuple(np.argwhere(~inside)[0].tolist())
        reach = "" if span.sure()[at] else f" (rounding explains {span.low[at]:.17g} to {span.high[at]:.17g})"
        return at, f"expected {expected[at]!s}{reach}, got {actual[at]!s}"

    @np.errstate(all="ignore")
    def meets(self, other: "Bounds") -> bool:
        """Whether each interval has a value in common with the same one of another program's run."""

        def apart(left: Array, right: Array) -> tuple[tuple[int, ...], str] | None:
            one, two = _span(self._spans, left), _span(other._spans, right)
            shared = ((one.low <= two.high) & (two.low <= one.high)) | ((left != left) & (right != right))
            return None if (shared | one.unbounded() | two.unbounded()).all() else ((), "they are apart")

        return run_difference(self.run, other.run, apart) is None

    @np.errstate(all="ignore")
    def reach(self, value: Array) -> Array:
        """How far rounding may move each element of a tensor in `run`."""
        span, centre = _span(self._spans, value), point(value).low
        distance = np.where(span.unbounded(), np.inf, np.maximum(span.high - centre, centre - span.low))
        return np.where(span.sure(), 0.0, distance)

    @np.errstate(all="ignore")
    def tolerance(self) -> tuple[float, float] | None:
        """The tightest (rtol, atol) that admits all of every interval, from (1e-5, 1e-6) to (0.1, 0.1)."""
        distances, sizes = [np.zeros(0)], [np.zeros(0)]
        for value in _tensors_in(self.run):
            if id(value) in self._spans:
                distances.append(self.reach(value).ravel())
                sizes.append(finite_magnitude(point(value).low).ravel())
        distance, size = np.concatenate(distances), np.concatenate(sizes)
        return next(((r, a) for r, a in _TOLERANCES if (distance <= a + r * size).all()), None)


def bound_run(module: Module, args: Sequence[Value], budget: Budget) -> Bounds | Undecided:
    spans: _Spans = {}
    shadows = Shadows() if _is_network(module, args) else None

    def observe(call: OpCall, operands: Arrays, result: Result) -> Result:
        operator, results = OPERATORS[call.op], tensors_of(result)
        known = [spans[id(x)][1] if id(x) in spans else None for x in operands]
        rounds = _may_round(operator, results[0])
        if not any(known) and (not rounds or (shadows and sums_exactly(call, operands, results[0]))):
            return result
        bounded: Sequence[Known]
        try:
            if shadows and takes_shadows(operator, operands, known, results):
                bounded = shadows.of_call(call, operands, known, results, rounds)
            else:
                given = [_span(spans, x) for x in operands]
                if not rounds and all(x.is_point() for x in given):
                    return result
                bounded = _bound_call(call, operands, given, results)
        except (Straddles, Trap) as straddles:
            what = straddles if isinstance(straddles, Straddles) else "whether it traps"
            raise Unsettled(f"in a call of {call.op}, rounding may decide {what}") from None
        # A reference may give an operand back, whose own span must stay.
        fresh = tuple([x.view() for x in results])
        for x, span in zip(fresh, bounded, strict=True):
            if span:
                _remember(spans, x, span)
        return fresh if isinstance(result, tuple) else fresh[0]

    try:
        return Bounds(interpret(module, args, budget, observe=observe), spans)
    except Unsettled as unsettled:
        return Undecided(str(unsettled))


def _is_network(module: Module, args: Sequence[Value]) -> bool:
    """Whether it has so many sums of products that interval arithmetic would be too slow, or too wide."""
    sums = [call for call in call_works(module, args) if call.terms]
    long = sum(call.terms >= _LONG_SUM for call in sums)
    return long >= _MANY_LAYERS or sum(call.results * call.terms for call in sums) >= _MANY_PRODUCTS


def _remember(spans: _Spans, x: Array, span: Span | Shadow) -> None:
    key = id(x)
    spans[key] = weakref.ref(x, lambda _: spans.pop(key)), span


def _span(spans: _Spans, x: Array) -> Span:
    if id(x) not in spans:
        return point(x)
    known = spans[id(x)][1]
    return known.span(x) if isinstance(known, Shadow) else known


def _may_round(operator: Operator, result: Array) -> bool:
    """Other operators only move or choose their operands' elements."""
    arithmetic = operator.scalar or operator.error or operator.rounds
    return bool(arithmetic) and dtype_of(result) in FLOATS


def _bound_call(call: OpCall, operands: Arrays, given: Sequence[Span], results: Arrays) -> list[Span | None]:
    """A span for each float result."""
    error = OPERATORS[call.op].error
    bounded: list[Span | None] = []
    for span, result in zip(_computed(call, operands, given), results, strict=True):
        if dtype_of(result) in FLOATS:
            declared = error(operands, call.attrs, result) if error and not bounded else None
            bounded.append(_around(result, span, declared))
        elif span.is_point() or not result.size:
            bounded.append(None)
        else:
            raise Straddles("the result")
    return bounded


def _computed(call: OpCall, operands: Arrays, given: Sequence[Span]) -> list[Span]:
    operator = OPERATORS[call.op]
    if operator.sorted_axis and (axis := operator.sorted_axis(call.attrs)) is not None:
        # The order may be open, but no sorted value falls when an element rises.
        ends = given[0].map(lambda end: operator.reference([end], call.attrs))
        return [or_anything(ends, np.asarray(given[0].unbounded().any(axis, keepdims=True)))]
    domain = SpanDomain(approximate_division=operator.error is not None)
    typed = list(zip(given, map(dtype_of, operands), strict=True))
    if operator.scalar:
        return [operator.scalar([Scalar(domain, dtype, x) for x, dtype in typed], call.attrs).raw]
    tensors = run_kernel(domain, operator, [domain.tensor(*pair) for pair in typed], call.attrs)
    return [domain.span_of(each) for each in (tensors if isinstance(tensors, tuple) else (tensors,))]


def _around(result: Array, computed: Span, error: Array | None) -> Span:
    """Joins what `compute` may give with the reference and its declared error, which allow other formulas."""
    centre = point(result).low
    ends = [computed.low, computed.high, centre]
    # Where no step can round, as in a sum of small integers, the declared error does not apply.
    exact = computed.sure() & (computed.low == centre)
    if error is not None:
        # A sum that starts from 0.0 never gives -0.0.
        exact &= (error < np.inf) & ~((centre == 0) & np.signbit(centre))
        declared = rounded(Span(centre, centre), error, dtype_of(result))
        ends += [declared.low, declared.high]
    whole = hull(ends)
    return Span(np.where(exact, centre, whole.low), np.where(exact, centre, whole.high), computed.chain)


def _tensors_in(run: Run) -> Iterator[Array]:
    values = [*run.debug, run.outcome.value] if isinstance(run.outcome, Returned) else run.debug
    return (part for part in all_parts(values) if isinstance(part, np.ndarray))
