"""Writes a failure down for a person, and for `ircheck check`."""

import gc
from contextlib import suppress
from dataclasses import replace

from ircheck.campaign.examine.excursion import muted
from ircheck.campaign.examine.failure import Failure, Suspect
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.examine.replay_line import replay_line
from ircheck.campaign.examine.routes import Route, split_route
from ircheck.campaign.examine.steps import Stage
from ircheck.campaign.examine.walk import Walk
from ircheck.campaign.findings.finding import Example
from ircheck.campaign.sandbox.process import OutOfTime
from ircheck.interpreter import interpret
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned
from ircheck.ir.traverse import count_nodes
from ircheck.ir.values import Value
from ircheck.ops.hazards import ARITHMETIC, HAZARDS
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.intervals import Bounds, bound_run
from ircheck.passes import PASSES
from ircheck.targets.engines import ENGINES, TARGETS
from ircheck.targets.kit import FormatPass, Reproducer, registry
from ircheck.text import Case, CaseFile, format_case_file, format_value, to_text


def make_example(
    lab: Lab, failure: Failure, limits: Limits, origin: str = "", brief: bool = False
) -> Example:
    """A `brief` one runs nothing more."""
    suspect, route = failure.suspect, failure.suspect.route
    module = suspect.module
    line = replay_line(
        route,
        mutant=lab.mutant.name if lab.mutant else None,
        steps=limits.budget.steps,
        memory=limits.budget.memory,
        timeout=None if limits.timeout == DEFAULT_TIMEOUT else limits.timeout,
    )
    comments = (f"{failure.symptom}: {failure.message}".splitlines()[0], *([origin] if origin else []))
    cases = tuple([Case(args) for args in suspect.inputs])
    try:
        case_file = format_case_file(CaseFile(module, cases, line, comments))
    except Exception as error:
        # The printer, or an ill-formed program, may be the very finding.
        case_file = "".join(f"// {each}\n" for each in (*comments, f"It cannot be printed: {error!r}"))
    example = Example(
        message=failure.message,
        nodes=count_nodes(module),
        program=printed(module),
        after=printed(failure.after) if failure.after else None,
        inputs=[", ".join(map(format_value, args)) for args in suspect.inputs],
        answers=dict(failure.answers),
        case_file=case_file,
        options=[],
    )
    with suppress(OutOfTime):
        example.options = options_for(lab, route)
        if not brief:
            _complete(example, lab, failure, limits)
    return example


def options_for(lab: Lab, route: Route) -> list[str]:
    """What `ircheck check` needs in order to find the passes and the target of a route."""
    words = [word for card in lab.cards(route) for word in card.options]
    if (owner := lab.format_of(route)) in registry.format_names():
        for key in registry.registrations()[owner].options:
            if value := registry.options().get(key):
                words += [f"--{key.replace('_', '-')}", str(value)]
    return words


def _complete(example: Example, lab: Lab, failure: Failure, limits: Limits) -> None:
    suspect, route = failure.suspect, failure.suspect.route
    # Where one of our own engines is wrong, the others say what they think too.
    if example.answers and (suspect.name in PASSES or suspect.name in TARGETS):
        for engine in ENGINES:
            if engine not in example.answers and f"after {engine}" not in example.answers:
                example.answers[engine] = lab.answer(engine, suspect.module, suspect.inputs[-1], limits)
    users = suspect.name in route.passes and not lab.card("pass", suspect.name).stock
    if users and failure.kind == "wrong-result" and suspect.inputs:
        for name in sorted(ARITHMETIC & hazards_met(suspect.module, suspect.inputs[-1], limits.budget)):
            example.message += f'\n{HAZARDS[name]} A pass that may ignore this declares assumes=["{name}"].'
    if lab.format_of(route):
        example.script, example.advice = lab.walk(limits, _script, failure).answer or (None, "")
        has_result = route.passes and (route.targets or failure.kind == "ill-formed")
        shown = has_result and lab.walk(limits, their_source, suspect.module, route, True).answer
        shown = shown or lab.walk(limits, their_source, suspect.module, route, False).answer
        example.their_program, example.their_after = shown or (None, None)


def their_source(walk: Walk, module: Module, route: Route, after: bool) -> tuple[str, str | None]:
    """The program before the route's last pass, and maybe after, in the syntax of its last format."""
    format_ = split_route(route, walk.catalog)[2]
    assert format_
    earlier = replace(route, passes=route.passes[:-1], targets=route.targets or (format_.default_target,))
    excursion = walk.carry(Stage(module, ()), earlier).excursion
    assert excursion
    with walk.step("print", Suspect(format_.name, route, module, ())), muted():
        # Not through the walk, which would refuse a result that is ill-formed.
        last = walk.catalog.find_pass(route.passes[-1]) if after else None
        if isinstance(last, FormatPass):
            return format_.change(excursion.ir, last.rewrite(excursion.ir))
        return format_.source(excursion.ir), None


def _script(walk: Walk, failure: Failure) -> tuple[str | None, str]:
    """A script that shows the failure without ircheck, and how to switch the guilty part off."""
    suspect, catalog, budget = failure.suspect, walk.catalog, walk.budget
    _, route, format_ = split_route(suspect.route, catalog)
    assert format_
    # A failure that needs two runs has one input twice; other earlier inputs may have been inconclusive.
    inputs = [args for args in suspect.inputs if args is suspect.inputs[-1]]

    def was_run(args: tuple[Value, ...]) -> bool:
        undefined = {hazard for name in route.targets for hazard in catalog.find_target(name).undefined}
        returns = isinstance(interpret(suspect.module, args, budget).outcome, Returned)
        return returns and not undefined & hazards_met(suspect.module, args, budget)

    with walk.step("script", suspect, budget.steps), muted():
        bounds = bound_run(suspect.module, inputs[0], budget) if inputs else None
        bounded = bounds if isinstance(bounds, Bounds) else None
        runs = [
            (args, bounded.run if bounded else interpret(suspect.module, args, budget)) for args in inputs
        ]
        reproducer = Reproducer(
            title=f"{failure.symptom}: {failure.message}".splitlines()[0],
            kind=failure.kind,
            module=suspect.module,
            passes=route.passes,
            target=next(iter(route.targets), None),
            runs=tuple(
                [(args, run.outcome.value) for args, run in runs if isinstance(run.outcome, Returned)]
            ),
            origins={name: source for name in route.passes if (source := catalog.source(name))},
            reach=bounded.reach if bounded else None,
            shown=bounded.run.debug if bounded else (),
            spelling=route.spelling,
            earlier=tuple([x for x in suspect.inputs if x is not suspect.inputs[-1] and was_run(x)]),
        )
        try:
            script = format_.script(reproducer)
            # A compiler may warn as it frees what a failed parse has left behind.
            gc.collect()
        except Exception as error:
            # The finding still has its case file.
            script = f"raise SystemExit({f'ircheck could not write this script: {error!r}'!r})\n"
        switch = failure.switch or failure.finer_switch
        return script, switch and format_.how_to_switch_off(suspect.name, switch)


def printed(module: Module) -> str:
    try:
        return to_text(module, inline_constants=True)
    except Exception as error:
        return f"// It cannot be printed: {error!r}\n"
