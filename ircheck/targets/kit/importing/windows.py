"""Convolution and pooling along any number of axes, and transposed convolution. The layout is N, C, ..."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import INTEGER_RANGE
from ircheck.ops.windows import Slide
from ircheck.targets.kit.importing.expressions import number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import (
    add,
    alike,
    divide,
    equal,
    floor_divide,
    minimum,
    multiply,
    where,
)
from ircheck.targets.kit.importing.shaping import expand, sizes_of
from ircheck.targets.kit.importing.sized import SizedBlock, merge_axes, move_axis
from ircheck.targets.matmul import rank_of


@dataclass(frozen=True, slots=True)
class Windows:
    """With `ceil_mode` a last window may overhang the padding, if it starts before the end of the data."""

    taps: Sequence[int]
    slides: Sequence[Slide]
    ceil_mode: bool = False

    @property
    def tap_axes(self) -> list[int]:
        """Where `unfold` puts the elements of one window."""
        return [3 + 2 * at for at in range(len(self.taps))]

    def count(self, x: n.Expr, at: int) -> n.Expr:
        """How many there are along this one of the spatial axes."""
        (stride, dilation, before, after), size = self.slides[at], size_of(x, 2 + at)
        slack = before + after - dilation * (self.taps[at] - 1) - 1 + (stride - 1) * self.ceil_mode
        count = floor_divide(add(size, slack + stride), stride)
        return minimum(count, divide(add(size, before + stride - 1), stride)) if self.ceil_mode else count


def _attributes(slides: Sequence[Slide]) -> dict[str, object]:
    strides, dilation, before, after = zip(*slides, strict=True)
    return {"strides": strides, "dilation": dilation, "padding": before + after}


def pad_axis(x: n.Expr, axis: int, before: int, after: int, fill: float = 0) -> n.Expr:
    widths = [(before, after) if each == axis else (0, 0) for each in range(rank_of(x))]
    return op("nn.pad", *alike(x, fill), pad_width=widths) if before or after else x


def _unfold_axis(
    block: SizedBlock, x: n.Expr, axis: int, count: n.Expr, taps: int, slide: Slide, fill: float
) -> n.Expr:
    starts = expand(multiply(block.count_up(count), slide.stride), 1)
    places = block.settled(add(starts, multiply(block.count_up(number(taps)), slide.dilation)))
    return op("take", pad_axis(x, axis, slide.before, slide.after, fill), places, axis=axis)


def unfold(
    block: SizedBlock, x: n.Expr, windows: Windows, fill: float, overhang: float | None = None
) -> n.Expr:
    """Each spatial axis becomes two: the window, and the place in it."""
    x = result = block.share(x)
    for at, slide in enumerate(windows.slides):
        result = pad_axis(result, 2 + at, slide.before, slide.after, fill)
    for at, slide in reversed(list(enumerate(windows.slides))):
        beyond = slide._replace(before=0, after=(slide.stride - 1) * windows.ceil_mode)
        count, taps = windows.count(x, at), windows.taps[at]
        result = _unfold_axis(
            block, result, 2 + at, count, taps, beyond, fill if overhang is None else overhang
        )
    return result


def convolve(block: SizedBlock, x: n.Expr, w: n.Expr, windows: Windows, groups: int) -> n.Expr:
    """Past two axes, the taps along the first become channels, so each element is still one sum."""
    if len(windows.taps) <= 2:
        return op(f"nn.conv{len(windows.taps)}d", x, w, groups=groups, **_attributes(windows.slides))
    x = block.share(x)
    count = block.settled(windows.count(x, 0))
    unfolded = _unfold_axis(block, x, 2, count, windows.taps[0], windows.slides[0], 0)
    planes = merge_axes(merge_axes(move_axis(unfolded, 2, 1), 2, 4), 0, 2)
    rest = Windows(windows.taps[1:], windows.slides[1:])
    result = convolve(block, planes, merge_axes(w, 1, 3), rest, groups)
    return move_axis(block.split_axis(result, 0, [size_of(x, 0), count]), 1, 2)


def convolve_transposed(block: SizedBlock, x: n.Expr, w: n.Expr, windows: Windows, groups: int) -> n.Expr:
    """w is (inputs, outputs of a group, ...). Padding is cut off the result, and adds to it if negative.

    The zeros that spread x out are multiplied like any element, so an infinite weight gives NaN.
    """
    w = block.share(w)
    grouped = block.split_axis(w, 0, [number(groups), divide(size_of(w, 0), groups)])
    w = merge_axes(move_axis(grouped, 2, 1), 0, 2)
    for axis, (taps, slide) in enumerate(zip(windows.taps, windows.slides, strict=True), 2):
        w = op("reverse", w, axis=axis)
        if slide.stride > 1:
            x = merge_axes(pad_axis(expand(x, axis + 1), axis + 1, 0, slide.stride - 1), axis, axis + 2)
        reach = slide.dilation * (taps - 1)
        x = pad_axis(x, axis, reach - slide.before, reach - slide.after - (slide.stride - 1))
    plain = [Slide(1, slide.dilation, 0, 0) for slide in windows.slides]
    return convolve(block, x, w, Windows(windows.taps, plain), groups)


def _pool_planes(block: SizedBlock, name: str, x: n.Expr, windows: Windows, **flags: bool) -> n.Expr:
    if len(windows.taps) == 1:
        widened = Windows([*windows.taps, 1], [*windows.slides, Slide(1, 1, 0, 0)], windows.ceil_mode)
        return op("squeeze", _pool_planes(block, name, expand(x, 3), widened, **flags), axis=[3])
    x = block.share(x)
    attributes = _attributes(windows.slides)
    result = op(name, x, pool_size=windows.taps, ceil_mode=windows.ceil_mode, **attributes, **flags)
    for at in range(2 * windows.ceil_mode):
        count = block.settled(windows.count(x, at))
        if not isinstance(count, n.Constant) or count.value != tensor_type(result).shape[2 + at]:
            result = op("take", result, block.count_up(count), axis=2 + at)
    return result


def _least(x: n.Expr) -> float:
    return INTEGER_RANGE.get(tensor_type(x).dtype, (-math.inf,))[0]


def max_pool(block: SizedBlock, x: n.Expr, windows: Windows) -> n.Expr:
    if len(windows.taps) <= 2:
        return _pool_planes(block, "nn.max_pool2d", x, windows)
    return op("max", unfold(block, x, windows, _least(x)), axis=windows.tap_axes)


def positions_in(block: SizedBlock, x: n.Expr) -> n.Expr:
    """The row-major position of each element of x, which must be a variable."""
    return block.reshape(block.count_up(op("ndarray_size", x, dtype="int64")), sizes_of(x))


def max_pool_positions(block: SizedBlock, x: n.Expr, windows: Windows) -> n.Expr:
    """Where in all of x the first greatest element of each window is."""
    x, nowhere = block.share(x), INTEGER_RANGE["int64"][1]
    values = block.share(unfold(block, x, windows, _least(x)))
    wins = equal(values, op("max", values, axis=windows.tap_axes, keepdims=True))
    places = unfold(block, positions_in(block, x), windows, nowhere)
    return op("min", where(wins, places, nowhere), axis=windows.tap_axes)


def sum_pool(block: SizedBlock, x: n.Expr, windows: Windows) -> n.Expr:
    return op("sum", unfold(block, x, windows, 0), axis=windows.tap_axes)


def average_pool(block: SizedBlock, x: n.Expr, windows: Windows, count_padding: bool) -> n.Expr:
    if len(windows.taps) <= 2:
        return _pool_planes(block, "nn.avg_pool2d", x, windows, count_include_pad=count_padding)
    x = block.share(x)
    ones = block.full(number(1, tensor_type(x).dtype), [number(1), number(1), *sizes_of(x)[2:]])
    counts = op("sum", unfold(block, ones, windows, int(count_padding), 0), axis=windows.tap_axes)
    return divide(sum_pool(block, x, windows), counts)
