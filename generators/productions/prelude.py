"""Calls of the prelude. A module takes only the functions and types that it needs."""

import functools

from ircheck import text
from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.types import control_type, tensor_type, type_argument
from ircheck.generators.building.values import construct, follow, parameters
from ircheck.generators.productions.recursion import small_count
from ircheck.ir import nodes as n
from ircheck.ir.traverse import reachable_globals, walk, written_types
from ircheck.ir.types import DataType, FuncType, TupleType, Type, substitute, walk_type
from ircheck.ops import call

_COMMONEST = ("map", "foldl", "foldr", "filter")
# These have no answer for a list that is too short.
_PARTIAL = ("hd", "tl", "nth", "update", "foldr1")
_MAKE_FUNCTIONS = ("compose", "flip", "iterate")


@functools.cache
def _needs(name: str) -> tuple[dict[str, n.Function], dict[str, n.TypeDef]]:
    prelude = text.prelude()
    functions = {each: prelude.functions[each] for each in reachable_globals(prelude, [name])}
    written = [type_ for each in functions.values() for node in walk(each) for type_ in written_types(node)]
    used = {inner.name for type_ in written for inner in walk_type(type_) if isinstance(inner, DataType)}
    return functions, {each: typedef for each, typedef in prelude.types.items() if each in used}


def prelude_statement(context: Context, depth: int) -> bool:
    choose, prelude = context.choose, text.prelude()
    name = choose.one_of((*_COMMONEST, *_COMMONEST, *prelude.functions))
    functions, types = _needs(name)
    context.functions.update(functions)
    context.types.update(types)
    # Each call also runs the prelude's own nodes, which cost a campaign as much as ours.
    context.fuel -= 6 * len(functions)
    signature = functions[name].type
    lists = [each.type for each in context.visible() if isinstance(each.type, DataType)]
    elements = [each.args[0] for each in lists if each.name == "List"]
    element = choose.one_of(elements) if elements else tensor_type(context)
    type_args = [type_argument(context, 1) if choose.chance(0.15) else element for _ in signature.type_params]
    if name.startswith("unfold"):
        type_args[0] = control_type(context)
    mapping = dict(zip(signature.type_params, type_args, strict=True))
    args = [_argument(context, name, substitute(each, mapping), depth - 1) for each in signature.params]
    if name in ("nth", "update"):
        args[1] = small_count(context) if _risks_trap(context) else _zero_or_one(context)
    elif name == "iterate" or name.startswith("unfold"):
        args[1] = small_count(context)
    context.dynamic_uses += 1
    made = context.bind(n.Call(n.Global(name, signature), tuple(args), tuple(type_args)))
    if name in _MAKE_FUNCTIONS:
        context.bind(follow(context, made.family[1], 0))
    return True


def _risks_trap(context: Context) -> bool:
    return "trap" in context.features and context.choose.chance(0.2)


def _zero_or_one(context: Context) -> n.Expr:
    return glue.within(context, small_count(context), 0, 1) or glue.number(context, 1, "int32")


def _argument(context: Context, name: str, type_: Type, depth: int) -> n.Expr:
    if isinstance(type_, FuncType) and name.startswith("unfold"):
        return _countdown(context, type_)
    if not isinstance(type_, DataType) or type_.name != "List":
        return context.expr(type_, depth)
    alike = [each for each in context.visible() if each.type == type_]
    if alike and not context.choose.chance(0.2):
        made, least = follow(context, context.pick(alike), 0), 0
    else:
        made, least = construct(context, type_, 0, 1), 1
    if name in _PARTIAL and not _risks_trap(context):
        least = 2
    cons = text.prelude().constructors()["Cons"]
    for _ in range(least):
        made = n.Construct(cons, (context.expr(type_.args[0], 0), made), type_.args)
    return made


def _countdown(context: Context, step: FuncType) -> n.Function:
    """A step for `unfoldl` and `unfoldr` that gives `None` in the end."""
    option = step.result
    assert isinstance(option, DataType) and isinstance(option.args[0], TupleType)
    constructors = text.prelude().constructors()
    (counter,) = parameters(context, step.params)
    with context.block():
        context.declare(counter)
        element = context.expr(option.args[0].fields[1], 0)
    pair = n.Tuple((call("subtract", counter, glue.number(context, 1, "int32")), element))
    body = n.If(
        call("less_equal", counter, glue.number(context, 0, "int32")),
        n.Construct(constructors["None"], (), option.args),
        n.Construct(constructors["Some"], (pair,), option.args),
    )
    context.fuel -= 9
    return n.Function((counter,), body, option)
