import functools
import random

import numpy as np
import pytest
from support.operator_calls import draw_call, module_of, regrouped

from ircheck import ops
from ircheck.choices import SeededChoices
from ircheck.generators.tensors import draw_tensor
from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, array
from ircheck.ir.nodes import Constant
from ircheck.ir.runs import DEFAULT_BUDGET, Budget, Returned, Run, Trapped
from ircheck.oracles.compare import difference
from ircheck.oracles.intervals import Bounds, Undecided, bound_run
from ircheck.passes import PASSES
from ircheck.text import parse

VALUES = [0.1, 1.7, -2.3]


def bounds_of(body, values=VALUES, dtype="float32", before=""):
    module = parse(f"{before} def @main(%x: Tensor[({len(values)}), {dtype}]) {{ {body} }}")
    return bound_run(module, [array(values, dtype)], DEFAULT_BUDGET)


def giving(value, *debug):
    return Run(Returned(value if isinstance(value, tuple) else np.asarray(value)), debug)


def test_a_relative_error_of_1e_4_in_a_float32_exp_is_outside():
    bounds, right = bounds_of("(1, exp(%x))"), np.exp(np.float32(VALUES))
    one = array(1, "int32")
    assert bounds.outside(giving((one, np.nextafter(right, right + 1)))) is None
    message = bounds.outside(giving((one, right * np.float32([1, 1.0001, 1]))))
    assert message.startswith("at value.1[1]: expected 5.473")
    assert "rounding explains" in message


def test_a_float64_sum_accumulated_in_float32_is_outside():
    bounds, x = bounds_of("sum(%x)", dtype="float64"), np.float64(VALUES)
    assert bounds.outside(giving(x[::-1].sum())) is None
    assert bounds.outside(giving(np.float64(x.sum(dtype=np.float32))))


def test_a_cast_to_bfloat16_may_stay_unrounded_but_only_on_the_way():
    def bfloats(value):
        return giving(array([value], "bfloat16"))

    cosine = bounds_of('cos(cast(%x, dtype="bfloat16"))', [257], "int32")
    assert cosine.outside(bfloats(np.cos(256.0))) is None
    assert cosine.outside(bfloats(np.cos(257.0))) is None
    assert bounds_of('cast(%x, dtype="bfloat16")', [257], "int32").outside(bfloats(258))


def test_all_but_floats_must_be_equal_and_debug_arguments_count():
    bounds, right = bounds_of("argmax(debug(exp(%x)))"), np.exp(np.float32(VALUES))
    assert bounds.outside(giving(np.int32(1), right)) is None
    assert "expected 1, got 2" in bounds.outside(giving(np.int32(2), right))
    assert "dtype" in bounds.outside(giving(np.int64(1), right))
    assert "debug call 1" in bounds.outside(giving(np.int32(1), right * np.float32(np.nan)))
    assert "debug call(s)" in bounds.outside(giving(np.int32(1)))
    assert "no-match" in bounds.outside(Run(Trapped("no-match")))


def test_an_interval_passes_through_closures_refs_and_data():
    body = """
        let %cell = ref(Box(%x));
        let %y = exp(%x);
        let %fill = fn () { ref_write(%cell, Box(%y)) };
        let %done = %fill();
        match (ref_read(%cell)) { Box(%held) => (%held, %x) }
    """
    bounds, x = bounds_of(body, before="type Boxed { Box(Tensor[(3), float32]) }"), np.float32(VALUES)
    near = np.nextafter(bounds.run.result()[0], np.float32(9))
    assert bounds.outside(giving((near, x))) is None
    assert bounds.outside(giving((near, np.nextafter(x, np.float32(9)))))


@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        ("log(exp(%x)) < %x", "less"),
        ('cast(log(exp(round(%x))), dtype="int32")', "cast"),
        ("argmax(exp(%x) / exp(%x))", "argmax"),
        ("argwhere(log(exp(%x)) - %x)", "argwhere"),
    ],
)
def test_an_interval_across_a_jump_is_undecided(body, culprit):
    assert f"in a call of {culprit}, rounding may decide" in bounds_of(body).reason


@pytest.mark.parametrize(
    "body",
    [
        "if (sum(exp(%x)) > 5f) { 1f } else { 2f }",
        "sum(round(%x) * 3f + 0.5f) / 3f == 0.5f",
        '(floor(exp(%x)), isnan(exp(%x)), argsort(exp(%x), dtype="int32"))',
        "sort(exp(%x) / exp(%x))",
        "nn.relu(abs(log(exp(%x)) - %x))",
        "argmax(where(%x > 1f, 9f, exp(%x) / exp(%x)))",
        "(1f / (%x * 0f), log(%x), sqrt(4f) == 2f)",
    ],
)
def test_an_interval_clear_of_jumps_is_decided_and_tight(body):
    rtol, atol = bounds_of(body).tolerance()
    assert rtol <= 1e-4 and atol <= 1e-4


def test_the_tolerance_covers_cancellation_or_else_is_none():
    assert bounds_of("%x").tolerance() == (1e-5, 1e-6)
    assert bounds_of("(%x + 1e9f) - 1e9f").tolerance() is None
    bounds = bounds_of("(%x + 1000f) - 1000f")
    assert difference(bounds.run.result(), np.float32(VALUES), 1e-5, 1e-6)
    assert difference(bounds.run.result(), np.float32(VALUES), *bounds.tolerance()) is None


def test_what_may_overflow_admits_anything_but_spares_the_other_elements():
    bounds = bounds_of("(%x + %x) - %x", [3e38, 1])
    assert bounds.tolerance() is None
    assert bounds.outside(giving(np.float32([3e38, 1]))) is None
    assert bounds.outside(giving(np.float32([np.inf, 2])))


def test_a_sum_too_long_to_take_at_once_is_bounded_in_pieces():
    values = np.linspace(1, 2, 100_000)
    bounds = bounds_of("sum(%x)", values, "float64")
    assert bounds.outside(giving(np.cumsum(values)[-1])) is None
    assert bounds.outside(giving(values[1:].sum()))


@pytest.mark.parametrize("name", ["add", "multiply"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_every_grouping_of_a_chain_is_inside(name, dtype):
    def grouped(terms, order):
        terms = list(terms)
        while len(terms) > 1:
            order.shuffle(terms)
            terms.append(ops.call(name, terms.pop(), terms.pop()))
        return module_of([], terms[0], terms[0].type)

    for seed in range(12):
        choose, order = SeededChoices(seed), random.Random(seed)
        draw = functools.partial(draw_tensor, choose, (200,), dtype)
        terms = [Constant(draw()) for _ in range(choose.between(3, 9))]
        bounds = bound_run(grouped(terms, order), [], DEFAULT_BUDGET)
        for _ in range(4):
            assert bounds.outside(interpret(grouped(terms, order), [])) is None


@pytest.mark.parametrize("name", [name for name, each in ops.OPERATORS.items() if "float32" in each.dtypes])
def test_every_operator_bounds_its_result_for_uncertain_operands(name):
    operator, budget, decided = ops.OPERATORS[name], Budget(memory=1 << 18), 0
    for number, dtype in enumerate([each for each in operator.dtypes if each in FLOATS] * 3):
        choose = SeededChoices(f"{name} {number}")
        case = draw_call(choose, operator, dtype)
        blurred, sharp = regrouped(case, noise=choose.one_of((0.1, 3.3, 50.1)))
        bounds = bound_run(blurred, case.args, budget)
        if not isinstance(bounds, Undecided):
            decided += 1
            assert bounds.outside(interpret(sharp, case.args, budget)) is None, str(case)
    assert decided


@pytest.mark.parametrize(
    ("pass_name", "name"),
    [
        ("simplify-inference", "nn.batch_norm"),
        ("legalize-qnn", "qnn.quantize"),
        ("legalize-qnn", "qnn.dequantize"),
    ],
)
def test_a_lowered_operator_is_inside(pass_name, name):
    operator, changed = ops.OPERATORS[name], 0
    for seed in range(60):
        choose = SeededChoices(seed)
        case = draw_call(choose, operator, choose.one_of(operator.dtypes))
        bounds, lowered = bound_run(case.module, case.args, DEFAULT_BUDGET), PASSES[pass_name](case.module)
        assert isinstance(bounds, Bounds)
        changed += lowered is not case.module
        if isinstance(bounds.run.outcome, Returned):
            assert bounds.outside(interpret(lowered, case.args)) is None, str(case)
    assert changed > 20


@pytest.mark.parametrize(
    ("operator", "spelled_out"),
    [
        (
            "%0 = nn.batch_norm(%x, %g, %b, %m, abs(%v), axis=0); %0.0",
            "let %k = 1f / sqrt(abs(%v) + 1e-05f) * %g; %x * %k + (negative(%m) * %k + %b)",
        ),
        (
            "nn.layer_norm(%x, %g, %b)",
            "let %c = mean(%x, keepdims=True); (%x - %c) * rsqrt(variance(%x, %c) + 1e-05f) * %g + %b",
        ),
    ],
)
def test_a_normalization_as_other_compilers_spell_it_is_inside(operator, spelled_out):
    params = ", ".join(f"%{name}: Tensor[(6), float32]" for name in "xgbmv")
    before, after = (parse(f"def @main({params}) {{ {body} }}") for body in (operator, spelled_out))
    for seed in range(50):
        choose = SeededChoices(seed)
        args = [draw_tensor(choose, (6,), "float32") for _ in range(5)]
        assert bound_run(before, args, DEFAULT_BUDGET).outside(interpret(after, args)) is None
