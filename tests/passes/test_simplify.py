import pytest
from support.optimizes import assert_optimizes, assert_unchanged

from ircheck.ir.equality import structurally_equal
from ircheck.ir.nodes import OpCall
from ircheck.ir.traverse import walk
from ircheck.ops import OPERATORS
from ircheck.passes import simplify_algebra
from ircheck.passes.rules import algebraic_rules


@pytest.mark.parametrize("rule", algebraic_rules(), ids=lambda rule: rule.name)
def test_each_rule_is_applied_and_holds_element_by_element(rule):
    for dtype in (rule.dtypes[0], rule.dtypes[-1]):
        before, after = rule.sides(dtype)
        assert structurally_equal(simplify_algebra(before), after)
    calls = [node for side in (before, after) for node in walk(side.main) if isinstance(node, OpCall)]
    assert all(OPERATORS[call.op].scalar for call in calls)


def test_rules_apply_to_tensors_innermost_first():
    assert_optimizes(
        before="def @main(%x: Tensor[(?), int32]) { negative(negative(%x * 1) + 0) }",
        after="def @main(%x: Tensor[(?), int32]) { %x }",
        passes=["simplify"],
    )


@pytest.mark.parametrize(
    "text",
    [
        "def @main(%x: float32) { %x + 0f }",
        "def @main(%x: int32) { %x / 2 }",
        "def @main(%x: int32) { debug(%x) * 0 }",
        "def @main(%x: Tensor[(2), int32]) { %x * 0 }",
        "def @main(%x: Tensor[(?), int32], %y: Tensor[(?), int32]) { %x + %y - %y }",
    ],
    ids=["negative zero", "signed", "effect", "shape", "hidden broadcast"],
)
def test_a_rule_is_not_applied_where_it_would_be_wrong(text):
    assert_unchanged(text, passes=["simplify"])
