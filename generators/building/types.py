"""Random types, and the definitions of the data types among them."""

from ircheck.generators.building.context import Context
from ircheck.generators.tensors import draw_shape
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim
from ircheck.ir.types import (
    UNIT,
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    free_names,
)

_KINDS = ("tensor",) * 11 + ("tuple", "tuple", "match", "match", "match", "closure", "closure", "ref", "ref")


def control_type(context: Context) -> TensorType:
    return TensorType((), context.palette.control_dtype)


def is_static(type_: TensorType) -> bool:
    return all(type(dim) is int for dim in type_.shape)


def erase_names(type_: TensorType) -> TensorType:
    return TensorType(tuple([dim if type(dim) is int else ANY for dim in type_.shape]), type_.dtype)


def new_tensor_type(context: Context, unknown: float = 0.0) -> TensorType:
    """Of rank 1 or more. `unknown` is the chance of `?`s in it."""
    choose = context.choose
    shape: list[Dim] = list(draw_shape(choose, "trap" in context.features))
    if "dynamic_shape" in context.features and choose.chance(unknown):
        for _ in range(1 + choose.chance(0.25)):
            shape[choose.below(len(shape))] = ANY
    return TensorType(tuple(shape), choose.one_of(context.palette.favourite_dtypes))


def tensor_type(context: Context, closed: bool = False) -> TensorType:
    """Mostly the type of something at hand, so that values flow with little glue."""
    choose = context.choose
    at_hand = [
        each for each in context.tensors() if isinstance(each.type, TensorType) and each.type.dtype != "bool"
    ]
    kind = choose.below(10)
    if kind < 3:
        return control_type(context)
    if kind == 9 or not at_hand:
        return TensorType((), choose.one_of(context.palette.favourite_dtypes))
    found = context.pick(at_hand).type
    assert isinstance(found, TensorType)
    if not context.palette.dialect.casts_sizes and not is_static(found):
        return TensorType((), found.dtype)
    return erase_names(found) if closed else found


def some_type(context: Context, depth: int = 1, closed: bool = False, plain: bool = False) -> Type:
    """A `closed` type names no dimension or type parameter; a `plain` one holds no function or ref."""
    kind = context.choose.one_of(_KINDS) if depth > 0 else "tensor"
    if kind in context.features:
        if kind == "tuple":
            count = context.choose.one_of((2, 2, 2, 2, 3, 1, 0))
            return TupleType(tuple([some_type(context, depth - 1, closed, plain) for _ in range(count)]))
        if kind == "match":
            return data_type(context, depth - 1, closed, plain) or tensor_type(context, closed)
        if kind == "closure" and not plain:
            return function_type(context, depth - 1, closed)
        if kind == "ref" and not plain and context.can_spell(RefType(control_type(context))):
            return ref_type(context, depth - 1, closed)
    return tensor_type(context, closed)


def handle_types(context: Context, closed: bool) -> list[Type]:
    """The types of the refs and functions in scope."""
    types = [each.type for each in context.handles() if not (closed and free_names(each.type))]
    return list(filter(context.can_spell, types))


def parameter_type(context: Context, depth: int, closed: bool, plain: bool) -> Type:
    """Often that of a ref or function in scope, so that these escape into calls."""
    known = [] if plain else handle_types(context, closed)
    if known and context.choose.chance(0.4):
        return context.choose.one_of(known)
    return some_type(context, depth, closed, plain)


def ref_type(context: Context, depth: int, closed: bool = False) -> RefType:
    """Mostly that of a ref in scope, so that refs get aliased, passed and stored."""
    known = [each for each in handle_types(context, closed) if isinstance(each, RefType)]
    if known and context.choose.chance(0.8):
        return context.choose.one_of(known)
    return RefType(some_type(context, depth, closed))


def function_type(context: Context, depth: int, closed: bool = False) -> FuncType:
    choose = context.choose
    known = [each for each in handle_types(context, closed) if isinstance(each, FuncType)]
    if known and choose.chance(0.5):
        return choose.one_of(known)
    params = tuple([some_type(context, depth, closed) for _ in range(choose.one_of((1, 1, 1, 0, 0, 2)))])
    return FuncType(params, result_type(context, depth, closed))


def result_type(context: Context, depth: int, closed: bool = False) -> Type:
    if {"ref", "tuple"} <= context.features and context.choose.chance(0.1):
        return UNIT
    return some_type(context, depth, closed)


def type_argument(context: Context, depth: int, closed: bool = False, plain: bool = False) -> Type:
    return some_type(context, depth, closed, plain or not context.palette.dialect.higher_order_generics)


def data_type(context: Context, depth: int, closed: bool = False, plain: bool = False) -> DataType | None:
    plain = plain or context.pure
    known = [each for each in context.types.values() if not plain or context.is_plain(DataType(each.name))]
    if not known or (len(context.types) + 2 < context.most_types and context.choose.chance(0.2)):
        if len(context.types) >= context.most_types:
            return None
        known = [define_type(context, plain)]
    return applied(context, context.choose.one_of(known), depth, closed, plain)


def applied(context: Context, typedef: n.TypeDef, depth: int, closed: bool, plain: bool) -> DataType:
    args = [type_argument(context, depth, closed, plain) for _ in typedef.type_params]
    return DataType(typedef.name, tuple(args))


def define_type(
    context: Context, plain: bool = False, recursive: bool = False, generic: bool = False
) -> n.TypeDef:
    """Adds a data type to the module. Its first constructor never holds the type itself."""
    choose = context.choose
    name = context.fresh_name("T")
    count = max(generic, choose.one_of((0, 0, 0, 1, 1, 2))) if "polymorphism" in context.features else 0
    params = tuple([TypeVar(letter) for letter in "AB"[:count]])
    itself = DataType(name, params)
    recursive = recursive or choose.chance(0.4)
    unused = list(params)

    def field() -> Type:
        if unused:
            return unused.pop(0)
        if params and choose.chance(0.4):
            return choose.one_of(params)
        # The first type holds no other, which bounds the nesting of definitions.
        with context.restricted(lambda _: True, *([] if context.types and not params else ["match"])):
            return some_type(context, 1, closed=True, plain=plain)

    constructors: list[n.Constructor] = []
    for index in range(choose.one_of((2, 2, 2, 3, 3, 4) if recursive else (2, 2, 2, 3, 3, 1))):
        fields = [field() for _ in range(choose.one_of((1, 1, 2) if index else (0, 0, 1)))]
        if index and not (recursive and index == 1) and choose.chance(0.3):
            # Only the constructor tells such values apart.
            fields = list(constructors[0].fields)
        if recursive and (index == 1 or (index and choose.chance(0.4))):
            fields += [itself] * choose.one_of((1, 1, 1, 2))
        constructors.append(n.Constructor(f"{name}{'abcd'[index]}", name, tuple(fields), params))
    context.types[name] = n.TypeDef(name, params, tuple(constructors))
    return context.types[name]
