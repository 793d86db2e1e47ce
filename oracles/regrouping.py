"""Whether two programs differ only in how they group float arithmetic.

`x(A + B)` is accurate where `xA + xB` cancels, so the second may fall outside the intervals of the first.
Each holds the exact result, though, so the two programs' intervals must meet.
"""

from collections.abc import Sequence

from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget
from ircheck.ir.values import Value
from ircheck.oracles.intervals import Undecided, bound_run


def regrouping_may_explain(before: Module, after: Module, args: Sequence[Value], budget: Budget) -> bool:
    """Also true where the new grouping lets rounding decide a branch."""
    ours, theirs = bound_run(before, args, budget), bound_run(after, args, budget)
    if isinstance(ours, Undecided) or isinstance(theirs, Undecided):
        return True
    return ours.meets(theirs)
