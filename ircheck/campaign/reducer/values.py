"""Values and expressions that stand in for the code that a step removes."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ircheck import ir
from ircheck.campaign.reducer.program import walk_values
from ircheck.ir.dims import substitute_dim
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.typeof import cast_to

Sizes = dict[ir.DimVar, ir.Dim]

_MAX_DEPTH = 4
_MAX_LITERAL_PARTS = 40
_MAX_INPUT_PARTS = 2000
_MAX_ELEMENTS = 1 << 20


class Unfit(Exception):
    """The step does not apply here."""


def simplest_value(type_: ir.Type, module: ir.Module, sizes: Sizes, fill: int = 0) -> ir.Value:
    """A small first-order value of the type. Unknown names in `sizes` are given the size 1."""
    return _value_of(_simplest(type_, module, sizes, fill, _MAX_DEPTH))


def simplest_expr(type_: ir.Type, module: ir.Module, fill: int = 0) -> ir.Expr:
    return _simplest(type_, module, {}, fill, _MAX_DEPTH)


def _simplest(type_: ir.Type, module: ir.Module, sizes: Sizes, fill: int, depth: int) -> ir.Expr:
    def inner(part: ir.Type, depth: int = depth) -> ir.Expr:
        return _simplest(part, module, sizes, fill, depth)

    match type_:
        case ir.TensorType():
            shape = _concrete_shape(type_, (), sizes)
            return cast_to(ir.Constant(np.full(shape, fill, NUMPY_DTYPE[type_.dtype])), type_)
        case ir.TupleType():
            return ir.Tuple(tuple(map(inner, type_.fields)))
        case ir.RefType():
            return ir.RefNew(inner(type_.content))
        case ir.FuncType() if not type_.generic:
            params = tuple([ir.Var("p", param) for param in type_.params])
            passed = [param for param in params if param.type == type_.result]
            return ir.Function(params, passed[0] if passed else inner(type_.result), type_.result)
        case ir.DataType() if depth:
            for each in sorted(module.types[type_.name].constructors, key=lambda each: len(each.fields)):
                try:
                    fields = [inner(field, depth - 1) for field in each.field_types(type_.args)]
                except Unfit:
                    continue
                return ir.Construct(each, tuple(fields), type_.args)
    raise Unfit


def _value_of(expr: ir.Expr) -> ir.Value:
    match expr:
        case ir.Constant():
            return expr.value
        case ir.Cast():
            return _value_of(expr.value)
        case ir.Tuple():
            return tuple(map(_value_of, expr.fields))
        case ir.Construct():
            return ir.Data(expr.constructor.name, tuple(map(_value_of, expr.args)))
    raise Unfit


def literal(value: ir.Value, type_: ir.Type, module: ir.Module) -> ir.Expr:
    """An expression of the type that gives `value`."""
    if _has_more_parts(value, _MAX_LITERAL_PARTS):
        raise Unfit
    if isinstance(value, np.ndarray) and isinstance(type_, ir.TensorType):
        return cast_to(ir.Constant(value), type_)
    if isinstance(value, tuple) and isinstance(type_, ir.TupleType):
        return ir.Tuple(tuple([literal(*pair, module) for pair in zip(value, type_.fields, strict=True)]))
    if isinstance(value, ir.Data) and isinstance(type_, ir.DataType):
        constructor = module.constructors()[value.constructor]
        pairs = zip(value.fields, constructor.field_types(type_.args), strict=True)
        return ir.Construct(constructor, tuple([literal(*pair, module) for pair in pairs]), type_.args)
    if isinstance(value, ir.Cell) and isinstance(type_, ir.RefType) and is_plain_data(value.content):
        return ir.RefNew(literal(value.content, type_.content, module))
    return simplest_expr(type_, module)


def is_plain_data(value: ir.Value) -> bool:
    """Whether a case file can hold it as an input. Shared parts can make a small value huge as text."""
    if _has_more_parts(value, _MAX_INPUT_PARTS):
        return False
    return not any(isinstance(part, ir.Cell | ir.FunctionValue) for part in walk_values([value]))


def _has_more_parts(value: ir.Value, count: int) -> bool:
    return next(itertools.islice(walk_values([value]), count, None), None) is not None


def type_of_value(value: ir.Value | None, otherwise: ir.Type) -> ir.Type:
    """The exact type of a tensor or a tuple of them. Data does not show its type arguments."""
    if isinstance(value, np.ndarray):
        return ir.TensorType(value.shape, ir.dtype_of(value))
    if isinstance(value, tuple):
        known = otherwise.fields if isinstance(otherwise, ir.TupleType) else (otherwise,) * len(value)
        return ir.TupleType(tuple([type_of_value(*pair) for pair in zip(value, known, strict=True)]))
    return otherwise


def fit_arguments(args: Sequence[ir.Value], module: ir.Module) -> tuple[ir.Value, ...]:
    """Arguments that fit `@main`, keeping of `args` whatever survives the change of its types."""
    constructors = module.constructors()
    sizes: Sizes = {}
    # Tensors come first and in order, since they bind the named sizes. A worklist, as lists can be long.
    done: list[ir.Value] = []
    pending: list[tuple[ir.Value, ir.Type] | tuple[str | None, int]] = [
        (tuple(args), ir.TupleType(module.main.type.params))
    ]
    while pending:
        value, type_ = pending.pop()
        if isinstance(type_, int):
            start = len(done) - type_
            done[start:] = [
                ir.Data(value, tuple(done[start:])) if isinstance(value, str) else tuple(done[start:])
            ]
            continue
        assert value is not None and not isinstance(value, str)
        name: str | None = None
        parts: Sequence[ir.Value] = ()
        types: Sequence[ir.Type] | None = None
        if isinstance(value, tuple) and isinstance(type_, ir.TupleType):
            parts, types = value, type_.fields
        elif isinstance(value, ir.Data) and isinstance(type_, ir.DataType):
            constructor = constructors.get(value.constructor)
            if constructor and constructor.owner == type_.name:
                name, parts, types = constructor.name, value.fields, constructor.field_types(type_.args)
        if types is not None and len(parts) == len(types):
            pending.append((name, len(parts)))
            pending.extend(list(zip(parts, types, strict=True))[::-1])
        elif isinstance(value, np.ndarray) and isinstance(type_, ir.TensorType):
            done.append(resized(value, _concrete_shape(type_, value.shape, sizes), type_.dtype))
        else:
            done.append(simplest_value(type_, module, sizes))
    assert isinstance(done[0], tuple)
    return done[0]


def resized(tensor: ir.Array, shape: tuple[int, ...], dtype: str) -> ir.Array:
    if tensor.shape != shape:
        if tensor.ndim == len(shape) and all(
            old >= new for old, new in zip(tensor.shape, shape, strict=True)
        ):
            tensor = tensor[tuple(map(slice, shape))].copy()
        else:
            tensor = np.resize(tensor, shape)
    with np.errstate(all="ignore"):
        return np.asarray(tensor).astype(NUMPY_DTYPE[dtype], copy=False)


def _concrete_shape(type_: ir.TensorType, like: tuple[int, ...], sizes: Sizes) -> tuple[int, ...]:
    shape = []
    for axis, dim in enumerate(type_.shape):
        seen = like[axis] if len(like) == len(type_.shape) else 1
        if isinstance(dim, ir.DimVar):
            sizes.setdefault(dim, seen)
        size = substitute_dim(dim, sizes)
        shape.append(size if isinstance(size, int) else seen)
    if min(shape, default=0) < 0 or (tuple(shape) != like and math.prod(shape) > _MAX_ELEMENTS):
        raise Unfit
    return tuple(shape)
