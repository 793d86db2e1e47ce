"""Tables of how a compiler spells our operators. They import no compiler, so a dialect can ask them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.targets.interface import Unsupported


def _always(call: n.OpCall) -> bool:
    return True


@dataclass(frozen=True, slots=True)
class Spelling:
    """`write` gets the exporter's writer, our call, and its exported operands. `when` says if it can.

    `theirs` names the compiler's operators that do the work, apart from glue. By default that is our name.
    """

    write: Callable[..., Any]
    when: Callable[[n.OpCall], bool] = _always
    theirs: str = ""


class Spellings(dict[str, Spelling]):
    """By the names of our operators."""

    def can_say(self, call: n.OpCall) -> bool:
        return call.op in self and self[call.op].when(call)

    def of(self, call: n.OpCall, compiler: str) -> Spelling:
        if not self.can_say(call):
            raise Unsupported(f"{compiler} cannot say this form of {call.op}")
        return self[call.op]

    def operators_for(self, name: str) -> tuple[str, ...]:
        return tuple([ours for ours, each in self.items() if name in (each.theirs or ours).split()])


def direct(name: str, *same: str, when: Callable[[n.OpCall], bool] = _always, **renamed: str) -> Spelling:
    """Their operator takes our operands, the `same` attributes, and ours under other names.

    The writer is called as `writer(name, *operands, **attributes)`.
    """

    def write(writer: Callable[..., Any], call: n.OpCall, *operands: Any) -> Any:
        names = {**{each: each for each in same}, **renamed}
        return writer(name, *operands, **{theirs: call.attrs[ours] for theirs, ours in names.items()})

    return Spelling(write, when, name)


def tensor_of(expr: n.Expr) -> TensorType:
    return exposed_tensors(type_of(expr))[0]


def constant_in(expr: n.Expr) -> Any:
    return expr.value.tolist() if isinstance(expr, n.Constant) else None


def on_floats(call: n.OpCall) -> bool:
    return tensor_of(call.args[0]).dtype in FLOATS


def reduced_axes(call: n.OpCall) -> list[int] | None:
    axes, rank = call.attrs["axis"], len(tensor_of(call.args[0]).shape)
    if axes is None:
        return None
    return (
        [each for each in range(rank) if {each, each - rank}.isdisjoint(axes)]
        if call.attrs["exclude"]
        else [*axes]
    )
