from dataclasses import replace

import numpy as np
import pytest

from ircheck.generators import DEFAULT, Profile, program_at
from ircheck.interpreter import interpret
from ircheck.ir.runs import Budget, Exhausted, Trapped
from ircheck.ir.traverse import count_nodes
from ircheck.ir.values import Data
from ircheck.oracles.activity import ACTIVITY_FEATURES, accepted_pairs, count_overhead, measure_activity
from ircheck.oracles.compare import run_difference
from ircheck.targets.interface import Support
from ircheck.text import parse, prelude, to_text

BUDGET = Budget(steps=2000, memory=4 << 20)
HEADER = '#[version = "0.0.5"]\n'
NUMBERS = [(np.array(number, "int32"),) for number in (0, 3)]
COUNT = "let %f = fn (%i: int32) -> int32 { if (%i <= 0) { 0 } else { %f(%i - 1) + 1 } };"


def module_of(body, before=""):
    return parse(f"{HEADER}{before}\ndef @main(%x: int32) {{ {body} }}")


def activity(body, before="", inputs=NUMBERS):
    return measure_activity(module_of(body, before), inputs, BUDGET)


@pytest.mark.parametrize(
    "body",
    [
        "%x * %x + 1",
        "if (%x > 0) { %x } else { 7 }",
        "let %r = ref(%x); ref_write(%r, ref_read(%r) + 1); ref_read(%r)",
        f"{COUNT} %f(%x)",
    ],
)
def test_every_node_counts_once_when_all_feed_the_result(body):
    assert activity(body).nodes == count_nodes(module_of(body))


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        ("let %dead = %x * 2; %x + 1", 1),
        ("(%x * 2, %x + 1).1", 1),
        ("let %f = fn (%a: int32, %b: int32) { %a }; %f(%x + 1, %x * 2)", 1),
        ("if (%x > 100) { %x * 2 } else { %x }", 1),
        ("let %r = ref(%x * 2); ref_write(%r, %x + 1); ref_read(%r)", 1),
        ("let %r = ref(0); if (%x > 0) { ref_write(%r, 1) } else { () }; ref_read(%r)", 1),
        (
            "let %r = ref(0); let %f = fn () { ref_write(%r, 1) };"
            "if (%x > 0) { %f() } else { () }; ref_read(%r)",
            1,
        ),
        ("let %shown = debug(%x * 2); %x", 2),
        ("match ((%x * 2, %x + 1)) { (_, %b) => %b }", 1),
    ],
)
def test_only_operator_calls_that_feed_the_result_count(body, calls):
    assert activity(body).operator_calls == calls


@pytest.mark.parametrize(
    ("feature", "setup", "use"),
    [
        ("closure", "let %f = fn () { %x };", "%f()"),
        ("recursion", COUNT, "%f(%x)"),
        ("ref_write", "let %r = ref(0); ref_write(%r, %x);", "ref_read(%r)"),
        ("match", "let %m = (match ((%x, 1)) { (%a, _) => %a });", "%m"),
        (
            "dynamic_shape",
            'let %s = sum(arange(0, %x, 1, start=None, stop=None, step=None, dtype="int32"));',
            "%s",
        ),
    ],
)
def test_a_feature_counts_only_if_it_feeds_the_result(feature, setup, use):
    assert feature in activity(f"{setup} {use}").features
    assert feature not in activity(f"{setup} let %dead = {use}; %x").features


def test_a_function_that_captures_nothing_is_no_closure_and_two_calls_are_no_recursion():
    assert "closure" not in activity(f"{COUNT} %f(%x)").features
    assert "recursion" not in activity(f"{COUNT} %f(%f(0))").features


def test_the_prelude_does_not_count():
    library = to_text(prelude()).removeprefix(HEADER)
    found = activity("@sum(@map(fn (%a: int32) { %a * 2 }, Cons(%x, Cons(1, Nil))))", library)
    assert (found.operator_calls, found.features) == (1, {"prelude"})
    assert found.operators == {("add", "int32"), ("multiply", "int32")}


@pytest.mark.parametrize(
    ("body", "result", "branch"),
    [
        ("%x * 0", False, False),
        ("if (%x > 100) { 0 } else { %x }", True, False),
        ("if (%x > 0) { 1 } else { 1 }", False, True),
        ("let %dead = if (%x > 0) { 1 } else { 2 }; %x", True, False),
        ("1 / %x", False, False),
    ],
)
def test_variation_across_inputs(body, result, branch):
    found = activity(body)
    assert (found.result_varies, found.branch_varies) == (result, branch)


def test_a_run_that_gives_no_value_has_no_live_node():
    trapped = activity("(%x + 1) / 0")
    assert [run.outcome for run in trapped.runs] == [Trapped("division-by-zero")] * 2
    assert (trapped.nodes, trapped.operators) == (0, {("add", "int32")})
    endless = activity("let %f = fn () -> int32 { %f() }; %f()")
    assert (endless.nodes, endless.runs[0].outcome) == (0, Exhausted("steps"))


def test_runs_are_the_interpreters_and_features_are_listed():
    seen = set()
    for index in range(250):
        program = program_at(2, index)
        found = measure_activity(program.module, program.inputs[:1], BUDGET)
        plain = interpret(program.module, program.inputs[0], BUDGET)
        assert run_difference(plain, found.runs[0]) is None
        assert plain.steps == found.runs[0].steps
        assert found.nodes <= count_nodes(program.module)
        seen |= found.features
    assert seen == set(ACTIVITY_FEATURES)


def test_a_long_list_takes_no_stack():
    module = parse(
        f"{HEADER}type List {{ Cons(List), Nil }}\n"
        "def @copy(%l: List) -> List { match (%l) { Cons(%t) => Cons(@copy(%t)), Nil => Nil } }\n"
        "def @main(%l: List) { @copy(%l) }"
    )
    cells = Data("Nil")
    for _ in range(20_000):
        cells = Data("Cons", (cells,))
    assert "recursion" in measure_activity(module, [(cells,)], replace(BUDGET, steps=30_000)).features


def test_overhead_is_the_calls_matches_and_ref_operations_of_every_run():
    module = module_of(
        f"{COUNT} let %r = ref(%f(%x)); ref_write(%r, 1); match ((%x,)) {{ _ => ref_read(%r) }}"
    )
    runs, overhead = count_overhead(module, NUMBERS, BUDGET)
    assert [run.result() for run in runs] == [1, 1]
    assert overhead == (1 + 4) + 2 * (3 + 1)
    assert count_overhead(module_of("%x + 1"), NUMBERS, BUDGET)[1] == 0


def test_accepted_pairs_follow_the_profile():
    support = Support(frozenset(), frozenset({"exp", "add", "debug"}), frozenset({"int8", "float32"}))
    assert accepted_pairs(Profile(support=support)) == {
        ("exp", "float32"),
        ("add", "float32"),
        ("add", "int8"),
    }
    assert {("debug", "bool"), ("nn.conv2d", "float16")} <= accepted_pairs(DEFAULT)
