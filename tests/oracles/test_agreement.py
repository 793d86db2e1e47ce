import dataclasses

import pytest

import ircheck
from ircheck.campaign.examine.limits import CAMPAIGN_BUDGET
from ircheck.interpreter import interpret
from ircheck.ir import array
from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.oracles.agreement import Reference, check_refinement, check_target
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive
from ircheck.targets import TARGETS, Target

LOOP = "def @loop(%n: int32, %by: int32) -> int32 { if (%n == 0) { 0 } else { @loop(%n - %by, %by) } }"


def reference(body, x=0, dtype="int32"):
    module = ircheck.parse(f'#[version = "0.0.5"]\n{LOOP}\ndef @main(%x: {dtype}) {{ {body} }}')
    args = (array(x, dtype),)
    return Reference(module, args, CAMPAIGN_BUDGET, interpret(module, args, CAMPAIGN_BUDGET))


def refines(source, result, reorders=False, **given):
    return check_refinement(reference(source, **given), reference(result, **given), reorders)


def running(body, target=TARGETS["llvm"], **given):
    return target.compile(reference(body, **given).module)


def test_a_trap_may_be_dropped_but_not_added():
    assert isinstance(refines("let %y = 1 / %x; 2", "2"), Inconclusive)
    assert refines("2", "let %y = 1 / %x; 2").message == "expected a value, got the trap division-by-zero"


def test_a_slower_result_gets_more_budget():
    assert isinstance(refines("0", "@loop(5000, 1)"), Agree)


def test_a_result_that_never_ends_diverges():
    assert refines("0", "let %f = fn () -> int32 { %f() }; %f()").kind == "diverges"


def test_a_result_that_only_needs_more_memory_is_inconclusive():
    assert isinstance(refines("0", 'sum(zeros(shape=[100000, 100000], dtype="int32"))'), Inconclusive)


def test_floats_are_exact_unless_the_pass_reorders():
    floats = {"x": 0.1, "dtype": "float32"}
    assert isinstance(refines("(%x + 100f) - 100f", "%x + (100f - 100f)", **floats), Disagree)
    assert isinstance(refines("(%x + 100f) - 100f", "%x + (100f - 100f)", True, **floats), Agree)
    assert isinstance(refines("(%x + 100f) - 100f", "%x + 0.001f", True, **floats), Disagree)


def test_floats_that_are_far_apart_never_agree():
    cancelling = {"x": 0.7, "dtype": "float32", "reorders": True}
    assert "far apart" in refines("(%x + 1e9f) - 1e9f", "5f", **cancelling).reason
    assert isinstance(refines("(%x + 1e9f) - 1e9f", "5000f", **cancelling), Disagree)


def test_llvm_must_give_the_same_trap_and_steps():
    llvm = TARGETS["llvm"]
    assert isinstance(check_target(reference("1 / %x"), llvm, running("1 / %x")), Agree)
    assert isinstance(check_target(reference("1 / %x"), llvm, running("1")), Disagree)
    assert "steps" in check_target(reference("@loop(2, 1)"), llvm, running("@loop(2, 2)")).message


def test_an_outside_target_is_not_blamed_for_what_it_leaves_undefined():
    plain = Target.from_function("mine", lambda module, args: array(0, "int32"))
    excused = dataclasses.replace(plain, undefined=frozenset({"wide-overflow"}))
    overflowing = reference("%x + 1", 2**31 - 1)
    assert isinstance(check_target(overflowing, plain, running("0", plain)), Disagree)
    assert isinstance(check_target(overflowing, excused, running("0", plain)), Inconclusive)
    assert isinstance(check_target(reference("%x + 1"), excused, running("0", plain)), Disagree)


def test_a_target_that_writes_to_its_arguments_does_not_change_what_is_expected():
    def spoil(module, args):
        args[0][...] = 7
        return args[0]

    target = Target.from_function("mine", spoil)
    assert isinstance(check_target(reference("%x"), target, running("%x", target)), Disagree)


def test_refs_must_be_shared_as_in_the_source():
    one, two = "let %r = ref(%x); (%r, %r)", "(ref(%x), ref(%x))"
    assert "the same ref" in refines(one, two).message
    assert "a ref of its own" in refines(two, one).message
    assert isinstance(refines(one, one), Agree)
    assert isinstance(check_target(reference(one), TARGETS["llvm"], running(one)), Agree)


def ones(size):
    return f'ones(shape=[{size}], dtype="int32")'


def growing(size, test, step="%f(%n + 1, %v + %v)"):
    loop = f"fn (%n: int32, %v: Tensor[({size}), int32]) -> int32 {{ if ({test}) {{ 0 }} else {{ {step} }} }}"
    return f"let %f = {loop}; %f(0, {ones(size)})"


@pytest.mark.parametrize("budget", [CAMPAIGN_BUDGET, DEFAULT_BUDGET])
@pytest.mark.parametrize(
    "endless",
    [
        "let %f = fn (%n: int32) -> int32 { %f(%n) + 1 }; %f(%x)",
        growing(2_000, "sum(%v) == 1"),
        growing(1_000_000, "False", "%f(%n, %v + %v)"),
    ],
)
def test_recursion_that_fills_the_stack_or_the_memory_diverges(endless, budget):
    source = dataclasses.replace(reference("0"), budget=budget)
    assert check_refinement(source, reference(endless), False).kind == "diverges"


def test_a_long_loop_that_only_needs_more_memory_is_not_blamed():
    assert isinstance(refines("0", growing(10_000, "%n == 5000")), Inconclusive)


def test_a_long_loop_that_only_lost_its_tail_call_is_not_blamed():
    source = reference("0")
    long = Reference(
        source.module, source.args, DEFAULT_BUDGET, dataclasses.replace(source.run, steps=150_000)
    )
    nested = reference(
        "let %f = fn (%n: int32) -> int32 { if (%n == 0) { 0 } else { 0 - %f(%n - 1) } }; %f(150000)"
    )
    assert isinstance(check_refinement(long, nested, False), Agree)


def test_small_results_are_far_apart_by_their_own_scale():
    assert "far apart" in refines("%x + 1e9f - 1e9f", "0.05f", True, x=0.001, dtype="float32").reason
