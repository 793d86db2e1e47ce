"""The oracles as one assertion, for `@given` tests."""

from collections.abc import Sequence

import hypothesis

from ircheck.campaign.catalog import PassLike, TargetLike
from ircheck.campaign.lab import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.routes import chosen_routes
from ircheck.generators import Program
from ircheck.testing import reporting  # noqa: F401  (the plugin completes reports only once this is loaded)
from ircheck.testing.bench import Unsound, bench_for, showings
from ircheck.text import Case


def assert_sound(
    program: Program,
    passes: Sequence[PassLike] = (),
    target: TargetLike | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
) -> bool:
    """Checks the passes or the target on one program; with neither, our own engines.

    Returns whether that showed anything: an input was conclusive, and a chosen pass changed the program.
    The work is done in a child process, so a native crash or a hang fails the test like any other fault.
    """
    __tracebackhide__ = True
    bench, limits = bench_for(passes, target), Limits(timeout=timeout)
    cases = [Case(args) for args in program.inputs]
    examination = bench.lab.examine(program.module, cases, chosen_routes(bench.passes, bench.target), limits)
    if examination.failure:
        raise Unsound(examination.failure, bench.lab, limits)
    tally = examination.tally
    changed = not bench.passes or bool(tally.table("pass_changes"))
    shown = changed and not tally.get("programs", "inconclusive")
    if hypothesis.currently_in_test_context():
        showings[shown] += 1
    return shown
