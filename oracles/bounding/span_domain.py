"""The interval instance of the scalar domain: any operator's `compute` also bounds its result.

A scalar holds a Span for every element of the result at once. Each `tabulate` and `total` puts a new axis
in front of those in use, so only a `fold` is a Python loop.
"""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, Array, array
from ircheck.ir.runs import TrapKind
from ircheck.ops.domain import Binary, Domain, Index, Relation, Scalar, State, Tensor, Unary
from ircheck.ops.families.datatype import convert
from ircheck.oracles.bounding import spans
from ircheck.oracles.bounding.spans import Chain, Span, hull, or_anything, point

# A long sum is taken in pieces, so that no array gets much larger than this.
_ELEMENTS_AT_ONCE = 1 << 16

_ON_FLOATS: dict[str, Callable[[Span, Span, str], Span]] = {
    "add": spans.add,
    "sub": spans.subtract,
    "mul": spans.multiply,
    "div": spans.divide,
    "rem": spans.remainder,
    "pow": spans.power,
    "min": lambda x, y, dtype: spans.extreme(np.minimum, x, y),
    "max": lambda x, y, dtype: spans.extreme(np.maximum, x, y),
}
_ON_INTEGERS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": lambda x, y: (x - np.fmod(x, y)) // y,
    "rem": np.fmod,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "shr": np.right_shift,
}


class Straddles(Exception):
    """Rounding may decide something that is not a float. The message says what."""


def _or_any(x: Span, where: Array, dtype: str) -> Span:
    """Gives up on some elements, whatever the dtype."""
    if dtype in FLOATS or not where.any():
        return or_anything(x, where)
    low, high = (array(limit, dtype) for limit in INTEGER_RANGE.get(dtype, (False, True)))
    return Span(np.where(where, low, x.low), np.where(where, high, x.high))


def _settled(x: Scalar, what: str) -> Array:
    span: Span = x.raw
    if not span.is_point():
        raise Straddles(what)
    return span.low


class SpanDomain(Domain):
    """With `approximate_division`, no quotient counts as exact, since it may become a product."""

    def __init__(self, *, approximate_division: bool) -> None:
        self._approximate_division = approximate_division
        self._axes: list[int] = []

    def tensor(self, span: Span, dtype: str) -> Tensor:
        return self._tensor(tuple(map(self.index, span.low.shape)), dtype, span.map(np.ravel))

    def span_of(self, tensor: Tensor) -> Span:
        flat: Span = self.tabulate_flat(tensor.shape, tensor.dtype, tensor.load).raw
        return flat.map(lambda end: end.reshape(self._sizes(tensor.shape)))

    def constant(self, value: int | float, dtype: str) -> Scalar:
        if dtype in INTEGER_RANGE:
            low, high = INTEGER_RANGE[dtype]
            value = (int(value) - low) % (high - low + 1) + low
        return Scalar(self, dtype, point(array(value, dtype)))

    def unary(self, name: Unary, x: Scalar) -> Scalar:
        if x.dtype in FLOATS:
            return Scalar(self, x.dtype, spans.unary(name, x.raw, x.dtype))
        if name == "neg":
            return 0 - x
        flipped = x.raw.map(np.invert)
        return Scalar(self, x.dtype, Span(flipped.high, flipped.low))

    def binary(self, name: Binary, x: Scalar, y: Scalar) -> Scalar:
        a, b, dtype = x.raw, y.raw, x.dtype
        if dtype in FLOATS:
            result = _ON_FLOATS[name](a, b, dtype)
            if name == "div" and self._approximate_division:
                result = spans.rounded(result, spans.off_by(result, 1, dtype), dtype)
            return Scalar(self, dtype, result)
        function = _ON_INTEGERS[name]
        low = function(a.low, b.low)
        if a.low is a.high and b.low is b.high:
            return Scalar(self, dtype, Span(low, low))
        if name in ("min", "max") or (dtype == "bool" and name in ("and", "or")):
            return Scalar(self, dtype, Span(low, function(a.high, b.high)))
        return Scalar(self, dtype, _or_any(Span(low, low), ~(a.sure() & b.sure()), dtype))

    def compare(self, name: Relation, x: Scalar, y: Scalar) -> Scalar:
        if name == "ne":
            return ~self.compare("eq", x, y)
        a, b = x.raw, y.raw
        if a is b:
            # A number equals itself wherever in its interval it is.
            surely = possibly = (a.low == a.low) & (name != "lt")
        elif name == "eq":
            surely, possibly = (a.low == b.high) & (a.high == b.low), (a.low <= b.high) & (b.low <= a.high)
        else:
            holds = np.less if name == "lt" else np.less_equal
            surely, possibly = holds(a.high, b.low), holds(a.low, b.high)
        if x.dtype in FLOATS:
            surely = surely & ~(a.unbounded() | b.unbounded())
        return Scalar(self, "bool", Span(surely, surely if (surely == possibly).all() else possibly))

    def cast(self, x: Scalar, dtype: str) -> Scalar:
        if dtype == "bool":
            return x.ne(0)
        span: Span = x.raw
        ends = span.map(lambda end: point(convert(np.asarray(end), dtype)).low)
        if x.dtype not in FLOATS:
            ends = ends if dtype in FLOATS else _or_any(ends, ~span.sure(), dtype)
        elif dtype in FLOATS:
            ends = hull([ends.low, ends.high])
        if dtype == "bfloat16":
            # TVM computes it in float32, and does not round a value that stays inside one kernel.
            wide = self.cast(x, "float32").raw
            ends = hull([ends.low, ends.high, wide.low, wide.high])
        return Scalar(self, dtype, ends)

    def select(self, condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
        test, a, b = condition.raw, then.raw, otherwise.raw
        low = np.where(test.low, a.low, b.low)
        if test.low is test.high:
            high = low if a.low is a.high and b.low is b.high else np.where(test.low, a.high, b.high)
            return Scalar(self, then.dtype, Span(low, high))
        ends = [low, np.where(test.high, a.low, b.low)]
        ends += [np.where(holds, a.high, b.high) for holds in (test.low, test.high)]
        if then.dtype in FLOATS:
            return Scalar(self, then.dtype, hull(ends))
        span = Span(functools.reduce(np.minimum, ends), functools.reduce(np.maximum, ends))
        return Scalar(self, then.dtype, span)

    def when(self, condition: Scalar, then: Callable[[], Scalar], otherwise: Scalar) -> Scalar:
        if not condition.raw.high.any():
            return otherwise
        if not self._axes:
            _settled(condition, "which way it goes")
        return self.select(condition, then(), otherwise)

    def require(self, condition: Scalar, trap: TrapKind) -> None:
        # The reference did not trap, so a condition that surely fails is on a path that is not taken.
        _settled(condition, "whether it traps")

    def fold(self, count: Scalar, start: State, step: Callable[[Scalar, State], State]) -> State:
        counts = _settled(count, "how long it loops")
        state = start
        for turn in range(int(counts.max(initial=0))):
            following = step(self.index(turn), state)
            state = tuple(map((count > turn).select, following, state)) if counts.ndim else following
        return state

    def total(self, extents: Index, dtype: str, term: Callable[[Index], Scalar]) -> Scalar:
        count, zero = self.product(extents), self.constant(0, dtype)
        longest = int(_settled(count, "how many terms it has").max(initial=0))
        piece = max(_ELEMENTS_AT_ONCE // math.prod(self._axes), 1)
        pieces = []
        for start in range(0, longest, piece):
            with self._across(start, min(start + piece, longest)) as position:
                terms = (position < count).select(term(self._unravel(position, extents)), zero)
                pieces.append(_summarize(terms.raw, dtype))
        if not pieces:
            return zero
        low, high, mass, grain = (np.stack(parts) for parts in zip(*pieces, strict=True))
        value = Span(low.sum(axis=0, dtype=low.dtype), high.sum(axis=0, dtype=low.dtype))
        if dtype not in FLOATS:
            return Scalar(self, dtype, _or_any(value, grain.min(axis=0) == 0, dtype))
        chain = Chain("sum", longest, hull([value.low, value.high]), mass.sum(axis=0), grain.min(axis=0))
        return Scalar(self, dtype, or_anything(spans.settle(chain, dtype), chain.mass == np.inf))

    def tabulate(self, shape: Index, dtype: str, element: Callable[[Index], Scalar]) -> Tensor:
        return self.tabulate_flat(shape, dtype, lambda position: element(self._unravel(position, shape)))

    def tabulate_flat(self, shape: Index, dtype: str, element: Callable[[Scalar], Scalar]) -> Tensor:
        self._require_one_at_a_time()
        count = math.prod(self._sizes(shape))
        span = point(np.zeros(0, NUMPY_DTYPE[dtype]))
        if count:
            with self._across(0, count) as position:
                span = element(position).raw
        # Two arrays even for a point, since `store` may part them.
        low, high = (np.broadcast_to(end, count).copy() for end in (span.low, span.high))
        return self._tensor(shape, dtype, Span(low, high))

    def store(self, tensor: Tensor, position: Scalar, value: Scalar) -> None:
        self._require_one_at_a_time()
        at = _settled(position, "where an element goes")
        tensor.raw.low[at], tensor.raw.high[at] = value.raw.low, value.raw.high

    def _require_one_at_a_time(self) -> None:
        if self._axes:
            raise Straddles("a tensor that it writes while it makes another")

    def _tensor(self, shape: Index, dtype: str, flat: Span) -> Tensor:
        def load(position: Scalar) -> Scalar:
            # A load under `when` also runs for the elements that it does not serve, so it is out of range.
            if not flat.low.size:
                return self.constant(0, dtype)
            at: Span = position.raw
            found = flat.map(lambda end: end.take(at.low, mode="clip"))
            return Scalar(self, dtype, found if at.low is at.high else _or_any(found, ~at.sure(), dtype))

        return Tensor(shape, dtype, load, self, flat)

    def _sizes(self, shape: Index) -> list[int]:
        return [int(_settled(size, "its shape")) for size in shape]

    @contextmanager
    def _across(self, start: int, stop: int) -> Iterator[Scalar]:
        positions = np.arange(start, stop).reshape(-1, *[1] * len(self._axes))
        self._axes.append(stop - start)
        yield Scalar(self, "int64", Span(positions, positions))
        self._axes.pop()

    def _unravel(self, position: Scalar, shape: Index) -> Index:
        index = []
        for size in shape[:0:-1]:
            index.append(position % size)
            position = position / size
        return (position, *index[::-1]) if shape else ()


def _summarize(terms: Span, dtype: str) -> tuple[Any, Any, Any, Any]:
    """Sums over the first axis: both ends, the magnitudes, and the finest grain."""
    low, high = (end.sum(axis=0, dtype=end.dtype) for end in (terms.low, terms.high))
    if dtype not in FLOATS:
        return low, high, low, terms.sure().all(axis=0)
    mass = np.where(terms.unbounded(), np.inf, terms.magnitude()).sum(axis=0)
    return low, high, mass, spans.grain(terms).min(axis=0)
