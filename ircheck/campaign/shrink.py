"""Reduces a failure's program while the symptom stays the same."""

import warnings
from dataclasses import replace

from ircheck.campaign.failure import Failure, Inputs
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.reducer import reduce_program
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.text import Case

_TESTS = 3_000
# Each test that still fails costs a process, or a wait.
_COSTLY_TESTS = {"hang": 400, "abort": 1_000}
_QUICK_TIMEOUT = 0.25
# The reducer needs a checked program, and a worker's death does not repeat.
_IRREDUCIBLE = ("generator", "worker")


def shrink(lab: Lab, failure: Failure, limits: Limits) -> Failure:
    suspect = failure.suspect
    if suspect.name in _IRREDUCIBLE:
        return failure

    def fails(module: Module, inputs: Inputs, within: Limits) -> Failure | None:
        found = lab.examine(module, [Case(args) for args in inputs], [suspect.route], within).failure
        return found if found and found.symptom == failure.symptom else None

    # Candidates that hang get less patience, so the result is tried once more with the real limits.
    quick = replace(limits, timeout=min(limits.timeout, _QUICK_TIMEOUT)) if failure.kind == "hang" else limits
    # A target that keeps something from one run to the next may need two runs to fail.
    starts = [(args,) * runs for runs in (1, 2) for args in reversed(suspect.inputs)]
    inputs = next((each for each in starts if fails(suspect.module, each, quick)), None)
    if inputs is None:
        return failure
    best = suspect.module, inputs

    def still_fails(module: Module, args: tuple[Value, ...] | None) -> bool:
        nonlocal best
        assert args is not None
        if found := fails(module, (args,) * len(inputs), quick):
            best = module, (args,) * len(inputs)
        return found is not None

    try:
        reduce_program(suspect.module, inputs[0], still_fails, _COSTLY_TESTS.get(failure.kind, _TESTS))
    except Exception as error:
        # The reducer interprets programs too, and the interpreter may be the culprit. The finding is kept.
        warnings.warn(f"reducing {failure.symptom} stopped early: {error!r}", stacklevel=1)
    return fails(*best, limits) or failure
