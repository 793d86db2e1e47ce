"""Turns Python's numbers, lists and arrays into constants, and refuses what would lose its value."""

import numpy as np

from ircheck import ir
from ircheck.builder.errors import BuildError
from ircheck.ir.dtypes import DTYPE_NAME, FLOATS, INTEGER_RANGE


def constant(value: object, dtype: str | None) -> ir.Constant:
    try:
        given = np.asarray(value)
        if given.dtype not in DTYPE_NAME:
            raise ValueError(f"no dtype holds this {type(value).__name__}")
        if dtype is None and not isinstance(value, np.ndarray | np.generic):
            dtype = {"i": "int32", "f": "float32"}.get(given.dtype.kind)
        dtype = dtype or ir.dtype_of(given)
        with np.errstate(over="raise", invalid="raise"):
            tensor = ir.array(value, dtype)
        if dtype not in FLOATS and not np.array_equal(tensor, given):
            raise ValueError(f"{dtype} cannot hold it exactly")
    except (ValueError, ArithmeticError) as error:
        raise BuildError(f"{value!r:.80} cannot be a constant: {error}") from None
    return ir.Constant(np.asarray(tensor, order="C"))


def adopts(value: object, dtype: str) -> bool:
    """Whether a Python number takes this dtype from its surroundings."""
    if type(value) is int and dtype in INTEGER_RANGE:
        return INTEGER_RANGE[dtype][0] <= value <= INTEGER_RANGE[dtype][1]
    return type(value) in (int, float) and dtype in FLOATS
