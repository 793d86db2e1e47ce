"""Inputs far from every edge, for a program that traps or meets a hazard on the usual ones."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from ircheck.ir.dims import ANY, Dim, DimVar, substitute_dim
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, dtype_of
from ircheck.ir.nodes import Module
from ircheck.ir.types import TensorType, Type
from ircheck.ir.values import Value

# The range of the floats, and of the integers. Each suits other operators: a root, a divisor, an index.
_STYLES = (
    ((-1.0, 1.0), (0, 1)),
    ((0.1, 1.0), (1, 3)),
    ((1.0, 2.0), (1, 1)),
    ((0.1, 0.5), (0, 0)),
    ((2.0, 4.0), (2, 5)),
    ((-1.0, -0.1), (-2, -1)),
)
# Past this size, floats shrink as a network's weights do.
_SMALL = 64
# What programs ask of an open size: to be even, to hold a window, or to be a whole number of blocks.
_SIZES = (4, 16, 2, 32, 3)
_MOST_ELEMENTS = 1 << 20


def in_other_sizes(module: Module, args: Sequence[Value]) -> list[tuple[Value, ...]]:
    """The arguments as they are, and then with one size after another for all that `@main` leaves open."""

    def resized(value: Value, type_: Type, size: int) -> Value:
        if not isinstance(value, np.ndarray) or not isinstance(type_, TensorType):
            return value
        sizes: dict[DimVar, Dim] = dict.fromkeys(module.main.dim_params, size)
        dims = [size if dim is ANY else substitute_dim(dim, sizes) for dim in type_.shape]
        shape = [dim for dim in dims if isinstance(dim, int) and dim >= 0]
        if len(shape) < len(dims) or (math.prod(shape) > _MOST_ELEMENTS and tuple(shape) != value.shape):
            raise OverflowError
        return np.resize(value, shape)

    rows, pairs = [tuple(args)], list(zip(args, module.main.type.params, strict=True))
    for size in _SIZES:
        with suppress(OverflowError):
            rows.append(tuple([resized(*pair, size) for pair in pairs]))
    return rows


def gentle_inputs(inputs: Sequence[Sequence[Value]]) -> Iterator[tuple[Value, ...]]:
    """One in each style, with the shapes of the given inputs by turns. Always the same."""
    random = np.random.RandomState(0)

    def tamed(value: Value, floats: tuple[float, float], integers: tuple[int, int]) -> Value:
        if isinstance(value, tuple):
            return tuple([tamed(each, floats, integers) for each in value])
        if not isinstance(value, np.ndarray):
            return value
        drawn: object = random.randint(0, 2, value.shape)
        if dtype_of(value) in FLOATS:
            drawn = random.uniform(*floats, value.shape) / max(value.size / _SMALL, 1) ** 0.25
        elif dtype_of(value) in INTEGER_RANGE:
            drawn = random.randint(integers[0], integers[1] + 1, value.shape)
            drawn = drawn if INTEGER_RANGE[dtype_of(value)][0] else np.abs(drawn)
        return np.asarray(drawn).astype(value.dtype)

    for turn, style in enumerate(_STYLES if inputs and inputs[0] else ()):
        yield tuple([tamed(each, *style) for each in inputs[turn % len(inputs)]])
