"""Numbers and tensors as text, in both directions."""

import math
import re
from collections.abc import Sequence

import ml_dtypes
import numpy as np

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, Array, dtype_of
from ircheck.ir.errors import CheckError
from ircheck.ops.calls import MAX_RANK
from ircheck.text.limits import MAX_NUMBER_LENGTH, MAX_TENSOR_ELEMENTS

_SUFFIXES = {
    "int32": "",
    "float32": "f",
    "float16": "f16",
    "bfloat16": "bf16",
    "float64": "f64",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
}
_DTYPES = {suffix: dtype for dtype, suffix in _SUFFIXES.items()} | {
    "i": "int32",
    "i32": "int32",
    "f32": "float32",
}
_NUMBER = re.compile(r"(inf|nan|[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?)(.*)")
LARGEST = {
    dtype: float(ml_dtypes.finfo(NUMPY_DTYPE[dtype]).max)  # type: ignore[no-untyped-call,unused-ignore]
    for dtype in FLOATS
}
_TVM_DTYPES = ("bool", "int16", "int32", "int64", "float16", "float32", "float64")


def read_number(text: str, negative: bool) -> tuple[int | float, str | None]:
    """The value as written, and the dtype that its suffix names."""
    found = _NUMBER.fullmatch(text)
    assert found, text
    digits, suffix = found.groups()
    if len(digits) > MAX_NUMBER_LENGTH:
        raise CheckError(f"this number is longer than the limit of {MAX_NUMBER_LENGTH} digits")
    if suffix not in _DTYPES:
        raise CheckError(
            f"no dtype has the suffix {suffix:.20}", hint=f"use one of {' '.join(_DTYPES).strip()}"
        )
    dtype = _DTYPES[suffix] if suffix else None
    value = int(digits) if digits.isdigit() and dtype not in FLOATS else float(digits)
    if isinstance(value, float) and dtype in INTEGER_RANGE:
        raise CheckError(f"{digits} is not an integer, so it cannot be {dtype}")
    if isinstance(value, float) and math.isinf(value) and digits != "inf":
        raise CheckError(f"{digits} does not fit {dtype or 'float64'}")
    return -value if negative else value, dtype


def scalar(value: int | float, dtype: str | None) -> Array:
    if dtype is None and isinstance(value, float):
        raise CheckError("a number with a fraction or an exponent needs a suffix", hint=f"write {value}f")
    return make_tensor([value], (), dtype or ("int32" if -(2**31) <= value < 2**31 else "int64"))


def check_shape(shape: object) -> tuple[int, ...]:
    if not isinstance(shape, list | tuple) or not all(type(size) is int and size >= 0 for size in shape):
        raise CheckError("a shape must be a list of sizes")
    if len(shape) > MAX_RANK:
        raise CheckError(f"a tensor of rank {len(shape)} is above the limit of {MAX_RANK}")
    if math.prod(size or 1 for size in shape) > MAX_TENSOR_ELEMENTS:
        raise CheckError(f"the shape {list(shape)} is above the limit of {MAX_TENSOR_ELEMENTS} elements")
    return tuple(shape)


def make_tensor(elements: Sequence[object], shape: object, dtype: object) -> Array:
    """Refuses an element that the dtype cannot hold. Floats are rounded, but never to infinity."""
    if not isinstance(dtype, str) or dtype not in NUMPY_DTYPE:
        raise CheckError(f"the dtype must be one of {', '.join(NUMPY_DTYPE)}")
    sizes = check_shape(shape)
    if len(elements) != math.prod(sizes):
        raise CheckError(f"the shape {list(sizes)} has {math.prod(sizes)} element(s), got {len(elements)}")
    if dtype in FLOATS:
        return _floats(elements, dtype).reshape(sizes)
    low, high = INTEGER_RANGE.get(dtype, (0, 1))
    for each in elements:
        if not (isinstance(each, int) and low <= each <= high) or (type(each) is bool and dtype != "bool"):
            raise _misfit(each, dtype)
    return np.array(elements, NUMPY_DTYPE[dtype]).reshape(sizes)


def _floats(elements: Sequence[object], dtype: str) -> Array:
    for each in elements:
        if not (isinstance(each, float) or (type(each) is int and each.bit_length() < 1024)):
            raise _misfit(each, dtype)
    exact = np.array(elements, np.float64)
    with np.errstate(all="ignore"):
        rounded = exact.astype(NUMPY_DTYPE[dtype])
    overflowed = np.isinf(rounded) & np.isfinite(exact)
    if overflowed.any():
        raise _misfit(elements[overflowed.argmax()], dtype)
    return rounded


def _misfit(element: object, dtype: str) -> CheckError:
    shown = f"{element!r:.40}" if isinstance(element, int | float | str | None) else "a nested value"
    return CheckError(f"{shown} does not fit {dtype}")


def format_element(value: bool | int | float, dtype: str) -> str:
    """Few digits that read back as `value`, with no suffix."""
    if dtype not in FLOATS:
        return str(value)
    if dtype != "float64" and math.isfinite(value) and not (value == int(value) and abs(value) < 1e6):
        narrow = NUMPY_DTYPE[dtype].type
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        # TVM refuses digits above the largest value, though they would round to it.
        value = next(each for each in shorter if abs(each) <= LARGEST[dtype] and float(narrow(each)) == value)
    return repr(float(value)).removesuffix(".0")


def format_tensor(tensor: Array) -> str:
    """A scalar's literal, or else a `tensor(...)` literal."""
    dtype = dtype_of(tensor)
    if not tensor.ndim:
        return format_element(tensor.item(), dtype) + _SUFFIXES.get(dtype, "")
    if not tensor.size:
        return f'tensor([], shape={list(tensor.shape)}, dtype="{dtype}")'
    items = [format_element(each, dtype) for each in tensor.ravel().tolist()]
    # Without its point, this would be the integer 0.
    items = ["-0.0" if each == "-0" else each for each in items]
    for size in reversed(tensor.shape):
        items = [f"[{', '.join(items[start : start + size])}]" for start in range(0, len(items), size)]
    return f'tensor({items[0]}, dtype="{dtype}")'


def tvm_reads_literal(tensor: Array) -> bool:
    dtype = dtype_of(tensor)
    if tensor.ndim or dtype not in _TVM_DTYPES:
        return False
    value = tensor.item()
    if math.isinf(value):
        return dtype == "float32"
    if dtype in FLOATS:
        return bool(value == 0 or abs(value) >= np.finfo(np.float64).tiny)
    return bool(value != -(2**63))
