"""Code whose value nothing uses, but which may hide an effect that must stay."""

from ircheck.generators.building import glue
from ircheck.generators.building.context import CALL, Context
from ircheck.generators.building.types import control_type, data_type, some_type, tensor_type
from ircheck.generators.building.values import after, follow, parameters, without_functions, write
from ircheck.generators.productions.branches import condition, data_value
from ircheck.generators.productions.functions import name_sizes, shaped_source
from ircheck.generators.productions.operators import debugged
from ircheck.ir import nodes as n
from ircheck.ir.typeof import type_of
from ircheck.ir.types import UNIT, RefType
from ircheck.ops import call


def _effect(context: Context, depth: int) -> n.Expr:
    """A write, a `debug` call or a call that may do either, perhaps under tests. It gives `()`."""
    choose = context.choose
    form = choose.one_of(("write", "write", "debug", "call", "if", "if"))
    if form == "if" and form in context.features and depth > 0:
        return _under_test(context, _effect(context, depth - 1))
    made = None
    if form == "call" and (calls := [each for each in context.visible() if each.steps[-1:] == (CALL,)]):
        made = follow(context, context.pick(calls), 0)
    elif form != "debug":
        made = write(context, 0)
    if made is None and "debug" in context.features:
        made = debugged(context, control_type(context), 0)
    made = made or write(context, 0) or n.Tuple(())
    return made if type_of(made) == UNIT else after(made, n.Tuple(()))


def _under_test(context: Context, effect: n.Expr) -> n.Expr:
    context.fuel -= 2
    return n.If(condition(context, 0), *context.choose.shuffled([effect, n.Tuple(())]))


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
    form, needs = choose.one_of(_HIDING_PLACES)
    if needs is None or needs in context.features:
        form(context)
    else:
        context.discard(_operand(context, 1))
    return True


def _operand(context: Context, depth: int = 0) -> n.Expr:
    """A scalar with an effect: a block, a `debug` call, or a bare call of a closure."""
    choose, scalar = context.choose, control_type(context)
    value = glue.constant(context, scalar) if choose.chance(0.6) else context.expr(scalar, -1)
    if "debug" in context.features and glue.allows(context, "debug", scalar.dtype) and choose.chance(0.45):
        return call("debug", value)
    made = after(_effect(context, depth), value)
    if "closure" in context.features and choose.chance(0.5):
        return n.Call(context.hidden(n.Function((), made, scalar), "f"), ())
    return made


def _keep_or_discard(context: Context, value: n.Expr) -> None:
    if context.choose.chance(0.5):
        context.discard(value)
    else:
        context.bind(value)


def _in_operands(context: Context) -> None:
    first = _operand(context)
    second = (
        _operand(context) if context.choose.chance(0.45) else glue.constant(context, control_type(context))
    )
    _keep_or_discard(context, glue.mix(context, first, second))


def _in_branch(context: Context) -> None:
    made = _effect(context, 0)
    for _ in range(context.choose.one_of((1, 2, 2, 3))):
        made = _under_test(context, made)
    context.discard(made)


def _in_clause(context: Context) -> None:
    type_ = data_type(context, 0)
    if type_ is not None:
        chosen = context.choose.one_of(context.types[type_.name].constructors)
        pattern = n.ConstructorPattern(chosen, tuple([n.Wildcard() for _ in chosen.fields]))
        bodies = _operand(context), _operand(context)
        clauses = (n.Clause(pattern, bodies[0]), n.Clause(n.Wildcard(), bodies[1]))
        _keep_or_discard(context, n.Match(data_value(context, type_, 0), clauses))


def _in_fields(context: Context) -> None:
    pair = n.Tuple((_operand(context), _operand(context)))
    form = context.choose.one_of(("unused", "projected", "projected", "repacked", "repacked"))
    if form == "unused":
        context.discard(pair)
    elif form == "projected":
        context.bind(n.Projection(pair, context.choose.below(2)))
    else:
        whole = context.hidden(pair, "v")
        order = context.choose.one_of(((0, 1), (1, 0), (1, 0), (0, 0), (1, 1)))
        context.fuel -= 5
        context.bind(n.Tuple(tuple([n.Projection(whole, index) for index in order])))


def _in_dead_cell(context: Context) -> None:
    start = (
        _operand(context) if context.choose.chance(0.65) else glue.constant(context, control_type(context))
    )
    cell = context.hidden(n.RefNew(start), "r")
    context.discard(n.RefWrite(cell, _operand(context)))


def _in_callee(context: Context) -> None:
    called = context.hidden(n.Function((), _effect(context, 1), UNIT), "f")
    for _ in range(context.choose.between(1, 2)):
        called = context.hidden(n.Function((), n.Call(called, ()), UNIT), "f")
    context.discard(n.Call(called, ()))


def _in_arguments(context: Context) -> None:
    """The function uses only one of them."""
    scalar = control_type(context)
    params = parameters(context, [scalar, scalar])
    callee: n.Expr = n.Function(params, context.choose.one_of(params), scalar)
    if context.choose.chance(0.5):
        callee = context.hidden(callee, "f")
    context.bind(n.Call(callee, (_operand(context), _operand(context))))


_HIDING_PLACES = (
    (_in_operands, None),
    (_in_operands, None),
    (_in_operands, None),
    (_in_branch, "if"),
    (_in_branch, "if"),
    (_in_clause, "match"),
    (_in_clause, "match"),
    (_in_fields, "tuple"),
    (_in_fields, "tuple"),
    (_in_fields, "tuple"),
    (_in_dead_cell, "ref"),
    (_in_dead_cell, "ref"),
    (_in_callee, "closure"),
    (_in_arguments, "closure"),
    (_in_arguments, "closure"),
)


def write_through_alias(context: Context, depth: int) -> bool:
    """The second name for the cell is never read."""
    refs = [each for each in context.handles() if type(each.type) is RefType]
    if not refs:
        return False
    source = context.pick(refs)
    assert isinstance(source.type, RefType)
    alias = context.hidden(follow(context, source, 0), "a")
    with without_functions(context):
        context.discard(n.RefWrite(alias, context.expr(source.type.content, 0)))
    return True


def unused_match_cast(context: Context, depth: int) -> bool:
    """Only the name that it gives to a size is used."""
    source = shaped_source(context)
    if source is None or source.steps:
        return False
    type_, names = name_sizes(context, glue.tensor_of(source.root))
    context.hidden(n.Cast(follow(context, source, 0), type_, names), "v")
    context.bind(n.Cast(follow(context, source, 0), type_))
    return True
