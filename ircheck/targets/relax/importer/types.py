"""Reads Relax's types, which may leave the rank, the dtype or everything open, as ours, which may not."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import tvm
from tvm import relax
from tvm.ir import prim

from ircheck.ir.dims import ANY, Dim, DimCall, dim_call
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.types import UNIT, FuncType, TensorType, TupleType, Type
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.types import misfit

_ARITHMETIC: dict[type, Callable[[Any, Any], Dim]] = {
    prim.Add: operator.add,
    prim.Sub: operator.sub,
    prim.Mul: operator.mul,
    prim.FloorDiv: lambda left, right: dim_call("floordiv", left, right),
    prim.Min: lambda left, right: dim_call("min", left, right),
    prim.Max: lambda left, right: dim_call("max", left, right),
}


class OpenType(Unsupported):
    """A declared type says too little, and no value is at hand to say the rest."""

    def __init__(self) -> None:
        super().__init__("a function whose signature leaves a rank or a dtype open")


def read_dtype(dtype: Any) -> str:
    name = str(dtype)
    if name not in DTYPES:
        raise Unsupported(f"the dtype {name}")
    return name


def read_dim(size: Any, dims: Mapping[Any, Dim]) -> Dim:
    """`?` for a size that is no polynomial over `dims`."""
    kind = type(size)
    if kind is prim.IntImm:
        return int(size.value)
    if kind in _ARITHMETIC:
        found = _ARITHMETIC[kind](read_dim(size.a, dims), read_dim(size.b, dims))
        return ANY if isinstance(found, DimCall) else found
    return dims.get(size, ANY)


def written_sizes(declared: Any) -> list[Any] | None:
    """The sizes that a tensor's or a shape's type spells out."""
    # A slice copies one of TVM's arrays to a list in half the time that iteration takes.
    if isinstance(declared, relax.ShapeType):
        return None if declared.values is None else declared.values[:]
    shape = declared.shape
    if shape is None:
        return None
    return shape.values[:] if isinstance(shape, relax.ShapeExpr) else written_sizes(shape.ty)


def shaped_parts(declared: Any, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The types of the tensors and shapes that are reached through tuples, with the way to each."""
    if isinstance(declared, relax.TensorType | relax.ShapeType):
        yield path, declared
    elif isinstance(declared, relax.TupleType):
        for index, field in enumerate(declared.fields):
            yield from shaped_parts(field, (*path, index))


def read_type(declared: Any, dims: Mapping[Any, Dim], actual: Type | None = None) -> Type:
    """What `declared` leaves open is as in `actual`, the type of a value that has to fit it.

    A shape is a vector of int64, and a primitive value a scalar. Raises OpenType, or Fault on a misfit.
    """
    if isinstance(declared, relax.TensorType):
        return _tensor_type(declared, dims, actual)
    if isinstance(declared, relax.TupleType):
        fields = declared.fields[:]
        if actual is None:
            return TupleType(tuple([read_type(field, dims) for field in fields]))
        if not isinstance(actual, TupleType) or len(actual.fields) != len(fields):
            raise misfit(actual, declared)
        return TupleType(tuple([read_type(a, dims, b) for a, b in zip(fields, actual.fields, strict=True)]))
    if isinstance(declared, relax.ShapeType) and declared.ndim >= 0:
        return TensorType((declared.ndim,), "int64")
    if actual is not None:
        return actual
    if isinstance(declared, tvm.ir.PrimType):
        return TensorType((), read_dtype(declared))
    if isinstance(declared, tvm.ir.StringType):
        return UNIT
    if isinstance(declared, relax.FuncType) and declared.params is not None:
        params = tuple([read_type(param, dims) for param in declared.params])
        return FuncType(params, read_type(declared.ret, dims))
    raise OpenType


def is_open(declared: Any) -> bool:
    try:
        read_type(declared, {})
    except OpenType:
        return True
    return False


def _tensor_type(declared: Any, dims: Mapping[Any, Dim], actual: Type | None) -> TensorType:
    rank, dtype = declared.ndim, declared.dtype
    dtype = None if dtype is None else read_dtype(dtype)
    if actual is None:
        if rank < 0 or dtype is None:
            raise OpenType
        actual = TensorType((ANY,) * rank, dtype)
    if not (
        isinstance(actual, TensorType) and rank in (-1, len(actual.shape)) and dtype in (None, actual.dtype)
    ):
        raise misfit(actual, declared)
    sizes = written_sizes(declared) if rank > 0 else None
    if sizes is None:
        return actual
    pairs = zip([read_dim(size, dims) for size in sizes], actual.shape, strict=True)
    return TensorType(tuple([own if dim is ANY else dim for dim, own in pairs]), actual.dtype)
