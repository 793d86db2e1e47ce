"""Carries a change through a graph: types are inferred anew, and what no longer suits is made to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ircheck.generators.graphs.builder import CONSTANT, PARAMETER, Builder, Free, Operand
from ircheck.generators.graphs.graph import LEAVES, Graph, Leaf, operands_of, tensor_type
from ircheck.generators.graphs.leaves import splat, splat_number
from ircheck.generators.graphs.vocabulary import MOST_ELEMENTS, elements
from ircheck.ir import nodes as n
from ircheck.ir.dims import Dim
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops.families.datatype import convert

# It gets a node's operands as they now are, and gives what takes the node's place.
Change: TypeAlias = Callable[[list[n.Expr]], n.Expr | None]
# The attributes that repeat a size of an operand.
_SIZED = ("newshape", "shape", "units", "channels", "kernel_size", "end")


def becomes(node: n.Expr | None) -> Change:
    return lambda _: node


def retyped(leaf: Leaf, type_: TensorType) -> Leaf:
    """A constant keeps its numbers, and broadcasts along a size that is not known."""
    if tensor_type(leaf) == type_:
        return leaf
    if isinstance(leaf, n.Var) or elements(type_) > MOST_ELEMENTS:
        return n.Var("x", type_)
    shape = tuple([dim if isinstance(dim, int) else 1 for dim in type_.shape])
    if (number := splat_number(leaf.value)) is not None:
        return n.Constant(splat(number, shape, type_.dtype))
    with np.errstate(all="ignore"):
        return n.Constant(np.resize(convert(leaf.value, type_.dtype), shape))


def like(leaf: n.Expr) -> Free:
    if not isinstance(leaf, n.Constant):
        return PARAMETER
    number = splat_number(leaf.value)
    return CONSTANT if number is None else Free(constant=True, number=number)


def resized_attrs(attrs: Mapping[str, Any], sizes: Mapping[Dim, Dim]) -> dict[str, Any]:
    def resized(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(resized, value))
        new = sizes.get(value, value)
        return new if isinstance(new, int) else value

    return {key: resized(value) if key in _SIZED else value for key, value in attrs.items()}


def rebuilt(builder: Builder, graph: Graph, changes: Mapping[n.Expr, Change]) -> Graph | None:
    """None if some call cannot be made to suit."""
    new: dict[n.Expr, n.Expr] = {}
    # Leaves that no call has taken yet, and that may still be made again.
    loose: set[n.Expr] = set()
    for node in graph.users:
        old = operands_of(node)
        operands = [new[each] for each in old]
        made: n.Expr | None = node
        if node in changes:
            made = changes[node](operands)
        elif isinstance(node, LEAVES):
            loose.add(node)
        elif isinstance(node, n.Projection):
            made = _field(operands[0], node)
        elif isinstance(node, n.OpCall) and tuple(operands) != old:
            made = _refit(builder, node, operands, [each in loose for each in old])
            new |= {
                was: now for was, now in zip(old, operands_of(made or node), strict=False) if was in loose
            }
        if made is None:
            return None
        if isinstance(made, n.OpCall) and not (
            isinstance(node, n.OpCall) and isinstance(node.type, TupleType)
        ):
            made = builder.field(made)
        loose.difference_update(old)
        new[node] = made
    return Graph(tuple(dict.fromkeys(new[output] for output in graph.outputs)))


def _field(whole: n.Expr, old: n.Projection) -> n.Expr:
    if whole is old.value:
        return old
    if isinstance(whole, n.OpCall) and isinstance(whole.type, TupleType):
        return n.Projection(whole, old.index % len(whole.type.fields))
    return whole


def _refit(builder: Builder, call: n.OpCall, operands: list[n.Expr], loose: list[bool]) -> n.OpCall | None:
    """Keeps as much as it can: first everything, then all but the sizes, and at last only the operator."""
    sizes: dict[Dim, Dim] = {}
    dtypes = {}
    for old, new in zip(map(tensor_type, operands_of(call)), map(tensor_type, operands), strict=True):
        if len(old.shape) == len(new.shape):
            sizes |= {was: now for was, now in zip(old.shape, new.shape, strict=True) if was != now}
        if old.dtype != new.dtype:
            dtypes[old.dtype] = new.dtype

    def followed(node: n.Expr) -> n.Expr:
        assert isinstance(node, LEAVES)
        old = tensor_type(node)
        shape = tuple([sizes.get(dim, dim) for dim in old.shape])
        return retyped(node, TensorType(shape, dtypes.get(old.dtype, old.dtype)))

    choices = [operands]
    if any(loose) and (sizes or dtypes):
        choices.append([followed(each) if free else each for each, free in zip(operands, loose, strict=True)])
    for attrs in _spellings(builder, call, sizes):
        for chosen in choices:
            if made := builder.call(call.op, chosen, attrs):
                return made
    return builder.fit(call.op, freed(operands, loose), preferred=call.attrs)


def freed(operands: Sequence[n.Expr], loose: Sequence[bool]) -> list[Operand]:
    return [like(each) if free else each for each, free in zip(operands, loose, strict=True)]


def _spellings(builder: Builder, call: n.OpCall, sizes: Mapping[Dim, Dim]) -> Iterator[Mapping[str, Any]]:
    resized = resized_attrs(call.attrs, sizes)
    if resized != dict(call.attrs):
        yield resized
    yield call.attrs
    codes = call.attrs.get("newshape", ())
    for at in builder.choose.shuffled(range(len(codes))) if -1 not in codes else ():
        yield {**call.attrs, "newshape": (*codes[:at], -1, *codes[at + 1 :])}
