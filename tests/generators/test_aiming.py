import itertools
import pickle

import pytest
from support.generated import BUDGET

from ircheck import ir, ops
from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, PROFILES, program_at
from ircheck.generators.aiming import (
    Hints,
    find_triggers,
    really_rewrote,
    rewrite_key,
    rewrite_kind,
    scout_at,
    vary,
)
from ircheck.generators.graphs.graph import call_behind, operands_of
from ircheck.generators.graphs.reading import read
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.runs import Returned
from ircheck.oracles.compare import run_difference
from ircheck.passes import PASSES
from ircheck.targets.interface import Support
from ircheck.text import parse, to_text


def main(body):
    return parse(
        f"def @main(%x: Tensor[(2, 3, 4), int32], %y: Tensor[(2, 3, 4), int32], %c: bool) {{ {body} }}"
    )


def pairs_in(module):
    calls = read(module).graph.calls
    return {(inner.op, call.op) for call in calls for inner in map(call_behind, operands_of(call)) if inner}


def has_pair(*pair):
    return lambda module: pair in pairs_in(module)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("abs(negative(%x))", "let %a = negative(%x); let %b = %a; abs(%b)"),
        ("let %a = abs(%x); let %b = abs(%y); %a - %b", "let %b = abs(%y); let %a = abs(%x); %a - %b"),
        ("let %dead = abs(%y); %x", "%x"),
        ("let %t = (%x, abs(%y)); %t.1", "abs(%y)"),
        ("let %one = 1; (%x + %one, %y + %one)", "(%x + 1, %y + 1)"),
        ("let %dead = if (%c) { %x } else { %y }; %x", "%x"),
    ],
)
def test_tidying_is_no_rewrite(before, after):
    assert not really_rewrote(main(before), main(after))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%x - %y", "%y - %x"),
        ("%x + 1", "%x + 2"),
        ("reverse(%x, axis=0)", "reverse(%x, axis=1)"),
        ("abs(%x) + abs(%x)", "let %a = abs(%x); %a + %a"),
        ("let %unused = debug(%x); %x", "%x"),
        (
            "let %a = debug(%x); let %b = debug(%y); %a + %b",
            "let %b = debug(%y); let %a = debug(%x); %a + %b",
        ),
        ("let %unused = if (%c) { %x } else { debug(%y) }; %x", "%x"),
        ("if (%c) { %x / %y } else { %x }", "let %q = %x / %y; if (%c) { %q } else { %x }"),
        ("let %r = ref(%x); ref_write(%r, %y); ref_read(%r)", "let %r = ref(%x); ref_read(%r)"),
        (
            "let %r = ref(%x); let %s = ref(%x); ref_write(%s, %y); ref_read(%r)",
            "let %r = ref(%x); ref_write(%r, %y); ref_read(%r)",
        ),
        ("let %t = (%x, %y); %t.1", "%x"),
    ],
)
def test_any_other_change_is_a_rewrite(before, after):
    assert really_rewrote(main(before), main(after))


@pytest.mark.parametrize("name", ["anf", "dataflow"])
def test_passes_that_only_tidy_rewrite_nothing(name):
    for module in [
        *[scout_at(0, number, DEFAULT) for number in range(3)],
        *[program_at(0, i).module for i in range(20)],
    ]:
        assert not really_rewrote(module, PASSES[name](pickle.loads(pickle.dumps(module))))


@pytest.mark.parametrize("name", ["default", "relax", "control"])
def test_scouts_are_checked_and_keep_to_the_profile(name):
    profile = PROFILES[name]
    for number in range(20):
        scout = scout_at(0, number, profile)
        check(scout)
        assert {call.op for call in read(scout).graph.calls} <= profile.operator_dtypes().keys()


def test_scouts_sweep_all_pairs_of_operators():
    names = {
        "nn.conv2d",
        "nn.dense",
        "split",
        "stack",
        "sum",
        "cast",
        "nn.pad",
        "squeeze",
        "take",
        "tanh",
        "where",
    }
    profile = DEFAULT.narrowed_to(Support(operators=names))
    met = set().union(*[pairs_in(scout_at(0, number, profile)) for number in (19, 39, 40)])
    # These two take tensors of different ranks.
    impossible = {("nn.conv2d", "nn.dense"), ("nn.dense", "nn.conv2d")}
    assert met == {(first, second) for first in names for second in names} - impossible


def test_a_chain_is_in_every_scout():
    chain = ("argmax", "cast", "nn.pad", "nn.avg_pool2d")
    for number in range(4):
        assert set(itertools.pairwise(chain)) <= pairs_in(scout_at(0, number, DEFAULT, Hints(chain=chain)))


def test_hinted_operators_meet_sooner():
    def count(hints):
        return sum(("erf", "cumsum") in pairs_in(scout_at(seed, 2, DEFAULT, hints)) for seed in range(4))

    assert count(Hints(frozenset({"erf", "cumsum"}))) == 4 > count(Hints())


def test_a_scout_is_cut_down_to_the_pattern_in_few_calls():
    scout, calls = scout_at(0, 0, DEFAULT, Hints(chain=("abs", "transpose", "transpose", "negative"))), []

    def fires(module):
        check(module)
        calls.append(module)
        return ("transpose", "transpose") in pairs_in(module)

    (trigger,) = find_triggers(scout, fires)
    assert rewrite_key(trigger, None) == "transpose(transpose)"
    assert len(calls) <= 16
    calls.clear()
    assert {rewrite_key(each) for each in find_triggers(scout, fires, [trigger])} <= {"transpose(transpose)"}


def test_a_known_rewrite_does_not_hide_another():
    module = main("(abs(abs(%x)), sum(reverse(%y, axis=0)))")

    def fires(module):
        return not pairs_in(module).isdisjoint({("abs", "abs"), ("reverse", "sum")})

    assert [rewrite_key(each) for each in find_triggers(module, fires, [main("abs(abs(%x))")] * 2)] == [
        "sum(reverse)"
    ]


def test_a_pass_that_takes_everything_costs_few_calls():
    calls = []
    assert 1 <= len(find_triggers(scout_at(0, 0, DEFAULT), lambda module: not calls.append(module))) <= 3
    assert len(calls) <= 45


def test_a_program_with_control_flow_is_cut_down_too():
    def fires(module):
        check(module)
        return any(
            isinstance(node, ir.RefWrite) for each in module.functions.values() for node in ir.walk(each)
        )

    module = next(each for each in (program_at(0, index).module for index in range(50)) if fires(each))
    (trigger,) = find_triggers(module, fires)
    assert fires(trigger)
    assert ir.count_nodes(trigger) < ir.count_nodes(module) / 2
    assert "ref_write" in rewrite_key(trigger)
    assert rewrite_kind(trigger) == "program"


def test_keys_tell_special_constants_apart_and_kinds_do_not():
    triggers = [main(body) for body in ("abs(%x) * 1", "abs(%x) * 7", "negative(%x) + %y")]
    assert list(map(rewrite_key, triggers)) == ["multiply(abs, 1)", "multiply(abs, const)", "add(negative)"]
    assert set(map(rewrite_kind, triggers)) == {"map(map)"}


def test_folding_and_sharing_are_one_kind_each():
    bodies = ("abs(2 * 3)", "sum(negative(4))", "abs(%x) + abs(%x)", "sum(%y) * sum(%y)")
    assert [rewrite_kind(main(body)) for body in bodies] == ["constants", "constants", "repeats", "repeats"]


def wrong_on(op, is_wrong):
    """A pass that gives zeros for two such calls in a row, where `is_wrong` holds."""

    def rule(expr):
        matches = isinstance(expr, ir.OpCall) and expr.op == op and getattr(expr.args[0], "op", None) == op
        return ops.call("zeros_like", expr) if matches and is_wrong(expr) else expr

    return lambda module: ir.rewrite(module, rule)


@pytest.mark.parametrize(
    "is_wrong",
    [
        lambda call: call.attrs["axis"] < 0 <= call.args[0].attrs["axis"],
        lambda call: call.type.dtype == "uint16",
        lambda call: len(call.type.shape) == 5,
        lambda call: any(isinstance(size, int) and size > 256 for size in call.type.shape),
        lambda call: ir.ANY in call.type.shape,
        lambda call: isinstance(call.args[0].args[0], ir.Constant),
    ],
    ids=["attribute", "dtype", "rank", "size", "symbolic", "constant"],
)
def test_variants_reach_the_form_on_which_a_pass_is_wrong(is_wrong):
    trigger, choose = main("reverse(reverse(%x, axis=0), axis=0)"), SeededChoices(0)

    def shows_the_bug(program):
        check(program.module)
        after = wrong_on("reverse", is_wrong)(program.module)
        runs = [
            [interpret(each, args, BUDGET) for each in (program.module, after)] for args in program.inputs
        ]
        return any(isinstance(old.outcome, Returned) and run_difference(old, new) for old, new in runs)

    assert any(
        shows_the_bug(vary(choose, trigger, DEFAULT, (), has_pair("reverse", "reverse"))) for _ in range(300)
    )


def test_variants_have_second_users_siblings_and_control_flow():
    trigger, choose = main("sum(negative(%x), axis=[0])"), SeededChoices(0)
    modules = [vary(choose, trigger, DEFAULT, [main("abs(%x)")]).module for _ in range(300)]
    for each in modules:
        check(each)
    graphs = [read(each).graph for each in modules]
    assert any(
        call.op == "negative" and len(graph.users[call]) > 1 for graph in graphs for call in graph.calls
    )
    assert any(("negative", "max") in pairs_in(each) for each in modules)
    assert sum(("negative", "sum") in pairs_in(each) for each in modules) > len(modules) / 2
    kinds = {
        type(node) for each in modules for function in each.functions.values() for node in ir.walk(function)
    }
    assert {ir.If, ir.Call, ir.Global, ir.RefWrite} <= kinds


def test_variants_of_a_program_put_effects_between_its_parts():
    trigger = parse("def @main(%x: int32) { let %f = fn () { %x }; let %a = %f(); let %b = %f(); (%a, %b) }")
    choose = SeededChoices(0)
    modules = [vary(choose, trigger, DEFAULT).module for _ in range(60)]
    for each in modules:
        check(each)
    closures = [
        each.value for module in modules for each in module.main.body.bindings if each.var.name == "f"
    ]
    assert any(isinstance(node, ir.RefRead | ir.RefWrite) for each in closures for node in ir.walk(each))


def test_a_variant_is_the_same_from_a_triggers_text():
    trigger = parse("def @main(%x: Tensor[(a, b), int32]) { reshape(abs(%x), newshape=[-1]) }")
    for seed in range(20):
        made = [vary(SeededChoices(seed), each, DEFAULT) for each in (trigger, parse(to_text(trigger)))]
        assert str(made[0]) == str(made[1])
