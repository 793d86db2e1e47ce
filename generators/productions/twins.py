"""Code that repeats earlier code, exactly or nearly. A careless key of a table would confuse the two."""

from dataclasses import replace

import numpy as np

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.types import control_type, data_type
from ircheck.generators.building.values import construct, follow
from ircheck.generators.productions.operators import apply, debugged, operator_call
from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_copy
from ircheck.ir.dtypes import FLOATS, array, dtype_of
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import DataType, TensorType, free_names
from ircheck.ops import OPERATORS, call

_LARGEST = 20
_TWINS = (*["operator"] * 5, "operands", "operands", "zero", "match", "match", "match", "ref", "debug")
_REPEATABLE = (n.OpCall, n.Call, n.RefRead, n.RefNew, n.Construct, n.Tuple, n.Projection)


def repeat_statement(context: Context, depth: int) -> bool:
    """An earlier value once more, as it was or with one small change."""
    values = [each.value for each in context.visible() if isinstance(each.value, _REPEATABLE)]
    if not values or context.pure:
        return False
    calls = [each for each in values if isinstance(each, n.OpCall | n.Call)]
    return _repeat(context, context.choose.one_of(calls + values), 0.5)


def twin_statement(context: Context, depth: int) -> bool:
    """Two values in a row that differ in an attribute, an order, a constructor or a sign, if at all."""
    choose = context.choose
    form = choose.one_of(_TWINS)
    made: n.Expr | None = None
    if form == "operator":
        made = operator_call(context, 0)
    elif form == "operands" and (tensors := context.tensors()):
        left = follow(context, context.pick(tensors), 0)
        made = glue.mix(context, left, glue.constant(context, control_type(context), "nonzero"))
    elif form == "ref" and form in context.features:
        return _twin_cells(context)
    elif form == "zero" and (tensors := context.tensors()):
        made = _times_zero(context, follow(context, context.pick(tensors), 0))
    elif form == "match" and form in context.features and (type_ := data_type(context, 0)):
        made = construct(context, type_, -1)
    elif form == "debug" and form in context.features and (tensors := context.tensors()):
        made = debugged(context, context.pick(tensors).type, 0)
    if made is None:
        return False
    context.bind(made)
    _repeat(context, made, 0.9)
    return True


def _twin_cells(context: Context) -> bool:
    scalar = control_type(context)
    start = context.expr(scalar, -1)
    cells = [context.bind(n.RefNew(fresh_copy(start)), "r").root for _ in range(2)]
    context.fuel -= 8
    context.discard(n.RefWrite(context.choose.one_of(cells), glue.constant(context, scalar)))
    return True


def _times_zero(context: Context, value: n.Expr) -> n.Expr | None:
    floats = [each for each in FLOATS if each in context.palette.dtypes]
    converted = glue.to_dtype(context, value, context.choose.one_of(floats)) if floats else None
    return converted and glue.operate(
        context, "multiply", converted, glue.number(context, 0, glue.tensor_of(converted).dtype)
    )


def _repeat(context: Context, value: n.Expr, change: float) -> bool:
    size = sum(1 for _ in walk(value))
    if size > _LARGEST:
        return False
    context.fuel -= size
    context.dynamic_uses += 1
    value = fresh_copy(value)
    context.bind((context.choose.chance(change) and _varied(context, value)) or value)
    return True


def _varied(context: Context, value: n.Expr) -> n.Expr | None:
    if isinstance(value, n.OpCall):
        return _varied_call(context, value)
    if isinstance(value, n.Call) and value.args and _takes_anything(context, value):
        return replace(value, args=one_nudged(context, value.args))
    return nudged(context, value) if isinstance(value, n.Construct | n.Tuple) else None


def _varied_call(context: Context, value: n.OpCall) -> n.Expr | None:
    operator, args = OPERATORS[value.op], value.args
    if not args or operator.transparent or operator.variadic:
        return None
    if operator.family == "binary":
        left, right = args
        # Swapped, the operands of an integer division or a shift would mostly trap.
        safe = glue.tensor_of(left).dtype in FLOATS or not any(
            word in value.op for word in ("divide", "mod", "shift")
        )
        if safe:
            if isinstance(right, n.Constant) and not (right.value.any() and context.choose.chance(0.75)):
                return call(value.op, left, nudged(context, right))
            return call(value.op, right, left)
    # Most alike is a call of the same type, with other attributes.
    fuel = context.fuel
    for _ in range(3 if operator.attributes and len(args) == 1 else 1):
        context.fuel = fuel
        made = apply(context, operator, args[operator.lead], 0)
        if isinstance(made, n.OpCall) and made.type == value.type and made.attrs != value.attrs:
            break
    return made


def _takes_anything(context: Context, call: n.Call) -> bool:
    """A recursive function is kept out of scope, since its counter has to stay small."""
    callee = call.callee
    if isinstance(callee, n.Global):
        return any(type(each.root) is n.Global and each.root.name == callee.name for each in context.scope)
    return any(each.root is callee for each in context.scope)


def nudged(context: Context, expr: n.Expr) -> n.Expr:
    """Nearly `expr`, and of its type."""
    if isinstance(expr, n.Constant) and expr.value.size:
        return _nudged_constant(context, expr)
    if isinstance(expr, n.Tuple) and expr.fields:
        return n.Tuple(one_nudged(context, expr.fields))
    if isinstance(expr, n.Function) and isinstance(expr.result_type, TensorType):
        offset = glue.constant(context, control_type(context), "nonzero")
        return replace(expr, body=glue.mix(context, expr.body, offset))
    type_ = type_of(expr)
    if isinstance(expr, n.Construct) and isinstance(type_, DataType):
        own = expr.constructor
        siblings = context.types[type_.name].constructors
        if alike := [each for each in siblings if each is not own and each.fields == own.fields]:
            return replace(expr, constructor=context.choose.one_of(alike))
        if expr.args:
            return replace(expr, args=one_nudged(context, expr.args))
    if free_names(type_):
        return context.expr(type_, 0)
    with context.restricted(lambda each: each.root is not expr):
        return context.expr(type_, 0)


def _nudged_constant(context: Context, constant: n.Constant) -> n.Expr:
    data = constant.value.copy()
    flat, at, one = data.reshape(-1), context.choose.below(data.size), array(1, dtype_of(data))
    if dtype_of(data) not in FLOATS:
        flat[at] = np.bitwise_xor(flat[at], one)
    elif not flat[at] or context.choose.chance(0.3):
        flat[at] = -flat[at]
    else:
        flat[at] = np.add(flat[at], one)
    context.fuel -= 1
    return n.Constant(data)


def one_nudged(context: Context, exprs: tuple[n.Expr, ...]) -> tuple[n.Expr, ...]:
    """Copies of them all, one of them changed a little."""
    chosen = context.choose.below(len(exprs))
    copies = [fresh_copy(each) for each in exprs]
    copies[chosen] = nudged(context, copies[chosen])
    return tuple(copies)
