"""Code whose value nothing uses, but which may hide an effect that must stay."""

from ircheck.generators import glue
from ircheck.generators.branches import condition
from ircheck.generators.context import CALL, Context
from ircheck.generators.datatypes import control_type, some_type, tensor_type
from ircheck.generators.functions import name_sizes, shaped_source
from ircheck.generators.operators import debugged
from ircheck.generators.values import after, follow, without_functions, write
from ircheck.ir import nodes as n
from ircheck.ir.typeof import type_of
from ircheck.ir.types import UNIT, RefType


def _effect(context: Context, depth: int) -> n.Expr:
    """A write, a `debug` call or a call that may do either, perhaps under tests. It gives `()`."""
    choose = context.choose
    form = choose.one_of(("write", "write", "debug", "call", "if", "if"))
    if form == "if" and form in context.features and depth > 0:
        context.fuel -= 2
        return n.If(condition(context, 0), *choose.shuffled([_effect(context, depth - 1), n.Tuple(())]))
    made = None
    if form == "call" and (calls := [each for each in context.visible() if each.steps[-1:] == (CALL,)]):
        made = follow(context, context.pick(calls), 0)
    elif form != "debug":
        made = write(context, 0)
    if made is None and "debug" in context.features:
        made = debugged(context, control_type(context), 0)
    made = made or write(context, 0) or n.Tuple(())
    return made if type_of(made) == UNIT else after(made, n.Tuple(()))


def unused_statement(context: Context, depth: int) -> bool:
    """A value that nothing uses."""
    pending = [source for source in context.visible() if source.pending]
    made = context.expr(some_type(context), depth - 1)
    context.discard(n.RefNew(made) if "ref" in context.features and context.choose.chance(0.4) else made)
    for source in pending:
        source.pending = True
    return True


def hidden_effect(context: Context, depth: int) -> bool:
    choose = context.choose
    if context.pure or context.features.isdisjoint(("ref", "debug")):
        return False
    if "ref" in context.features and not any(type(each.type) is RefType for each in context.visible()):
        context.bind(n.RefNew(context.expr(tensor_type(context), 0)), "r")

    def operand(depth: int = 0) -> n.Expr:
        context.fuel -= 1
        return after(_effect(context, depth), context.expr(control_type(context), -1))

    form = choose.one_of(("if", "operator", "tuple", "ref", "ref", "closure", "closure"))
    if form == "operator":
        context.discard(glue.mix(context, operand(), operand()))
    elif form not in context.features:
        context.discard(operand(1))
    elif form == "if":
        context.discard(n.If(condition(context, 0), *choose.shuffled([_effect(context, 2), n.Tuple(())])))
    elif form == "tuple":
        pair = n.Tuple((operand(), operand()))
        if choose.chance(0.5):
            context.bind(n.Projection(pair, choose.below(2)))
        else:
            context.discard(pair)
    elif form == "ref":
        cell = _unseen(
            context,
            n.RefNew(operand() if choose.chance(0.4) else context.expr(control_type(context), -1)),
            "r",
        )
        context.discard(n.RefWrite(cell, operand()))
    else:
        called = _unseen(context, n.Function((), _effect(context, 1), UNIT), "f")
        for _ in range(choose.between(1, 2)):
            called = _unseen(context, n.Function((), n.Call(called, ()), UNIT), "f")
        context.discard(n.Call(called, ()))
    return True


def _unseen(context: Context, value: n.Expr, stem: str) -> n.Var:
    """Binds a variable that no other code will use."""
    context.fuel -= 3
    context.bindings.append(n.Binding(context.new_var(stem, type_of(value)), value))
    return context.bindings[-1].var


def write_through_alias(context: Context, depth: int) -> bool:
    """The second name for the cell is never read."""
    refs = [each for each in context.handles() if type(each.type) is RefType]
    if not refs:
        return False
    source = context.pick(refs)
    assert isinstance(source.type, RefType)
    alias = _unseen(context, follow(context, source, 0), "a")
    with without_functions(context):
        context.discard(n.RefWrite(alias, context.expr(source.type.content, 0)))
    return True


def unused_match_cast(context: Context, depth: int) -> bool:
    """Only the name that it gives to a size is used."""
    source = shaped_source(context)
    if source is None or source.steps:
        return False
    type_, names = name_sizes(context, glue.tensor_of(source.root))
    _unseen(context, n.Cast(follow(context, source, 0), type_, names), "v")
    context.bind(n.Cast(follow(context, source, 0), type_))
    return True
