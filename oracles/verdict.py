"""The three answers that a comparison can give."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ircheck.ir.runs import Run, Trapped


@dataclass(frozen=True, slots=True, eq=False)
class Agree:
    actual: Run


@dataclass(frozen=True, slots=True, eq=False)
class Disagree:
    actual: Run
    message: str
    kind: Literal["wrong-result", "diverges"] = "wrong-result"


@dataclass(frozen=True, slots=True, eq=False)
class Inconclusive:
    reason: str


Verdict: TypeAlias = Agree | Disagree | Inconclusive


def no_value(reference: Run) -> Inconclusive:
    """For a source program that gave no value, and so asks nothing of its optimized form."""
    if isinstance(reference.outcome, Trapped):
        return Inconclusive(f"the source traps with {reference.outcome.kind}")
    return Inconclusive("the source exhausts its budget")
