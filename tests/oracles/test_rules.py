import pytest

from ircheck.builder import op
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
