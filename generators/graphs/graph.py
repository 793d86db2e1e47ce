"""A graph of operator calls, apart from how a program spells it."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ircheck.ir import nodes as n
from ircheck.ir.dims import Dim, DimVar
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType

Leaf: TypeAlias = n.Var | n.Constant
LEAVES = (n.Var, n.Constant)
# All graphs share these names, which keeps the cache of call types warm.
SIZE_NAMES = tuple([DimVar(name) for name in "nmkpqrst"])


def operands_of(node: n.Expr) -> tuple[n.Expr, ...]:
    """Those of a call are all tensors: the tuple that `concatenate` takes is no node of a graph."""
    if type(node) is n.OpCall:
        args = node.args
        return args[0].fields if args and type(args[0]) is n.Tuple else args
    return (node.value,) if type(node) is n.Projection else ()


def tensor_type(node: n.Expr) -> TensorType:
    found = node.type if type(node) is n.Var or type(node) is n.OpCall else type_of(node)
    assert isinstance(found, TensorType), found
    return found


def call_behind(node: n.Expr) -> n.OpCall | None:
    """The call that gives a value, as its result or as a field of it."""
    whole = node.value if isinstance(node, n.Projection) else node
    return whole if isinstance(whole, n.OpCall) else None


@dataclass(frozen=True, eq=False)
class Graph:
    """Parameters, constants, calls and fields of calls. A value that is used twice is one object."""

    outputs: tuple[n.Expr, ...]

    @functools.cached_property
    def users(self) -> dict[n.Expr, list[n.Expr]]:
        """Every node, after its operands, with a user for each use of it."""
        users: dict[n.Expr, list[n.Expr]] = {}

        def visit(node: n.Expr) -> list[n.Expr]:
            if node not in users:
                for operand in operands_of(node):
                    visit(operand).append(node)
                users[node] = []
            return users[node]

        for output in self.outputs:
            visit(output)
        return users

    @functools.cached_property
    def calls(self) -> list[n.OpCall]:
        return [node for node in self.users if type(node) is n.OpCall]

    @functools.cached_property
    def leaves(self) -> list[Leaf]:
        return [node for node in self.users if isinstance(node, LEAVES)]

    @functools.cached_property
    def tensors(self) -> list[n.Expr]:
        return [node for node in self.users if isinstance(type_of(node), TensorType)]

    @functools.cached_property
    def computed(self) -> list[n.Expr]:
        return [node for node in self.tensors if not isinstance(node, LEAVES)]

    def sizes(self) -> list[Dim]:
        """Those of its leaves, with repeats."""
        return [dim for leaf in self.leaves for dim in tensor_type(leaf).shape]

    def parts(self) -> list["Graph"]:
        """The graphs in it that share no value. Equal constants do not tie them together."""
        groups: dict[n.Expr, list[n.Expr]] = {}
        for node in self.users:
            group = groups[node] = [node]
            for operand in operands_of(node):
                if type(operand) is not n.Constant and (other := groups[operand]) is not group:
                    other += group
                    groups.update(dict.fromkeys(group, other))
                    group = other
        outputs: dict[int, list[n.Expr]] = {}
        for output in self.outputs:
            outputs.setdefault(id(groups[output]), []).append(output)
        return [Graph(tuple(each)) for each in outputs.values()]


def joined(graphs: Iterable[Graph]) -> Graph:
    return Graph(tuple([output for graph in graphs for output in graph.outputs]))


def with_operands(node: n.Expr, operands: Sequence[n.Expr]) -> n.Expr:
    """The same node on other operands of the same types."""
    if isinstance(node, n.Projection):
        return n.Projection(operands[0], node.index)
    assert isinstance(node, n.OpCall), node
    listed = bool(node.args) and type(node.args[0]) is n.Tuple
    return n.OpCall(
        node.op, (n.Tuple(tuple(operands)),) if listed else tuple(operands), node.attrs, node.type
    )


def rewired(
    graph: Graph, source: Callable[[n.Expr, int, n.Expr], n.Expr], new: dict[n.Expr, n.Expr] | None = None
) -> Graph:
    """`source` gets each user, a position and the operand there, and gives an operand of the same type.

    `new` gives what takes the place of some nodes, and is filled in for the rest.
    """
    new = {} if new is None else new
    for node in graph.users:
        if node not in new:
            operands = [source(node, at, new[each]) for at, each in enumerate(operands_of(node))]
            new[node] = node if tuple(operands) == operands_of(node) else with_operands(node, operands)
    return Graph(tuple([new[output] for output in graph.outputs]))


def copied(graph: Graph, leaves: Mapping[n.Expr, n.Expr]) -> Graph:
    """Every call is made anew, on other leaves where they are given."""
    new = dict(leaves)
    for node in graph.users:
        if not isinstance(node, LEAVES):
            new[node] = with_operands(node, [new.get(each, each) for each in operands_of(node)])
    return Graph(tuple([new.get(each, each) for each in graph.outputs]))


def apart(graph: Graph) -> Graph:
    """A copy with parameters of its own."""
    return copied(graph, {each: n.Var("x", each.type) for each in graph.leaves if isinstance(each, n.Var)})
