"""Statements that only an optimizer with an exact view of the store gets right."""

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.types import tensor_type
from ircheck.generators.building.values import after, follow, literal, without_functions
from ircheck.generators.productions.branches import condition
from ircheck.generators.productions.twins import nudged
from ircheck.ir import nodes as n
from ircheck.ir.types import FuncType, RefType, TensorType


def _cell_of(context: Context, content: TensorType) -> n.Expr:
    return context.bind(n.RefNew(context.expr(content, 0)), "r").root


def operand_race(context: Context, depth: int) -> bool:
    """One operand reads a cell and another writes it, so that their order shows."""
    choose, content = context.choose, tensor_type(context)
    cell = _cell_of(context, content)
    write = n.RefWrite(
        cell, glue.mix(context, n.RefRead(cell), context.expr(TensorType((), content.dtype), 0))
    )
    first, second = choose.shuffled([n.RefRead(cell), after(write, context.expr(content, 0))])
    context.fuel -= 8
    form = choose.one_of(("operator", "tuple", "closure", "closure"))
    if form not in context.features:
        context.bind(glue.mix(context, first, second))
    elif form == "tuple":
        context.bind(n.Tuple((first, second)))
    elif choose.chance(0.5):
        context.bind(n.Call(literal(context, FuncType((content, content), content), 0), (first, second)))
    else:
        callee = after(write, literal(context, FuncType((content,), content), 0))
        context.bind(n.Call(callee, (n.RefRead(cell),)))
    return True


def target_race(context: Context, depth: int) -> bool:
    """An operand changes which function is called, or which cell is written."""
    content = tensor_type(context)
    if "closure" in context.features and context.choose.chance(0.7):
        with without_functions(context):
            old: n.Expr = literal(context, FuncType((content,), content), 0)
            new = nudged(context, literal(context, FuncType((content,), content), 0))
    else:
        old, new = _cell_of(context, content), _cell_of(context, content)
    slot = context.bind(n.RefNew(old), "r")
    context.use(slot)
    for source in slot.family:
        source.pending = False
    change: n.Expr = n.RefWrite(slot.root, new)
    if "if" in context.features and context.choose.chance(0.3):
        change = n.If(condition(context, 0), change, n.Tuple(()))
    context.fuel -= 8
    if context.choose.chance(0.55):
        context.discard(change)
        held = context.bind(n.RefRead(slot.root), "a")
        if isinstance(held.type, RefType):
            context.discard(n.RefWrite(held.root, context.expr(content, 0)))
        else:
            context.bind(follow(context, held.family[1], 0))
        return True
    operand = after(change, context.expr(content, 0))
    if isinstance(old, n.Function):
        context.bind(n.Call(n.RefRead(slot.root), (operand,)))
    else:
        context.discard(n.RefWrite(n.RefRead(slot.root), operand))
    return True


def chosen_statement(context: Context, depth: int) -> bool:
    """One of two refs or closures, and only the run knows which."""
    sources = context.handles()
    if not sources:
        return False
    source = context.pick(sources)
    test, first = condition(context, 0), follow(context, source, 0)
    with context.restricted(lambda each: each.root is not source.root):
        second = context.expr(source.type, depth - 1)
    chosen = context.bind(n.If(test, *context.choose.shuffled([first, second])), "a")
    if isinstance(chosen.type, RefType):
        with without_functions(context):
            context.discard(n.RefWrite(chosen.root, context.expr(chosen.type.content, 0)))
    return True
