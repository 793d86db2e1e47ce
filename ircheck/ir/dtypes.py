"""The element types of tensors. A dtype is its name, as the text format spells it."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

BOOL: tuple[str, ...] = ("bool",)
SIGNED: tuple[str, ...] = ("int8", "int16", "int32", "int64")
UNSIGNED: tuple[str, ...] = ("uint8", "uint16", "uint32", "uint64")
FLOATS: tuple[str, ...] = ("float16", "bfloat16", "float32", "float64")
INTEGERS = SIGNED + UNSIGNED
NUMERIC = INTEGERS + FLOATS
DTYPES = BOOL + NUMERIC

NUMPY_DTYPE: dict[str, np.dtype[Any]] = {
    name: np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name) for name in DTYPES
}
# NumPy builds `dtype.name` anew on each use, which is too slow for the interpreter's inner loop.
DTYPE_NAME: dict[np.dtype[Any], str] = {dtype: name for name, dtype in NUMPY_DTYPE.items()}
ITEM_BYTES: dict[str, int] = {name: dtype.itemsize for name, dtype in NUMPY_DTYPE.items()}
INTEGER_RANGE: dict[str, tuple[int, int]] = {
    name: (int(np.iinfo(name).min), int(np.iinfo(name).max)) for name in INTEGERS
}


def array(data: object, dtype: str) -> Array:
    return np.array(data, dtype=NUMPY_DTYPE[dtype])


def dtype_of(tensor: Array) -> str:
    return DTYPE_NAME[tensor.dtype]
