"""The partial evaluator and DCE against the interpreter, on the corpus and on generated programs."""

from pathlib import Path

import pytest
from support.residuals import conclusive_runs, specialize

from ircheck import ir
from ircheck.generators import program_at
from ircheck.inference import check
from ircheck.ir.runs import Budget
from ircheck.passes import PASSES, Trace
from ircheck.text import read_case_file

CORPUS = Path(__file__).parents[1] / "corpus"
FILES = [path for folder in ("language", "optimizer") for path in sorted((CORPUS / folder).glob("*.rly"))]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_residual_refines_the_corpus(path):
    case_file = read_case_file(path)
    source = case_file.module
    inputs = [case.args for case in case_file.cases if case.trap is None]
    once = specialize(source)
    for optimized in (once, specialize(once), PASSES["dce"](source)):
        assert len(conclusive_runs(source, optimized, inputs, Budget())) == len(inputs)
    assert ir.count_nodes(once) < 10 * ir.count_nodes(source)


def test_generated_programs_keep_their_results_and_lose_calls():
    before = after = stopped = 0
    for index in range(150):
        program, trace = program_at(1, index), Trace()
        runs = conclusive_runs(program.module, specialize(program.module, trace), program.inputs)
        before += sum(source.steps - 1 for source, _ in runs)
        after += sum(residual.steps - 1 for _, residual in runs)
        stopped += trace.out_of_budget
    assert after < 0.7 * before
    assert stopped < 0.05 * 150


@pytest.mark.parametrize("earlier", ["pe", "dce", "eta", "dataflow", "lambda-lift", "inline", "fuse"])
def test_generated_programs_are_refined_after_another_pass(earlier):
    conclusive = 0
    for index in range(25):
        program = program_at(2, index)
        module = PASSES[earlier](program.module)
        check(module)
        conclusive += len(conclusive_runs(program.module, specialize(module), program.inputs))
    assert conclusive > 25
