"""Edits that add generated code, and edits that rearrange the user's own."""

import itertools
from dataclasses import replace

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.values import body, leftovers
from ircheck.generators.mutation.calls import permitted_call
from ircheck.generators.mutation.sites import Site
from ircheck.generators.mutation.surroundings import can_make, is_allowed, is_small, variables_at
from ircheck.generators.productions.branches import condition
from ircheck.generators.productions.operators import operator_statement
from ircheck.generators.tensors import all_edges, draw_tensor
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import dtype_of
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import FuncType, TensorType

# How many operands, or variables in scope, one edit looks at.
_NEAREST = 200


def insert_statements(context: Context, site: Site) -> n.Expr | None:
    """Names the tensor, runs new statements that mostly start from it, and mixes their results into it."""
    type_ = type_of(site.expr)
    if not isinstance(type_, TensorType) or not is_allowed(context, type_):
        return None
    context.dynamic_uses += 1
    named = site.expr if isinstance(site.expr, n.Var) else context.hidden(site.expr, "v")
    if is_small(type_):
        context.declare(named)
    elif sample := _sample_of(context, named):
        context.bind(sample)
    start = len(context.scope)
    if context.choose.chance(0.5):
        operator_statement(context, 2)
    while context.statement(2, 0.4 if len(context.scope) > start else 1):
        pass
    result: n.Expr = named
    for each in leftovers(context, 0, start):
        result = glue.mix(context, result, each)
    return None if result is named else n.block(context.bindings, cast_to(result, type_))


def _sample_of(context: Context, large: n.Expr) -> n.Expr | None:
    """A corner of a tensor that is too large for the productions, or else its sum."""
    type_ = glue.tensor_of(large)
    rank = len(type_.shape)
    attrs = {"begin": (0,) * rank, "end": tuple([context.choose.between(1, 2) for _ in range(rank)])}
    corner = permitted_call(context, "strided_slice", [large], attrs)
    return corner if corner and is_small(glue.tensor_of(corner)) else glue.total(context, large)


def prepend_statement(context: Context, site: Site) -> n.Expr:
    """For a program that no other edit suits. What it adds reaches the result only through effects."""
    while not context.bindings and context.statement(2, 1):
        pass
    return n.block(context.bindings, site.expr)


def add_branch(context: Context, site: Site) -> n.Expr | None:
    """Some inputs get a generated value in place of the user's."""
    type_ = type_of(site.expr)
    if "if" not in context.features or not can_make(context, type_):
        return None
    return n.If(condition(context, 1), *context.choose.shuffled([site.expr, body(context, type_, 1)]))


def change_constant(context: Context, site: Site) -> n.Expr | None:
    assert isinstance(site.expr, n.Constant)
    choose, old = context.choose, site.expr.value
    if not old.size:
        return None
    if old.ndim and choose.chance(0.3):
        return n.Constant(draw_tensor(choose, old.shape, dtype_of(old), choose.one_of(("plain", "edges"))))
    data, edge = old.copy(), all_edges(choose, dtype_of(old))[0]
    if choose.chance(0.2):
        data.fill(edge)
    else:
        data.flat[choose.below(data.size)] = edge
    return n.Constant(data)


def use_variable(context: Context, site: Site) -> n.Expr | None:
    """Another variable of its type takes the place of a variable or a constant."""
    type_ = type_of(site.expr)
    if isinstance(type_, FuncType) and (context.pure or type_.generic):
        return None
    others = [var for var in variables_at(site)[:_NEAREST] if var.type == type_ and var is not site.expr]
    return context.choose.one_of(others) if others else None


def bypass_call(context: Context, site: Site) -> n.Expr | None:
    """An operand takes the place of its operator's result."""
    assert isinstance(site.expr, n.OpCall)
    alike = [arg for arg in site.expr.args if type_of(arg) == site.expr.type and type(arg) is not n.Block]
    suits = alike and isinstance(site.expr.type, TensorType)
    return context.choose.one_of(alike) if suits else None


def swap_operands(context: Context, site: Site) -> n.Expr | None:
    old = site.expr
    assert isinstance(old, n.OpCall | n.Call | n.Construct | n.Tuple)
    operands = list(old.fields if isinstance(old, n.Tuple) else old.args)
    types = [type_of(each) for each in operands[:_NEAREST]]
    pairs = [(a, b) for a, b in itertools.combinations(range(len(types)), 2) if types[a] == types[b]]
    if not pairs:
        return None
    first, second = context.choose.one_of(pairs)
    operands[first], operands[second] = operands[second], operands[first]
    return n.Tuple(tuple(operands)) if isinstance(old, n.Tuple) else replace(old, args=tuple(operands))


def swap_branches(context: Context, site: Site) -> n.Expr | None:
    old = site.expr
    if isinstance(old, n.If):
        return n.If(old.condition, old.otherwise, old.then)
    assert isinstance(old, n.Match)
    return replace(old, clauses=tuple(context.choose.shuffled(old.clauses)))


def swap_constructor(context: Context, site: Site) -> n.Expr | None:
    """Another constructor of the type, which keeps the fields that it can and gets new ones for the rest."""
    old = site.expr
    assert isinstance(old, n.Construct)
    if not can_make(context, type_of(old)):
        return None
    chosen = context.choose.one_of(context.types[old.constructor.owner].constructors)
    unused, args = list(old.args), []
    for field in chosen.field_types(old.type_args):
        kept = next((each for each in unused if type_of(each) == field), None)
        if kept:
            unused.remove(kept)
        args.append(kept or context.expr(field, 0))
    return n.Construct(chosen, tuple(args), old.type_args)
