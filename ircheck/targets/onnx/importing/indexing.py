"""ONNX's operators that pick elements by position: slices, gathers and padding."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import INTEGER_RANGE
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, known, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import (
    add,
    clamp,
    divide,
    equal,
    floor_mod,
    less,
    maximum,
    minimum,
    multiply,
    subtract,
    where,
)
from ircheck.targets.kit.importing.indexing import (
    from_start,
    gather_elements,
    gather_nd,
    scatter_elements,
    scatter_nd,
    take,
)
from ircheck.targets.kit.importing.shaping import expand, flatten, sizes_of, sliced
from ircheck.targets.kit.importing.sized import SizedBlock, along
from ircheck.targets.matmul import rank_of
from ircheck.targets.onnx.importing.site import Converter, Site, fields, from_front, scalar

# Exporters write this, or more, for "to the end".
_FAR = INTEGER_RANGE["int32"][1]
_FARTHEST = 2**62


def _slice_axis(block: SizedBlock, x: n.Expr, axis: int, *bounds: n.Expr) -> n.Expr:
    """Python's slice, but that a backward one which starts before the first element starts at it."""
    size = tensor_type(x).shape[axis]
    if numbers := known(bounds):
        begin, end, step = numbers
        if isinstance(size, int):
            kept = range(size)[max(begin, -size) : end : step]
            begin, end = (kept.start, kept.stop if kept.stop >= 0 else -_FARTHEST) if kept else (0, 0)
            return op("strided_slice", x, begin=[begin], end=[end], strides=[step], axes=[axis])
        if _never_crossed(begin, end, step):
            end = end if abs(end) < _FAR else _FARTHEST if end > 0 else -_FARTHEST
            return op("strided_slice", x, begin=[begin], end=[end], strides=[step], axes=[axis])
    if [block.dim(each) for each in bounds] == [0, size, 1] and size is not ANY:
        return x
    x = block.share(x)
    # Adding the size to a far bound must not overflow.
    first, last = (block.settled(minimum(each, _FARTHEST)) for each in bounds[:2])
    return sliced(
        block, x, axis, block.settled(maximum(first, op("negative", size_of(x, axis)))), last, bounds[2]
    )


def _never_crossed(begin: int, end: int, step: int) -> bool:
    """Ours refuses a begin that lies beyond its end, where ONNX gives nothing."""
    if step > 0:
        return begin == 0 or end >= _FAR or ((begin < 0) == (end < 0) and begin <= end)
    return step < 0 and (begin == -1 or begin >= _FAR or (begin >= 0 and (end <= -_FAR or 0 <= end <= begin)))


def _first_axes(count: int) -> n.Expr:
    return n.Constant(np.arange(count, dtype=np.int64))


def _slice(site: Site) -> n.Expr:
    starts, ends = (
        site.entries(site.listed(*each) or site[each[1]]) for each in (("starts", 1), ("ends", 2))
    )
    steps = site.entries(site[4]) if site.get(4) else [number(1)] * len(starts)

    def build(block: SizedBlock, axes: Sequence[int]) -> n.Expr:
        x = site[0]
        for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
            x = _slice_axis(block, x, axis, *bounds)
        return x

    return site.for_axes(site.listed("axes", 3) or _first_axes(len(starts)), site.rank, build, ordered=True)


def _parts(site: Site, lengths: Sequence[n.Expr]) -> list[n.Expr]:
    block, x, axis = site.block, site[0], site.axis
    numbers = known(lengths)
    if numbers and min(numbers) > 0 and len(numbers) > 1 and sum(numbers) == site.shape[axis]:
        cuts = list(accumulate(numbers[:-1]))
        return fields(block, op("split", x, indices_or_sections=cuts, axis=axis), len(numbers))
    ends = list(accumulate(lengths, lambda total, each: block.settled(add(total, each)), initial=number(0)))
    fits = block.settled(equal(ends[-1], size_of(x, axis)))
    if known([fits]) != (1,):
        block.require(fits)
    return [_slice_axis(block, x, axis, *pair, number(1)) for pair in pairwise(ends)]


def _split(site: Site) -> list[n.Expr]:
    given, count = site.listed("split", 1), site.attrs.get("num_outputs", len(site.node.output))
    if given and (lengths := site.entries(given)):
        return _parts(site, lengths)
    if count != len(site.node.output):
        raise ValueError("num_outputs is not the number of outputs")
    if site.since < 18 and count > 1:
        return fields(site.block, op("split", site[0], indices_or_sections=count, axis=site.axis), count)
    size = size_of(site[0], site.axis)
    each = site.block.settled(divide(add(size, count - 1), count))
    last = site.block.settled(maximum(subtract(size, multiply(each, count - 1)), 0))
    return _parts(site, [*[each] * (count - 1), last])


def _split_to_sequence(site: Site) -> n.Expr:
    given, size = site.get(1), site.shape[site.axis]
    if given and rank_of(given):
        return n.Tuple(tuple(_parts(site, site.entries(given))))
    step = known(site.entries(given)) if given else (1,)
    if step is None or not isinstance(size, int) or size > 1024 * step[0]:
        raise Unsupported("a long sequence, or one whose length only the run knows")
    parts = _parts(site, [number(min(step[0], size - at)) for at in range(0, size, step[0])])
    drops_axis = not given and not site.attrs["keepdims"]
    return n.Tuple(tuple([op("squeeze", each, axis=[site.axis]) if drops_axis else each for each in parts]))


def _pad_axis(
    block: SizedBlock, x: n.Expr, axis: int, widths: Sequence[n.Expr], mode: str, fill: n.Expr
) -> n.Expr:
    """For widths that only the run may know. A negative one crops, before anything is added."""
    x, (before, after) = block.share(x), widths
    size = block.settled(size_of(x, axis))
    places = block.share(subtract(block.count_up(add(size, add(before, after))), before))
    if mode == "constant":
        one_more = [(0, int(each == axis)) for each in range(rank_of(x))]
        filled = op("nn.pad", x, fill, pad_width=one_more)
        return op("take", filled, where(less(places, 0), size, places), axis=axis, mode="clip")
    first = block.settled(maximum(op("negative", before), 0))
    last = block.settled(subtract(add(size, minimum(after, 0)), add(first, 1)))
    places = subtract(places, first)
    if mode == "reflect":
        places = subtract(last, op("abs", subtract(floor_mod(places, maximum(multiply(last, 2), 1)), last)))
    else:
        places = {"edge": clamp(places, 0, last), "wrap": floor_mod(places, maximum(add(last, 1), 1))}[mode]
    return op("take", x, add(places, first), axis=axis, mode="fast")


def _pad(site: Site) -> n.Expr:
    mode, widths = site.attrs["mode"], site.entries(site.listed("pads", 1) or site[1])
    fill = (
        scalar(site[2])
        if site.get(2)
        else as_dtype(number(site.attrs.get("value", 0), "float32"), site.dtype)
    )

    def build(block: SizedBlock, axes: Sequence[int]) -> n.Expr:
        x, numbers = site[0], known(widths)
        pairs = dict(zip(axes, zip(widths[: len(axes)], widths[len(axes) :], strict=True), strict=True))
        if numbers and mode != "wrap" and (mode == "constant" or min(numbers) >= 0):
            every = [known(pairs.get(axis, ())) or (0, 0) for axis in range(site.rank)]
            return op("nn.pad", x, fill, pad_width=every, pad_mode=mode)
        for axis, pair in pairs.items():
            x = x if known(pair) == (0, 0) else _pad_axis(block, x, axis, pair, mode, fill)
        return x

    return site.for_axes(site.get(3) or _first_axes(site.rank), site.rank, build, ordered=True)


def _compress(site: Site) -> n.Expr:
    x, axis = (site[0], site.axis) if "axis" in site.attrs else (flatten(site[0]), 0)
    return op("take", x, flatten(op("argwhere", site[1])), axis=axis, mode="fast")


def _one_hot(site: Site) -> n.Expr:
    depth = site.block.settled(as_dtype(site.scalar(1), "int64"))
    axis, indices = from_front(site.attrs["axis"], site.rank + 1), as_dtype(site[0], "int64")
    places = along(site.block.count_up(depth), axis, site.rank + 1)
    off, on = (op("take", site[2], number(at)) for at in (0, 1))
    return where(equal(expand(from_start(site.block, indices, depth), axis), places), on, off)


def _reverse_sequence(site: Site) -> n.Expr:
    block, time = site.block, site.attrs["time_axis"]
    steps = block.share(along(block.count_up(size_of(site[0], time)), time, site.rank))
    lengths = block.share(along(site[1], site.attrs["batch_axis"], site.rank))
    places = where(less(steps, lengths), subtract(subtract(lengths, 1), steps), steps)
    return op("gather", site[0], block.stretch(places, sizes_of(site[0])), axis=time)


def _reduction(site: Site) -> str:
    name = site.attrs.get("reduction", "none")
    return "update" if name == "none" else str(name)


def _scatter_elements(site: Site) -> n.Expr:
    return scatter_elements(site.block, site[0], site[1], site[2], site.axis, _reduction(site))


INDEXING: dict[str, Converter] = {
    "Compress": _compress,
    "Gather": lambda site: take(site.block, site[0], site[1], site.axis),
    "GatherElements": lambda site: gather_elements(site.block, site[0], site[1], site.axis),
    "GatherND": lambda site: gather_nd(site.block, site[0], site[1], site.attrs.get("batch_dims", 0)),
    "NonZero": lambda site: as_dtype(op("transpose", op("argwhere", site[0])), "int64"),
    "OneHot": _one_hot,
    "Pad": _pad,
    "ReverseSequence": _reverse_sequence,
    "Scatter": _scatter_elements,
    "ScatterElements": _scatter_elements,
    "ScatterND": lambda site: scatter_nd(site.block, site[0], site[1], site[2], _reduction(site)),
    "Slice": _slice,
    "Split": _split,
    "SplitToSequence": _split_to_sequence,
}
