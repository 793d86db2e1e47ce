"""The float formats, and how far apart two correct engines may round an inexact operator."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from ircheck.ir.dtypes import FLOATS, NUMPY_DTYPE, Array, dtype_of


@dataclass(frozen=True, slots=True)
class FloatFormat:
    """`epsilon` is the gap above 1, so one rounding errs by half of it. `least` is the gap above 0."""

    epsilon: float
    least: float
    least_normal: float
    largest: float

    def growth(self, roundings: float) -> float:
        """The relative distance between two results that each took so many roundings."""
        return math.expm1(min(roundings * self.epsilon, 700.0))

    @property
    def library_ulps(self) -> int:
        """How far a math library may err. It works on 16-bit floats in float32, and rounds once."""
        return 2 if self.epsilon > 1e-4 else 8


def _format(dtype: str) -> FloatFormat:
    info = ml_dtypes.finfo(NUMPY_DTYPE[dtype])  # type: ignore[no-untyped-call,unused-ignore]
    return FloatFormat(*map(float, (info.eps, info.smallest_subnormal, info.smallest_normal, info.max)))


FORMATS: dict[str, FloatFormat] = {dtype: _format(dtype) for dtype in FLOATS}


def widened(x: Array) -> Array:
    return x.astype(np.float64)


def finite_magnitude(x: Array) -> Array:
    """Absolute values in float64, with 0 for an infinity or a NaN."""
    size = np.abs(widened(x))
    return np.where(np.isfinite(size), size, 0.0)


def library_error(result: Array, unrounded: Callable[[], Array]) -> Array:
    """The bound for a math library's function. `unrounded` gives the result with no overflow."""
    form = FORMATS[dtype_of(result)]
    bound: Array = form.library_ulps * (form.epsilon * finite_magnitude(result) + form.least)
    if (np.abs(widened(result)) > form.largest / 2).any():
        may_overflow = np.abs(np.abs(unrounded()) / form.largest - 1) <= form.library_ulps * form.epsilon
        return np.where(may_overflow, np.inf, bound)
    return bound


def sum_error(magnitude: Array, roundings: float, dtype: str) -> Array:
    """The bound for a sum in any order, whose finite terms' absolute values add up to `magnitude`.

    Infinite terms decide the sum in every order, unless a partial sum of the others can overflow.
    """
    form = FORMATS[dtype]
    bound = form.growth(roundings) * magnitude + roundings * form.least
    return np.where(magnitude + bound < form.largest, bound, np.inf)
