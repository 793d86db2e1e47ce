"""What ONNX's node cases leave out: old opsets, open sizes, constant operands and the runtime's own operators."""
# ruff: noqa: E501

import numpy as np
import onnx
import onnxruntime
import pytest

import ircheck
from ircheck.inference import check
from ircheck.ir.equality import structurally_equal
from ircheck.targets.onnx.importing import from_onnx

SIZES = [{"n": 1, "m": 2}, {"n": 4, "m": 7}, {"n": 5, "m": 3}]
IMAGE, CUBE, TABLE = "float[n,2,5,m] x", "float[n,2,4,3,5] x", "float[n,m,6] x"


def ints(name, *values):
    return f"{name} = Constant<value = int64[{len(values)}] {{{', '.join(map(str, values))}}}>()"


def floats(name, *values):
    return f"{name} = Constant<value = float[{len(values)}] {{{', '.join(map(str, values))}}}>()"


def body(names, results, *nodes):
    return f"g ({names}) => ({results}) {{ {' '.join(nodes)} }}"


LOOP = body(
    "int64 i, bool go, float[?,?,6] v",
    "bool again, float[?,?,6] longer, float[?,6] row",
    "again = Identity(go) longer = Concat<axis = 1>(v, x) row = ReduceSum<axes = [1], keepdims = 0>(v)",
)
SCAN = body("float[?,6] a, float[?,6] b", "float[?,6] c, float[?,6] d", "c = Add(a, b) d = Mul(a, b)")
ARMS = [body("", "float[?,?,6] r", each) for each in ("r = Concat<axis = 0>(x, x)", "r = Neg(x)")]
RECURRENT = "float[n,m,6] x, float[2,{0},6] w, float[2,{0},3] r, float[2,{1}] b"
LENGTHS = "s = Shape<start = 1, end = 2>(x) l = ConstantOfShape<value = int32[1] {1}>(s)"

# The opset, the inputs, and nodes that make y.
MODELS = [
    (7, TABLE, "y = Softmax(x)"),
    (11, IMAGE, "y = LogSoftmax<axis = 1>(x)"),
    (9, TABLE, "y = Hardmax<axis = 1>(x)"),
    (7, TABLE, "y = Clip<min = -0.5>(x)"),
    (7, TABLE, "y = Slice<starts = [1, -4], ends = [-1, 9], axes = [0, 1]>(x)"),
    (7, TABLE, "y = Pad<pads = [0, 1, -1, 2, 0, 1], value = 3.0>(x)"),
    (9, TABLE, "y, i = TopK<k = 2, axis = 1>(x)"),
    (11, TABLE, "a, y = Split<axis = -1, split = [2, 4]>(x)"),
    (18, "float[n,7] x", "a, b, y = Split<axis = 1, num_outputs = 3>(x)"),
    (18, TABLE, "a, y = Split<axis = 1, num_outputs = 2>(x)"),
    (11, TABLE, "u = Unsqueeze<axes = [-1, 0]>(x) y = Squeeze<axes = [0]>(u)"),
    (11, TABLE, "y = ReduceLogSumExp<axes = [0, -1], keepdims = 0>(x)"),
    (7, IMAGE, 'y = Upsample<scales = [1.0, 1.0, 2.0, 1.5], mode = "nearest">(x)'),
    (10, IMAGE, f'{floats("s", 1, 1, 2, 3)} y = Resize<mode = "linear">(x, s)'),
    (13, IMAGE, f'{floats("s", 1, 1, 0.75, 2)} y = Resize<mode = "cubic">(x, , s)'),
    (13, IMAGE, f'h = Shape(x) {ints("k", 1, 1, 2, 3)} s = Mul(h, k) y = Resize<mode = "linear">(x, , , s)'),
    (13, "float[1,2,5,7] x", f"{ints('s', 1, 2, 3, 11)} y = Resize(x, , , s)"),
    (13, TABLE, f"{ints('b', -9, 9)} {ints('e', -9, -2)} {ints('a', 0, 1)} {ints('s', -1, -2)} y = Slice(x, b, e, a, s)"),
    (13, TABLE, f"{ints('b', 3)} {ints('e', 1)} {ints('a', 1)} y = Slice(x, b, e, a)"),
    (19, TABLE, f'{ints("p", 0, 1, 2, 0, 1, 0)} y = Pad<mode = "wrap">(x, p)'),
    (13, TABLE, f'{ints("p", 0, 1, -2, 0, 0, 3)} y = Pad<mode = "reflect">(x, p)'),
    (13, TABLE, f"{ints('r', 2, 0, 1)} y = Tile(x, r)"),
    (13, TABLE, f"{ints('s', 2, 1, 1, 1)} y = Expand(x, s)"),
    (13, TABLE, "y = Flatten<axis = 2>(x)"),
    (15, TABLE, f"s = Shape(x) {ints('p', 1, 2, 0)} t = Gather(s, p) y = Reshape(x, t)"),
    (15, TABLE, f"s = Shape<start = 1>(x) {ints('r', -1)} t = Concat<axis = 0>(s, r) y = Reshape(x, t)"),
    (13, TABLE, "i = Constant<value = int64[1,2,2] {-1, 0, 5, -6}>() y = GatherElements<axis = 2>(x, i)"),
    (13, TABLE, "i = Constant<value = int64[2,2] {-1, 0, 0, -1}>() y = GatherND(x, i)"),
    (18, f"{TABLE}, float[2,6] u", 'i = Constant<value = int64[2,2] {-1, 0, 0, 0}>() y = ScatterND<reduction = "add">(x, i, u)'),
    (13, "float[n,1,3,m] x, float[2,m,4] w", "y = MatMul(x, w)"),
    (13, "float[n,2,3,m] x, float[m,4] w", "y = MatMul(x, w)"),
    (13, "float[?,2,3,4] x, float[1,1,4,2] w", "y = MatMul(x, w)"),
    (13, f"{TABLE}, float[6,2] w", 'y = Einsum<equation = "...k,kj">(x, w)'),
    (13, f"{IMAGE}, float[4,1,2,2] w", 'y = Conv<group = 2, auto_pad = "SAME_LOWER">(x, w)'),
    (13, f"{CUBE}, float[4,1,2,2,3] w, float[4] b", "y = Conv<group = 2, strides = [2, 1, 2], pads = [1, 0, 1, 2, 1, 0], dilations = [2, 1, 1]>(x, w, b)"),
    (13, f"{IMAGE}, float[2,3,3,2] w", "y = ConvTranspose<group = 2, strides = [2, 3], pads = [1, 0, 3, 1], output_padding = [1, 2]>(x, w)"),
    (13, f"{CUBE}, float[2,1,3,3,3] w", 'y = ConvTranspose<strides = [2, 2, 1], auto_pad = "SAME_LOWER">(x, w)'),
    (22, IMAGE, "y = MaxPool<kernel_shape = [2, 2], strides = [2, 3], pads = [1, 0, 1, 1], ceil_mode = 1>(x)"),
    (22, CUBE, "v, y = MaxPool<kernel_shape = [2, 2, 2], strides = [2, 1, 2], storage_order = 1>(x)"),
    (22, CUBE, "y = AveragePool<kernel_shape = [3, 2, 2], strides = [2, 2, 2], pads = [1, 0, 0, 1, 0, 0], ceil_mode = 1>(x)"),
    (13, IMAGE, "y = LRN<size = 3, alpha = 0.5>(x)"),
    (13, "float[n,8,2,m] x", 'd = DepthToSpace<blocksize = 2, mode = "CRD">(x) y = SpaceToDepth<blocksize = 2>(d)'),
    (11, TABLE, f"k = Constant<value = int64 {{3}}>() v, y = Loop<body = {LOOP}>(k, , x)"),
    (11, TABLE, f"k = Constant<value = int64 {{2}}>() y, rows = Loop<body = {LOOP}>(k, , x)"),
    (11, f"{TABLE}, float[n,6] s", f"t, y = Scan<body = {SCAN}, num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [-1]>(s, x)"),
    (11, TABLE, f"s = ReduceSum(x) z = Neg(s) c = Less(s, z) y = If<then_branch = {ARMS[0]}, else_branch = {ARMS[1]}>(c)"),
    (13, TABLE, "s = SplitToSequence<axis = 2>(x) e = SequenceErase(s) y = ConcatFromSequence<axis = 0, new_axis = 1>(e)"),
    (14, RECURRENT.format(12, 24), 'y = LSTM<hidden_size = 3, direction = "bidirectional">(x, w, r, b)'),
    (15, RECURRENT.format(9, 18), f'{LENGTHS} a, y = GRU<hidden_size = 3, direction = "bidirectional", linear_before_reset = 1>(x, w, r, b, l)'),
    (11, f"{TABLE}, float[6] g", "y = LayerNormalization(x, g)"),
    (11, f"{TABLE}, float[6] g", "y = SimplifiedLayerNormalization(x, g)"),
    (13, f"{TABLE}, float[6] b", "y = com.microsoft.BiasGelu(x, b)"),
    (13, f"{TABLE}, float[6] b", "y = com.microsoft.FastGelu(x, b)"),
    (13, TABLE, "g = com.microsoft.Gelu(x) y = com.microsoft.QuickGelu(g)"),
    (13, f"{TABLE}, float[n,m,6] k, float[6] g, float[6] b", "y = com.microsoft.SkipLayerNormalization(x, k, g, b, g)"),
    (13, f"{TABLE}, float[n,m,6] k, float[6] g, float[6] b", "y = com.microsoft.SkipSimplifiedLayerNormalization(x, k, g, b)"),
    (13, "float[4,n,3] x, float[n,2,4] w", "y = com.microsoft.FusedMatMul<alpha = 0.5, transA = 1, transB = 1, transBatchA = 1>(x, w)"),
    (13, "float[n,3] x, float[2,3] w, float[2] b", 'y = com.microsoft.FusedGemm<transB = 1, activation = "LeakyRelu", activation_alpha = 0.3>(x, w, b)'),
    (13, f"{IMAGE}, float[2,2,1,1] w, float[2] b", 'y = com.microsoft.FusedConv<activation = "Clip", activation_params = [-0.5, 0.7]>(x, w, b, x)'),
]  # fmt: skip


def model_of(opset, inputs, nodes):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => (float y) {{ {nodes} }}")
    model.graph.output[0].ClearField("type")
    return model


@pytest.mark.parametrize("written", MODELS, ids=lambda each: each[2].split("y = ")[-1][:24])
def test_the_import_gives_what_the_runtime_does(written):
    model, random = model_of(*written), np.random.default_rng(0)
    module = from_onnx(model)
    check(module)
    assert structurally_equal(ircheck.parse(ircheck.to_text(module)), module)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for sizes in SIZES:
        shapes = {
            each.name: [sizes.get(dim, dim or 3) for dim in each.shape] for each in session.get_inputs()
        }
        args = {name: random.uniform(-1, 1, shape).astype("float32") for name, shape in shapes.items()}
        (expected,) = session.run(None, args)
        actual = ircheck.run(module, list(args.values()))
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, strict=True)
