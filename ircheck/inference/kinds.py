"""Whether a written type makes sense: known names, each applied to the right number of arguments."""

from collections.abc import Container, Mapping

from ircheck.ir.dims import DimCall, dim_vars, terms_of
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import TypeDef
from ircheck.ir.types import DataType, FuncType, Hole, TensorType, Type, TypeVar, inner_types
from ircheck.ops.calls import MAX_RANK


def check_kind(type_: Type, types: Mapping[str, TypeDef], in_scope: Container[object]) -> None:
    match type_:
        case TensorType():
            _check_tensor(type_, in_scope)
            return
        case TypeVar() if type_ not in in_scope:
            raise CheckError(f"the type parameter {type_} is not in scope here")
        case Hole():
            raise CheckError("a type is missing", hint="annotate it, or run inference first")
        case FuncType() if type_.generic:
            raise CheckError(f"the generic type {type_} cannot be written")
        case DataType():
            if type_.name not in types:
                raise CheckError(f"no type is called {type_.name}")
            wanted = len(types[type_.name].type_params)
            if len(type_.args) != wanted:
                raise CheckError(f"{type_.name} takes {wanted} type argument(s), got {len(type_.args)}")
    for inner in inner_types(type_):
        check_kind(inner, types, in_scope)


def _check_tensor(tensor: TensorType, in_scope: Container[object]) -> None:
    if tensor.dtype not in NUMPY_DTYPE:
        raise CheckError(f"no dtype is called {tensor.dtype}")
    if len(tensor.shape) > MAX_RANK:
        raise CheckError(f"a tensor of rank {len(tensor.shape)} is above the limit of {MAX_RANK}")
    for dim in tensor.shape:
        if isinstance(dim, int):
            if not 0 <= dim < 2**62:
                raise CheckError(f"{tensor} has an impossible size")
            continue
        names = list(dim_vars(dim))
        for name in names:
            if name not in in_scope:
                raise CheckError(f"the dimension {name} is not in scope here")
        if names and any(isinstance(each, DimCall) for factors, _ in terms_of(dim) for each in factors):
            raise CheckError(f"the dimension {dim} is not a polynomial")


def check_typedefs(types: Mapping[str, TypeDef]) -> None:
    seen: set[str] = set()
    for name, typedef in types.items():
        for constructor in typedef.constructors:
            try:
                if constructor.name in seen:
                    raise CheckError(f"the constructor {constructor.name} is defined twice")
                seen.add(constructor.name)
                if not name == typedef.name == constructor.owner:
                    raise CheckError(f"{constructor.name} is filed under {name}, not {constructor.owner}")
                if constructor.type_params != typedef.type_params:
                    raise CheckError(f"{constructor.name} does not have the type parameters of {name}")
                for field in constructor.fields:
                    check_kind(field, types, typedef.type_params)
            except CheckError as error:
                error.trail += [constructor, typedef]
                raise
