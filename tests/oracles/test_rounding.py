import numpy as np
import pytest

from ircheck.generators import PROFILES, program_at
from ircheck.ir.dtypes import array
from ircheck.ir.runs import DEFAULT_BUDGET, Budget, Exhausted, Trapped
from ircheck.llvm import compile_module
from ircheck.oracles.compare import run_difference
from ircheck.oracles.rounding import OutOfBound, replay_rounding
from ircheck.text import parse

VALUES = [0.1, 1.7, -2.3]


def replay(body, x, rounded):
    module = parse(f"def @main(%x: Tensor[({x.size}), {x.dtype}]) {{ {body} }}")
    return replay_rounding(module, [x], DEFAULT_BUDGET, [np.asarray(each) for each in rounded])


def test_the_run_goes_on_with_the_logged_result_even_into_another_branch():
    body, x = "if (sum(exp(%x)) > 1f) { 1 } else { 2 }", np.float32([0])
    above = np.nextafter(np.float32([1]), np.float32(2))
    assert replay(body, x, [x + 1, x[0] + 1]).result() == 2
    assert replay(body, x, [above, above[0]]).result() == 1


def test_a_relative_error_of_1e_4_in_a_float32_exp_is_caught():
    x = np.float32(VALUES)
    verdict = replay("exp(%x)", x, [np.exp(x) * np.float32([1, 1.0001, 1])])
    assert verdict.op == "exp"
    assert verdict.message.startswith("exp(1.7) on float32 gave 5.4744")
    assert " at [1], but the reference gives 5.4739" in verdict.message


def test_a_float64_sum_accumulated_in_float32_is_caught():
    x = np.float64(VALUES)
    assert replay("sum(%x)", x, [x[::-1].sum()]).result() == x[::-1].sum()
    assert replay("sum(%x)", x, [np.float64(x.sum(dtype=np.float32))]).op == "sum"


@pytest.mark.parametrize(
    ("body", "given", "logged", "accepted"),
    [
        ("sum(%x, keepdims=True)", [-0.0], 0.0, True),
        ("sum(%x, keepdims=True)", [-0.0], -0.0, True),
        ("sin(%x)", [-0.0], 0.0, False),
        ("log(%x)", [-1], -np.nan, True),
        ("log(%x)", [-1], 0, False),
        ("log(%x)", [2], np.nan, False),
        ("exp(%x)", [100], 3e38, False),
        ("exp(%x)", [1], np.inf, False),
        ("sum(%x, keepdims=True)", [3e38, 3e38, -3e38], np.inf, True),
        ("sum(%x, keepdims=True)", [np.inf, 1], np.nan, False),
    ],
)
def test_zeros_nans_and_infinities_differ_only_where_the_operator_allows(body, given, logged, accepted):
    assert isinstance(replay(body, np.float32(given), [np.float32([logged])]), OutOfBound) != accepted


def test_a_log_that_does_not_match_the_calls_is_a_finding():
    x = np.float32(VALUES)
    assert replay("exp(%x)", x, []).message.endswith("a call of exp that the engine never ran")
    assert "1 more inexact operator call" in replay("exp(%x)", x, [np.exp(x)] * 2).message
    assert "gave Tensor[(2), float32], not Tensor[(3), float32]" in replay("exp(%x)", x, [x[1:]]).message


def test_exact_calls_take_nothing_from_the_log():
    assert replay("sum(%x) / 0", np.int32([1, 2]), []).outcome == Trapped("division-by-zero")


def test_only_the_first_field_of_a_tuple_may_be_rounded():
    module = parse("def @main(%x: Tensor[(1), float32]) { nn.batch_norm(%x, %x, %x, %x, %x, axis=0) }")
    x = array([2], "float32")
    near = np.nextafter(x, x + 1)
    assert replay_rounding(module, [x], DEFAULT_BUDGET, [(near, x, x)]).result()[0] == near
    assert "in field 2" in replay_rounding(module, [x], DEFAULT_BUDGET, [(x, x, near)]).message


def test_generated_programs_raise_no_alarm():
    budget, replayed = Budget(steps=2000, memory=1 << 22), 0
    for index in range(40):
        program = program_at(3, index, PROFILES["tensor"])
        executable = compile_module(program.module)
        for args in program.inputs:
            native = executable(args, budget, log_rounding=True)
            if native.outcome != Exhausted("memory"):
                run = replay_rounding(program.module, args, budget, native.rounded)
                assert not isinstance(run, OutOfBound), run
                assert run_difference(run, native) is None
                replayed += len(native.rounded)
    assert replayed > 40
