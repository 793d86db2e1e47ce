"""What `verify` answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from ircheck.ir.values import Value
from ircheck.oracles.symbolic.limits import Bounds

# From the best to the worst.
Verdict: TypeAlias = Literal["proved", "proved-over-reals", "bounded", "unknown", "counterexample"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True, slots=True, eq=False)
class Verification:
    """A `counterexample` has `args`, for the source. A `bounded` verdict has the `bounds` that it covers.

    `parts` has a verdict for each changed place of a large program, or for each rank of a rule.
    """

    verdict: Verdict
    reason: str
    args: tuple[Value, ...] | None = None
    bounds: Bounds | None = None
    parts: Mapping[str, "Verification"] = field(default_factory=dict)


def worst(verifications: Iterable[Verification]) -> Verification:
    """Of equals, the first."""
    return max(verifications, key=lambda each: VERDICTS.index(each.verdict))
