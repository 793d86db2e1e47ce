"""Checks the unfoldings that the partial evaluator really made against the laws of fuel.

Nothing here calls `meet`: the laws are stated afresh, so a wrong `meet` cannot vouch for itself.
"""

from ircheck.passes.partial_eval import Trace
from ircheck.passes.partial_eval.fuel import TOP
from ircheck.passes.partial_eval.trace import Unfolding


def check_trace(trace: Trace) -> str | None:
    """The first law that the trace breaks, and where; None if it keeps them all."""
    for index, unfolding in enumerate(trace.unfoldings):
        law = _broken_chain(trace, index) or _broken_meet(unfolding)
        if law:
            fuel = f"held {unfolding.held}, offered {unfolding.offered}, left {unfolding.left}"
            return f"unfolding {index}, of {unfolding.function}: {law} ({fuel})"
    return None


def _broken_chain(trace: Trace, index: int) -> str | None:
    unfolding = trace.unfoldings[index]
    if unfolding.within is None:
        return None if unfolding.held is TOP else "an outermost call must start from top"
    if not 0 <= unfolding.within < index:
        return "the enclosing unfolding must come first"
    if unfolding.held != trace.unfoldings[unfolding.within].left:
        return "a nested call must start from the fuel that the enclosing one left"
    return None


def _broken_meet(unfolding: Unfolding) -> str | None:
    held, offered, left = unfolding.held, unfolding.offered, unfolding.left
    if offered is TOP or left is TOP:
        return "top must give way at the first call"
    if TOP in offered or TOP in left:
        return "top must not be inside a sequence"
    if any(level < 0 for level in (*offered, *left)):
        return "fuel must not be negative"
    if held is TOP:
        return None if left == offered else "top must give way to the fuel offered"
    if not len(held) == len(offered) == len(left):
        return "a function's fuel must keep its length"
    if left != tuple(map(min, held, offered)):
        return "the fuel left must be the greatest lower bound"
    if sum(left) >= sum(held):
        return "the rank must fall at each unfolding"
    # The times are the first half of the levels.
    if unfolding.past_branch and left[: len(left) // 2] == held[: len(held) // 2]:
        return "past a run-time test, a time must fall"
    return None
