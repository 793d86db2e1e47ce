"""The symbolic evaluator as an engine: with numbers for its variables, it must agree with the interpreter."""

import random

import numpy as np
import pytest
from support.command import TESTS
from support.operator_calls import draw_call
from support.optimizes import module_of

from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, program_at
from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, dtype_of
from ircheck.ir.runs import Budget, Exhausted, Returned, Run
from ircheck.ir.values import Data
from ircheck.ops import OPERATORS
from ircheck.oracles.compare import run_difference
from ircheck.oracles.symbolic import arithmetic
from ircheck.oracles.symbolic.evaluator import run_symbolically
from ircheck.oracles.symbolic.inputs import Inputs
from ircheck.oracles.symbolic.limits import Bounds, Undecided
from ircheck.oracles.symbolic.model import Model
from ircheck.oracles.symbolic.operators import ROUND_AS_COMPUTED
from ircheck.oracles.symbolic.session import evaluating
from ircheck.oracles.symbolic.values import Constructed, Dense, lift
from ircheck.text import read_case_file

STEPS = 200_000
BOUNDS = Bounds(recursion=5, data=3, size=3)
BUDGET = Budget(memory=1 << 22)


def agrees(behaviour, model, module, args):
    """False if the input is beyond the bounds, where nothing is claimed."""
    if any(model.number(guard) for guard in behaviour.cut.values()):
        return False
    expected = interpret(module, args, BUDGET)
    if isinstance(expected.outcome, Exhausted):
        return False
    assert bool(model.number(behaviour.returns)) == isinstance(expected.outcome, Returned), args
    if isinstance(expected.outcome, Returned):
        debug = tuple(model.value(value) for guard, value in behaviour.debug if model.number(guard))
        assert run_difference(expected, Run(Returned(model.value(behaviour.value)), debug)) is None, args
    return True


def hidden(value, terms, numbers):
    """The value with a variable for each element, so that every `compute` has to run."""
    if isinstance(value, np.ndarray):
        variables = [terms.variable(f"v{len(numbers) + at}", dtype_of(value)) for at in range(value.size)]
        numbers.update(zip(variables, value.ravel().tolist(), strict=True))
        return Dense(value.shape, dtype_of(value), tuple(variables))
    if isinstance(value, Data):
        return Constructed(value.constructor, hidden(value.fields, terms, numbers))
    return tuple(hidden(field, terms, numbers) for field in value)


def agrees_with_hidden_elements(module, args):
    numbers = {}
    try:
        with evaluating(STEPS, BOUNDS.size) as operators:
            symbolic = hidden(args, operators.terms, numbers)
            behaviour = run_symbolically(module, symbolic, operators.guards.true, operators, BOUNDS.recursion)
            return agrees(behaviour, Model(numbers.__getitem__), module, args)
    except Undecided:
        return False


@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_gives_the_very_bits_of_its_reference(name):
    operator, compared = OPERATORS[name], 0
    for dtype in operator.dtypes:
        for seed in range(20 if name in ROUND_AS_COMPUTED else 2):
            case = draw_call(SeededChoices(f"{name} {dtype} {seed}"), operator, dtype)
            compared += agrees_with_hidden_elements(case.module, case.args)
    assert compared


def test_the_language_corpus_gives_the_interpreters_results():
    compared = []
    for path in sorted((TESTS / "corpus" / "language").glob("*.rly")):
        file = read_case_file(path)
        for case in file.cases:
            try:
                with evaluating(20_000, BOUNDS.size) as operators:
                    args = [lift(arg, operators.terms) for arg in case.args]
                    behaviour = run_symbolically(file.module, args, operators.guards.true, operators, 0)
                    compared.append(agrees(behaviour, Model({}.__getitem__), file.module, case.args))
            except Undecided:
                compared.append(False)
    assert sum(compared) > 0.9 * len(compared)


def inputs_that_agree(module, count):
    source = random.Random(0)

    def choose(variable):
        rare = source.random() < 0.1
        if variable.dtype in FLOATS:
            number = source.choice((-0.0, np.inf, np.nan)) if rare else source.uniform(-3, 3)
        else:
            number = source.choice(arithmetic.RANGES[variable.dtype]) if rare else source.randint(-2, 5)
        return arithmetic.number(number, variable.dtype)

    with evaluating(STEPS, BOUNDS.size) as operators:
        inputs = Inputs(module, BOUNDS, operators.guards)
        behaviour = run_symbolically(module, inputs.args, inputs.valid, operators, BOUNDS.recursion)
        models = [model for _ in range(count) if (model := Model(choose)).number(inputs.valid)]
        return sum(agrees(behaviour, model, module, model.value(inputs.args)) for model in models)


def test_one_merged_run_of_a_generated_program_holds_each_concrete_run():
    programs, compared = 100, 0
    for index in range(programs):
        try:
            compared += inputs_that_agree(program_at(0, index, DEFAULT).module, 6)
        except Undecided:
            continue
    assert compared > 4 * programs


def test_wrong_arithmetic_is_noticed(monkeypatch):
    module = module_of("def @main(%x: int32) { %x / 2 }")
    assert inputs_that_agree(module, 20) == 20
    monkeypatch.setitem(arithmetic._ON_INTEGERS, "div", lambda x, y: x // y)
    with pytest.raises(AssertionError):
        inputs_that_agree(module, 20)
