"""Turns graph bindings (`%0 = ...;`) into lets.

A node runs in the innermost function body or branch that holds all its uses, at its first use there.
Models chain thousands of nodes, so nothing here recurses.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TypeAlias

from ircheck.ir import nodes as n
from ircheck.ir.traverse import children, map_children
from ircheck.text.limits import MAX_NESTING, TOO_DEEP
from ircheck.text.source import Places


@dataclass(slots=True, eq=False)
class _Region:
    """A function body or a branch."""

    parent: "_Region | None"
    depth: int
    # None keeps a place for an operand, in case something that must run after it gets bound first.
    bindings: list[n.Binding | None] = field(default_factory=list)
    bound: int = 0
    flow: n.Flow = n.Flow.PLAIN


# Yields the parts that it needs converted, and is sent each result.
_Conversion: TypeAlias = Generator[tuple[n.Expr, _Region], n.Expr, n.Expr]


def place_graph_nodes(function: n.Function, nodes: dict[n.Var, n.Expr], places: Places) -> n.Function:
    """`nodes` gives the value of each variable that stands for a node, and lists a node before its users."""
    placer = _Placer(nodes, places)
    outside = _Region(None, 0)
    placer.find_homes(function, outside)
    for var, value in reversed(nodes.items()):
        if var in placer.homes:
            placer.find_homes(value, placer.homes[var])
    running = [placer.convert(function, outside)]
    result = None
    while running:
        try:
            part = next(running[-1]) if result is None else running[-1].send(result)
            running.append(placer.convert(*part))
            result = None
        except StopIteration as done:
            running.pop()
            result = done.value
    assert isinstance(result, n.Function)
    return result


def _opens_region(expr: n.Expr, index: int) -> bool:
    return isinstance(expr, n.Function) or (index > 0 and isinstance(expr, n.If | n.Match))


def _common(left: _Region, right: _Region) -> _Region:
    while left is not right:
        if left.depth < right.depth:
            left, right = right, left
        assert left.parent
        left = left.parent
    return left


class _Placer:
    def __init__(self, nodes: dict[n.Var, n.Expr], places: Places) -> None:
        self.nodes = nodes
        self.places = places
        self.homes: dict[n.Var, _Region] = {}
        self.regions: dict[tuple[n.Expr, int], _Region] = {}

    def find_homes(self, root: n.Expr, home: _Region) -> None:
        pending = [(root, home)]
        while pending:
            expr, region = pending.pop()
            if isinstance(expr, n.Var) and expr in self.nodes:
                self.homes[expr] = _common(self.homes.get(expr, region), region)
            for index, child in enumerate(children(expr)):
                if not _opens_region(expr, index):
                    pending.append((child, region))
                    continue
                if region.depth > MAX_NESTING:
                    source, token = self.places[expr]
                    raise source.error(token, TOO_DEEP)
                self.regions[expr, index] = _Region(region, region.depth + 1)
                pending.append((child, self.regions[expr, index]))

    def convert(self, expr: n.Expr, region: _Region) -> _Conversion:
        if isinstance(expr, n.Var):
            if home := self.homes.pop(expr, None):
                value = yield self.nodes[expr], home
                self.bind(home, n.Binding(expr, value, home.flow), expr)
            return expr
        if not isinstance(expr, n.Block):
            return (yield from self.convert_children(expr, region))
        outer = region.flow
        for binding in expr.bindings:
            # What a dataflow binding needs joins its block, and stays visible after it.
            region.flow = outer if binding.flow is n.Flow.PLAIN else n.Flow.OUTPUT
            value = yield binding.value, region
            flow = outer if binding.flow is n.Flow.PLAIN else binding.flow
            self.bind(region, n.Binding(binding.var, value, flow), binding)
        region.flow = outer
        return (yield expr.result, region)

    def convert_children(self, expr: n.Expr, region: _Region) -> _Conversion:
        parts = list(children(expr))
        kept = []
        # TVM goes through an `if` backwards, so what a branch shares runs before the condition.
        for index in reversed(range(len(parts))) if isinstance(expr, n.If) else range(len(parts)):
            inner = self.regions.get((expr, index), region)
            part = yield parts[index], inner
            if inner is not region:
                part = n.block([each for each in inner.bindings if each], part)
            elif not isinstance(part, n.Var | n.Constant | n.Global | n.Function):
                kept.append((index, len(region.bindings), region.bound))
                region.bindings.append(None)
            parts[index] = part
        for index, position, bound in kept:
            if region.bound > bound:
                var = n.Var("operand")
                region.bindings[position] = n.Binding(var, parts[index], region.flow)
                parts[index] = var
        remaining = iter(parts)
        new = map_children(expr, lambda _: next(remaining))
        self.places[new] = self.places[expr]
        if isinstance(expr, n.Match) and isinstance(new, n.Match):
            self.places.update(zip(new.clauses, [self.places[each] for each in expr.clauses], strict=True))
        return new

    def bind(self, region: _Region, binding: n.Binding, written: object) -> None:
        self.places[binding] = self.places[written]
        region.bindings.append(binding)
        region.bound += 1
