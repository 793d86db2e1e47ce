"""How long to wait for a program whose source has ended, and when to say that it never will."""

from ircheck.ir.runs import Budget, Exhausted, Run

# A run that the source finishes gets this many times the budget before it is said to diverge.
PATIENCE = 100
# Of a large budget, only what the source used is multiplied, or this much if that is more.
_LEAST_STEPS = 2_000
# Runaway allocation must not make a worker large.
_MOST_PATIENT_MEMORY = 128 << 20


def patient_budget(source: Run, budget: Budget) -> Budget:
    steps = min(budget.steps, max(source.steps or 0, _LEAST_STEPS))
    memory = min(budget.memory * PATIENCE, _MOST_PATIENT_MEMORY)
    return Budget(max(budget.steps, steps * PATIENCE), max(budget.memory, memory))


def runaway_steps(source: Run) -> int:
    """A run that has filled its memory or its stack, and takes this many steps too, has run away."""
    return max(10 * (source.steps or 0), 100_000)


def diverges(source: Run, actual: Run, outlasts: bool | None = None) -> bool:
    """Judges a run on the patient budget. `outlasts` is whether, given memory, it takes `runaway_steps`."""
    if actual.outcome != Exhausted("memory"):
        return actual.outcome == Exhausted("steps")
    taken = actual.steps or 0
    if outlasts is None:
        return taken >= min(runaway_steps(source), max(PATIENCE * (source.steps or 0), _LEAST_STEPS))
    return outlasts
