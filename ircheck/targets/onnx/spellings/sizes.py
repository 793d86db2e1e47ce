"""Shapes as values of the graph, and the small steps that many spellings share."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ircheck.ir.dims import Dim, DimCall, DimVar, Shape, terms_of
from ircheck.ir.nodes import OpCall
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ops import OPERATORS
from ircheck.ops.shapes import ShapeChecks
from ircheck.targets.onnx.spellings.tensor import Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

_FUNCTIONS = {"floordiv": "Div", "min": "Min", "max": "Max"}
FAR = 2**63 - 1


def is_static(shape: Sequence[Dim]) -> bool:
    return all(isinstance(each, int) for each in shape)


def sizes_of(W: Writer, x: Tensor) -> Shape:
    """x's shape, with a name that `vector` can compute for each size that only the run knows."""
    sizes = tuple([each if isinstance(each, int) else DimVar("size") for each in x.shape])
    W.sizes.update({each: (x, axis) for axis, each in enumerate(sizes) if isinstance(each, DimVar)})
    return sizes


def result_sizes(W: Writer, call: OpCall, x: Tensor) -> Shape:
    """The shape that a call of one operand gives, in terms of that operand's sizes."""
    result = OPERATORS[call.op].rule(ShapeChecks(), [TensorType(sizes_of(W, x), x.dtype)], call.attrs)
    return exposed_tensors(result)[0].shape


def size(W: Writer, dim: Dim) -> Tensor:
    """As a vector of one element."""
    if isinstance(dim, int):
        return W.constant([dim], "int64")
    if isinstance(dim, DimVar):
        return _size_of(W, *W.sizes[dim])
    if isinstance(dim, DimCall):
        return W(_FUNCTIONS[dim.function], size(W, dim.left), size(W, dim.right))
    terms = []
    for factors, scale in terms_of(dim):
        parts: list[Dim] = [*factors, scale] if scale != 1 or not factors else [*factors]
        terms.append(functools.reduce(functools.partial(W, "Mul"), [size(W, each) for each in parts]))
    return functools.reduce(functools.partial(W, "Add"), terms)


def _size_of(W: Writer, x: Tensor, axis: int) -> Tensor:
    way = W.one_of("size", ("Slice", "Gather", "scalar", "start"))
    at = W.axis(axis, x.rank)
    if way == "start" and W.has("Shape", name="start"):
        return W("Shape", x, start=at, end=at + 1 or None)
    if way == "scalar":
        return W("Unsqueeze", W("Gather", W("Shape", x), at), axes=[0])
    return (
        W("Gather", W("Shape", x), [at])
        if way == "Gather"
        else W("Slice", W("Shape", x), [at], [at + 1 or FAR])
    )


def as_read(W: Writer, dims: Sequence[Dim], x: Tensor) -> Sequence[Dim]:
    """At times, the sizes that x has too are read from it, as a tracing exporter writes them."""
    if not W.chance("sizes read", 0.2):
        return dims
    axes = {each: axis for axis, each in reversed(list(enumerate(x.shape))) if isinstance(each, int) and each}
    names: dict[Dim, Dim] = {}
    for each, axis in axes.items():
        names[each] = name = DimVar("size")
        W.sizes[name] = x, axis
    return [names.get(each, each) for each in dims]


def scalar(W: Writer, dim: Dim, dtype: str) -> Tensor:
    whole = W.constant(dim, "int64") if isinstance(dim, int) else W("Squeeze", size(W, dim), axes=[0])
    return W.cast(whole, dtype)


def vector(W: Writer, dims: Sequence[Dim]) -> Tensor:
    if is_static(dims) and not (dims and W.chance("sizes one by one", 0.1)):
        return W.constant(list(dims), "int64")
    return W("Concat", *[size(W, each) for each in dims], axis=0)


def shape_of(W: Writer, x: Tensor) -> Tensor:
    return W.constant(x.shape, "int64") if is_static(x.shape) and W.chance("known shape") else W("Shape", x)


def reshaped(W: Writer, x: Tensor, dims: Sequence[Dim]) -> Tensor:
    """Unless `allowzero` is set, a 0 copies a size, and so does a computed size that turns out to be 0."""
    unsure = [at for at, each in enumerate(dims) if each == 0 or not isinstance(each, int)]
    if len(unsure) == 1 and W.chance("inferred size", 0.7 if W.opset >= 14 else 1):
        return W("Reshape", x, vector(W, [-1 if at in unsure else each for at, each in enumerate(dims)]))
    allowzero = bool(unsure) or (W.opset >= 14 and W.chance("allowzero", 0.15))
    return W("Reshape", x, vector(W, dims), allowzero=allowzero or None)


def flattened(W: Writer, x: Tensor) -> Tensor:
    return x if x.rank == 1 else W("Reshape", x, [-1])


def transposed(W: Writer, x: Tensor, order: Sequence[int]) -> Tensor:
    """For steps of our own making, so it adds no node that it can do without."""
    if list(order) == sorted(order):
        return x
    if x.constant is not None:
        return W.constant(np.ascontiguousarray(x.constant.transpose(order)), x.dtype)
    made = W("Transpose", x, perm=list(order))
    return replace(made, shape=tuple([x.shape[each] for each in order]) if x.shape else ())


def swapped(W: Writer, x: Tensor, first: int, second: int, rank: int) -> Tensor:
    order = list(range(rank))
    order[first], order[second] = order[second], order[first]
    return transposed(W, x, order)


def along(W: Writer, values: Tensor, axis: int, rank: int) -> Tensor:
    """A vector that broadcasts along this axis. A scalar does so already."""
    added = rank - 1 - axis % rank if values.rank else 0
    if added and values.constant is not None:
        return W.constant(values.constant.reshape(-1, *[1] * added)[: len(values.constant)], values.dtype)
    return W("Unsqueeze", values, axes=list(range(1, added + 1))) if added else values


def filled(W: Writer, shape: Tensor, value: Any, dtype: str) -> Tensor:
    fill = W.cast(value, dtype) if isinstance(value, Tensor) else W.constant(value, dtype)
    if fill.constant is None or dtype == "bfloat16" or W.may("Expand", dtype, 0.25):
        return W("Expand", fill, shape)
    usual = dtype == "float32" and not any(fill.constant.tobytes()) and W.chance("default fill")
    return W.typed(dtype, "ConstantOfShape", shape, value=None if usual else fill.constant.reshape(1))


def fits_attribute(value: float) -> bool:
    """A float attribute is a float32."""
    return abs(value) <= float(np.finfo(np.float32).max) and float(np.float32(value)) == value
