"""Closes a frame: each unnamed value with one use moves into that use, if the order of evaluation allows."""

import itertools
from collections.abc import Iterator

from ircheck import ir
from ircheck.builder.errors import Place
from ircheck.builder.frames import Entry, Frame


def body_of(frame: Frame, result: ir.Expr, place: Place) -> ir.Expr:
    limit, places = frame.draft.max_nesting, frame.draft.places
    kept: list[tuple[Entry, ir.Expr, int]] = []

    def nested(expr: ir.Expr, home: Frame, place: Place) -> tuple[ir.Expr, int]:
        moved: dict[ir.Expr, ir.Expr] = {}
        deepest = 0
        # Only the latest binding may move, and into the latest operand: then nothing overtakes anything.
        for operand in reversed(list(_operands(expr))):
            if kept and kept[-1][0].var is operand:
                entry, value, depth = kept[-1]
                movable = not entry.named and entry.uses == 1 and entry.frame is home
                if movable and (operand is expr or limit is None or depth < limit):
                    moved[operand], deepest = value, max(deepest, depth)
                    kept.pop()
        if expr in moved:
            return moved[expr], deepest
        whole = _with_operands(expr, moved) if moved else expr
        if not isinstance(whole, ir.Var):
            places[whole] = place
        return whole, deepest + 1

    for entry in frame.entries:
        value, depth = nested(entry.value, entry.frame, entry.place)
        kept.append((entry, value, depth))
    result, _ = nested(result, frame, place)
    bindings = [ir.Binding(entry.var, value, entry.flow) for entry, value, _ in kept]
    places.update(zip(bindings, [entry.place for entry, _, _ in kept], strict=True))
    return ir.block(bindings, result)


def _strict_children(expr: ir.Expr) -> tuple[ir.Expr, ...]:
    """Those that run exactly once, before the node does its own work."""
    if isinstance(expr, ir.Block | ir.Function):
        return ()
    return ir.children(expr)[:1] if isinstance(expr, ir.If | ir.Match) else ir.children(expr)


def _operands(expr: ir.Expr) -> Iterator[ir.Var]:
    if isinstance(expr, ir.Var):
        yield expr
    for child in _strict_children(expr):
        yield from _operands(child)


def _with_operands(expr: ir.Expr, moved: dict[ir.Expr, ir.Expr]) -> ir.Expr:
    strict = _strict_children(expr)
    if not strict:
        return moved.get(expr, expr)
    positions = itertools.count()
    return ir.map_children(
        expr, lambda child: _with_operands(child, moved) if next(positions) < len(strict) else child
    )
