"""Edits of what feeds what: second users, other operands, and more calls around or inside a graph."""

from collections.abc import Sequence

from ircheck.generators.graphs import growth
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.call_edits import nudge_attribute, redraw_attribute, swap_operands
from ircheck.generators.graphs.graph import (
    Graph,
    copied,
    joined,
    operands_of,
    rewired,
    tensor_type,
    with_operands,
)
from ircheck.generators.graphs.idioms import operator_classes
from ircheck.generators.graphs.leaf_edits import change_constant, change_dtype, resize
from ircheck.generators.graphs.rebuilding import becomes, rebuilt
from ircheck.ir import nodes as n
from ircheck.ir.types import TupleType


def _neighbours(builder: Builder, graph: Graph) -> Sequence[str]:
    """A pass that knows the graph's operators is likelier to look through those than through others."""
    names = [each.op for each in graph.calls] if builder.choose.chance(0.5) else operator_classes()["Common"]
    return [each for each in names if each in builder.vocabulary.accepts] or builder.vocabulary.names


def second_user(builder: Builder, graph: Graph) -> Graph | None:
    """A value inside the graph is needed outside of it too."""
    choose = builder.choose
    inner = [each for each in graph.computed if each not in graph.outputs]
    constants = [each for each in graph.leaves if isinstance(each, n.Constant)]
    options = inner if inner and choose.chance(0.85) else constants or graph.leaves
    if not options:
        return None
    value = choose.one_of(options)
    if choose.chance(0.5):
        made = builder.apply(choose.one_of(_neighbours(builder, graph)), value)
        value = builder.field(made) if made else value
    if choose.chance(0.3) and (
        made := builder.fit("add", choose.shuffled([graph.outputs[0], value]), tries=1)
    ):
        return Graph((made, *graph.outputs[1:]))
    return Graph(tuple(choose.shuffled([*graph.outputs, value])))


def other_operand(builder: Builder, graph: Graph) -> Graph | None:
    """One use of a value gets another: one of the graph's, a copy that is computed again, or a new one."""
    choose = builder.choose
    uses = [(call, at, each) for call in graph.calls for at, each in enumerate(operands_of(call))]
    shared = [use for use in uses if len(graph.users[use[2]]) > 1]
    if not uses:
        return None
    call, position, old = choose.one_of(shared if shared and choose.chance(0.7) else uses)
    order = list(graph.users)
    earlier = [each for each in graph.tensors if each is not old and order.index(each) < order.index(call)]
    alike = [each for each in earlier if tensor_type(each) == tensor_type(old)]
    new: n.Expr = n.Var("x", tensor_type(old))
    if alike and (len(graph.users[old]) == 1 or choose.chance(0.3)):
        new = choose.one_of(alike)
    elif operands_of(old) and choose.chance(0.5):
        new = with_operands(old, operands_of(old))
    return rewired(graph, lambda user, at, operand: new if user is call and at == position else operand)


def share_value(builder: Builder, graph: Graph) -> Graph | None:
    """Another value of the graph takes the place of a leaf, whose users are made to suit."""
    choose = builder.choose
    if not graph.leaves:
        return None
    leaf = choose.one_of(graph.leaves)
    options = [
        each
        for each in (graph.leaves if choose.chance(0.8) else graph.tensors)
        if tensor_type(each).dtype == tensor_type(leaf).dtype and leaf not in Graph((each,)).users
    ]
    if not options:
        return None
    value = choose.one_of(options)
    kept = [(each, becomes(each)) for each in Graph((value,)).leaves]
    return rebuilt(builder, graph, dict([*kept, (leaf, becomes(value))]))


def opposite_operand(builder: Builder, graph: Graph) -> Graph | None:
    """One use of a value gets its opposite. A rule that matches a value often matches that too."""
    choose, tensors = builder.choose, set(graph.tensors)
    uses = [(call, at, x) for call in graph.calls for at, x in enumerate(operands_of(call)) if x in tensors]
    shared = [use for use in uses if len(graph.users[use[2]]) > 1]
    if not uses:
        return None
    call, position, old = choose.one_of(shared if shared and choose.chance(0.7) else uses)
    name = "logical_not" if tensor_type(old).dtype == "bool" else "negative"
    if name not in builder.vocabulary.accepts or not (new := builder.apply(name, old)):
        return None
    return rewired(graph, lambda user, at, operand: new if user is call and at == position else operand)


def swap_with_producer(builder: Builder, graph: Graph) -> Graph | None:
    """Two calls in a row change places: `sqrt(x + c)` becomes `sqrt(x) + c`."""
    uses = [(call, at, x) for call in graph.calls for at, x in enumerate(operands_of(call))]
    uses = [use for use in uses if isinstance(use[2], n.OpCall) and use[2].args]
    if not uses:
        return None
    outer, position, inner = builder.choose.one_of(uses)
    assert isinstance(inner, n.OpCall)
    theirs, ours = list(operands_of(inner)), list(operands_of(outer))
    lead = next((at for at, each in enumerate(theirs) if not isinstance(each, n.Constant)), 0)
    ours[position] = theirs[lead]
    if not (first := builder.call(outer.op, ours, outer.attrs)) or isinstance(first.type, TupleType):
        return None
    theirs[lead] = first
    second = builder.call(inner.op, theirs, inner.attrs)
    return rebuilt(builder, graph, {outer: becomes(second)}) if second and second.type == outer.type else None


def other_field(builder: Builder, graph: Graph) -> Graph | None:
    fields = [each for each in graph.users if isinstance(each, n.Projection)]
    if not fields:
        return None
    old = builder.choose.one_of(fields)
    assert isinstance(old.value, n.OpCall) and isinstance(old.value.type, TupleType)
    new = n.Projection(old.value, builder.choose.below(len(old.value.type.fields)))
    return (
        Graph((*graph.outputs, new))
        if builder.choose.chance(0.3)
        else rebuilt(builder, graph, {old: becomes(new)})
    )


def insert_call(builder: Builder, graph: Graph) -> Graph | None:
    value = builder.choose.one_of(graph.tensors)
    return insert_after(builder, graph, value, builder.choose.one_of(_neighbours(builder, graph)))


def insert_after(builder: Builder, graph: Graph, value: n.Expr, name: str) -> Graph | None:
    return rebuilt(builder, graph, {value: becomes(builder.apply(name, value))})


def lengthen(builder: Builder, graph: Graph) -> Graph | None:
    return growth.grow(builder, graph, _neighbours(builder, graph))


def double(builder: Builder, graph: Graph) -> Graph | None:
    """The graph and a near copy, side by side or in a row, for a pass that remembers too much."""
    choose = builder.choose
    fresh: dict[n.Expr, n.Expr] = {
        each: n.Var("x", each.type) for each in graph.leaves if isinstance(each, n.Var) and choose.chance(0.3)
    }
    copy = copied(graph, fresh)
    edit = choose.one_of(
        (redraw_attribute, nudge_attribute, change_constant, swap_operands, change_dtype, resize)
    )
    copy = edit(builder, copy) or copy
    return (choose.chance(0.3) and fed(builder, graph, copy)) or joined([graph, copy])


def fed(builder: Builder, first: Graph, second: Graph) -> Graph | None:
    """An output of the first takes the place of a parameter of the second."""
    params = [each for each in second.leaves if isinstance(each, n.Var)]
    if not params:
        return None
    param = builder.choose.one_of(params) if builder.choose.chance(0.3) else params[0]
    made = rebuilt(builder, second, {param: becomes(first.outputs[0])})
    return made and Graph((*made.outputs, *first.outputs[1:]))
