import numpy as np
from support.transformations import INT, SHAPE, modules

from ircheck.interpreter import interpret
from ircheck.ir.values import Data
from ircheck.oracles.branches import inputs_for_missed_branches


def results_of_new_inputs(params, body, tried):
    (module,) = modules(params, body)
    return [interpret(module, args).result() for args in inputs_for_missed_branches(module, tried)]


def test_each_missed_arm_gets_an_input():
    body = "if (%x == 1234567) { 1 } else { if (%x * 3 == 100) { 2 } else { 3 } }"
    assert results_of_new_inputs(INT, body, [[np.array(0, "int32")]]) == [1, 2]


def test_a_missed_clause_gets_an_input():
    body = "match (%s) { Box(%a, %b) => if (%a == %b + 4321) { 1 } else { 2 }, _ => 0 }"
    assert sorted(results_of_new_inputs(SHAPE, body, [[Data("Dot")]])) == [1, 2]


def test_an_arm_that_is_dead_or_always_traps_gets_none():
    body = "if (%x * 2 == 1) { 1 } else { if (%x == 5) { 1 / 0 } else { 3 } }"
    assert results_of_new_inputs(INT, body, [[np.array(0, "int32")]]) == []
