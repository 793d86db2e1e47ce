"""The error function on arrays of float64, which NumPy lacks."""

import functools
import math

import numpy as np

from ircheck.ir.dtypes import Array

_STEPS_PER_UNIT = 2048
# From here on it rounds to 1.
_END = 6


def erf(x: Array) -> Array:
    """The series around the nearest entry of a table, so an element is the same in an array of any size."""
    if x.dtype != np.float64:
        return np.asarray(np.frompyfunc(math.erf, 1, 1)(x), np.float64)
    size = np.minimum(np.abs(x), _END)
    steps = np.rint(size * _STEPS_PER_UNIT)
    gap, at = size - steps / _STEPS_PER_UNIT, steps.astype(np.intp)
    last, *others = _coefficients()
    total = last.take(at, mode="clip")
    for each in others:
        total *= gap
        total += each.take(at, mode="clip")
    return np.asarray(np.copysign(total, x))


@functools.cache
def _coefficients() -> list[Array]:
    """Highest power first."""
    a = np.arange(_END * _STEPS_PER_UNIT + 1) / _STEPS_PER_UNIT
    slope = 2 / math.sqrt(math.pi) * np.exp(-a * a)
    factors = [(4 * a**4 - 12 * a**2 + 3) / 30, a * (3 - 2 * a**2) / 6, (2 * a**2 - 1) / 3, -a, a**0]
    return [*[slope * each for each in factors], np.array([math.erf(each) for each in a])]
