"""Which types a cast may turn into which."""

from collections.abc import Mapping

from ircheck.ir.dims import ANY
from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import TypeDef
from ircheck.ir.types import (
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    free_names,
    inner_types,
    walk_type,
)


def castable(source: Type, target: Type, types: Mapping[str, TypeDef], *, checked: bool = True) -> bool:
    """A run can look at the tensors in tuples, but not at all those in a data value: there it only widens."""
    if source == target:
        return True
    if isinstance(source, TensorType) and isinstance(target, TensorType):
        if not checked and any(b not in (a, ANY) for a, b in zip(source.shape, target.shape, strict=False)):
            return False
        return may_be_equal(source, target)
    if isinstance(source, TupleType) and isinstance(target, TupleType):
        return len(source.fields) == len(target.fields) and all(
            castable(*pair, types, checked=checked) for pair in zip(source.fields, target.fields, strict=True)
        )
    if isinstance(source, DataType) and isinstance(target, DataType) and source.name == target.name:
        return all(
            old == new or (_covariant(source.name, index, types) and castable(old, new, types, checked=False))
            for index, (old, new) in enumerate(zip(source.args, target.args, strict=True))
        )
    return False


def may_be_equal(left: TensorType, right: TensorType) -> bool:
    if left.dtype != right.dtype or len(left.shape) != len(right.shape):
        return False
    pairs = zip(left.shape, right.shape, strict=True)
    return not any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs)


def _covariant(name: str, index: int, types: Mapping[str, TypeDef]) -> bool:
    """Whether values of that parameter are only ever stored: never under a reference or a function."""
    pending = [(name, index)]
    seen = set(pending)
    while pending:
        owner, position = pending.pop()
        param: TypeVar = types[owner].type_params[position]
        for part in [t for each in types[owner].constructors for f in each.fields for t in walk_type(f)]:
            if isinstance(part, RefType | FuncType) and param in free_names(part):
                return False
            if isinstance(part, DataType):
                uses = [(part.name, i) for i, arg in enumerate(part.args) if param in free_names(arg)]
                pending += [use for use in uses if use not in seen]
                seen.update(uses)
    return True


def hidden_names(type_: Type) -> list[object]:
    """The names under a reference, function or data type, where no run-time check can reach."""
    if isinstance(type_, TupleType):
        return [name for field in type_.fields for name in hidden_names(field)]
    return [name for inner in inner_types(type_) for name in free_names(inner)]


def join(left: Type, right: Type) -> Type:
    """The type that both fit: `?` wherever their sizes may differ."""
    if left == right:
        return left
    if isinstance(left, TensorType) and isinstance(right, TensorType) and may_be_equal(left, right):
        pairs = zip(left.shape, right.shape, strict=True)
        return TensorType(tuple(a if a == b else ANY for a, b in pairs), left.dtype)
    if type(left) is type(right) and len(inner_types(left)) == len(inner_types(right)):
        parts = tuple(map(join, inner_types(left), inner_types(right)))
        if isinstance(left, TupleType):
            return TupleType(parts)
        if isinstance(left, FuncType):
            return FuncType(parts[:-1], parts[-1])
        if isinstance(left, DataType) and isinstance(right, DataType) and left.name == right.name:
            return DataType(left.name, parts)
    raise CheckError(f"the branches have different types: {left} and {right}")
