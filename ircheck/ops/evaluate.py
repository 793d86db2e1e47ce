"""Runs an operator's NumPy reference, after its run-time shape function."""

import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import DTYPE_NAME, ITEM_BYTES, NUMPY_DTYPE, Array
from ircheck.ir.runs import BudgetExhausted, Trap
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ops.declaration import Operator, Result
from ircheck.ops.shapes import OperatorError, ShapeChecks

_REMEMBERED_BYTES = 4096
_REMEMBERED_CALLS = 4096
_REMEMBERED_LARGE_BYTES = 128 << 20


@dataclass(slots=True)
class _Memory:
    """Small operands are known by their bits. Large ones are known by their address, so they are kept."""

    results: dict[tuple[object, ...], tuple[Result, int]] = field(default_factory=dict)
    kept: list[Sequence[Array]] = field(default_factory=list)
    large_bytes: int = 0


_memories: list[_Memory] = []


class OperatorFault(Exception):
    """An operator's reference and its type rule disagree: a bug in the declaration."""


@contextmanager
def remembered_results() -> Iterator[None]:
    """In here a reference runs once on the same operands, so nobody may write to those or to what it gave."""
    _memories.append(_memories[-1] if _memories else _Memory())
    try:
        yield
    finally:
        _memories.pop()


def evaluate(operator: Operator, operands: Sequence[Array], attrs: Attrs, memory: int) -> Result:
    """Raises Trap, or BudgetExhausted before it makes a result of more than `memory` bytes.

    Call it under `np.errstate(all="ignore")`: overflow and NaN are ordinary results here.
    """
    if not _memories:
        return _run(operator, operands, attrs, memory)[0]
    key: list[object] = [operator, attrs]
    large = 0
    for operand in operands:
        if operand.nbytes > _REMEMBERED_BYTES:
            key += operand.shape, operand.dtype, operand.strides, operand.__array_interface__["data"][0]
            large += operand.nbytes
        else:
            key += operand.shape, operand.dtype, operand.tobytes()
    known = _memories[-1]
    found = known.results.get(call := tuple(key))
    if found is None or found[1] > memory:
        found = _run(operator, operands, attrs, memory)
        if large or found[1] > _REMEMBERED_BYTES:
            if known.large_bytes + max(large, found[1]) > _REMEMBERED_LARGE_BYTES:
                return found[0]
            known.large_bytes += max(large, found[1])
            known.kept.append(operands)
        if len(known.results) < _REMEMBERED_CALLS:
            known.results[call] = found
    return found[0]


def _run(operator: Operator, operands: Sequence[Array], attrs: Attrs, memory: int) -> tuple[Result, int]:
    """The result, and the bytes that it needed."""
    promised, size = _shape_function(operator, tuple([(x.shape, x.dtype) for x in operands]), attrs)
    if operator.result_size:
        size = operator.result_size(operands, attrs) * ITEM_BYTES[promised[0].dtype]
    if size > memory:
        raise BudgetExhausted("memory")
    result = operator.reference(operands, attrs)
    if isinstance(result, tuple):
        return tuple([_as_promised(operator, *pair) for pair in zip(result, promised, strict=True)]), size
    return _as_promised(operator, result, promised[0]), size


@functools.lru_cache(maxsize=1 << 14)
def _shape_function(
    operator: Operator, operands: tuple[tuple[tuple[int, ...], np.dtype[Any]], ...], attrs: Attrs
) -> tuple[list[TensorType], int]:
    types = [TensorType(shape, DTYPE_NAME[dtype]) for shape, dtype in operands]
    try:
        results = exposed_tensors(operator.rule(ShapeChecks(), types, attrs))
    except OperatorError:
        raise Trap("shape-mismatch") from None
    # An empty axis counts as 1: NumPy refuses a shape whose other sizes overflow, and loops still walk them.
    counts = [math.prod(max(dim, 1) for dim in each.shape if isinstance(dim, int)) for each in results]
    return results, sum(count * ITEM_BYTES[each.dtype] for count, each in zip(counts, results, strict=True))


def _as_promised(operator: Operator, result: object, promised: TensorType) -> Array:
    # One memory layout, since NumPy's rounding can depend on the strides.
    tensor = np.asarray(result, order="C")
    shape_fits = tensor.shape == promised.shape or (
        tensor.ndim == len(promised.shape)
        and all(
            got == dim or not isinstance(dim, int)
            for got, dim in zip(tensor.shape, promised.shape, strict=True)
        )
    )
    if not shape_fits or tensor.dtype != NUMPY_DTYPE[promised.dtype]:
        raise OperatorFault(f"{operator.name} gave {tensor.dtype}{list(tensor.shape)} for {promised}")
    return tensor
