"""Shapes and tensor data that lean to the edges.

A tensor is a window on a fixed pool of numbers, so it costs the same few choices whatever its size.
"""

import functools
import math
import random
from collections.abc import Callable
from typing import Literal, TypeAlias

import ml_dtypes
import numpy as np

from ircheck.choices import Choices
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, Array, array

Flavour: TypeAlias = Literal["plain", "edges", "far", "nonzero", "positive"]
_POOL_SIZE = 256
# Around where `exp` overflows or underflows, in one float dtype or another.
_FAR = (-1000, 1000, -120, 120, -800, 20)
_RANKS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 4)
_SIZES = (2, 2, 2, 3, 3, 3, 4, 1, 1, 5)


def draw_shape(choose: Choices, may_be_empty: bool = False) -> tuple[int, ...]:
    shape = [choose.one_of(_SIZES) for _ in range(choose.one_of(_RANKS))]
    while math.prod(shape) > 24:
        shape[shape.index(max(shape))] -= 1
    if may_be_empty and choose.chance(0.06):
        shape[choose.below(len(shape))] = 0
    return tuple(shape)


def draw_tensor(choose: Choices, shape: tuple[int, ...], dtype: str, flavour: Flavour | None = None) -> Array:
    pool = _pool(dtype, flavour or ("edges" if choose.chance(0.12) else "plain"))
    return _window(choose, pool, shape)


def all_edges(choose: Choices, dtype: str) -> Array:
    return np.roll(np.array(_edges(dtype), NUMPY_DTYPE[dtype]), choose.below(_POOL_SIZE))


def draw_in_range(choose: Choices, shape: tuple[int, ...], dtype: str, low: int, high: int) -> Array:
    offsets = _window(choose, _pool("int64", "plain"), shape)
    return array([low + int(each) % (high - low + 1) for each in offsets.flat], dtype).reshape(shape)


def _window(choose: Choices, pool: Array, shape: tuple[int, ...]) -> Array:
    start = choose.below(_POOL_SIZE)
    count = math.prod(shape)
    if count > _POOL_SIZE:
        return np.resize(pool[start:], shape)
    return pool[start : start + count].reshape(shape).copy()


@functools.cache
def _pool(dtype: str, flavour: Flavour) -> Array:
    source = random.Random(f"{dtype} {flavour}").random
    edges = _edges(dtype)
    # The first window is what Hypothesis shrinks to.
    numbers: list[float] = [1, 2, 3, 4]
    while len(numbers) < 2 * _POOL_SIZE:
        at_edge = flavour == "edges" and source() < 0.5
        number = edges[int(source() * len(edges))] if at_edge else _ordinary(source, dtype)
        if flavour == "far":
            number += _FAR[len(numbers) * len(_FAR) // _POOL_SIZE % len(_FAR)]
        if flavour == "positive":
            number = abs(number)
        if number or flavour in ("plain", "edges"):
            numbers.append(number)
    return np.array(numbers, NUMPY_DTYPE[dtype])


def _ordinary(source: Callable[[], float], dtype: str) -> float:
    kind = source()
    if dtype == "bool":
        return kind < 0.5
    if dtype in FLOATS:
        # Halves make ties and exact sums; the rest need every bit of the mantissa.
        return int(source() * 13 - 5) / 2 if kind < 0.4 else source() * 7 - 3
    number = int(source() * 15) - 5 if kind < 0.85 else int(source() * 200) - 80
    return number if INTEGER_RANGE[dtype][0] else abs(number)


def _edges(dtype: str) -> list[float]:
    if dtype == "bool":
        return [False, True]
    if dtype in FLOATS:
        limits = ml_dtypes.finfo(NUMPY_DTYPE[dtype])  # type: ignore[no-untyped-call,unused-ignore]
        sizes = [0.0, 0.0, 1.0, 0.5, math.inf, 100.0, 1 / float(limits.eps), float(limits.max)]
        tiny = [float(limits.eps), float(limits.tiny), float(limits.smallest_subnormal)]
        return [*sizes, *[-size for size in sizes], *tiny, math.nan, math.nan]
    low, high = INTEGER_RANGE[dtype]
    return [0, 0, 1, -1 if low else high, low, low + 1, high, high - 1, high // 2 + 1]
