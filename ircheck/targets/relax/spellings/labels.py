"""Labels the axes whose sizes Relax must be told are equal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ircheck.ir import nodes as n

if TYPE_CHECKING:
    from ircheck.targets.relax.writer import Expr, Writer


def only(x: Expr, axis: int, label: object = "shared") -> tuple[Expr, list[object]]:
    """Labels one axis for `Writer.agreed`."""
    return x, [label if each == axis % x.ty.ndim else None for each in range(x.ty.ndim)]


def all_but(x: Expr, axis: int) -> tuple[Expr, list[object]]:
    return x, [None if each == axis % x.ty.ndim else each for each in range(x.ty.ndim)]


def along(R: Writer, call: n.OpCall, x: Expr, *vectors: Expr) -> list[Expr]:
    """Each vector is as long as x's `axis`, unless it has rank 0."""
    if not any(each.ty.ndim for each in vectors):
        return [x, *vectors]
    return R.agreed(only(x, call.attrs["axis"]), *[only(each, 0) for each in vectors])
