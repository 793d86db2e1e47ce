"""The greedy search: try each step's edits, keep any smaller program that still fails, repeat."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

from ircheck import ir
from ircheck.campaign.reducer import chunks, containers, cuts, effects, inlining, signatures, tensors
from ircheck.campaign.reducer.names import tidied, with_literals_as_inputs
from ircheck.campaign.reducer.program import Program, fingerprint, size_of
from ircheck.campaign.reducer.repair import repaired, swept
from ircheck.campaign.reducer.values import Unfit
from ircheck.campaign.reducer.view import Edit, Step, View
from ircheck.ir.errors import InputError
from ircheck.ir.stack import deep_stack

Arguments: TypeAlias = tuple[ir.Value, ...] | None
StillFails: TypeAlias = Callable[[ir.Module, Arguments], bool]

# Most edits that are never tested cost little, but they too must end.
_EDITS_PER_TEST = 20
# Once the program is down to this share of its nodes, the big cuts get another turn.
_FRESH_START = 0.8

# A stage runs only when those before it find nothing more, so the costly ones see a small program.
_STAGES: Sequence[Sequence[Step]] = (
    (
        signatures.drop_unused_inputs,
        chunks.shorten_lists,
        chunks.drop_definitions,
        signatures.drop_all_claims,
        chunks.drop_bindings,
        cuts.isolate_expressions,
        cuts.replace_with_values,
        cuts.hoist_subexpressions,
        signatures.drop_inputs,
        inlining.inline_bindings,
        inlining.simplify_expressions,
    ),
    (
        cuts.return_early,
        cuts.replace_with_simple_values,
        cuts.drop_clauses,
        effects.drop_results,
        signatures.drop_parameters,
        signatures.specialise_generics,
        containers.unwrap_types,
        cuts.hoist_across_types,
        inlining.inline_globals,
        tensors.shrink_tensor_types,
    ),
    (
        containers.shrink_data_types,
        signatures.drop_details,
        tensors.shrink_repeated_tensors,
        tensors.shrink_arguments,
        tensors.shrink_constants,
        tensors.keep_one_element,
    ),
)


@deep_stack()
def reduce_program(
    module: ir.Module, args: Arguments, still_fails: StillFails, max_tests: int = 3000
) -> tuple[ir.Module, Arguments]:
    """The smallest program found on which `still_fails` holds, with its arguments.

    `module` is checked and fails on `args`; with None for them, inputs play no part. `still_fails` gets
    only checked modules with arguments that fit, at most `max_tests` times. `@main`'s type may change.
    """
    if "main" not in module.functions:
        raise InputError("a program needs a @main to be reduced")
    # Two tests are kept back for making it readable, since a bug can depend on names too.
    search = _Search(Program(module, args), still_fails, max_tests - 2)
    search.run()
    best = search.view.program
    with suppress(Unfit):
        if (lifted := with_literals_as_inputs(best)) is not best and max_tests > 1:
            lifted = repaired(lifted)
            best = lifted if still_fails(lifted.module, lifted.args) else best
    renamed = tidied(best)
    if max_tests > 0 and still_fails(renamed.module, renamed.args):
        best = renamed
    return best.module, best.args


class _Search:
    def __init__(self, program: Program, still_fails: StillFails, max_tests: int) -> None:
        self.still_fails = still_fails
        self.tests_left = max_tests
        self.edits_left = max_tests * _EDITS_PER_TEST
        self.tested: set[object] = set()
        self._accept(View(program))

    def run(self) -> None:
        stage = 0
        # The program on which each step last found nothing, so that it is not asked again.
        settled: dict[Step, View] = {}
        while stage < len(_STAGES):
            before, goal = self.view, _FRESH_START * self.size.nodes
            for step in _STAGES[stage]:
                start = self.view
                if settled.get(step) is not start and self.size.nodes >= goal:
                    self._sweep(step, goal)
                    settled[step] = start
            stage = stage + 1 if self.view is before else 0

    def _sweep(self, step: Step, goal: float) -> None:
        """After a success it goes on from the same position, since the edits before it have just failed."""
        position = 0
        edits = step(self.view)
        while self.tests_left > 0 and self.edits_left > 0 and (edit := next(edits, None)):
            if not self._improves(edit):
                position += 1
            elif self.size.nodes < goal:
                return
            else:
                edits = itertools.islice(step(self.view), position, None)

    def _improves(self, edit: Edit) -> bool:
        self.edits_left -= 1
        try:
            loose = swept(edit()) if self.all_reachable else edit()
            if ir.count_nodes(loose.module) > self.size.nodes:
                return False
            program = repaired(loose)
        except Unfit:
            return False
        if size_of(program) >= self.size or (key := fingerprint(program)) in self.tested:
            return False
        self.tested.add(key)
        self.tests_left -= 1
        if not self.still_fails(program.module, program.args):
            return False
        self._accept(View(program, self.view))
        return True

    def _accept(self, view: View) -> None:
        self.view, program = view, view.program
        self.size = size_of(program)
        # While the failure needs a function that nothing calls, edits must leave such functions alone.
        self.all_reachable = len(swept(program).module.functions) == len(program.module.functions)
