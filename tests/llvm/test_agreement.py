from pathlib import Path

import numpy as np
import pytest
from support.lockstep import LEVELS, assert_in_lockstep

from ircheck.generators import program_at
from ircheck.ir import array
from ircheck.ir.runs import Budget, Exhausted, Trapped
from ircheck.llvm import compile_module
from ircheck.passes.fuse import fuse_operators
from ircheck.text import parse, read_case_file

LANGUAGE = sorted((Path(__file__).parents[1] / "corpus" / "language").glob("*.rly"))


@pytest.mark.parametrize(("level", "count"), [(0, 60), (1, 8), (2, 8), (3, 6)])
def test_generated_programs_run_as_on_the_interpreter(level, count):
    for index in range(count):
        program = program_at(level, index)
        module = fuse_operators(program.module) if index % 2 else program.module
        assert_in_lockstep(module, program.inputs, level)


@pytest.mark.parametrize("position", range(len(LANGUAGE)), ids=[path.stem for path in LANGUAGE])
def test_optimized_code_runs_the_language_corpus(position):
    case_file = read_case_file(LANGUAGE[position])
    assert_in_lockstep(case_file.module, [case.args for case in case_file.cases], 1 + position % 3)


@pytest.mark.parametrize("level", LEVELS)
def test_each_trap_keeps_the_debug_calls_before_it(level):
    module = parse("""
        type Choice { Yes, No }
        def @main(%d: int32, %v: Tensor[(?), int32], %i: int32) {
          debug(%d);
          let %q = 6 / %d;
          let %pair: Tensor[(2), int32] = %v;
          let %item = take(%pair, %i, mode="fast");
          match? (if (%q == 6) { Yes } else { No }) { Yes => %item }
        }""")
    cases = [(0, [1, 2], 0), (1, [1], 0), (1, [1, 2], 2), (2, [1, 2], 0)]
    runs = assert_in_lockstep(module, [[array(each, "int32") for each in case] for case in cases], level)
    kinds = ["division-by-zero", "shape-mismatch", "index-out-of-range", "no-match"]
    assert [run.outcome for run in runs] == [Trapped(kind) for kind in kinds]
    assert [run.debug for run in runs] == [(0,), (1,), (1,), (2,)]


def test_the_last_step_of_the_budget_is_usable():
    module = parse("def @main(%n: int32) -> int32 { if (%n == 0) { 7 } else { @main(%n - 1) } }")
    inputs = [[array(4, "int32")], [array(5, "int32")]]
    within, over = assert_in_lockstep(module, inputs, budget=Budget(steps=5))
    assert within.result() == 7
    assert over.outcome == Exhausted("steps")


@pytest.mark.parametrize("level", [0, 3])
def test_named_sizes_reach_closures_and_are_checked(level):
    module = parse("""
        def @main(%x: Tensor[(n), int32], %y: Tensor[(?), int32]) {
          let %check = fn () { let %twice = match_cast(%y, Tensor[(n * 2), int32]); sum(%twice) };
          %check()
        }""")
    inputs = [[np.ones(2, np.int32), np.ones(size, np.int32)] for size in (4, 5)]
    fits, misfits = assert_in_lockstep(module, inputs, level)
    assert fits.result() == 4
    assert misfits.outcome == Trapped("shape-mismatch")


@pytest.mark.parametrize("level", [0, 3])
def test_broadcasting_is_decided_at_run_time(level):
    module = parse("def @main(%x: Tensor[(?, ?, ?), int16], %y: Tensor[(?, ?), int16]) { %x - %y }")
    lefts = [(2, 3, 40), (2, 1, 40), (2, 3, 1), (1, 1, 1), (0, 3, 40), (2, 0, 1)]
    rights = [(3, 40), (1, 40), (3, 1), (1, 1), (2, 40), (1, 0)]
    random = np.random.default_rng(0)
    inputs = [[random.integers(-99, 99, s, np.int16) for s in (x, y)] for x in lefts for y in rights]
    assert_in_lockstep(module, inputs, level)


def test_only_inexact_results_are_logged_and_only_on_request():
    executable = compile_module(parse("def @main(%x: float32) { log(exp(%x) + 1f) }"))
    args = [array(0, "float32")]
    assert executable(args).rounded is None
    assert executable(args, log_rounding=True).rounded == pytest.approx((1, np.log(2)))
