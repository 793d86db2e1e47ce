"""Resamples a tensor, one axis at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.contents import Contents
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import (
    add,
    clamp,
    divide,
    floor_mod,
    less,
    maximum,
    multiply,
    subtract,
    where,
)
from ircheck.targets.kit.importing.shaping import expand
from ircheck.targets.kit.importing.sized import SizedBlock, along
from ircheck.targets.matmul import rank_of

# Computes something in the float dtype that it is given.
InFloats = Callable[[str], n.Expr]

_NEAREST: dict[str, Callable[[n.Expr], n.Expr]] = {
    "floor": lambda place: op("floor", place),
    "ceil": lambda place: op("ceil", place),
    "round": lambda place: _even_of(op("ceil", subtract(place, 0.5)), op("floor", add(place, 0.5))),
    "round_prefer_floor": lambda place: op("ceil", subtract(place, 0.5)),
    "round_prefer_ceil": lambda place: op("floor", add(place, 0.5)),
}
_TAPS = {"linear": (0, 1), "cubic": (-1, 0, 1, 2)}


@dataclass(frozen=True, slots=True)
class Sampling:
    """`method` is "nearest", "linear" or "cubic", and `placing` puts each new element among the old."""

    method: str
    placing: str
    rounding: str = "floor"
    cubic_coefficient: float = -0.75
    exclude_outside: bool = False
    outside_value: float = 0.0


def _even_of(low: n.Expr, high: n.Expr) -> n.Expr:
    return where(less(floor_mod(low, 2), 1), low, high)


def whole_number(block: SizedBlock, value: InFloats) -> n.Expr:
    """A constant, if float32 and float64 agree on it. Else the run computes it, and the intervals judge."""
    narrow, wide = (as_dtype(value(dtype), "int64") for dtype in ("float32", "float64"))
    contents = Contents(block.definitions, rounding=True)
    found, other = contents.numbers(narrow), contents.numbers(wide)
    if found is not None and other is not None and np.array_equal(found, other):
        return n.Constant(found)
    return block.share(narrow)


def resize_axis(
    block: SizedBlock,
    x: n.Expr,
    axis: int,
    length: n.Expr,
    scale: InFloats,
    sampling: Sampling,
    region: tuple[n.Expr, n.Expr] | None = None,
) -> n.Expr:
    """`region` is the part of the axis, from 0 to 1, that the placing "tf_crop_and_resize" reads."""
    x = block.share(x)
    size, counted = block.settled(size_of(x, axis)), block.share(block.count_up(length))

    def places(dtype: str) -> n.Expr:
        new, old, index = (as_dtype(each, dtype) for each in (length, size, counted))
        ends = [as_dtype(each, dtype) for each in region or ()]
        return _places(sampling.placing, index, old, new, scale(dtype), ends)

    if sampling.method == "nearest":
        nearest = whole_number(block, lambda dtype: _NEAREST[sampling.rounding](places(dtype)))
        result = op("take", x, nearest, axis=axis, mode="clip")
    elif tensor_type(x).dtype in FLOATS:
        below = whole_number(block, lambda dtype: op("floor", places(dtype)))
        result = _interpolated(block, x, axis, places("float32"), below, sampling)
    else:
        raise Unsupported("interpolation of integers")
    if region is None:
        return result
    place = block.share(places("float32"))
    outside = op("logical_or", less(place, 0), less(subtract(as_dtype(size, "float32"), 1), place))
    value = as_dtype(number(sampling.outside_value, "float32"), tensor_type(x).dtype)
    return where(along(outside, axis, rank_of(x)), value, result)


def _places(
    placing: str, index: n.Expr, old: n.Expr, new: n.Expr, scale: n.Expr, ends: list[n.Expr]
) -> n.Expr:
    centred = divide(add(index, 0.5), scale)
    spread = divide(multiply(index, subtract(old, 1)), maximum(subtract(new, 1), 1))
    match placing:
        case "asymmetric":
            return divide(index, scale)
        case "align_corners":
            return spread
        case "half_pixel":
            return subtract(centred, 0.5)
        case "tf_half_pixel_for_nn":
            return centred
        case "pytorch_half_pixel":
            return where(less(1, new), subtract(centred, 0.5), 0)
        case "half_pixel_symmetric":
            return add(divide(subtract(old, divide(new, scale)), 2), subtract(centred, 0.5))
        case "tf_crop_and_resize" if ends:
            (start, end), last = ends, subtract(old, 1)
            walked = add(multiply(start, last), multiply(subtract(end, start), spread))
            return where(less(1, new), walked, multiply(multiply(add(start, end), 0.5), last))
    raise Unsupported(f"resizing by {placing}")


def _interpolated(
    block: SizedBlock, x: n.Expr, axis: int, places: n.Expr, below: n.Expr, sampling: Sampling
) -> n.Expr:
    taps = block.settled(add(expand(below, 1), n.Constant(np.array(_TAPS[sampling.method], np.int64))))
    distance = block.share(op("abs", subtract(expand(places, 1), as_dtype(taps, "float32"))))
    if sampling.method == "linear":
        weights = subtract(1, distance)
    else:
        a, square = sampling.cubic_coefficient, block.share(multiply(distance, distance))
        near = add(multiply(subtract(multiply(distance, a + 2), a + 3), square), 1)
        far = multiply(subtract(multiply(add(subtract(square, multiply(distance, 5)), 8), distance), 4), a)
        weights = where(n.Constant(np.array([False, True, True, False])), near, far)
    if sampling.exclude_outside:
        inside = op("equal", taps, clamp(taps, 0, subtract(size_of(x, axis), 1)))
        weights = block.share(where(inside, weights, 0))
        weights = divide(weights, op("sum", weights, axis=[1], keepdims=True))
    weights = expand(as_dtype(weights, tensor_type(x).dtype), 2, rank_of(x) - 1 - axis)
    return op("sum", multiply(op("take", x, taps, axis=axis, mode="clip"), weights), axis=[axis + 1])
