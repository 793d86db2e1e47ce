"""Partially static values: what is known of a value now, and the code that gives it at run time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from ircheck.ir import Array, Constructor, Expr, Function, Type, Var
from ircheck.ir.types import Substitution
from ircheck.passes.partial_eval.fuel import Fuel


@dataclass(slots=True, eq=False)
class Partial:
    """`type` is exactly the source's type for the value, however much more `static` tells."""

    type: Type
    static: Static | None
    # No function in it writes to a cell that the evaluator knows.
    harmless: bool = True
    # An expression always runs. A thunk's code is made only if residual code uses the value.
    code: Expr | Callable[[], Expr] | None = None
    # How residual code names it; None until some does.
    atom: Expr | None = None
    # Every cell that it can reach is marked as escaped.
    escaped: bool = True
    # `static` holds only inside the branch that tested the value.
    assumed: bool = False
    born: int = 0
    # The nodes of a structure or closure, counted as a tree, up to just past what an outline can hold.
    weight: int = 0
    name: str = ""


@dataclass(slots=True, eq=False)
class Compound:
    """A tuple (with no constructor) or a data value. A cast may have widened it since it had `type`."""

    constructor: Constructor | None
    fields: tuple[Partial, ...]
    type: Type


@dataclass(slots=True, eq=False)
class Closure:
    """`itself` is the variable by which a local function calls itself; `active` is where it was made."""

    function: Function
    name: str
    itself: Var | None
    captured: dict[Var, Partial]
    names: Substitution
    active: Active


@dataclass(slots=True, eq=False)
class Scope:
    """The body of one residual function or branch."""

    nesting: int
    places: list[Partial] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Checkpoint:
    scope: Scope
    places: int
    changes: int
    size: int


@dataclass(slots=True, eq=False)
class Cell:
    """A reference that was made in `scope`. It is not in the residual program until it is `real`."""

    scope: Scope
    initial: Partial
    real: bool = False
    # While it is not real: the code of the latest write, and the value written.
    postponed: tuple[Partial, Partial] | None = None
    escaped_at: int | None = None


Static: TypeAlias = Array | Compound | Closure | Cell | Constructor


def parts_of(static: Static | None) -> Collection[Partial]:
    if isinstance(static, Closure):
        return static.captured.values()
    return static.fields if isinstance(static, Compound) else ()


@dataclass(slots=True, eq=False)
class Frame:
    """One evaluation of a function's body. `names` maps the source's type and dimension names."""

    values: dict[Var, Partial]
    names: Substitution
    active: Active


@dataclass(slots=True, eq=False)
class Application:
    """A call of a known function."""

    callee: Partial
    closure: Closure
    args: list[Partial]
    type_args: tuple[Type, ...]

    def frame(self, names: Mapping[object, object], active: Active) -> Frame:
        closure = self.closure
        values = dict(closure.captured)
        values.update(zip(closure.function.params, self.args, strict=True))
        if closure.itself:
            values[closure.itself] = self.callee
        return Frame(values, names, active)

    def names(self) -> dict[object, object]:
        type_params = self.closure.function.type_params
        return {**self.closure.names, **dict(zip(type_params, self.type_args, strict=True))}


# A function, with the function that each argument is a closure of. A map inside the closure that
# another map was given is thus no recursion.
Subject: TypeAlias = tuple[Function | None, ...]
Active: TypeAlias = Mapping[Subject, "Activation"]


@dataclass(slots=True, eq=False)
class Activation:
    """A call whose body is being evaluated, with the fuel that it has left."""

    call: Application
    fuel: Fuel
    # Its place in the trace, and how many activations of the same subject enclose it.
    index: int
    round: int
    start: Checkpoint
    work_before: int
    # Identifies the residual function that it is unfolded into. None for that function's own body.
    store: object
    # The outermost activation of its subject in that residual function, if that is another.
    first: Activation | None = None
