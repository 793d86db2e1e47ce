"""Operators on the numbers that kernels get wrong: the edges of a dtype, and floats far from zero."""

import math

from ircheck.generators.building.context import Context
from ircheck.generators.productions.operators import apply
from ircheck.generators.tensors import all_edges, draw_shape, draw_tensor
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.ops import Operator, call

_SAFE_SIZE = 100


def edge_statement(context: Context, depth: int) -> bool:
    """Several elementwise operators, each on every edge of one dtype."""
    choose, palette = context.choose, context.palette
    dtype = choose.one_of(palette.favourite_dtypes)
    operators = [each for each in palette.favourite_operators if each.scalar and dtype in each.dtypes]
    if not operators or dtype == "bool":
        return False
    undefined = dtype not in palette.dialect.defined_edges
    if undefined and not palette.dialect.tames_constants:
        return False
    numbers = all_edges(choose, dtype)
    if undefined:
        # A run that overflows shows nothing, so the largest numbers are seldom worth it.
        most = math.inf if dtype not in FLOATS and choose.chance(0.3) else _SAFE_SIZE
        numbers = numbers[abs(numbers.astype("float64")) <= most]
    edges = context.hidden(n.Constant(numbers), "c")
    # Two edges may leave an operator's usual range, as traps do; and a comparison gives bool.
    any_pair = "trap" in context.features and "bool" in palette.dtypes
    for _ in range(choose.between(3, 5)):
        operator = choose.one_of(operators)
        if any_pair and operator.family == "binary" and choose.chance(0.7):
            context.fuel -= 3
            context.bind(call(operator.name, edges, _other_edges(context, operator, dtype)))
        elif made := apply(context, operator, edges, -1):
            context.bind(made)
    return True


def _other_edges(context: Context, operator: Operator, dtype: str) -> n.Constant:
    edges = all_edges(context.choose, dtype)
    if dtype not in FLOATS and ("divide" in operator.name or "mod" in operator.name):
        # A zero would always trap, so all its bits are set.
        edges[edges == 0] = ~edges.dtype.type(0)
    return n.Constant(edges)


def far_statement(context: Context, depth: int) -> bool:
    """Inexact operators on large floats of one sign, where a naive formula overflows or cancels."""
    choose, palette = context.choose, context.palette
    floats = [each for each in FLOATS if each in palette.dtypes]
    operators = [each for each in palette.favourite_operators if each.error]
    if not floats or not operators:
        return False
    dtype = choose.one_of(floats)
    far = context.hidden(n.Constant(draw_tensor(choose, draw_shape(choose), dtype, "far")), "c")
    for operator in [choose.one_of(operators) for _ in range(3)]:
        if dtype in operator.dtypes and (made := apply(context, operator, far, -1)):
            context.bind(made)
    return True
