"""The walk's questions to z3, which loads on first use, as few campaigns need it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ircheck.campaign.examine.failure import Inputs, Suspect
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.examine.steps import Stage, Steps
from ircheck.campaign.subjects.copies import mapped_args
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.oracles.symbolic.limits import SOLVER_STEPS, SYMBOLIC_STEPS, Bounds
from ircheck.passes import Pass
from ircheck.targets.kit import FormatPass

if TYPE_CHECKING:
    from ircheck.oracles.verify import Verification

# What keeps a campaign moving.
_BRIEF: Mapping[str, Any] = {
    "bounds": Bounds(recursion=4, data=2, size=2),
    "solver_steps": SOLVER_STEPS // 10,
    "symbolic_steps": SYMBOLIC_STEPS // 10,
}
# Those counted limits end a step long before this many calls of the interpreter would.
_WORTH_IN_CALLS = 200_000
_UNLIMITED = 10**12


def assumed(pass_: Pass) -> frozenset[str]:
    """The hazards on which a pass need not keep the meaning."""
    return pass_.assumes | pass_.format.unsaid if isinstance(pass_, FormatPass) else pass_.assumes


def prove(
    steps: Steps,
    source: Stage,
    result: Module,
    applied: Sequence[tuple[Pass, Module]],
    route: Route,
    limits: Mapping[str, Any] | None = None,
    unsaid: frozenset[str] = frozenset(),
) -> "Verification":
    """Whether `result` refines the source. `applied` pairs each pass between them with what it was given.

    With no `limits` of the user's, it is brief. The two may differ on the hazards that are `unsaid`.
    """
    from ircheck.oracles.verify import verify

    def map_args(_: Module, args: Sequence[Value]) -> Sequence[Value]:
        for pass_, module in applied:
            args = mapped_args(pass_, module, args)
        return args

    suspect = Suspect("verifier", replace(route, validate=True), source.module, source.inputs)
    with steps.step("z3", suspect, _WORTH_IN_CALLS if limits is None else _UNLIMITED):
        return verify(
            source.module,
            result,
            map_args=map_args if any(pass_.map_args for pass_, _ in applied) else None,
            reorders_floats=any(pass_.reorders_floats for pass_, _ in applied),
            assumes=unsaid.union(*[assumed(pass_) for pass_, _ in applied]),
            **(_BRIEF if limits is None else limits),
        )


def more_inputs(steps: Steps, source: Stage) -> Inputs:
    from ircheck.oracles.branches import inputs_for_missed_branches

    suspect = Suspect("verifier", Route(validate=True), source.module, source.inputs)
    with steps.step("z3", suspect, _WORTH_IN_CALLS):
        return tuple(inputs_for_missed_branches(source.module, source.inputs))
