"""Functions with type or dimension parameters, and further calls of any function in scope."""

from dataclasses import replace

from ircheck.generators.building.context import CALL, Context, Source
from ircheck.generators.building.types import (
    data_type,
    erase_names,
    some_type,
    type_argument,
)
from ircheck.generators.building.values import (
    follow,
    literal,
)
from ircheck.generators.productions.functions import (
    choose_global,
    choose_pure,
    inside,
    name_sizes,
    open_function,
    publish,
    shaped_source,
)
from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.types import (
    CONDITION,
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    substitute,
)


def call_statement(context: Context, depth: int) -> bool:
    """One more call of a function in scope. At times only its effects are kept."""
    sources = [each for each in context.visible() if each.steps[-1:] == (CALL,) or _is_generic(each)]
    if not sources:
        return False
    source = context.pick(sources)
    made = call_generic(context, source, depth) if _is_generic(source) else follow(context, source, depth)
    if "ref" in context.features and context.choose.chance(0.25):
        context.discard(made)
    else:
        context.bind(made)
    return True


def _is_generic(source: Source) -> bool:
    return isinstance(source.type, FuncType) and source.type.generic


def call_generic(context: Context, source: Source, depth: int) -> n.Expr:
    signature = source.type
    assert isinstance(signature, FuncType)
    type_args = tuple([type_argument(context, 1, plain=context.pure) for _ in signature.type_params])
    args: list[n.Expr] = []
    for param in signature.params:
        if signature.dim_params and not args:
            args.append(_sized_argument(context, param, signature.dim_params))
        else:
            wanted = substitute(param, dict(zip(signature.type_params, type_args, strict=True)))
            args.append(context.expr(wanted, depth - 1))
    return n.Call(follow(context, source, depth), tuple(args), type_args)


def _sized_argument(context: Context, param: Type, names: tuple[DimVar, ...]) -> n.Expr:
    assert isinstance(param, TensorType)
    alike = [
        each
        for each in context.tensors()
        if isinstance(each.type, TensorType)
        and (each.type.dtype, len(each.type.shape)) == (param.dtype, len(param.shape))
        and all(a == b or b in names for a, b in zip(each.type.shape, param.shape, strict=True))
    ]
    if alike and not context.choose.chance(0.2):
        return follow(context, context.pick(alike), 0)
    return context.expr(substitute(param, {name: context.choose.between(1, 4) for name in names}), 0)


def generic_statement(context: Context, depth: int) -> bool:
    """A function of type parameters. It takes a value of each, and things that act on them."""
    choose = context.choose
    is_global = choose_global(context)
    if is_global is None:
        return False
    names = tuple([TypeVar(letter) for letter in "AB"[: 1 + choose.chance(0.3)]])
    first, last = names[0], names[-1]
    holders: list[Type] = []
    if "tuple" in context.features:
        holders.append(TupleType((last, first)))
    if "match" in context.features and (data := data_type(context, 0, closed=True)):
        holders.append(DataType(data.name, tuple([first for _ in data.args])))
    tools: list[Type] = [first, *holders]
    if "closure" in context.features:
        tools += [FuncType((first,), last)] * 3
        holders.append(FuncType((), last))
    if "ref" in context.features and context.can_spell(RefType(first)):
        tools.append(RefType(first))
    if "if" in context.features:
        tools.append(CONDITION)
    types = (*names, *[choose.one_of(tools) for _ in range(choose.between(1, 2))])
    with inside(context, is_global, False):
        function = literal(context, FuncType(types, choose.one_of([last, last, *holders])), depth)
    source = publish(context, replace(function, type_params=names), is_global)
    for _ in range(1 + choose.chance(0.4)):
        context.bind(call_generic(context, source, depth - 1))
    return True


def sized_statement(context: Context, depth: int) -> bool:
    """A function that names the sizes of its first parameter, in its signature or with a `match_cast`."""
    is_global, seed = choose_global(context), shaped_source(context)
    if is_global is None or seed is None:
        return False
    assert isinstance(seed.type, TensorType)
    match_cast = context.choose.chance(0.4)
    first, names = (erase_names(seed.type), ()) if match_cast else name_sizes(context, seed.type)
    pure = choose_pure(context)
    others = [some_type(context, 1, is_global, pure) for _ in range(context.choose.below(2))]
    with inside(context, is_global, pure):
        function = open_function(context, [first, *others], depth - 1, match_cast)
    source = publish(context, replace(function, dim_params=names, pure=pure), is_global)
    for _ in range(1 + context.choose.chance(0.6)):
        context.bind(call_generic(context, source, depth - 1))
    return True
