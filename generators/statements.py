"""The plainer statements and expressions: lets, refs, casts, and code that repeats earlier code."""

from dataclasses import replace

from ircheck.generators import glue
from ircheck.generators.aliasing import nudged, one_nudged
from ircheck.generators.context import READ, Context
from ircheck.generators.datatypes import erase_names, ref_type, some_type, tensor_type
from ircheck.generators.functions import name_sizes, shaped_source
from ircheck.generators.operators import apply, elementwise
from ircheck.generators.values import after, follow, write
from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_copy
from ircheck.ir.dims import ANY
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import UNIT, FuncType, TensorType, TupleType, Type
from ircheck.ops import OPERATORS, call


def let_statement(context: Context, depth: int) -> bool:
    context.bind(context.expr(some_type(context, 2), depth))
    return True


def chain_statement(context: Context, depth: int) -> bool:
    made = elementwise(context, tensor_type(context), depth - 1)
    return made is not None and bool(context.bind(made))


def constant_statement(context: Context, depth: int) -> bool:
    """A subexpression that depends on nothing."""
    type_ = tensor_type(context, closed=True)
    with context.restricted(lambda _: False):
        made = elementwise(context, type_, depth - 1)
    return made is not None and bool(context.bind(made, "c"))


def alias_statement(context: Context, depth: int) -> bool:
    sources = [s for s in context.visible() if not (isinstance(s.type, FuncType) and s.type.generic)]
    if "closure" not in context.features:
        sources = [source for source in sources if not isinstance(source.type, FuncType)]
    return bool(sources and context.bind(follow(context, context.pick(sources), 0), "a"))


def ref_statement(context: Context, depth: int) -> bool:
    choose = context.choose
    if choose.chance(0.4):
        content = some_type(context, 2) if choose.chance(0.6) else ref_type(context, 0).content
    else:
        content = tensor_type(context)
    context.bind(n.RefNew(context.expr(content, depth - 1)), "r")
    return not choose.chance(0.6) or write_statement(context, depth)


def write_statement(context: Context, depth: int) -> bool:
    made = write(context, depth - 1)
    if made is None:
        return ref_statement(context, depth)
    context.discard(made)
    return True


def read_statement(context: Context, depth: int) -> bool:
    """Keeps what a cell holds now, which later writes must not change."""
    contents = [source for source in context.visible() if source.steps[-1:] == (READ,)]
    return bool(contents and context.bind(follow(context, context.pick(contents), depth)))


def repeat_statement(context: Context, depth: int) -> bool:
    """An earlier value once more, as it was or with one small change."""
    kinds = (n.OpCall, n.Call, n.RefRead, n.RefNew, n.Construct, n.Tuple, n.Projection)
    values = [each.value for each in context.visible() if isinstance(each.value, kinds)]
    if not values or context.pure:
        return False
    calls = [each for each in values if isinstance(each, n.OpCall | n.Call)]
    value = context.choose.one_of(calls + values)
    size = sum(1 for _ in walk(value))
    if size > 20:
        return False
    context.fuel -= size
    context.dynamic_uses += 1
    value = fresh_copy(value)
    context.bind((context.choose.chance(0.5) and _vary(context, value)) or value)
    return True


def _vary(context: Context, value: n.Expr) -> n.Expr | None:
    if isinstance(value, n.OpCall) and value.args:
        operator = OPERATORS[value.op]
        types = [type_of(arg) for arg in value.args]
        if operator.transparent or operator.variadic:
            return None
        if value.op in ("subtract", "add", "multiply", "less", "maximum") and types[0] == types[1]:
            return call(value.op, *reversed(value.args))
        return apply(context, operator, value.args[operator.lead], 0)
    if isinstance(value, n.Call) and value.args and _takes_anything(context, value):
        return replace(value, args=one_nudged(context, value.args))
    return nudged(context, value) if isinstance(value, n.Construct | n.Tuple) else None


def _takes_anything(context: Context, call: n.Call) -> bool:
    """A recursive function is kept out of scope, since its counter has to stay small."""
    callee = call.callee
    if isinstance(callee, n.Global):
        return any(
            isinstance(each.root, n.Global) and each.root.name == callee.name for each in context.scope
        )
    return any(each.root is callee for each in context.scope)


def cast_statement(context: Context, depth: int) -> bool:
    """Forgets a size, or claims one."""
    source = shaped_source(context)
    if source is None or context.palette.tvm_compatible:
        return False
    value = follow(context, source, 0)
    type_ = glue.tensor_of(value)
    shape = list(erase_names(type_).shape)
    axis = context.choose.below(len(shape))
    claims = shape[axis] == ANY and "trap" in context.features and context.choose.chance(0.2)
    shape[axis] = context.choose.between(1, 3) if claims else ANY
    forgotten = cast_to(value, erase_names(type_) if claims else TensorType(tuple(shape), type_.dtype))
    if claims:
        context.bind(n.Cast(forgotten, TensorType(tuple(shape), type_.dtype)))
    else:
        context.bind(cast_to(forgotten, type_) if context.choose.chance(0.2) else forgotten)
    return True


def match_cast_statement(context: Context, depth: int) -> bool:
    source = shaped_source(context)
    if source is None:
        return False
    value = follow(context, source, 0)
    type_, names = name_sizes(context, glue.tensor_of(value))
    context.bind(n.Cast(value, type_, names))
    return True


def after_write(context: Context, type_: Type, depth: int) -> n.Expr | None:
    """An operand with an effect, so that the order of evaluation matters."""
    effect = write(context, depth)
    if effect is None:
        return None
    if type_ == UNIT:
        return effect
    return after(effect, context.expr(type_, depth))


def projected(context: Context, type_: Type, depth: int) -> n.Expr:
    fields = context.choose.shuffled([type_, some_type(context)])
    return n.Projection(context.expr(TupleType(tuple(fields)), depth + 1), fields.index(type_))
