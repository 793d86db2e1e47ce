"""Asks an outside compiler's adapter for a script that shows a failure without ircheck."""

import gc

from ircheck.campaign.failure import Failure
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.outside import muted, split_route
from ircheck.campaign.sandbox import Death, Inside
from ircheck.interpreter import interpret
from ircheck.ir.runs import Returned
from ircheck.oracles.intervals import Bounds, bound_run
from ircheck.targets.kit.interfaces import Reproducer


def standalone_script(lab: Lab, failure: Failure, limits: Limits) -> str | None:
    """None if no outside compiler is at fault, or if the export itself fails."""
    if split_route(failure.suspect.route, lab.catalog)[2] is None:
        return None
    script = lab.call(_write, failure, limits)
    return None if isinstance(script, Death) else script


def _write(inside: Inside, failure: Failure, limits: Limits) -> str | None:
    inside.allow(limits.seconds(limits.budget.steps))
    suspect, catalog = failure.suspect, inside.context
    _, route, compiler = split_route(suspect.route, catalog)
    assert compiler
    # A failure that needs two runs has one input twice; other earlier inputs may have been inconclusive.
    inputs = [args for args in suspect.inputs if args is suspect.inputs[-1]]
    bounds = bound_run(suspect.module, inputs[0], limits.budget) if inputs else None
    bounded = bounds if isinstance(bounds, Bounds) else None
    outcomes = [
        (args, (bounded.run if bounded else interpret(suspect.module, args, limits.budget)).outcome)
        for args in inputs
    ]
    reproducer = Reproducer(
        title=f"{failure.symptom}: {failure.message}".splitlines()[0],
        kind=failure.kind,
        module=suspect.module,
        passes=route.passes,
        target=next(iter(route.targets), None),
        runs=tuple([(args, each.value) for args, each in outcomes if isinstance(each, Returned)]),
        origins={name: catalog.sources[name] for name in route.passes if name in catalog.sources},
        reach=bounded.reach if bounded else None,
        shown=bounded.run.debug if bounded else (),
    )
    try:
        with muted():
            script = compiler.script(reproducer)
            # TVM warns as it frees what a failed parse has left behind.
            gc.collect()
        return script
    except Exception as error:
        # The finding still has its case file.
        return f"raise SystemExit({f'ircheck could not write this script: {error!r}'!r})\n"
