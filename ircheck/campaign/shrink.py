"""Reduces a failure's program while the symptom stays the same."""

import warnings
from dataclasses import replace
from typing import Any

from ircheck.campaign.failure import Failure, Inputs
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.outside import split_route
from ircheck.campaign.reducer import reduce_program
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.text import Case

_TESTS = 3_000
# Each test that still fails costs a process, or a wait.
_COSTLY_TESTS = {"hang": 400, "abort": 1_000}
_OUTSIDE_TESTS = 400
_QUICK_TIMEOUT = 0.25
_QUICK_OUTSIDE_TIMEOUT = 1.5
# The reducer needs a checked program, and a worker's death does not repeat.
_IRREDUCIBLE = ("generator", "worker")


def shrink(lab: Lab, failure: Failure, limits: Limits) -> Failure:
    if failure.suspect.name in _IRREDUCIBLE:
        return failure
    return narrowed(lab, _reduced(lab, narrowed(lab, failure, limits), limits), limits)


def narrowed(lab: Lab, failure: Failure, limits: Limits) -> Failure:
    """Drops the outside compiler's passes that the failure does not need, and so finds its culprit."""
    compiler = split_route(failure.suspect.route, lab.catalog)[2]
    if compiler is None or failure.suspect.name in _IRREDUCIBLE:
        return failure

    def still_fails(**changes: Any) -> bool:
        nonlocal failure
        suspect = failure.suspect
        cases, route = [Case(args) for args in suspect.inputs], replace(suspect.route, **changes)
        found = (
            lab.examine(suspect.module, cases, [route], limits).failure if route != suspect.route else None
        )
        if found is None or (found.kind, found.detail) != (failure.kind, failure.detail):
            return False
        failure = found
        return True

    # With no target, the last pass itself fails.
    if not (failure.suspect.route.targets and still_fails(passes=())):
        for position in reversed(
            range(len(failure.suspect.route.passes) - (not failure.suspect.route.targets))
        ):
            passes = failure.suspect.route.passes
            if len(passes) > 1:
                still_fails(passes=passes[:position] + passes[position + 1 :])
    # What the plain build gets wrong too is not a special build's fault.
    if failure.suspect.route.targets not in ((), (compiler.default_target,)):
        still_fails(targets=(compiler.name,))
    return failure


def _reduced(lab: Lab, failure: Failure, limits: Limits) -> Failure:
    suspect = failure.suspect
    outside = split_route(suspect.route, lab.catalog)[2] is not None
    tests = min(_COSTLY_TESTS.get(failure.kind, _TESTS), _OUTSIDE_TESTS if outside else _TESTS)

    def fails(module: Module, inputs: Inputs, within: Limits) -> Failure | None:
        found = lab.examine(module, [Case(args) for args in inputs], [suspect.route], within).failure
        return found if found and found.symptom == failure.symptom else None

    # Candidates that hang get less patience, so the result is tried once more with the real limits.
    patience = min(limits.timeout, _QUICK_OUTSIDE_TIMEOUT if outside else _QUICK_TIMEOUT)
    quick = replace(limits, timeout=patience) if failure.kind == "hang" else limits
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
        reduce_program(suspect.module, inputs[0], still_fails, tests)
    except Exception as error:
        # The reducer interprets programs too, and the interpreter may be the culprit. The finding is kept.
        warnings.warn(f"reducing {failure.symptom} stopped early: {error!r}", stacklevel=1)
    return fails(*best, limits) or failure
