"""What a spelling of an operator in Relax is, and the parts that many share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ircheck.ir import nodes as n
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, exposed_tensors

if TYPE_CHECKING:
    from ircheck.targets.relax.writer import Expr, Writer


@dataclass(frozen=True, slots=True)
class Spelling:
    """`write` gets the writer, our call, and its operands in Relax, each with all its sizes spelled out."""

    write: Callable[..., Expr]
    when: Callable[[n.OpCall], bool] = lambda call: True


def tensor_of(expr: n.Expr) -> TensorType:
    return exposed_tensors(type_of(expr))[0]


def constant_in(expr: n.Expr) -> Any:
    return expr.value.tolist() if isinstance(expr, n.Constant) else None


def direct(
    name: str, *same: str, when: Callable[[n.OpCall], bool] = lambda call: True, **renamed: str
) -> Spelling:
    """Relax's operator takes our operands, the `same` attributes, and ours under other names."""

    def write(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
        names = {**{each: each for each in same}, **renamed}
        return R(name, *operands, **{theirs: call.attrs[ours] for theirs, ours in names.items()})

    return Spelling(write, when)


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
