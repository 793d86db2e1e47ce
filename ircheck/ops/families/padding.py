"""Pads or crops each axis of a tensor."""

from collections.abc import Iterator, Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import DTYPES, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import Attribute, Kind, list_of, one_of
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.families.datatype import cast_hazards, convert
from ircheck.ops.hazards import UNCHECKED_READ
from ircheck.ops.layout import OFFSET, need_rank
from ircheck.ops.seeds import least_size, some_axes
from ircheck.ops.shapes import OperatorError, ShapeChecks
from ircheck.ops.windows import as_slice, within

_OFFSETS = list_of(OFFSET, "a list of integers")
_PAIR = Kind("a pair", lambda value: _OFFSETS.accepts(value) and len(value) == 2, tuple)


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    (x, value), widths = operands, attrs["pad_width"]
    need_rank(value, 0, "a value")
    if len(widths) != len(x.shape):
        raise OperatorError(f"needs one pair in pad_width for each axis of {x}, got {len(widths)}")
    shape = [size + before + after for size, (before, after) in zip(x.shape, widths, strict=True)]
    for axis, pair in enumerate(widths):
        if min(pair) < 0:
            checks.at_least(shape[axis], 0, f"what is left of axis {axis}")
        if max(pair) > 0 and attrs["pad_mode"] != "constant":
            checks.at_least(x.shape[axis], 1, f'the size of axis {axis}, in "{attrs["pad_mode"]}" mode,')
    return TensorType(tuple(shape), x.dtype)


def _pad(operands: Arrays, attrs: Attrs) -> Array:
    x, value = operands
    spans = [
        range(-before, n + after) for n, (before, after) in zip(x.shape, attrs["pad_width"], strict=True)
    ]
    if attrs["pad_mode"] == "constant":
        result = np.full([len(span) for span in spans], convert(value, dtype_of(x)))
        kept = [within(span, 0, size) for span, size in zip(spans, x.shape, strict=True)]
        result[tuple(kept)] = x[tuple([as_slice(span[part]) for span, part in zip(spans, kept, strict=True)])]
        return result
    sources = []
    for span, size in zip(spans, x.shape, strict=True):
        positions = np.arange(span.start, span.stop)
        if attrs["pad_mode"] == "edge":
            sources.append(np.clip(positions, 0, size - 1))
        else:
            there_and_back = np.concatenate([np.arange(size), np.arange(size - 2, 0, -1)])
            sources.append(there_and_back[positions % len(there_and_back)])
    return np.asarray(x[np.ix_(*sources)])


def _source(place: Scalar, size: Scalar, mode: str) -> Scalar:
    last = size - 1
    if mode == "edge":
        return place.combine("max", 0).combine("min", last)
    phase = place.combine("max", -place) % (last * 2).combine("max", 1)
    return phase.combine("min", last * 2 - phase)


def _compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    (x, value), widths, mode = operands, attrs["pad_width"], attrs["pad_mode"]
    padded = [axis for axis, pair in enumerate(widths) if max(pair) > 0]

    def element(index: Index) -> Scalar:
        places = [place - before for place, (before, _) in zip(index, widths, strict=True)]
        if mode != "constant":
            for axis in padded:
                places[axis] = _source(places[axis], x.shape[axis], mode)
            return x.at(places)
        inside = domain.constant(True, "bool")
        for axis in padded:
            inside = inside & (places[axis] >= 0) & (places[axis] < x.shape[axis])
        return domain.when(inside, lambda: x.at(places), value.at(()).to(x.dtype))

    return domain.tabulate(shape, x.dtype, element)


def _hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    x, value = operands
    if attrs["pad_mode"] == "constant":
        yield from cast_hazards(value, dtype_of(x))
    widths = zip(x.shape, attrs["pad_width"], strict=True)
    if attrs["pad_mode"] == "reflect" and any(max(pair) >= size for size, pair in widths):
        yield UNCHECKED_READ


def _pick(choose: Choices, seed: TensorType) -> Pick:
    rank = len(seed.shape)
    widths = [(0, 0)] * rank
    # Networks pad the axes of an image, which come last or just before the channels.
    images = (range(min(2, rank - 1), rank), range(1, rank - 1))
    axes = choose.one_of(images) if rank > 2 and choose.chance(0.6) else some_axes(choose, rank or 1)
    for axis in axes if rank else ():
        before = choose.one_of((1, 0, 1, 2, 3))
        after = choose.one_of((1, 0, 1, 2, 3)) if choose.chance(0.6) else before
        if least_size(seed.shape[axis]) and choose.chance(0.1):
            before, after = choose.shuffled((-1, after))
        widths[axis] = before, after
    mode = (
        "constant"
        if 0 in seed.shape
        else choose.one_of(("constant", "constant", "constant", "edge", "reflect"))
    )
    value = TensorType((), "int32" if choose.chance(0.1) else seed.dtype)
    return Pick((Wanted(seed), Wanted(value)), {"pad_width": tuple(widths), "pad_mode": mode})


declare(
    Operator(
        name="nn.pad",
        family="nn",
        summary="Adds elements before and after each axis, or crops it where a width is negative. They are "
        'the value, cast to x\'s dtype, or as NumPy has them in `"edge"` and `"reflect"` mode, which cannot '
        "pad an empty axis.",
        arguments=("x", "value"),
        dtypes=DTYPES,
        attributes=(
            Attribute("pad_width", list_of(_PAIR, "a list of [before, after] pairs that fit int32")),
            Attribute("pad_mode", one_of("constant", "edge", "reflect"), "constant"),
        ),
        rule=_rule,
        reference=_pad,
        compute=_compute,
        hazards=_hazards,
        pick=_pick,
    )
)
