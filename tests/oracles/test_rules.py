import itertools
import re
from dataclasses import replace

import pytest
from support.prover_bugs import RULES

from ircheck.builder import op
from ircheck.ir.dims import DimVar
from ircheck.ir.errors import InputError
from ircheck.oracles.rules import verify_rule
from ircheck.passes import Rule
from ircheck.passes.rules import algebraic_rules


@pytest.mark.parametrize("rule", algebraic_rules(), ids=lambda rule: rule.name)
def test_each_rule_of_the_simplifier_is_proved_for_each_of_its_dtypes(rule):
    assert {dtype: each.verdict for dtype, each in verify_rule(rule).items()} == dict.fromkeys(
        rule.dtypes, "proved"
    )


def test_a_rule_gets_a_verdict_for_each_dtype():
    verdicts = verify_rule(Rule("add-zero", lambda x: x + 0, lambda x: x, ("int8", "bfloat16")))
    assert [each.verdict for each in verdicts.values()] == ["proved", "counterexample"]
    assert str(verdicts["bfloat16"].args[0]).startswith("-0")


def test_a_rule_may_be_about_tensors():
    rule = Rule(
        "transpose-twice", lambda x: op.transpose(op.transpose(x)), lambda x: x, ("float32",), ("?", 2)
    )
    assert verify_rule(rule)["float32"].verdict == "proved"


@pytest.mark.parametrize("after", [lambda x: op.sqrt(x), lambda x, y: x, lambda x: x > 0])
def test_a_rule_that_does_not_build_is_refused(after):
    with pytest.raises(InputError, match="the rule odd does not build for int8"):
        verify_rule(Rule("odd", lambda x: x, after))


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        ("LAYOUT", "proved"),
        ("REDUCTIONS", "proved"),
        ("ELEMENTWISE", "proved"),
        ("REGROUPED", "proved-over-reals"),
    ],
)
def test_the_right_tensor_rules_are_proved(table, verdict):
    for rule in RULES[table]:
        for found in verify_rule(replace(rule, max_rank=2), reals=table == "REGROUPED").values():
            assert found.verdict == verdict, (rule.name, found.reason)


@pytest.mark.parametrize("rule", RULES["WRONG_WHEN_LARGE"], ids=lambda rule: rule.name)
def test_a_rule_that_fails_only_on_a_long_axis_gives_a_counterexample(rule):
    [found] = verify_rule(replace(rule, max_rank=1)).values()
    assert found.verdict == "counterexample"
    assert found.args[0].size > 1000


def test_a_rule_gets_a_verdict_for_each_rank_and_a_counterexample_shows_its_attributes():
    rule = Rule(
        "transpose-twice",
        lambda x, order: op.transpose(op.transpose(x, axes=order), axes=order),
        lambda x: x,
        ("int8",),
        shape=(...,),
        attributes={"order": lambda rank: itertools.permutations(range(rank))},
        max_rank=3,
    )
    found = verify_rule(rule)["int8"]
    assert {rank: each.verdict for rank, each in found.parts.items()} == {
        "rank 0": "proved",
        "rank 1": "proved",
        "rank 2": "proved",
        "rank 3": "counterexample",
    }
    assert re.match(r"with rank=3, order=\(1, 2, 0\), d0=\d+, d1=\d+, d2=\d+: ", found.reason)


def test_a_size_may_be_a_variable_and_a_precondition_may_speak_of_attributes():
    n = DimVar("n")
    rule = Rule(
        "slice-all",
        lambda x, y, end: op.strided_slice(y, begin=[0], end=[end]),
        lambda y: y,
        ("int8",),
        shape={"x": (n,), "y": (2 * n,)},
        attributes={"end": iter(range(-2, 8))},
    )
    assert verify_rule(rule)["int8"].verdict == "counterexample"
    found = verify_rule(replace(rule, requires=lambda n, end: end >= 2 and 2 * n <= end))["int8"]
    assert (found.verdict, found.reason) == (
        "proved",
        "with each of 6 choice(s) of attributes: for all inputs",
    )


def test_a_precondition_that_nothing_meets_proves_nothing():
    rule = Rule("never", lambda x: x, lambda x: -x, ("int8",), ("n",), requires=lambda n: n < 0)
    assert verify_rule(rule)["int8"].verdict == "unknown"
    with pytest.raises(InputError, match="no choice of attributes suits it"):
        verify_rule(replace(rule, requires=lambda: False))


def test_a_shape_for_a_tensor_that_the_rule_lacks_is_refused():
    with pytest.raises(InputError, match="y is not a tensor"):
        verify_rule(Rule("odd", lambda x: x, lambda x: x, shape={"y": (2,)}))
