"""Holds the LLVM engine to the interpreter's very run."""

from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.llvm import compile_module
from ircheck.oracles.compare import run_difference
from ircheck.oracles.rounding import OutOfBound, replay_rounding

LEVELS = (0, 1, 2, 3)


def assert_in_lockstep(module, inputs, level=0, budget=DEFAULT_BUDGET):
    """Gives the native runs."""
    executable = compile_module(module, level)
    runs = []
    for args in inputs:
        logged = executable(args, budget, log_rounding=True)
        expected = replay_rounding(module, args, budget, logged.rounded)
        assert not isinstance(expected, OutOfBound), expected.message
        # A fused loop runs only where nothing is logged.
        runs.append(executable(args, budget))
        for actual in (logged, runs[-1]):
            difference = run_difference(expected, actual)
            assert difference is None, difference
            assert actual.steps == expected.steps
    return runs
