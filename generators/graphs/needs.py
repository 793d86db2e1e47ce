"""What the numbers of a leaf must be for the calls that it feeds to give a value."""

import math
from typing import Literal, TypeAlias

import numpy as np

from ircheck.generators.graphs.graph import LEAVES, Graph, operands_of, tensor_type
from ircheck.generators.graphs.vocabulary import values_wanted
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS
from ircheck.ops.shapes import ShapeChecks

Need: TypeAlias = Literal["any", "nonzero", "positive", "fixed"] | tuple[int, int]


def need_of(graph: Graph, node: n.Expr) -> Need:
    """`fixed` is for an operand such as a shape, which only a constant can be trusted with."""
    for user in graph.users[node]:
        found: Need = "any"
        if isinstance(user, n.OpCall):
            found = _need_at(user, operands_of(user).index(node))
        if found == "any" and _keeps_numbers(user):
            found = need_of(graph, user)
        if found != "any":
            return found
    return "any"


def _keeps_numbers(node: n.Expr) -> bool:
    if not isinstance(node, n.OpCall):
        return True
    return OPERATORS[node.op].family in ("manipulate", "datatype", "annotation") and "shape_of" not in node.op


def _need_at(call: n.OpCall, position: int) -> Need:
    operator = OPERATORS[call.op]
    lead = tensor_type(operands_of(call)[operator.lead])
    if operator.family == "index" and position:
        axis = call.attrs["axis"]
        sizes = lead.shape if axis is None else (lead.shape[axis],)
        size = math.prod([dim if isinstance(dim, int) else 1 for dim in sizes])
        return (0, max(size - 1, 0)) if call.attrs.get("mode", "fast") == "fast" else (-size - 2, size + 2)
    if operator.variadic or lead.dtype not in operator.dtypes:
        return "any"
    values = values_wanted(call.op, lead.dtype, position)
    if isinstance(values, np.ndarray):
        return "fixed"
    return "any" if isinstance(values, tuple) and operator.scalar and lead.dtype in FLOATS else values


def may_trap(call: n.OpCall) -> bool:
    """Whether a computed operand needs certain numbers, an index may miss, or unknown sizes must agree."""
    operator, operands = OPERATORS[call.op], operands_of(call)
    types = [tensor_type(each) for each in operands]
    for at, each in enumerate(operands):
        if not isinstance(each, LEAVES) and types[at].dtype not in FLOATS and _need_at(call, at) != "any":
            return True
    if operator.family == "index" and len(operands) > 1 and _may_miss(call, operands[1]):
        return True
    if all(type(dim) is int for each in types for dim in each.shape):
        return False
    named = [
        TensorType(tuple([DimVar("?") if dim == ANY else dim for dim in each.shape]), each.dtype)
        for each in types
    ]
    checks = ShapeChecks()
    operator.rule(checks, named, call.attrs)
    return any(each.relation != "at_least" for each in checks.conditions)


def _may_miss(call: n.OpCall, indices: n.Expr) -> bool:
    """An edit may have shrunk the axis under constant indices, or emptied it."""
    need = _need_at(call, 1)
    if 0 in tensor_type(operands_of(call)[0]).shape:
        return True
    if not isinstance(indices, n.Constant) or not isinstance(need, tuple) or need[0] < 0:
        return False
    return bool(((indices.value < 0) | (indices.value.astype("float64") > need[1])).any())
