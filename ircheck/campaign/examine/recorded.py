"""The results that case files record: writing them, and holding engines to them."""

import itertools
from collections.abc import Iterable, Sequence

from ircheck.campaign.examine.failure import Failure, Suspect, answer_of
from ircheck.campaign.examine.routes import PE_AND_DCE, Route
from ircheck.choices import SeededChoices
from ircheck.generators import Program, generate_inputs
from ircheck.generators.gentle_inputs import gentle_inputs
from ircheck.interpreter import interpret
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget, Returned, Run, Trapped
from ircheck.ir.values import Value
from ircheck.oracles.compare import difference, ending
from ircheck.oracles.intervals import Undecided, bound_run
from ircheck.text import Case

# A user's pass or target may round in ways that the recorded tolerances know nothing of.
_ENGINE_OF = {
    Route(): "interp",
    Route(targets=("llvm",)): "llvm",
    Route(PE_AND_DCE): "pe",
    Route(PE_AND_DCE, ("llvm",)): "llvm",
}


def record_case(module: Module, args: tuple[Value, ...], budget: Budget) -> Case:
    """A case with the interpreter's result, unless rounding could make another engine give another."""
    outcome = interpret(module, args, budget).outcome
    bounds = bound_run(module, args, budget)
    if isinstance(bounds, Undecided):
        return Case(args)
    if isinstance(outcome, Trapped):
        return Case(args, trap=outcome.kind)
    if isinstance(outcome, Returned) and (tolerance := bounds.tolerance()):
        return Case(args, outcome.value, rtol=tolerance[0], atol=tolerance[1])
    return Case(args)


def cases_with_results(program: Program, budget: Budget) -> tuple[Case, ...]:
    """Up to one for each of its inputs. Another input stands in for one that has no result to record."""
    module, wanted = program.module, len(program.inputs)
    others = generate_inputs(SeededChoices(0), module, wanted) if module.main.params else ()
    inputs = itertools.chain(program.inputs, others, gentle_inputs(program.inputs))
    cases = (record_case(module, args, budget) for args in inputs)
    return tuple(itertools.islice((x for x in cases if x.trap or x.expect is not None), wanted))


def first_unexpected(
    module: Module, cases: Sequence[Case], runs: Iterable[tuple[Route, int, Run]]
) -> Failure | None:
    for route, position, run in runs:
        case = cases[position]
        # Optimization may drop a trap.
        if route not in _ENGINE_OF or (case.trap and route.passes):
            continue
        if message := _unexpected(case, run):
            engine = _ENGINE_OF[route]
            suspect = Suspect(engine, route, module, (tuple(case.args),))
            message = f"the case on line {case.line}: {message}"
            return Failure(suspect, "not-as-recorded", message, answers={engine: answer_of(run)})
    return None


def _unexpected(case: Case, run: Run) -> str | None:
    if case.trap:
        trapped = isinstance(run.outcome, Trapped) and run.outcome.kind == case.trap
        return None if trapped else f"expected the trap {case.trap}, got {ending(run)}"
    if case.expect is None:
        return None
    if not isinstance(run.outcome, Returned):
        return f"expected a value, got {ending(run)}"
    return difference(case.expect, run.outcome.value, case.rtol, case.atol)
