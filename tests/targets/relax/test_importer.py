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
LINE, BOX = "R.reshape(image, [1, 2, 25])", "R.reshape(image, [1, 1, 2, 5, 5])"
HEADS, KEYS = "R.reshape(x, [1, n, 2, 2])", f"R.reshape(R.concat([{FOUR}, R.cos({FOUR})]), [1, 2, 2, 2])"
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
    "elementwise": [
        *[f"R.{name}(image)" for name in ("acos", "asin", "asinh", "atan", "cosh", "sinh", "nn.selu")],
        "R.acosh(R.exp(R.abs(x)))",
        "R.atanh(image)",
        "R.atan2(x, R.flip(x, 1))",
        "R.log_add_exp(x, R.flip(x, 0))",
        "R.nn.softplus(x, 2.0, 3.0)",
        "R.nn.cross_entropy_with_logits(x, x)",
    ],
    "indexing": [
        'R.gather_nd(x, R.const([[1, 3], [2, 0]], "int64"))',
        'R.gather_nd(image, R.const([[[1], [0]]], "int64"), batch_dims=1)',
        f'R.scatter_elements(k, R.const([-1, 2], "int64"), R.astype({PAIR}, "int32"))',
        f'R.scatter_nd(x, R.const([[1, 3], [1, 3]], "int64"), {PAIR}, "add")',
        "R.eye(n, 3, 1)",
        "R.eye_like(x, -1)",
        f"R.meshgrid(({PAIR}, {FOUR}))",
        "R.nn.pad(x, [1, 0, 0, 2], pad_value=0.1)",
        "R.layout_transform(image, lambda a, b, c, d: (a, c, d, b))",
        "R.layout_transform(x, lambda a, b: (b // 2, a, b % 2))",
        "R.layout_transform(image, lambda a, b, c, d: (d * 2 + b, c, a))",
        "R.layout_transform(k, lambda a: (a // 2, a % 2), pad_value=9)",
    ],
    "images": [
        f"R.nn.conv1d_transpose({LINE}, R.reshape({LINE}, [2, 5, 5]), 2, [1, 3], 1)",
        "R.nn.conv2d_transpose(image, R.reshape(image, [2, 1, 5, 5]), [2, 3], [5, 1], [1, 2], groups=2)",
        f"R.nn.conv3d({BOX}, {BOX}, [1, 2, 1], [1, 0, 2])",
        f"R.nn.conv3d_transpose({BOX}, {BOX}, [2, 1, 1])",
        f"R.nn.max_pool1d({LINE}, 3, 2, 1, ceil_mode=True)",
        f"R.nn.avg_pool3d({BOX}, 2, 2, 1)",
        "R.nn.avg_pool2d(image, 2, 2, 1, layout='NHWC')",
        "R.nn.adaptive_avg_pool2d(image, [2, 3])",
        *[
            f"R.image.resize2d(image, [10, 7], method={method!r}, coordinate_transformation_mode={placing!r})"
            for method in ("nearest_neighbor", "linear", "cubic")
            for placing in ("asymmetric", "half_pixel", "align_corners")
        ],
    ],
    "attention": [
        f"R.nn.attention({HEADS}, {KEYS}, {KEYS})",
        f"R.nn.attention({HEADS}, {KEYS}, {KEYS}, causal_mask='TopLeft')",
        f"R.nn.attention({KEYS}, {HEADS}, {HEADS}, causal_mask='BottomRight', scale=T.float32(0.3))",
        f"R.nn.attention_bias({HEADS}, {KEYS}, {KEYS}, R.reshape({FOUR}, [1, 2, 1, 2]))",
        f"R.nn.group_norm(R.reshape(x, [1, 4, n]), {FOUR}, {FOUR}, 2, 1, [2])",
        f"R.nn.instance_norm(image, {PAIR}, {PAIR}, 1, [2, 3])",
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
    # Whatever is read from Relax can be said in it again.
    for module in (imported, RELAX.import_(RELAX.checked(RELAX.export(imported)))):
        pairs = zip(CALLS[family], compiled, ircheck.run(module, ARGS), strict=True)
        assert {call: found for call, *both in pairs if (found := difference(*both, 1e-5, 1e-5))} == {}


def test_operators_that_tvm_cannot_build_keep_their_definitions():
    def result(expr):
        return result_of(parse(f"@R.function\ndef main({SIGNATURE}):\n    return {expr}"), *ARGS)

    shuffled = ARGS[0].reshape(1, 1, 2, 2, 3, 1).transpose(0, 1, 4, 2, 5, 3).reshape(1, 1, 6, 2)
    assert not difference(shuffled, result("R.nn.pixel_shuffle(R.reshape(x, [1, 4, 3, 1]), 2)"))
    blocked, kernel = (
        "R.permute_dims(R.expand_dims(image, 1), [0, 1, 3, 4, 2])",
        "R.concat([image, R.cos(image)])",
    )
    kernels = f"R.permute_dims(R.expand_dims({kernel}, 0), [0, 2, 3, 4, 1])"
    found = result(
        f"R.nn.conv2d({blocked}, {kernels}, padding=1, data_layout='NCHW2c', kernel_layout='OIHW2o')"
    )
    assert not difference(result(f"R.nn.conv2d(image, {kernel}, padding=1)"), np.moveaxis(found[:, 0], -1, 1))


def test_a_local_function_with_open_types_is_imported_for_each_call():
    mod = parse("""
        @R.function
        def main(x: R.Tensor([3, 4], "float32"), k: R.Tensor([5], "int32")):
            @R.function
            def twice(a: R.Tensor) -> R.Tensor:
                return R.add(a, a)
            return (twice(x), twice(k))
    """)
    assert not difference((ARGS[0] * 2, ARGS[1] * 2), result_of(mod, *ARGS[:2]))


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
