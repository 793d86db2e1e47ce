"""Types, and substitution in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ircheck.ir.dims import ANY, Dim, DimVar, Shape, dim_vars, substitute_dim


@dataclass(frozen=True, slots=True)
class TensorType:
    shape: Shape
    dtype: str

    def __str__(self) -> str:
        return f"Tensor[({_commas(self.shape)}), {self.dtype}]" if self.shape else self.dtype


@dataclass(frozen=True, slots=True)
class TupleType:
    fields: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({_commas(self.fields)}{',' if len(self.fields) == 1 else ''})"


@dataclass(frozen=True, slots=True)
class FuncType:
    """With type or dimension parameters it is generic: such a value is only called or let-bound."""

    params: tuple[Type, ...]
    result: Type
    type_params: tuple[TypeVar, ...] = ()
    dim_params: tuple[DimVar, ...] = ()

    @property
    def generic(self) -> bool:
        return bool(self.type_params or self.dim_params)

    def __str__(self) -> str:
        generics = f"[{_commas(self.type_params)}]" if self.type_params else ""
        return f"fn {generics}({_commas(self.params)}) -> {self.result}"


@dataclass(frozen=True, slots=True)
class RefType:
    content: Type

    def __str__(self) -> str:
        return f"ref({self.content})"


@dataclass(frozen=True, slots=True)
class DataType:
    """An algebraic data type of the module, applied to its arguments."""

    name: str
    args: tuple[Type, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}[{_commas(self.args)}]" if self.args else self.name


@dataclass(frozen=True, slots=True, eq=False)
class TypeVar:
    """A type parameter, compared by identity."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True, eq=False)
class Hole:
    """A type that inference has yet to find. None is left in a checked module."""

    def __str__(self) -> str:
        return "_"


Type: TypeAlias = TensorType | TupleType | FuncType | RefType | DataType | TypeVar | Hole
# Maps each TypeVar to a Type and each DimVar to a Dim.
Substitution: TypeAlias = Mapping[Any, Any]

HOLE = Hole()
UNIT = TupleType(())
CONDITION = TensorType((), "bool")


def _commas(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def inner_types(type_: Type) -> tuple[Type, ...]:
    match type_:
        case TupleType():
            return type_.fields
        case FuncType():
            return (*type_.params, type_.result)
        case DataType():
            return type_.args
        case RefType():
            return (type_.content,)
        case _:
            return ()


def map_inner_types(type_: Type, change: Callable[[Type], Type]) -> Type:
    match type_:
        case TupleType():
            return TupleType(tuple([change(field) for field in type_.fields]))
        case FuncType():
            params = tuple([change(param) for param in type_.params])
            return FuncType(params, change(type_.result), type_.type_params, type_.dim_params)
        case DataType():
            return DataType(type_.name, tuple([change(arg) for arg in type_.args]))
        case RefType():
            return RefType(change(type_.content))
        case _:
            return type_


def walk_type(type_: Type) -> Iterator[Type]:
    pending = [type_]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(inner_types(current)))


def substitute(type_: Type, mapping: Substitution) -> Type:
    """Replaces free type variables and named dimensions."""
    if not mapping:
        return type_
    if isinstance(type_, TensorType):
        for dim in type_.shape:
            if type(dim) is not int:
                return TensorType(tuple([substitute_dim(d, mapping) for d in type_.shape]), type_.dtype)
        return type_
    if isinstance(type_, TypeVar):
        found: Type = mapping.get(type_, type_)
        return found
    if isinstance(type_, FuncType) and type_.generic:
        bound = (*type_.type_params, *type_.dim_params)
        mapping = {name: value for name, value in mapping.items() if name not in bound}
    return map_inner_types(type_, lambda inner: substitute(inner, mapping))


def free_names(type_: Type) -> list[TypeVar | DimVar]:
    """The free type variables and named dimensions, in order of appearance, with repeats."""
    if isinstance(type_, TensorType):
        return [name for dim in type_.shape if type(dim) is not int for name in dim_vars(dim)]
    if isinstance(type_, TypeVar):
        return [type_]
    names = [name for inner in inner_types(type_) for name in free_names(inner)]
    if names and isinstance(type_, FuncType):
        return [name for name in names if name not in type_.type_params and name not in type_.dim_params]
    return names


def same_type(left: Type, right: Type) -> bool:
    """Equality, up to the names of a generic function's parameters."""
    if left is right or left == right:
        return True
    if not (isinstance(left, FuncType) and isinstance(right, FuncType) and left.generic):
        return False
    if (len(left.type_params), len(left.dim_params)) != (len(right.type_params), len(right.dim_params)):
        return False
    names = zip((*left.type_params, *left.dim_params), (*right.type_params, *right.dim_params), strict=True)
    return substitute(FuncType(left.params, left.result), dict(names)) == FuncType(right.params, right.result)


def exposed_tensors(type_: Type) -> list[TensorType]:
    """The tensors reached through tuples alone: those whose shape a run can look at."""
    if isinstance(type_, TupleType):
        return [tensor for field in type_.fields for tensor in exposed_tensors(field)]
    return [type_] if isinstance(type_, TensorType) else []


def match_dims(names: Sequence[DimVar], patterns: Sequence[Type], types: Sequence[Type]) -> dict[DimVar, Dim]:
    """Gives each name the size in `types` at the place where it first stands alone in `patterns`."""
    sizes: dict[DimVar, Dim] = {}

    def visit(pattern: Type, actual: Type) -> None:
        if isinstance(pattern, TupleType) and isinstance(actual, TupleType):
            for pair in zip(pattern.fields, actual.fields, strict=False):
                visit(*pair)
        elif isinstance(pattern, TensorType) and isinstance(actual, TensorType):
            for dim, size in zip(pattern.shape, actual.shape, strict=False):
                if isinstance(dim, DimVar) and dim in names:
                    sizes.setdefault(dim, size)

    visit(TupleType(tuple(patterns)), TupleType(tuple(types)))
    return {name: sizes.get(name, ANY) for name in names}


def instantiate(function: FuncType, type_args: Sequence[Type], arg_types: Sequence[Type]) -> FuncType:
    """The signature that one call sees. Dimension parameters take their sizes from the arguments."""
    if not function.generic:
        return function
    mapping: dict[object, object] = dict(zip(function.type_params, type_args, strict=True))
    mapping.update(match_dims(function.dim_params, function.params, arg_types).items())
    params = tuple([substitute(param, mapping) for param in function.params])
    return FuncType(params, substitute(function.result, mapping))
