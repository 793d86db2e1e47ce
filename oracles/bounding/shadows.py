"""Estimates rounding in a network, where interval arithmetic loses a digit in each layer.

Beside each float tensor runs a *shadow*, to which every operator adds noise several times as large as its
rounding. The noise cancels and grows as real errors do. The furthest that any element of a shadow strays,
times a margin, is how far every element of that tensor may be off.

Use all this under `np.errstate(all="ignore")`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import OpCall
from ircheck.ops import OPERATORS, Operator
from ircheck.ops.accuracy import FORMATS, widened
from ircheck.ops.declaration import Arrays, tensors_of
from ircheck.ops.families.datatype import HALF_FLOATS, convert
from ircheck.oracles.bounding.spans import Span, or_anything

_MARGIN = 8
# With fewer elements than this, a shadow may be near its tensor by chance, so more noise is tried.
_FEW = 32
_TRIALS = 8
# From this many elements on, interval arithmetic is too slow.
_MANY = 1 << 12
_SAMPLE = 512
_NOISE_PERIOD = 8_191


@dataclass(frozen=True, slots=True, eq=False)
class Shadow:
    """A NaN in `value` admits anything. `strayed` is the furthest that other trials went."""

    value: Array
    strayed: float = 0.0

    def reach(self, centre: Array) -> float:
        distance = np.abs(_workable(self.value) - _workable(centre))
        return max(self.strayed, float(distance.max(initial=0, where=np.isfinite(distance))))

    def span(self, centre: Array) -> Span:
        reach, wide = self.reach(centre), widened(centre)
        radius = reach and _MARGIN * (reach + FORMATS[dtype_of(centre)].least_normal)
        lost = (self.value != centre) & ~(np.isfinite(self.value) & np.isfinite(centre))
        return or_anything(Span(np.asarray(wide - radius), np.asarray(wide + radius)), np.asarray(lost))


# What is known of an operand. None if it is exact.
Known: TypeAlias = Span | Shadow | None


def takes_shadows(operator: Operator, operands: Arrays, known: Sequence[Known], results: Arrays) -> bool:
    """Interval arithmetic keeps what is exact, and all that can jump."""
    if operator.jumps or not all(dtype_of(x) in FLOATS and x.size for x in results):
        return False
    if any(isinstance(each, Shadow) for each in known):
        return True
    if not operator.products and max(x.size for x in (*operands, *results)) < _MANY:
        return False
    if any(known) or not operator.scalar:
        return True
    # Arithmetic on masks is exact, and noise on it would be multiplied by their huge values.
    return operator.error is not None or not all(map(_is_whole, operands))


def sums_exactly(call: OpCall, operands: Arrays, result: Array) -> bool:
    """Whether the call sums products of whole numbers that are too small for any order to round."""
    products = OPERATORS[call.op].products
    if not products or not all(map(_is_whole, operands)):
        return False
    x, y = operands
    largest = math.prod(float(np.abs(widened(each)).max(initial=0)) for each in operands)
    return largest * products.terms(x.shape, y.shape, call.attrs) * FORMATS[dtype_of(result)].epsilon < 2


class Shadows:
    """Makes the shadows of one run. Its noise is the same in every run."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._signs: Array = np.array([-1, 1], np.float32)[self._random.integers(2, size=_NOISE_PERIOD)]
        self._factors: dict[tuple[float, object], Array] = {}

    def of_call(
        self, call: OpCall, operands: Arrays, known: Sequence[Known], results: Arrays, rounds: bool
    ) -> list[Shadow]:
        pairs = list(zip(operands, known, strict=True))
        uncertain = [x.size for x, each in pairs if each]
        values = self._run(call, [self._noisy(*pair) for pair in pairs], results, rounds, bool(uncertain))
        strayed = [0.0] * len(values)
        if min(results[0].size, max(uncertain, default=_FEW)) < _FEW:
            for _ in range(_TRIALS):
                others = self._run(
                    call, [self._redrawn(*pair) for pair in pairs], results, rounds, bool(uncertain)
                )
                strayed = list(map(Shadow.reach, map(Shadow, others, strayed), results))
                values = [
                    np.where(np.isnan(other), other, x) for x, other in zip(values, others, strict=True)
                ]
        return list(map(Shadow, values, strayed))

    def _run(
        self, call: OpCall, operands: list[Array], results: Arrays, rounds: bool, noisy: bool
    ) -> list[Array]:
        operator, attrs, dtype = OPERATORS[call.op], call.attrs, dtype_of(results[0])
        if not rounds:
            return list(map(np.asarray, tensors_of(operator.reference(operands, attrs))))
        form = FORMATS[dtype]
        noise = form.epsilon * _roundings(call, operands, results[0])
        # Noise on the terms stands for rounding the partial sums, which shows where the terms cancel.
        if not (noisy and operator.scalar) and dtype_of(operands[operator.lead]) in FLOATS:
            operands[operator.lead] = self._scaled(operands[operator.lead], noise)
        if operator.products:
            x, y = (_workable(convert(each, dtype)) for each in operands)
            first, rest = operator.products.contract(x, y, attrs), []
        else:
            first, *rest = map(np.asarray, tensors_of(operator.reference(operands, attrs)))
        first = self._scaled(first, noise)
        if operator.cancels_near_zero:
            first = first + noise * self._noise(first.shape)
        first = convert(np.asarray(first), dtype)
        return [_without_overflow(operator, operands, first), *rest]

    def _noisy(self, x: Array, known: Known) -> Array:
        if isinstance(known, Span):
            reach = np.where(known.sure(), 0.0, np.maximum(known.high - widened(x), widened(x) - known.low))
            return self._moved(x, np.where(known.unbounded(), np.nan, reach / 2))
        return known.value if known else x

    def _redrawn(self, x: Array, known: Known) -> Array:
        if not isinstance(known, Shadow):
            return self._noisy(x, known)
        distance = np.where(known.value == x, 0.0, np.abs(widened(known.value) - widened(x)))
        return self._moved(x, np.maximum(distance, known.reach(x)) if x.size < _FEW else distance)

    def _moved(self, x: Array, distance: Array) -> Array:
        moved = convert(np.asarray(widened(x) + distance * self._noise(x.shape)), dtype_of(x))
        # A distance of less than one step must not be rounded away.
        stepped = np.nextafter(x, np.copysign(np.inf, self._noise(x.shape)).astype(x.dtype))
        return np.where((moved == x) & (distance > 0) & np.isfinite(x), stepped, moved)

    def _scaled(self, x: Array, noise: float) -> Array:
        """The noise leans to one side, as the errors of equal elements do."""
        wide = _workable(x)
        key = noise, wide.dtype
        if key not in self._factors:
            self._factors[key] = 1 + noise / 2 + noise * self._signs[:_NOISE_PERIOD].astype(wide.dtype)
        self._factors[key] = factors = _repeated(self._factors[key], x.size)
        return convert(np.asarray(wide * self._some(factors, x.shape)), dtype_of(x))

    def _noise(self, shape: tuple[int, ...]) -> Array:
        self._signs = _repeated(self._signs, math.prod(shape))
        return self._some(self._signs, shape)

    def _some(self, pool: Array, shape: tuple[int, ...]) -> Array:
        start = int(self._random.integers(_NOISE_PERIOD))
        return pool[start : start + math.prod(shape)].reshape(shape)


def _repeated(pool: Array, count: int) -> Array:
    """Enough to take `count` elements from any place in the first period."""
    enough = pool.size >= count + _NOISE_PERIOD
    return pool if enough else np.tile(pool[:_NOISE_PERIOD], count // _NOISE_PERIOD + 2)


def _without_overflow(operator: Operator, operands: Arrays, result: Array) -> Array:
    """Puts NaN where another order of the operations might overflow, or might not."""
    if operator.error and not operator.scalar:
        unsure = np.abs(result) > FORMATS[dtype_of(result)].largest / 16
    elif (unsure := np.isinf(result)).any() and operator.scalar:
        for x in operands:
            unsure = unsure & np.isfinite(x)
    return np.where(unsure, result.dtype.type(np.nan), result) if unsure.any() else result


def _roundings(call: OpCall, operands: Arrays, result: Array) -> float:
    """A call's noise in epsilons. The errors of a sum of n terms mostly cancel, to the root of n."""
    operator, x = OPERATORS[call.op], operands[0]
    if operator.scalar or not operator.error:
        return 2
    if operator.products:
        terms = operator.products.terms(x.shape, operands[1].shape, call.attrs)
    else:
        terms = max(x.size // result.size, *x.shape, 1)
    # Terms of one sign, and above all equal ones, can round the same way every time.
    scattered = any(map(_signs_scatter, operands[: 2 if operator.products else 1]))
    return 2 + math.sqrt(terms) + (0 if scattered else terms / 8)


def _signs_scatter(x: Array) -> bool:
    signs = np.sign(widened(x.reshape(-1)[:_SAMPLE]))
    return bool(np.count_nonzero(signs[1:] * signs[:-1] < 0) > signs.size / 10)


def _is_whole(x: Array) -> bool:
    flat = x.reshape(-1)
    return all((np.rint(each) == each).all() for each in map(_workable, (flat[:_SAMPLE], flat)))


def _workable(x: Array) -> Array:
    return x.astype(np.float32) if dtype_of(x) in HALF_FLOATS else x
