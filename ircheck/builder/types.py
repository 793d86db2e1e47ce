"""Short ways to write types, and the one-way matching that types a call as it is emitted."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ircheck import ir
from ircheck.builder.errors import BuildError, suggestion
from ircheck.ir.dims import Polynomial
from ircheck.ir.types import inner_types

TypeLike: TypeAlias = ir.Type | str | tuple["TypeLike", ...]


def tensor(dtype: str, *shape: ir.Dim | str) -> ir.TensorType:
    """Each size is a number, "?", an `ir.DimVar`, or arithmetic on those."""
    if not isinstance(dtype, str) or dtype not in ir.DTYPES:
        raise BuildError(f"{dtype!r} is not a dtype", suggestion(dtype, ir.DTYPES))
    return ir.TensorType(tuple(map(_as_dim, shape)), dtype)


def _as_dim(size: object) -> ir.Dim:
    if isinstance(size, ir.DimVar | ir.AnyDim | Polynomial):
        return size
    if isinstance(size, int | np.integer) and not isinstance(size, bool) and size >= 0:
        return int(size)
    if isinstance(size, str) and size == "?":
        return ir.ANY
    raise BuildError(f"{size!r} is not a size", 'give a natural number, "?" or an ir.DimVar')


def function_type(params: Sequence[TypeLike], result: TypeLike) -> ir.FuncType:
    return ir.FuncType(as_types(params), as_type(result))


def data(name: str, *args: TypeLike) -> ir.DataType:
    return ir.DataType(name, tuple(map(as_type, args)))


def as_type(written: TypeLike) -> ir.Type:
    if isinstance(written, str):
        return tensor(written)
    if isinstance(written, tuple):
        return ir.TupleType(tuple(map(as_type, written)))
    if not isinstance(written, ir.Type) or isinstance(written, ir.Hole):
        raise BuildError(f"{written!r} is not a type", 'write "int32", tensor("float32", 2, 3) or a tuple')
    return written


def as_types(written: Sequence[TypeLike]) -> tuple[ir.Type, ...]:
    if not isinstance(written, list | tuple):
        raise BuildError(f"a list of types is needed, got {written!r}")
    return tuple(map(as_type, written))


def match_type_params(written: ir.Type, actual: ir.Type, found: dict[ir.TypeVar, ir.Type | None]) -> None:
    """Gives each parameter in `found` that has no type yet the one that stands in its place in `actual`."""
    if isinstance(written, ir.TypeVar):
        if written in found and found[written] is None:
            found[written] = actual
    elif type(written) is type(actual):
        for pair in zip(inner_types(written), inner_types(actual), strict=False):
            match_type_params(*pair, found)


def all_found(what: str, found: Mapping[ir.TypeVar, ir.Type | None]) -> tuple[ir.Type, ...]:
    for param, type_ in found.items():
        if type_ is None:
            raise BuildError(f"nothing here says what {param} is in {what}", "pass type_args=[...]")
    return tuple([type_ for type_ in found.values() if type_ is not None])
