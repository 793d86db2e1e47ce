"""A record of what the evaluator unfolded, for the oracle that checks it."""

from dataclasses import dataclass, field

from ircheck.passes.partial_eval.fuel import Fuel


@dataclass(frozen=True, slots=True)
class Unfolding:
    """One entry into a function's body. `within` is the index of the nearest enclosing one, if any."""

    function: str
    within: int | None
    held: Fuel
    offered: Fuel
    left: Fuel
    # A run-time test stands between the enclosing unfolding and this one.
    past_branch: bool = False


@dataclass(slots=True)
class Trace:
    """`unfoldings` includes those that were taken back. `out_of_budget`: a counted limit stopped one."""

    unfoldings: list[Unfolding] = field(default_factory=list)
    out_of_budget: bool = False
