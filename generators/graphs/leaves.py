"""The shapes of a graph's parameters, and its constants."""

import math
from collections.abc import Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.generators.tensors import draw_in_range, draw_tensor
from ircheck.ir.dims import Dim, Shape
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, Array, dtype_of
from ircheck.ops.declaration import Wanted

RANKS = (2, 3, 2, 3, 4, 1, 2, 3, 4, 4, 1, 5)
_SIZES = (2, 3, 4, 2, 3, 4, 2, 3, 4, 1, 1, 5, 6, 6, 8, 7)
_MOST_ELEMENTS = 300
_POWERS = (8, 16, 16, 32, 64, 64, 128, 256, 256, 256, 512, 1024)
# What simplifiers look for, and a few numbers that they must tell from those.
_NUMBERS = (1, 0, 2, -1, 0, 1, 2, -1, 4, 3, 8, -2, 16, 5, -4, 6, 7, 255, -3, 127, 256, -8)
_FRACTIONS = (0.5, 0.5, 0.25, -0.5, 1.5, 0.1, 1e-5, 2.5)


def draw_shape(choose: Choices, rank: int) -> Shape:
    """Equal sizes let a wrong axis pass the type checker, and distinct ones show a wrong size."""
    way = choose.below(10)
    if way < 2:
        return (choose.one_of((2, 3, 4, 3) if rank < 5 else (2, 2, 3)),) * rank
    shape = choose.shuffled((2, 3, 4, 5, 6)[: rank + 1])[:rank] if way < 4 else []
    shape = shape or [choose.one_of(_SIZES) for _ in range(rank)]
    while math.prod(shape) > _MOST_ELEMENTS:
        shape[shape.index(max(shape))] //= 2
    return tuple(shape)


def large_size(choose: Choices, most_power: int = 1024) -> int:
    """Around a power of two, where tiles and vectors end."""
    power = min(choose.one_of(_POWERS), most_power)
    return power + choose.one_of((1, 0, 0, -1, 1, 2, 3, 4, power // 2, power // 4 + 1))


def broadcast_partner(choose: Choices, shape: Shape, axis: int | None = None) -> Shape:
    """A shape as biases and scales have it: one number, or one for each place along an axis."""
    rank = len(shape)
    if not rank or (axis is None and choose.chance(0.4)):
        return (1,) * choose.below(rank + 2) if choose.chance(0.2) else ()
    axis = choose.one_of((rank - 1, 1 % rank, choose.below(rank))) if axis is None else axis % rank
    kept: list[Dim] = [dim if each == axis else 1 for each, dim in enumerate(shape)]
    return tuple(kept if choose.chance(0.3) else kept[axis:])


def splat(number: float, shape: Sequence[int], dtype: str) -> Array:
    """A number that the dtype lacks gives the nearest one that it has, but -1 sets all the bits."""
    if dtype not in INTEGER_RANGE:
        with np.errstate(over="ignore"):
            return np.full(shape, float(number), NUMPY_DTYPE[dtype])
    low, high = INTEGER_RANGE[dtype]
    nearest = int(max(low, min(number, high))) if number == number else 0
    return np.full(shape, high if number == -1 and not low else nearest, NUMPY_DTYPE[dtype])


def splat_number(data: Array) -> float | None:
    """The number that all the elements are, if there is one."""
    if not data.size or (data.size > 1 and not (data == data.flat[0]).all()):
        return None
    number: float = float(data.flat[0]) if dtype_of(data) in FLOATS else int(data.flat[0])
    return number


def draw_number(choose: Choices, dtype: str, extremes: bool) -> float:
    if extremes and dtype != "bool" and choose.chance(0.06):
        return choose.one_of(INTEGER_RANGE.get(dtype, (-math.inf, math.inf, -0.0)))
    return choose.one_of(_FRACTIONS if dtype in FLOATS and choose.chance(0.25) else _NUMBERS)


def draw_constant(choose: Choices, wanted: Wanted, shape: tuple[int, ...], extremes: bool) -> Array:
    values, dtype = wanted.values, wanted.type.dtype
    if isinstance(values, np.ndarray):
        return values
    if isinstance(values, tuple):
        low, high = INTEGER_RANGE.get(dtype, values)
        return draw_in_range(choose, shape, dtype, max(values[0], low), min(values[1], high))
    if choose.chance(0.3 if math.prod(shape) > 1 else 0.85):
        number = draw_number(choose, dtype, extremes)
        if values != "any":
            number = (abs(number) if values == "positive" or dtype.startswith("u") else number) or 2
        return splat(number, shape, dtype)
    return draw_tensor(choose, shape, dtype, "plain" if values == "any" else values)
