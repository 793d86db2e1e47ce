"""The maximum or the mean of each window of an image."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMERIC, SIGNED, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import FORMATS, finite_magnitude, sum_error, widened
from ircheck.ops.attributes import FLAG, Attribute
from ircheck.ops.contraction import may_overflow
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.elementwise import WIDE_INTEGERS, Hazards, has_nan
from ircheck.ops.hazards import (
    EMPTY_REDUCTION,
    NAN_ORDER,
    REDUCTION_LIMIT,
    UNCHECKED_READ,
    UNCHECKED_SHAPE,
    WIDE_OVERFLOW,
)
from ircheck.ops.layout import along, need_rank, replaced
from ircheck.ops.reduction import Row
from ircheck.ops.seeds import alone, least_size, ranked
from ircheck.ops.shapes import ShapeChecks
from ircheck.ops.windows import (
    as_slice,
    count_for_each,
    layout_attribute,
    pick_layout,
    pick_slides,
    relaid,
    slide_attributes,
    slides,
    window_counts,
    within,
)

_USUAL = "NCHW"
_ATTRIBUTES = (
    Attribute("pool_size", count_for_each(2)),
    *slide_attributes(2),
    layout_attribute("layout", _USUAL),
    Attribute("ceil_mode", FLAG, False),
)


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x = operands[0]
    need_rank(x, 4, "x")
    batch, channels, *sizes = relaid(x.shape, attrs["layout"], _USUAL)
    counts = window_counts(checks, sizes, attrs["pool_size"], attrs)
    return TensorType(relaid((batch, channels, *counts), _USUAL, attrs["layout"]), x.dtype)


class _Axis(NamedTuple):
    """A spatial axis: where its windows start, their taps from there, and its extent with the padding."""

    number: int
    starts: range
    taps: range
    padded: range

    def parts(self, span: range) -> Iterator[range]:
        """The positions of each window that lie in `span`."""
        for start in self.starts:
            window = range(start, start + self.taps.stop, self.taps.step)
            yield window[within(window, span.start, span.stop)]


def _axes(x: Array, attrs: Attrs) -> Iterator[_Axis]:
    for letter, slide, taps in zip("HW", slides(attrs), attrs["pool_size"], strict=True):
        axis = attrs["layout"].index(letter)
        count: Any = slide.stops(x.shape[axis], taps, attrs["ceil_mode"])
        starts = range(-slide.before, count * slide.stride - slide.before, slide.stride)
        padded = range(-slide.before, x.shape[axis] + slide.after)
        yield _Axis(axis, starts, range(0, taps * slide.dilation, slide.dilation), padded)


def _reduce(function: np.ufunc, x: Array, start: int | float, attrs: Attrs) -> Array:
    """Reduces the part of each window that lies in x, one axis after the other."""
    # An axis that shrinks goes first, so that nothing on the way is larger than both x and the result.
    for axis in sorted(_axes(x, attrs), key=lambda each: len(each.starts) > x.shape[each.number]):
        reduced = np.empty(replaced(x.shape, axis.number, len(axis.starts)), x.dtype)
        source, targets = x.swapaxes(0, axis.number), reduced.swapaxes(0, axis.number)
        if len(axis.taps) < len(axis.starts):
            targets[...] = start
            for tap in axis.taps:
                places = range(axis.starts.start + tap, axis.starts.stop + tap, axis.starts.step)
                inside = within(places, 0, len(source))
                function(targets[inside], source[as_slice(places[inside])], out=targets[inside])
        else:
            for part, target in zip(axis.parts(range(len(source))), targets, strict=True):
                function.reduce(source[as_slice(part)], 0, x.dtype, target, initial=start)
        x = reduced
    return x


def _covered(x: Tensor, attrs: Attrs, index: Index, *, padded: bool = False) -> Row:
    """The taps of a window that fall in x. With `padded`, in its padding too: count those, no more."""
    image, channel, *window = relaid(index, attrs["layout"], _USUAL)
    sizes = relaid(x.shape, attrs["layout"], _USUAL)[2:]
    firsts, extents = [], []
    for slide, taps, stop, size in zip(slides(attrs), attrs["pool_size"], window, sizes, strict=True):
        start = stop * slide.stride - slide.before
        distances = (x.domain.index(0), size + slide.after - start) if padded else (0 - start, size - start)
        skipped, reached = [
            ((each.combine("max", 0) + (slide.dilation - 1)) / slide.dilation).combine("min", taps)
            for each in distances
        ]
        firsts.append(start + skipped * slide.dilation)
        extents.append(reached - skipped)

    def at(tap: Index) -> Scalar:
        places = [first + i * step for first, i, step in zip(firsts, tap, attrs["dilation"], strict=True)]
        return x.at(relaid((image, channel, *places), _USUAL, attrs["layout"]))

    return Row(x.domain, x.dtype, tuple(extents), at)


def _pool(
    name: str,
    element: Callable[[Tensor, Attrs, Index], Scalar],
    *flags: str,
    hazards: Hazards,
    **declaration: Any,
) -> None:
    def all_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
        if 0 in relaid(np.shape(result), attrs["layout"], "HW"):
            yield UNCHECKED_SHAPE
        yield from hazards(operands, attrs, result)

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
        return domain.tabulate(shape, operands[0].dtype, lambda index: element(operands[0], attrs, index))

    def pick(choose: Choices, seed: TensorType) -> Pick:
        x = ranked(seed, 4, 4)
        return alone(x, **_pick_windows(choose, x), **{each: choose.chance(0.4) for each in flags})

    declare(
        Operator(
            name=name,
            family="pooling",
            arguments=("x",),
            attributes=(*_ATTRIBUTES, *[Attribute(each, FLAG, False) for each in flags]),
            rule=_rule,
            compute=compute,
            hazards=all_hazards,
            empty_hazard=EMPTY_REDUCTION,
            pick=pick,
            **declaration,
        )
    )


def _pick_windows(choose: Choices, x: TensorType) -> dict[str, Any]:
    """Some window fits each axis that is not empty."""
    attrs = pick_slides(choose, 2)
    attrs |= {"layout": pick_layout(choose, _USUAL, "NHWC"), "ceil_mode": choose.chance(0.25)}
    sizes = [least_size(size) for size in relaid(x.shape, attrs["layout"], "HW")]
    taps = [choose.one_of((2, 3, 2, 1, 4))] * 2
    if choose.chance(0.5):
        taps = sizes if choose.chance(0.25) else [taps[0], choose.between(1, 3)]
    pairs = zip(slides(attrs), sizes, taps, strict=True)
    attrs["pool_size"] = tuple([max(min(each, slide.widest(size)), 1) for slide, size, each in pairs])
    if choose.chance(0.2):
        attrs["strides"] = attrs["pool_size"]
    return attrs


def _least(dtype: str) -> int | float:
    return -math.inf if dtype in FLOATS else INTEGER_RANGE[dtype][0]


def _max_pool(operands: Arrays, attrs: Attrs) -> Array:
    x = operands[0]
    if dtype_of(x) not in FLOATS:
        return _reduce(np.maximum, x, _least(dtype_of(x)), attrs)
    best = _reduce(np.maximum, widened(x), -math.inf, attrs)
    if (best == 0).any() and (np.signbit(x) & (x == 0)).any():
        best = np.copysign(best, _reduce(np.maximum, np.copysign(1.0, widened(x)), -1, attrs))
    return best.astype(x.dtype)


def _max_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    if has_nan(operands[0]):
        yield NAN_ORDER
    if np.any(result == np.array(-np.inf)):
        yield REDUCTION_LIMIT


_pool(
    "nn.max_pool2d",
    lambda x, attrs, index: _covered(x, attrs, index).fold(_least(x.dtype), lambda a, b: a.combine("max", b)),
    summary="`max` of each window, placed as in `nn.conv2d`; `ceil_mode` keeps a last one that overhangs. "
    "Padding never wins, and a window of nothing else gives the dtype's least value, -inf on floats.",
    dtypes=NUMERIC,
    reference=_max_pool,
    hazards=_max_hazards,
)


def _counted(x: Array, attrs: Attrs) -> Array:
    """How many elements each window averages, in a shape that broadcasts to the result."""
    total = np.array(1)
    for axis in _axes(x, attrs):
        span = axis.padded if attrs["count_include_pad"] else range(x.shape[axis.number])
        total = total * along(np.fromiter(map(len, axis.parts(span)), np.int64), axis.number, x.ndim)
    return total


def _avg_pool(operands: Arrays, attrs: Attrs) -> Array:
    x, divisor = operands[0], np.maximum(_counted(operands[0], attrs), 1)
    if dtype_of(x) in FLOATS:
        return np.asarray(_reduce(np.add, widened(x), 0, attrs) / divisor).astype(x.dtype)
    wide = np.int64 if dtype_of(x) in SIGNED else np.uint64
    total, divisor = _reduce(np.add, x, 0, attrs).astype(wide), divisor.astype(wide)
    return np.asarray((total - np.fmod(total, divisor)) // divisor).astype(x.dtype)


def _avg_element(x: Tensor, attrs: Attrs, index: Index) -> Scalar:
    divisor = _covered(x, attrs, index, padded=attrs["count_include_pad"]).count().combine("max", 1)
    wide = x.dtype if x.dtype in FLOATS else "int64" if x.dtype in SIGNED else "uint64"
    return (_covered(x, attrs, index).total().to(wide) / divisor.to(wide)).to(x.dtype)


def _avg_error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
    x, dtype = operands[0], dtype_of(result)
    magnitude = _reduce(np.add, finite_magnitude(x), 0, attrs)
    bound = sum_error(magnitude, math.prod(attrs["pool_size"]) + 2, dtype)
    return np.asarray(bound / np.maximum(_counted(x, attrs), 1) + FORMATS[dtype].least)


def _avg_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    x, dtype = operands[0], dtype_of(operands[0])
    if dtype in WIDE_INTEGERS and may_overflow(_reduce(np.add, finite_magnitude(x), 0, attrs), dtype):
        yield WIDE_OVERFLOW
    if attrs["count_include_pad"] and not _counted(x, attrs).all():
        yield UNCHECKED_READ


_pool(
    "nn.avg_pool2d",
    _avg_element,
    "count_include_pad",
    summary="The mean of each window of `nn.max_pool2d`, toward zero on integers. Padding counts only with "
    "`count_include_pad`, and the overhang of `ceil_mode` never does. A window of nothing gives 0.",
    dtypes=WIDE_INTEGERS + FLOATS,
    reference=_avg_pool,
    error=_avg_error,
    hazards=_avg_hazards,
)
