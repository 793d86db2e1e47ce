"""Pieces of Python that many spellings need."""

import math
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors
from ircheck.targets.kit.spelling import Spelling, tensor_of

T = TypeVar("T")


class Picker(Protocol):
    def pick(self, key: str, *options: T) -> T:
        """One of several ways to say the same: for one key, the same all through a program."""


def template(*ways: str, when: Callable[[n.OpCall], bool] = lambda call: True, theirs: str = "") -> Spelling:
    """In each way, `{0}` is the first operand, `{axis}` an attribute, and `{T}` the result's dtype."""

    def write(picker: Picker, call: n.OpCall, *operands: str) -> str:
        way = picker.pick(call.op, *ways)
        # What `debug` is given need not hold a tensor.
        return way.format(*operands, **call.attrs, T=dtype_code(call) if "{T}" in way else "")

    return Spelling(write, when, theirs)


def dtype_code(expr: n.Expr) -> str:
    return f"torch.{tensor_of(expr).dtype}"


def converted(code: str, given: n.Expr, wanted: n.Expr) -> str:
    return code if dtype_code(given) == dtype_code(wanted) else f"{code}.to({dtype_code(wanted)})"


def number_code(value: float) -> str:
    text = repr(value) if math.isfinite(value) else repr(value).replace("inf", "torch.inf")
    return f"({text.replace('nan', 'torch.nan')})"


def number_as(value: float, dtype: str) -> float:
    """An attribute, as an operator on this dtype takes it."""
    if dtype not in FLOATS:
        low, high = INTEGER_RANGE[dtype]
        return int(max(low, min(value, high)))
    with np.errstate(all="ignore"):
        return float(np.array(value, "float64").astype(NUMPY_DTYPE[dtype]))


def rank_of(expr: n.Expr) -> int:
    return len(tensor_of(expr).shape)


def is_static(expr: n.Expr) -> bool:
    return all(isinstance(size, int) for each in exposed_tensors(type_of(expr)) for size in each.shape)


def at_axis(axis: int, index: str) -> str:
    return f"[{':, ' * axis}{index}]"


def along(vector: str, axis: int, rank: int) -> str:
    """A vector that broadcasts along one axis."""
    after = rank - 1 - axis % rank
    return f"{vector}[:{', None' * after}]" if after else vector
