import textwrap

import numpy as np
import pytest

import ircheck
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS
from ircheck.oracles.compare import difference
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.registry import load_format

tvm = pytest.importorskip("tvm")
RELAX = load_format("relax")

SIGNATURE = (
    'x: R.Tensor(["n", 4], "float32"), k: R.Tensor([5], "int32"), image: R.Tensor([1, 2, 5, 5], "float32")'
)
ARGS = (
    np.arange(12, dtype="float32").reshape(3, 4) / 2 - 2.5,
    np.array([-7, 7, 0, 3, 3], "int32"),
    np.sin(np.arange(50, dtype="float32")).reshape(1, 2, 5, 5),
)
PAIR, FOUR = 'R.const([0.5, 2], "float32")', 'R.const([1, -2, 3, 4], "float32")'
# Where Relax's meaning, or its way to say a thing, differs from ours.
CALLS = {
    "arithmetic": [
        'R.divide(k, R.const(2, "int32"))',
        'R.mod(k, R.const(2, "int32"))',
        "R.round(x)",
        "R.clip(k, -1, 4)",
        "R.argmax(x, axis=1)",
        'R.sum(R.greater(k, R.const(0, "int32")))',
        "R.variance(x, axis=[0])",
        "R.std(x)",
        'R.quantize(x, R.const(1, "float32"), R.const(3, "int8"), out_dtype="int8")',
        'R.dequantize(R.astype(k, "int8"), R.const(0.5, "float32"), R.const(1, "int8"))',
    ],
    "shapes": [
        "R.reshape(x, [2, n, 2])",
        "R.broadcast_to(x, [n, n, 4])",
        'R.full([n // 2, n], R.const(2, "int32"))',
        "R.arange(1, n * 2, 2)",
        "R.shape_to_tensor(R.shape([n + 1, 2]))",
        "R.strided_slice(x, [0], [1], [n])",
        "R.strided_slice(k, [0], [-1], [0], [-2])",
        "R.split(k, 2)",
        "R.split(k, 1)",
        "R.split(x, [1])",
        "R.squeeze(image, [0, 1])",
        "R.expand_dims(x, [-1, 0])",
        "R.repeat(x, 2)",
        "R.tril(x, 1)",
        "R.one_hot(k, R.prim_value(1), R.prim_value(0), 4, axis=0)",
        "R.collapse_sum_to(x, R.shape([4]))",
        'R.nn.pad(k, [1, 2], "circular")',
        "R.unique(k, False, True, True, True)",
        "R.nonzero(k)",
    ],
    "networks": [
        f"R.matmul(x, {FOUR})",
        "R.matmul(k, k)",
        "R.matmul(image, image)",
        'R.matmul(R.astype(k, "float32"), image)',
        'R.matmul(k, R.astype(R.reshape(image, [2, 5, 5]), "int32"), out_dtype="int64")',
        'R.einsum([image], "abii->bi")',
        'R.einsum([x, x], "ij,kj")',
        "R.nn.gelu(x)",
        "R.nn.gelu_tanh(x)",
        "R.nn.silu(x)",
        f"R.nn.prelu(image, {PAIR})",
        f"R.nn.rms_norm(x, {FOUR})",
        "R.nn.layer_norm(x, x, x, axes=[0, 1])",
        f"R.nn.batch_norm(image, {PAIR}, {PAIR}, {PAIR}, {PAIR}, axis=1)",
        "R.nn.max_pool2d(image, 2, 2, padding=1, ceil_mode=True)",
        "R.nn.adaptive_avg_pool2d(image, [1, 1])",
    ],
}


def parse(functions):
    return tvm.script.from_source(
        "@I.ir_module\nclass M:\n" + textwrap.indent(textwrap.dedent(functions), "    ")
    )


def result_of(mod, *args):
    return ircheck.run(RELAX.import_(mod), args)


@pytest.mark.parametrize("family", CALLS)
def test_operators_mean_what_tvm_compiles(family):
    body = f"    n = T.int64()\n    return ({', '.join(CALLS[family])})"
    mod = parse(f"@R.function\ndef main({SIGNATURE}):\n{body}")
    imported = RELAX.import_(mod)
    compiled = RELAX.backends["relax"].build(mod, imported)(ARGS, DEFAULT_BUDGET, NO_HOOKS).result()
    pairs = zip(CALLS[family], compiled, ircheck.run(imported, ARGS), strict=True)
    assert {call: found for call, *both in pairs if (found := difference(*both, 1e-5, 1e-5))} == {}


def test_a_product_of_a_vector_and_a_batch_is_exported_as_it_was_written():
    mod = parse("""
        @R.function
        def main(v: R.Tensor([3], "int32"), batch: R.Tensor([2, 3, 4], "int32")):
            return R.matmul(v, batch)
    """)
    again = tvm.relax.transform.CanonicalizeBindings()(RELAX.export(RELAX.import_(mod)))
    assert RELAX.same(mod, again)


def test_lifted_closures_keep_what_they_captured():
    mod = parse("""
        @R.function
        def main(x: R.Tensor(["n"], "int32")):
            @R.function
            def shifted(y: R.Tensor(["n"], "int32")) -> R.Tensor(["n"], "int32"):
                return R.add(x, y)
            return shifted(R.multiply(x, x))
    """)
    lifted = tvm.relax.transform.LambdaLift()(mod)
    assert "make_closure" in lifted.script()
    assert result_of(lifted, np.array([2, 3], "int32")).tolist() == [6, 12]


def test_a_function_with_open_types_is_imported_for_each_kind_of_argument():
    mod = parse("""
        @R.function(private=True)
        def twice(value: R.Any):
            return (value, value)
        @R.function
        def main(x: R.Tensor([2], "int32"), y: R.Tensor([], "float32")):
            return (M.twice(x)[0], M.twice(y)[1])
    """)
    first, second = result_of(mod, np.array([1, 2], "int32"), np.float32(0.5))
    assert (first.tolist(), second.tolist()) == ([1, 2], 0.5)


@pytest.mark.parametrize("cast", ['y, R.Tensor([n // 2], "int32")', "R.shape_of(y), R.Shape([n - 2])"])
def test_match_cast_checks_sizes_that_our_types_cannot_say(cast):
    mod = parse(f"""
        @R.function
        def main(x: R.Tensor(["n"], "int32"), y: R.Tensor(ndim=1, dtype="int32")):
            n = T.int64()
            z = R.match_cast({cast})
            return y
    """)
    assert result_of(mod, np.zeros(4, "int32"), np.ones(2, "int32")).tolist() == [1, 1]
    with pytest.raises(ircheck.Trap, match="shape-mismatch"):
        result_of(mod, np.zeros(4, "int32"), np.ones(3, "int32"))


def declared_as(type_):
    x, y = tvm.relax.Var("x", tvm.relax.TensorType([4], "int32")), tvm.relax.Var("y", type_)
    body = tvm.relax.SeqExpr([tvm.relax.BindingBlock([tvm.relax.VarBinding(y, x)])], y)
    return tvm.IRModule({"main": tvm.relax.Function([x], body, type_)})


def test_a_wrong_declared_size_traps_and_a_wrong_dtype_is_a_fault():
    with pytest.raises(ircheck.Trap, match="shape-mismatch"):
        result_of(declared_as(tvm.relax.TensorType([5], "int32")), np.zeros(4, "int32"))
    with pytest.raises(Fault, match="is declared"):
        RELAX.import_(declared_as(tvm.relax.TensorType([4], "float32")))


def test_tir_is_declined():
    mod = parse('@R.function\ndef main(x: R.Tensor([2], "float32")):\n    return R.exp(x)')
    with pytest.raises(Unsupported, match="TIR"):
        RELAX.import_(tvm.relax.transform.LegalizeOps()(mod))
