"""Edits that make an operator call: another operator, other attributes, or one more call around a value."""

from collections.abc import Mapping, Sequence
from typing import Any

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.mutation.sites import Site
from ircheck.generators.mutation.surroundings import MOST_AXES, is_allowed, is_small
from ircheck.generators.productions.operators import apply
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.errors import CheckError
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ops import OPERATORS, Operator, call
from ircheck.ops.calls import lead_dtype, operand_types
from ircheck.ops.declaration import Pick

_TRIES = 8
_LARGEST_SIZE = 5


def permitted_call(
    context: Context, name: str, args: Sequence[n.Expr], attrs: Mapping[str, Any]
) -> n.OpCall | None:
    """The call, if it is well-typed and the profile allows it."""
    try:
        made = call(name, *args, **attrs)
    except CheckError:
        return None
    operands = _operands(made)
    if not glue.allows(context, name, lead_dtype(OPERATORS[name], operands, made.attrs)):
        return None
    if not all(is_allowed(context, each) for each in (*operands, *exposed_tensors(made.type))):
        return None
    return made if in_dialect(context, made) else None


def in_dialect(context: Context, expr: n.Expr) -> bool:
    """It looks at this one node."""
    if not isinstance(expr, n.OpCall) or OPERATORS[expr.op].transparent:
        return True
    return context.palette.dialect.allows_call(expr)


def _operands(made: n.OpCall) -> list[TensorType]:
    return operand_types(OPERATORS[made.op], [type_of(arg) for arg in made.args])


def _pick_like(context: Context, operator: Operator, old: n.OpCall) -> Pick | None:
    """A call of `operator` on operands like those of `old`. Picks are written for small tensors."""
    operands = _operands(old)
    tensors = operands[operator.lead :] or exposed_tensors(old.type)
    if tensors[0].dtype not in operator.dtypes or len(tensors[0].shape) > MOST_AXES:
        return None
    shape = [min(dim, _LARGEST_SIZE) if isinstance(dim, int) else 3 for dim in tensors[0].shape]
    return operator.pick(context.choose, TensorType(tuple(shape), tensors[0].dtype))


def _in_place_of(context: Context, old: n.OpCall, name: str, attrs: Mapping[str, Any]) -> n.Expr | None:
    made = permitted_call(context, name, old.args, attrs)
    if made is None or (made.op, made.attrs) == (old.op, old.attrs):
        return None
    if made.type == old.type:
        return made
    if isinstance(made.type, TensorType) and isinstance(old.type, TensorType):
        alike = made.type.shape == old.type.shape and is_allowed(context, old.type)
        converted = glue.to_dtype(context, made, old.type.dtype) if alike else None
        return converted and cast_to(converted, old.type)
    return None


def swap_operator(context: Context, site: Site) -> n.Expr | None:
    old = site.expr
    assert isinstance(old, n.OpCall)
    own = OPERATORS[old.op]
    if own.transparent:
        return None
    alike = [
        each
        for each in map(OPERATORS.__getitem__, context.palette.accepts)
        if (len(each.arguments), each.variadic, each.transparent) == (len(old.args), own.variadic, False)
        and (each.family == own.family or (each.scalar and own.scalar))
        and each is not own
    ]
    for operator in context.choose.shuffled(alike)[:_TRIES]:
        pick = _pick_like(context, operator, old)
        if pick is None or (_may_trap(pick) and "trap" not in context.features):
            continue
        names = [attribute.name for attribute in operator.attributes]
        attrs = {**pick.attrs, **{name: old.attrs[name] for name in names if name in old.attrs}}
        if made := _in_place_of(context, old, operator.name, attrs):
            return made
    return None


def _may_trap(pick: Pick) -> bool:
    return any(
        each.type.dtype not in FLOATS and not (isinstance(each.values, str) and each.values == "any")
        for each in pick.args
    )


def change_attributes(context: Context, site: Site) -> n.Expr | None:
    old = site.expr
    assert isinstance(old, n.OpCall)
    operator = OPERATORS[old.op]
    if operator.transparent or not operator.attributes:
        return None
    for _ in range(_TRIES):
        pick = _pick_like(context, operator, old)
        if pick is None:
            return None
        # A new value for one attribute keeps the result's type more often than a whole new set does.
        differing = [name for name, value in pick.attrs.items() if value != old.attrs[name]]
        names = [context.choose.one_of(differing)] if differing and context.choose.chance(0.7) else differing
        attrs = {**old.attrs, **{name: pick.attrs[name] for name in names}}
        if made := _in_place_of(context, old, old.op, attrs):
            return made
    return None


def wrap_in_operator(context: Context, site: Site) -> n.Expr | None:
    type_ = type_of(site.expr)
    if not isinstance(type_, TensorType) or not is_allowed(context, type_):
        return None
    small = is_small(type_)
    operators = [
        each
        for each in context.palette.favourite_operators
        if glue.allows(context, each.name, type_.dtype) and each.family != "create" and (small or each.scalar)
    ]
    for _ in range(_TRIES if operators else 0):
        operator = context.choose.one_of(operators)
        if small:
            made = apply(context, operator, site.expr, 1, keep_type=True)
        else:
            made = _mapped_over(context, operator, site.expr)
        if made:
            return made
    return None


def _mapped_over(context: Context, operator: Operator, large: n.Expr) -> n.Expr | None:
    """An elementwise call whose other operands are scalars, so that no large constant is made."""
    type_ = glue.tensor_of(large)
    element = glue.number(context, 1, type_.dtype)
    made = apply(context, operator, element, 0, keep_type=True)
    if not isinstance(made, n.OpCall) or made.args[operator.lead] is not element:
        return None
    args = [large if arg is element else arg for arg in made.args]
    whole = permitted_call(context, made.op, args, made.attrs)
    return whole and cast_to(whole, type_)
