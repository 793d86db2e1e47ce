"""What a campaign asks z3, within limits that keep it moving. z3 loads on first use, as few campaigns do."""

from collections.abc import Sequence

from ircheck.campaign.failure import Inputs
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.oracles.symbolic.limits import SOLVER_STEPS, SYMBOLIC_STEPS, Bounds
from ircheck.passes import Pass

_BOUNDS = Bounds(recursion=4, data=2, size=2)
_BUDGET_DIVISOR = 10
# The counted limits end a step long before this many calls of the interpreter would.
WORTH_IN_CALLS = 200_000


def validate(pass_: Pass, before: Module, after: Module) -> tuple[str, tuple[Value, ...] | None]:
    """The verdict, and the arguments of a counterexample."""
    from ircheck.oracles.verify import verify

    result = verify(
        before,
        after,
        map_args=pass_.map_args,
        reorders_floats=pass_.reorders_floats,
        bounds=_BOUNDS,
        solver_steps=SOLVER_STEPS // _BUDGET_DIVISOR,
        symbolic_steps=SYMBOLIC_STEPS // _BUDGET_DIVISOR,
    )
    return result.verdict, result.args


def more_inputs(module: Module, inputs: Sequence[Sequence[Value]]) -> Inputs:
    from ircheck.oracles.branches import inputs_for_missed_branches

    return tuple(inputs_for_missed_branches(module, inputs))
