"""Reduces a failure's program while the symptom stays the same."""

from dataclasses import replace

from ircheck.campaign.failure import Failure
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.reducer import reduce_program
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.text import Case

_TESTS = 3_000
# Each test that still fails costs a process, or a wait.
_COSTLY_TESTS = {"hang": 400, "abort": 1_000}
_QUICK_TIMEOUT = 0.25
# The reducer leans on the interpreter and on a checked program, and a worker's death may not repeat.
_IRREDUCIBLE = ("generator", "interp", "worker")


def shrink(lab: Lab, failure: Failure, limits: Limits) -> Failure:
    suspect = failure.suspect
    if suspect.name in _IRREDUCIBLE:
        return failure

    def fails(module: Module, args: tuple[Value, ...] | None, within: Limits) -> Failure | None:
        assert args is not None
        found = lab.examine(module, [Case(args)], [suspect.route], within).failure
        return found if found and found.symptom == failure.symptom else None

    # Candidates that hang get less patience, so the result is tried once more with the real limits.
    quick = replace(limits, timeout=min(limits.timeout, _QUICK_TIMEOUT)) if failure.kind == "hang" else limits
    args = next((args for args in suspect.inputs if fails(suspect.module, args, quick)), None)
    if args is None:
        return failure
    tests = _COSTLY_TESTS.get(failure.kind, _TESTS)
    module, args = reduce_program(suspect.module, args, lambda m, a: bool(fails(m, a, quick)), tests)
    return fails(module, args, limits) or failure
