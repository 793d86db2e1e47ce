"""Runs the partial evaluator and DCE, and holds what they give to the interpreter."""

from collections import Counter

import numpy as np
from support.optimizes import module_of

from ircheck import ir
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.runs import Budget, Returned
from ircheck.oracles.compare import run_difference
from ircheck.oracles.fuel_trace import check_trace
from ircheck.passes import Trace, eliminate_dead_code, partial_evaluate

BUDGET = Budget(steps=2_000)
LIST = "type List[A] { Cons(A, List[A]), Nil }\n"


def specialize(module, trace=None):
    trace = trace or Trace()
    evaluated = partial_evaluate(module, trace)
    check(evaluated)
    assert check_trace(trace) is None
    swept = eliminate_dead_code(evaluated)
    check(swept)
    return swept


def conclusive_runs(source, optimized, inputs, budget=BUDGET):
    """Asserts that `optimized` refines `source`, and gives both runs for each input that shows it."""
    pairs = []
    for args in inputs:
        expected = interpret(source, args, budget)
        if isinstance(expected.outcome, Returned):
            pairs.append((expected, interpret(optimized, args, budget)))
            assert run_difference(*pairs[-1]) is None
    return pairs


def residual_of(text, *inputs, trace=None, transform=None):
    """The optimized program, which must agree with the source on each input. An int stands for an int32."""
    source = module_of(text)
    optimized = transform(source) if transform else specialize(source, trace)
    check(optimized)
    inputs = [args if isinstance(args, tuple) else (args,) for args in inputs]
    inputs = [[np.array(arg, np.int32) if isinstance(arg, int) else arg for arg in args] for args in inputs]
    assert len(conclusive_runs(source, optimized, inputs)) == len(inputs)
    return optimized


def census(module):
    """How many nodes of each class the functions' bodies hold."""
    return Counter(type(node) for function in module.functions.values() for node in ir.walk(function.body))


def is_straight_line(module):
    plain = {ir.Block, ir.OpCall, ir.Var, ir.Constant, ir.Tuple}
    return list(module.functions) == ["main"] and set(census(module)) <= plain
