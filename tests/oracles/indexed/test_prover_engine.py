"""The prover for every size is an engine under test. benchmarks/prover.py runs more of the same."""

import functools
from collections import Counter

import numpy as np
import pytest
from support.operator_calls import draw_call
from support.prover_bugs import BUGS, RULES, check_pattern, hunt, proves
from support.prover_engine import check_elements, judge

from ircheck.choices import SeededChoices
from ircheck.ir.attrs import Attrs
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS
from ircheck.ops.calls import type_call
from ircheck.ops.evaluate import evaluate

SHOWN_BY = {
    "ignores-shapes": "slice-past-any-axis",
    "ignores-traps": "take-clipped-as-slice",
    "takes-opaque-calls-for-equal": "sort-another-tensor",
    "ignores-where-a-load-reads": "transpose-as-identity",
    "tries-one-case": "slice-past-any-axis",
    "ignores-extents": "sum-without-the-last",
    "assumes-out-of-range": "precondition-on-a-part",
    "swaps-any-operands": "subtract-commutes",
    "regroups-floats": "float-sum-a-unit-axis",
    "takes-a-product-for-exact": "matmul-as-float-sum",
    "drops-an-empty-axis": "max-of-nothing",
    "counts-no-repeats": "sum-broadcast-add",
    "takes-a-product-for-idempotent": "prod-twice",
    "negates-integer-extremes": "max-negative-integers",
    "sizes-never-wrap": "size-in-int16",
    "divides-toward-the-floor": "size-divided-toward-zero",
    "drops-a-remainder": "slice-slice-ignores-stride",
    "never-broadcasts": "slice-binary-broadcast",
    "skips-the-last-index": "pad-ones-into-convolution",
    "trusts-small-sizes": "slice-past-any-axis",
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(bug):
    assert hunt(bug, [SHOWN_BY[bug]]) == SHOWN_BY[bug]


def test_with_no_bug_planted_no_wrong_rule_is_proved():
    assert [rule.name for rule in RULES["WRONG"] if proves(rule)] == []
    assert sum(check_pattern(rule) for rule in RULES["WRONG"] if rule.name in SHOWN_BY.values()) > 50


def test_each_operator_gives_the_elements_of_its_reference():
    compared = Counter()
    for name, operator in OPERATORS.items():
        for seed, dtype in enumerate([*operator.dtypes[::5], operator.dtypes[-1]]):
            case = draw_call(SeededChoices(f"{name} {seed}"), operator, dtype)
            compared[name] += check_elements(case.module, case.args)
    assert sum(count > 0 for count in compared.values()) > 0.8 * len(OPERATORS)


def test_no_pair_that_the_interpreter_tells_apart_is_proved():
    counts = sum((judge(0, index) for index in range(60)), Counter())
    assert not counts["wrongly proved"]
    assert counts["told apart"] > 20 and counts["proved"] > 3 and counts["elements"] > 300


@np.errstate(all="ignore")
def reference(name, *operands, **attrs):
    full, _ = type_call(name, tuple(TensorType(x.shape, "float64") for x in operands), Attrs(attrs))
    return evaluate(OPERATORS[name], operands, full, 1 << 30)


@pytest.mark.parametrize("size", [5, 70, 200])
def test_the_references_round_as_the_prover_assumes(size):
    x, y = np.random.default_rng(0).normal(size=(2, size, size))
    for other in (x, y):
        assert np.array_equal(reference("nn.dense", x, other), reference("nn.matmul", x, other.T.copy()))
    assert np.array_equal(
        reference("nn.matmul", x, y, transpose_a=True), reference("nn.matmul", x.T.copy(), y)
    )
    for name, more in (("nn.softmax", ()), ("nn.log_softmax", ()), ("nn.layer_norm", (y[0], y[1]))):
        whole = reference(name, x, *more)
        assert np.array_equal(whole.T, reference(name, x.T.copy(), *more, axis=0))
        assert np.array_equal(whole[1:2], reference(name, x[1:2], *more))
    in_order = functools.reduce(np.add, x)
    assert np.array_equal(reference("sum", x, axis=(0,)), in_order)
    assert np.array_equal(reference("sum", x.T.copy(), axis=(1,)), in_order)
    for name, operator in OPERATORS.items():
        if operator.scalar and operator.error:
            operands = [np.abs(x)] * len(operator.arguments)
            few = [each[1, 2:5] for each in operands]
            assert np.array_equal(
                reference(name, *operands)[1, 2:5], reference(name, *few), equal_nan=True
            ), name
