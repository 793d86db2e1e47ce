"""How much one program may take: a counted budget for each run, and a clock only to detect a hang."""

from dataclasses import dataclass

from ircheck.ir.runs import Budget

CAMPAIGN_BUDGET = Budget(steps=2_000, memory=4 << 20)
DEFAULT_TIMEOUT = 10.0
# Far slower than the interpreter is, so that using up a large budget is never taken for a hang.
STEPS_PER_SECOND = 2_000


@dataclass(frozen=True, slots=True)
class Limits:
    """A step hangs when it takes `timeout` CPU-seconds more than the budget can account for."""

    budget: Budget = CAMPAIGN_BUDGET
    timeout: float = DEFAULT_TIMEOUT

    def seconds(self, calls: int) -> float:
        return self.timeout + calls / STEPS_PER_SECOND
