import numpy as np
import pytest
from support.operator_calls import draw_call
from support.optimizes import assert_optimizes, optimize

from ircheck.choices import SeededChoices
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.runs import Returned
from ircheck.ir.typeof import type_of
from ircheck.ops import OPERATORS
from ircheck.oracles.compare import difference
from ircheck.passes import PASSES
from ircheck.text import parse

VECTOR = "Tensor[(2), float32]"
LOWERED_BY = {
    "nn.batch_norm": "simplify-inference",
    "nn.layer_norm": "simplify-inference",
    "nn.dropout": "simplify-inference",
    "qnn.quantize": "legalize-qnn",
    "qnn.dequantize": "legalize-qnn",
}


def test_batch_norm_becomes_arithmetic_and_its_unused_operand_still_runs():
    main = f"def @main(%x: Tensor[(3, 2), float32], %g: {VECTOR}, %m: {VECTOR}, %v: {VECTOR})"
    assert_optimizes(
        before=main + "{ nn.batch_norm(%x, %g, debug(%g), %m, %v, epsilon=0.5f, center=False) }",
        after=main + "{ let %beta = debug(%g); ((%x - %m) / sqrt(%v + 0.5f) * %g, %m, %v) }",
        passes=["simplify-inference"],
    )


def test_dropout_is_its_operand_and_a_mask_of_ones():
    assert_optimizes(
        before=f"def @main(%x: {VECTOR}) {{ nn.dropout(exp(%x)) }}",
        after=f"def @main(%x: {VECTOR}) {{ let %y = exp(%x); (%y, ones_like(%y)) }}",
        passes=["simplify-inference"],
    )


def test_quantization_becomes_arithmetic_and_casts():
    assert_optimizes(
        before='def @main(%x: float32, %z: int32) { qnn.quantize(%x, 0.5f, %z, out_dtype="int8") }',
        after="""def @main(%x: float32, %z: int32) {
            cast(clip(round(%x / 0.5f) + cast(%z, dtype="float32"), a_min=-128f, a_max=127f), dtype="int8")
        }""",
        passes=["legalize-qnn"],
    )
    assert_optimizes(
        before='def @main(%x: int8, %z: int32) { qnn.dequantize(%x, 0.5f, %z, out_dtype="float32") }',
        after="""def @main(%x: int8, %z: int32) {
            cast(cast(%x, dtype="int64") - cast(%z, dtype="int64"), dtype="float32") * 0.5f
        }""",
        passes=["legalize-qnn"],
    )


def test_result_keeps_an_unknown_size_that_a_vector_would_settle():
    lowered = optimize(
        """def @main(%x: Tensor[(?), float32], %s: Tensor[(2), float32], %z: Tensor[(?), int32]) {
            qnn.quantize(%x, %s, %z, out_dtype="int8")
        }""",
        ["legalize-qnn"],
    )
    assert str(type_of(lowered.main.body)) == "Tensor[(?), int8]"
    assert lowered.main.body.op == "cast"


def test_layer_norm_becomes_a_mean_and_a_variance_in_float64():
    main = f"def @main(%x: {VECTOR}, %g: {VECTOR})"
    assert_optimizes(
        before=main + "{ nn.layer_norm(%x, %g, %g, epsilon=0.5f, center=False) }",
        after=main
        + """{
            let %wide = cast(%x, dtype="float64");
            let %mean = mean(%wide, axis=[-1], keepdims=True);
            cast(
                (%wide - %mean) / sqrt(variance(%wide, %mean, axis=[-1], keepdims=True) + 0.5f64)
                    * cast(%g, dtype="float64"),
                dtype="float32",
            )
        }""",
        passes=["simplify-inference"],
    )


def test_layer_norm_of_long_lanes_keeps_every_bit():
    module = parse("""
        def @main(%x: Tensor[(?, ?), float64], %g: Tensor[(?), float64]) { nn.layer_norm(%x, %g, %g) }
    """)
    x = np.random.default_rng(0).normal(size=(3, 300))
    lowered = PASSES["simplify-inference"](module)
    assert difference(interpret(module, [x, x[0]]).result(), interpret(lowered, [x, x[0]]).result()) is None


@pytest.mark.parametrize("name", LOWERED_BY)
def test_results_are_exactly_those_of_the_operator(name):
    choose, operator, compared = SeededChoices(name), OPERATORS[name], 0
    for _ in range(200):
        case = draw_call(choose, operator, choose.one_of(operator.dtypes))
        lowered = PASSES[LOWERED_BY[name]](case.module)
        check(lowered)
        assert lowered is not case.module
        run = interpret(case.module, case.args)
        if isinstance(run.outcome, Returned):
            assert difference(run.result(), interpret(lowered, case.args).result()) is None, str(case)
            compared += 1
    assert compared > 100
