"""Decides whether one module refines another, on the inputs within some bounds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.oracles.symbolic.differences import Differences
from ircheck.oracles.symbolic.evaluator import run_symbolically
from ircheck.oracles.symbolic.inputs import Inputs
from ircheck.oracles.symbolic.limits import Bounds, Undecided
from ircheck.oracles.symbolic.model import Model
from ircheck.oracles.symbolic.operators import Operators
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.smt import Detail
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import Symbolic

# The result may recurse this much deeper than its source, as a rotated loop does.
_EXTRA_RECURSION = 2


@dataclass(frozen=True, slots=True)
class Refines:
    """`cut` names the bounds that may have left inputs out."""

    cut: frozenset[str]


@dataclass(frozen=True, slots=True, eq=False)
class Suspicious:
    """On `args` the two seem to differ; or else the result is `unfinished`, having reached a bound."""

    args: tuple[Value, ...]
    unfinished: bool


@dataclass(frozen=True, slots=True)
class Vacuous:
    """The source returns on no input, or only on those with next to no elements."""

    cut: frozenset[str]


Rearrange: TypeAlias = Callable[[Sequence[Symbolic]], Sequence[Symbolic]]


def decide(
    before: Module,
    after: Module,
    rearrange: Rearrange,
    bounds: Bounds,
    operators: Operators,
    search: Search,
    *,
    finite: bool = False,
) -> Refines | Suspicious | Vacuous:
    """With `finite`, only a difference on finite inputs counts. Raises Undecided."""
    guards, terms = operators.guards, operators.terms
    inputs = Inputs(before, bounds, guards)
    if inputs.valid is guards.false:
        return Vacuous(frozenset(inputs.cut))

    def suspicious(model: Model, *, unfinished: bool) -> Suspicious:
        return Suspicious(tuple([model.value(arg) for arg in inputs.args]), unfinished)

    source = run_symbolically(before, inputs.args, inputs.valid, operators, bounds.recursion)
    cuts = list(source.cut.items())
    if source.returns is guards.false:
        return Vacuous(frozenset(inputs.cut | source.cut.keys()))
    if source.returns is not inputs.valid:
        # Knowing as much as the result will, the source drops the same paths, and so builds the same terms.
        source = run_symbolically(before, inputs.args, source.returns, operators, bounds.recursion)
        cuts += source.cut.items()
    depth = bounds.recursion + _EXTRA_RECURSION
    result = run_symbolically(after, rearrange(inputs.args), source.returns, operators, depth)

    unfinished = guards.any_of(result.cut.values())
    traps = guards.without(guards.without(source.returns, result.returns), unfinished)
    differences = Differences(guards, result.returns)
    differ = terms.any_of([traps, differences.of_runs(source, result)])
    if model := search.find(
        terms.both(differ, terms.unary("not", inputs.non_finite())) if finite else differ
    ):
        return suspicious(model, unfinished=False)
    if model := search.find(unfinished):
        return suspicious(model, unfinished=True)
    if differences.incomparable:
        raise Undecided("@main returns a function or a ref, and those cannot be compared")
    if not search.find(guards.both(source.returns, inputs.substantial()), likely=True):
        return Vacuous(frozenset(inputs.cut | {bound for bound, _ in cuts}))
    reached = {bound for bound, guard in cuts if inputs.cut or _may_hold(guard, search)}
    return Refines(frozenset(inputs.cut | reached))


def _may_hold(guard: Term, search: Search) -> bool:
    with suppress(Undecided):
        return search.find(guard, likely=True, most=Detail.PRODUCTS) is not None
    return True
