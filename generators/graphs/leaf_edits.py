"""Edits of a graph's leaves: their dtypes, sizes, ranks and numbers."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.graph import SIZE_NAMES, Graph, Leaf, operands_of, tensor_type
from ircheck.generators.graphs.leaves import broadcast_partner, draw_number, large_size, splat, splat_number
from ircheck.generators.graphs.needs import need_of
from ircheck.generators.graphs.rebuilding import Change, becomes, rebuilt, resized_attrs, retyped
from ircheck.generators.graphs.vocabulary import MOST_ELEMENTS, draw_dtype, dtypes_beside, elements
from ircheck.generators.tensors import draw_in_range, draw_tensor
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, Shape
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS

_DTYPE_ATTRIBUTES = ("dtype", "out_dtype")


def _reshaped(
    builder: Builder, graph: Graph, shapes: Mapping[Leaf, Shape], more: Mapping[n.Expr, Change] | None = None
) -> Graph | None:
    changes = dict(more or {})
    for leaf, shape in shapes.items():
        if shape != tensor_type(leaf).shape:
            changes[leaf] = becomes(retyped(leaf, TensorType(shape, tensor_type(leaf).dtype)))
    return rebuilt(builder, graph, changes)


def _free_leaves(graph: Graph) -> list[Leaf]:
    return [each for each in graph.leaves if need_of(graph, each) != "fixed"]


def _with_attrs(
    builder: Builder, call: n.OpCall, attrs: Mapping[str, object], operands: list[n.Expr]
) -> n.Expr | None:
    return builder.call(call.op, operands, attrs) or builder.call(call.op, operands, call.attrs)


def change_dtype(builder: Builder, graph: Graph) -> Graph | None:
    """One dtype gives way to another all over the graph, but in operands such as indices."""
    choose, vocabulary = builder.choose, builder.vocabulary
    old = tensor_type(choose.one_of(graph.tensors)).dtype
    takers = [
        call.op
        for call in graph.calls
        if call.args and tensor_type(operands_of(call)[OPERATORS[call.op].lead]).dtype == old
    ]
    others = tuple(
        [
            each
            for each in vocabulary.dtypes
            if each != old and all(each in vocabulary.accepts.get(op, ()) for op in takers)
        ]
    )
    if not others:
        return None
    new = draw_dtype(choose, others) if choose.chance(0.4) else choose.one_of(others)
    changes: dict[n.Expr, Change] = {}
    for leaf in graph.leaves:
        users = [each for each in graph.users[leaf] if isinstance(each, n.OpCall)]
        beside = [dtypes_beside(each.op, operands_of(each).index(leaf)) for each in users]
        if tensor_type(leaf).dtype == old and (not all(beside) or not takers):
            changes[leaf] = becomes(retyped(leaf, TensorType(tensor_type(leaf).shape, new)))
    for call in graph.calls:
        if named := {key: new for key in _DTYPE_ATTRIBUTES if call.attrs.get(key) == old}:
            changes[call] = functools.partial(_with_attrs, builder, call, {**call.attrs, **named})
    return rebuilt(builder, graph, changes)


def resized(builder: Builder, graph: Graph, sizes: Mapping[Dim, Dim]) -> Graph | None:
    """Each of these sizes changes wherever it stands."""
    shapes = {
        leaf: tuple([sizes.get(dim, dim) for dim in tensor_type(leaf).shape]) for leaf in _free_leaves(graph)
    }
    sources = [
        each
        for each in graph.calls
        if "shape" in each.attrs and not any(tensor_type(x).shape for x in operands_of(each))
    ]
    more: dict[n.Expr, Change] = {
        each: functools.partial(_with_attrs, builder, each, resized_attrs(each.attrs, sizes))
        for each in sources
    }
    return _reshaped(builder, graph, shapes, more)


def _one_size(builder: Builder, graph: Graph, draw: Callable[[Dim], Dim]) -> Graph | None:
    """An axis gets a new size, and so do those that may have to equal it. A few guesses are tried."""
    choose = builder.choose
    leaves = [each for each in _free_leaves(graph) if tensor_type(each).shape]
    if not leaves:
        return None
    leaf = choose.one_of(leaves)
    shape = tensor_type(leaf).shape
    axis = choose.below(len(shape)) - len(shape)
    old, new = shape[axis], draw(shape[axis])

    def at_that_axis(each: Leaf) -> Shape:
        own = tensor_type(each).shape
        return tuple([new if dim == old and at == len(own) + axis else dim for at, dim in enumerate(own)])

    for way in choose.shuffled(("leaf", "axis", "axis", "size"))[:3]:
        if way == "size":
            made = resized(builder, graph, {old: new})
        else:
            made = _reshaped(
                builder, graph, {each: at_that_axis(each) for each in ([leaf] if way == "leaf" else leaves)}
            )
        if made:
            return made
    return None


def resize(builder: Builder, graph: Graph) -> Graph | None:
    choose = builder.choose
    sizes = (1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 0, *graph.sizes()[:4])
    return _one_size(builder, graph, lambda old: choose.one_of([each for each in sizes if each != old]))


def enlarge(builder: Builder, graph: Graph) -> Graph | None:
    """The other sizes shrink, if that is what it takes."""
    size = large_size(builder.choose)
    if max(elements(tensor_type(each)) for each in graph.tensors) * size > 2 * MOST_ELEMENTS:
        shrunk: dict[Dim, Dim] = {dim: 2 for dim in graph.sizes() if isinstance(dim, int) and 2 < dim < 9}
        graph = resized(builder, graph, shrunk) or graph
    return _one_size(builder, graph, lambda _: size)


def enlarge_several(builder: Builder, graph: Graph) -> Graph | None:
    """What counts may be a product of sizes, or two of them."""
    choose = builder.choose
    small = choose.shuffled(
        list(dict.fromkeys(dim for dim in graph.sizes() if isinstance(dim, int) and dim > 1))
    )
    sizes: dict[Dim, Dim] = dict.fromkeys(small[2:], 2)
    for attempt in range(3 if small else 0):
        sizes |= {
            dim: large_size(choose, (256, 64, 32, 16)[attempt + at]) for at, dim in enumerate(small[:2])
        }
        if made := resized(builder, graph, sizes):
            return made
    return None


def make_symbolic(builder: Builder, graph: Graph) -> Graph | None:
    choose, features = builder.choose, builder.vocabulary.features
    if "dynamic_shape" not in features:
        return None
    options: Shape = (ANY, ANY, *SIZE_NAMES[:2]) if "named_dim" in features else (ANY,)
    if choose.chance(0.15):
        names: Shape = (
            SIZE_NAMES if "named_dim" in features and choose.chance(0.5) else (ANY,) * len(SIZE_NAMES)
        )
        sizes = dict.fromkeys(dim for dim in graph.sizes() if dim != 1)
        return resized(builder, graph, dict(zip(sizes, names, strict=False)))
    made = _one_size(builder, graph, lambda _: choose.one_of(options))
    # Two unknown sizes are easily taken for one.
    return (
        made and choose.chance(0.4) and _one_size(builder, made, lambda _: choose.one_of(options))
    ) or made


def equalize(builder: Builder, graph: Graph) -> Graph | None:
    """With all sizes equal, any axis can be taken for another."""
    size = builder.choose.one_of((2, 3, 3, 4))
    ones = builder.choose.chance(0.3)
    return resized(builder, graph, {dim: size for dim in graph.sizes() if dim != 1 or ones})


def change_rank(builder: Builder, graph: Graph) -> Graph | None:
    """The leaves of one rank gain or lose an axis."""
    choose, leaves = builder.choose, _free_leaves(graph)
    if not leaves:
        return None
    rank = max(len(tensor_type(each).shape) for each in leaves) if choose.chance(0.8) else 0
    added = [choose.one_of((2, 3, 2, 1)) for _ in range(choose.one_of((1, 1, 2, 0, 0, 3)))]
    at = choose.one_of((0, 0, rank, choose.below(rank + 1)))
    shapes = {each: tensor_type(each).shape for each in leaves if len(tensor_type(each).shape) == rank}
    return _reshaped(
        builder, graph, {each: (*old[:at], *added, *old[at + (not added) :]) for each, old in shapes.items()}
    )


def reshape_leaf(builder: Builder, graph: Graph) -> Graph | None:
    """One leaf broadcasts in another way."""
    choose = builder.choose
    leaves = _free_leaves(graph)
    mapped = [each for each in leaves if any(_broadcasts(user) for user in graph.users[each])]
    if not leaves:
        return None
    leaf = choose.one_of(mapped if mapped and choose.chance(0.85) else leaves)
    user = graph.users[leaf][0] if leaf in mapped else leaf
    full = tensor_type(user if user in graph.tensors else leaf).shape
    way = choose.below(8)
    if way < 3:
        shape = broadcast_partner(choose, full, choose.below(len(full)) if full else None)
    elif way < 5:
        shape = tuple([1 if choose.chance(0.4) else dim for dim in full])[
            choose.below(len(full) + 1) * choose.below(2) :
        ]
    elif way < 6:
        shape = full
    elif way < 7:
        shape = (
            tuple([choose.between(2, 3) if dim == 1 else dim for dim in full]) if 1 in full else (2, *full)
        )
    else:
        shape = (1,) * choose.between(0, len(full) + 1)
    made = _reshaped(builder, graph, {leaf: shape})
    if made and isinstance(leaf, n.Constant) and choose.chance(0.6):
        # A constant that was one number would broadcast alike along any axis.
        grown = [each for each in made.leaves if isinstance(each, n.Constant) and each not in graph.users]
        return _renumbered(builder, made, grown[0], distinct=True) if grown else made
    return made


def _broadcasts(node: n.Expr) -> bool:
    return isinstance(node, n.OpCall) and bool(OPERATORS[node.op].scalar) and len(node.args) > 1


def change_constant(builder: Builder, graph: Graph) -> Graph | None:
    constants = [each for each in graph.leaves if isinstance(each, n.Constant) and each.value.size]
    return _renumbered(builder, graph, builder.choose.one_of(constants)) if constants else None


def _renumbered(builder: Builder, graph: Graph, leaf: n.Constant, distinct: bool = False) -> Graph | None:
    choose, old, need = builder.choose, leaf.value, need_of(graph, leaf)
    dtype = dtype_of(old)
    if not old.size:
        return None
    if isinstance(need, tuple) and not choose.chance(0.2):
        low, high = INTEGER_RANGE.get(dtype, need)
        data = draw_in_range(choose, old.shape, dtype, max(need[0], low), min(need[1], high))
    elif distinct or (old.size > 1 and choose.chance(0.25)):
        data = draw_tensor(choose, old.shape, dtype, need if need in ("nonzero", "positive") else "plain")
    elif old.size > 1 and choose.chance(0.4):
        data = old.copy()
        data.flat[choose.one_of((-1, choose.below(old.size)))] = _other_number(builder, graph, old.flat[-1:])
    else:
        data = np.full(old.shape, _other_number(builder, graph, old.flat[:1]))
    equal = [each for each in graph.leaves if isinstance(each, n.Constant) and _same(each.value, old)]
    return rebuilt(
        builder,
        graph,
        {each: becomes(n.Constant(data)) for each in (equal if choose.chance(0.4) else [leaf])},
    )


def _same(left: Array, right: Array) -> bool:
    return (left.dtype, left.shape, left.tobytes()) == (right.dtype, right.shape, right.tobytes())


def _other_number(builder: Builder, graph: Graph, one: Array) -> Array:
    """One that is near the old one, or stands elsewhere in the graph, or is special in itself."""
    choose, dtype = builder.choose, dtype_of(one)
    old, way = splat_number(one) or 0, choose.below(10)
    if way < 3:
        near = (old * 1.25, old * 1.01, old + 0.5) if dtype in FLOATS else (old * 2,)
        number = choose.one_of((-old, old + 1, old - 1, -old, *near))
    elif way < 4:
        seen = [splat_number(each.value) for each in graph.leaves if isinstance(each, n.Constant)]
        number = choose.one_of([each for each in (*seen, *graph.sizes(), 1) if isinstance(each, int | float)])
    elif way < 5:
        bits = 8 * one.itemsize if dtype in INTEGER_RANGE else 12
        number = choose.one_of((2 ** choose.below(bits) - choose.below(2), bits - choose.below(2), 100))
    else:
        number = draw_number(choose, dtype, dtype in builder.vocabulary.dialect.defined_edges)
    return splat(number, (), dtype)


def give_number(builder: Builder, graph: Graph, numbers: Sequence[float]) -> Graph | None:
    """A leaf becomes a constant with one of these for every element, or with 0 or 1."""
    choose, leaves = builder.choose, _free_leaves(graph)
    if not leaves:
        return None
    leaf = choose.one_of(leaves)
    type_, number = tensor_type(leaf), choose.one_of(numbers if numbers and choose.chance(0.6) else (0, 1))
    made = n.Constant(splat(number, (), type_.dtype))
    scalar = all(map(_broadcasts, graph.users[leaf])) and choose.chance(0.85)
    return rebuilt(builder, graph, {leaf: becomes(made if scalar else retyped(made, type_))})


def change_kind(builder: Builder, graph: Graph) -> Graph | None:
    """A constant becomes a parameter, or a parameter a constant."""
    leaves = _free_leaves(graph)
    if not leaves:
        return None
    # A trigger has a parameter wherever it needed no constant, and small ones mostly stand for one.
    leaf = min(
        [builder.choose.one_of(leaves) for _ in range(2)], key=lambda each: elements(tensor_type(each))
    )
    type_ = tensor_type(leaf)
    if isinstance(leaf, n.Constant):
        return rebuilt(builder, graph, {leaf: becomes(n.Var("x", type_))})
    shape = [dim for dim in type_.shape if isinstance(dim, int)]
    if len(shape) < len(type_.shape) or math.prod(shape) > 1024:
        return None
    constant = n.Constant(splat(1, shape, type_.dtype))
    made = rebuilt(builder, graph, {leaf: becomes(constant)})
    return made and _renumbered(builder, made, constant, distinct=builder.choose.chance(0.6))
