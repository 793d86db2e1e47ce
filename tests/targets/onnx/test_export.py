# ruff: noqa: E402
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

from ircheck import Unsupported, ops, parse
from ircheck.generators import PROFILES, graph_at, program_at
from ircheck.generators.aiming.near_idioms import idiom_at
from ircheck.interpreter import interpret
from ircheck.ir.runs import Budget
from ircheck.oracles.agreement import Reference, check_target
from ircheck.oracles.verdict import Agree, Disagree
from ircheck.targets.kit import load_format
from ircheck.targets.onnx.spellings import SPELLINGS

pytest.importorskip("ircheck.targets.onnx.runtime")
ONNX = load_format("onnx")
BUDGET = Budget(2_000, 1 << 24)
X = np.float32([[1, -2, 3], [-0.5, 2.5, 0.25]])
CUBES = np.arange(-17.5, 18, dtype="float32").reshape(2, 2, 3, 3) / 4


def verdict(model, module, args):
    """By the runtime, or else by the importer: the exporter shares no code with either."""
    backend = ONNX.backends["onnx-import"]
    source = Reference(module, args, BUDGET, interpret(module, args, BUDGET))
    return check_target(source, backend, backend.build(model, module))


def operators(graph):
    return [each.op_type for each in graph.node if each.op_type != "Constant"]


def spellings_of(text, *args, count=40):
    """Each is well formed, and gives the interpreter's result."""
    module = parse(text)
    models = [ONNX.checked(ONNX.export_spelled(module, spelling)) for spelling in range(count)]
    for model in models:
        assert isinstance(verdict(model, module, args), Agree), ONNX.source(model)
    return models


def test_only_annotations_and_what_onnx_would_compute_less_accurately_have_no_spelling():
    assert set(ops.BUILT_IN) - set(SPELLINGS) == {"debug", "on_device", "expm1", "log1p"}


def test_generated_programs_keep_their_meaning_in_any_spelling():
    verdicts, opsets = Counter(), set()
    for index in range(300):
        make = (program_at, idiom_at, graph_at, idiom_at, graph_at)[index % 5]
        program = make(5, index, PROFILES["onnx"]) or graph_at(5, index, PROFILES["onnx"])
        try:
            model = ONNX.checked(ONNX.export_spelled(program.module, index))
            found = verdict(model, program.module, program.inputs[0])
        except Unsupported:
            continue
        assert not isinstance(found, Disagree), f"{found.message}\n{ONNX.source(model)}"
        verdicts[type(found).__name__] += 1
        opsets.add(model.opset_import[0].version)
    assert verdicts["Agree"] >= 240
    assert {10, 11, 13, 17, 21, 28} <= opsets


def test_the_plain_spelling_is_one_node_for_each_call():
    model = ONNX.export(parse("def @main(%x: Tensor[(2, 3), float32]) { sum(nn.relu(%x) + 1f, axis=[1]) }"))
    assert (model.opset_import[0].version, operators(model.graph)) == (21, ["Relu", "Add", "ReduceSum"])


def test_cutting_calls_away_does_not_respell_the_rest():
    kept = "squeeze(clip(%x, a_min=0, a_max=6), axis=[0])"
    alone = parse(f"def @main(%x: Tensor[(1, 3), float32]) {{ ({kept},) }}")
    among = parse(f"def @main(%x: Tensor[(1, 3), float32]) {{ let %y = sum(%x * 3f); ({kept}, %y) }}")
    seen = set()
    for spelling in range(60):
        small, large = (ONNX.export_spelled(each, spelling) for each in (alone, among))
        large = onnx.utils.Extractor(large).extract_model(["in0"], [large.graph.output[0].name])
        assert small.opset_import == large.opset_import
        assert not ONNX.rewrote(small, large)
        seen.add(tuple(operators(small.graph)))
    assert len(seen) > 4


def test_constants_take_each_form():
    models = spellings_of("def @main(%x: Tensor[(2, 3), float32]) { %x * 2f + 1f }", X, count=250)
    nodes = {(node.op_type, *[a.name for a in node.attribute]) for m in models for node in m.graph.node}
    assert {("Constant", "value"), ("Constant", "value_float"), ("ConstantOfShape", "value")} <= nodes
    assert {bool(each.raw_data) for m in models for each in m.graph.initializer} == {True, False}
    assert any(len(each.graph.input) > 1 for each in models)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("Gemm", "nn.dense(%x, %x) * 2f + 1f"),
        ("Gelu", "0.5f * %x * (1f + erf(%x / 1.4142135623730951f))"),
        ("HardSigmoid", "clip(%x * 0.25f + 0.5f, a_min=0, a_max=1)"),
        ("HardSwish", "%x * clip(%x * 0.16666667f + 0.5f, a_min=0, a_max=1)"),
        ("Softplus", "log(exp(%x) + 1f)"),
        ("Reciprocal", "1f / %x"),
        ("ReduceL2", "sqrt(sum(%x * %x, axis=[1]))"),
        ("PRelu", "where(%x > 0f, %x, %x * 0.5f)"),
        ("Mean", "(%x + abs(%x)) / 2f"),
        ("Sum", "%x + abs(%x) + %x"),
        ("Flatten", "reshape(%x, newshape=[6, 1])"),
        ("LayerNormalization", "let %g = sum(%x, axis=[0]); nn.layer_norm(%x, %g, %g)"),
    ],
)
def test_an_idiom_becomes_onnxs_own_operator_at_times(theirs, ours):
    models = spellings_of(f"def @main(%x: Tensor[(2, 3), float32]) {{ {ours} }}", X, count=24)
    assert {theirs in operators(each.graph) for each in models} == {True, False}


def test_each_way_to_do_nothing_keeps_the_meaning():
    models = spellings_of("def @main(%x: Tensor[(2, 3), float32]) { copy(%x) }", X, count=200)
    assert max(m.opset_import[0].version for m in models if "Optional" in operators(m.graph)) >= 18


def test_a_near_miss_of_an_idiom_stays_spelled_out():
    text = "def @main(%x: Tensor[(2, 3), float32]) { 0.5f * %x * (1f + erf(%x / 1.5f)) }"
    assert not any("Gelu" in operators(each.graph) for each in spellings_of(text, X))


@pytest.mark.parametrize("steps", [0, 3, -1])
def test_tail_recursion_becomes_a_loop(steps):
    text = """
    def @grow(%n: int32, %v: Tensor[(?), float32]) -> Tensor[(?), float32] {
      if (%n <= 0) { %v * 2f } else { @grow(%n - 1, concatenate((%v, %v))) }
    }
    def @settle(%n: int32, %a: int32) -> (int32, int32) {
      if (%n > 5) { (%n, %a) } else {
        if (%a > 9) { (%a, %n) } else { let %b = %a * 2; @settle(%n + 1, %b) }
      }
    }
    def @main(%n: int32, %v: Tensor[(k), float32]) { (@grow(%n, %v), @settle(%n, 1)) }"""
    models = spellings_of(text, np.array(steps, "int32"), X[0], count=16)
    assert {bool(each.functions) for each in models} == {True, False}
    assert operators(models[0].graph).count("Loop") == 2


@pytest.mark.parametrize("name", ["divide", "floor_divide", "mod", "floor_mod", "right_shift"])
def test_signed_integers_keep_our_meaning(name):
    x, y = np.int32([7, -7, 7, -7, -(2**31)]), np.int32([2, 2, 3, 1, 1])
    y = y if "shift" in name else y * np.int32([1, 1, -1, -1, -1])
    spellings_of(
        f"def @main(%x: Tensor[(5), int32], %y: Tensor[(5), int32]) {{ {name}(%x, %y) }}", x, y, count=12
    )


def test_halves_round_away_and_crossed_bounds_give_the_lower():
    spellings_of(
        "def @main(%x: Tensor[(2, 3), float32]) { (round(%x), clip(%x, a_min=2, a_max=1)) }", X, count=12
    )


def test_sizes_that_can_never_fit_are_declined():
    text = """
    def @add(%x: Tensor[(?), float32], %y: Tensor[(?), float32]) { %x + %y }
    def @main(%x: Tensor[(2), float32], %y: Tensor[(3), float32]) { @add(%x, %y) }"""
    with pytest.raises(Unsupported, match="never fit"):
        ONNX.export(parse(text))


@pytest.mark.parametrize(
    ("body", "operator"),
    [
        ("repeat(%x, repeats=3, axis=1)", "Resize"),
        ("transpose(%x, axes=[2, 0, 3, 1])", "Einsum"),
        ("nn.conv2d(%x, KERNEL, groups=2, padding=[1, 0, 0, 3], dilation=[1, 2])", "ConvTranspose"),
    ],
)
def test_a_call_may_become_an_operator_that_we_lack(body, operator):
    kernel = f'tensor({np.arange(72).reshape(6, 2, 2, 3).tolist()}, dtype="float32")'
    text = f"def @main(%x: Tensor[(1, 4, 3, 5), float32]) {{ {body} }}"
    x = np.arange(60, dtype="float32").reshape(1, 4, 3, 5)
    models = spellings_of(text.replace("KERNEL", kernel), x, count=60)
    assert any(operator in operators(each.graph) for each in models)


LESS_ZERO = 'cast(cast(abs(%x), dtype="uint8"), dtype="float32") - 3f'
MATRICES = "reshape(%x, newshape=[4, 3, 3])"
NORMALIZED = f"let %g = max(%x, axis=[0, 1, 2]); nn.layer_norm({MATRICES}, %g, %g)"
WINDOW = "pool_size=[2, 2], padding=[1, 0]"
WEIGHTS = "nn.softmax(nn.batch_matmul(%m, sin(%m), transpose_b=True) * 0.25f + max(%m, axis=[0]))"
BYTES = 'cast(abs(reshape(%x, newshape=[6, 6])), dtype="uint8")'
STEPS = f'qnn.dequantize({BYTES}, 0.5f, 1, out_dtype="float32")'


@pytest.mark.parametrize(
    ("body", "operator", "inputs", "attribute"),
    [
        ('strided_slice(shape_of(%x, dtype="int64"), begin=[1], end=[-1])', "Shape", 1, "start"),
        ('ndarray_size(%x, dtype="int32")', "ReduceProd", 1, "keepdims"),
        ("sum(%x, axis=[-1, 1])", "Einsum", 1, "equation"),
        ("repeat(%x, repeats=2, axis=-1)", "Resize", 4, "axes"),
        ("split(%x, indices_or_sections=[2], axis=2)", "Split", 1, "num_outputs"),
        ("split(%x, indices_or_sections=2)", "SplitToSequence", 2, "keepdims"),
        ("%x / sum(abs(%x), axis=[1], keepdims=True)", "LpNormalization", 1, "p"),
        ("where(%x > 0f, %x, (exp(%x) - 1f) * 0.5f)", "Elu", 1, "alpha"),
        ("where(%x > 0.5f, %x, 0f)", "ThresholdedRelu", 1, "alpha"),
        ("reverse(cumsum(reverse(%x, axis=2), axis=-2, exclusive=True), axis=2)", "CumSum", 2, "reverse"),
        ("reverse(%x, axis=1)", "ReverseSequence", 2, "time_axis"),
        ("reverse(%x, axis=-1)", "Gather", 2, "axis"),
        ("strided_slice(%x, begin=[0], end=[3], strides=[2], axes=[3])", "Compress", 2, "axis"),
        ("strided_slice(%x, begin=[1], end=[2], axes=[2])", "Pad", 2, "mode"),
        ("tile(%x, reps=[2, 3])", "Pad", 2, "mode"),
        ("repeat(%x, repeats=3, axis=2)", "Resize", 3, "nearest_mode"),
        ("sqrt(sum(%x * %x, axis=[2, 3], keepdims=True))", "GlobalLpPool", 1, "p"),
        (NORMALIZED, "InstanceNormalization", 3, "epsilon"),
        (NORMALIZED, "GroupNormalization", 3, "num_groups"),
        (f"nn.conv2d({LESS_ZERO}, {LESS_ZERO})", "ConvInteger", 4, "kernel_shape"),
        ("cumsum(%x, axis=2, exclusive=True)", "Scan", 2, "scan_input_axes"),
        ("reverse(cumsum(reverse(%x, axis=3), axis=3), axis=3)", "Scan", 2, "scan_output_directions"),
        ("argmax(sin(%x), axis=[2])", "Hardmax", 1, "axis"),
        ("stack((%x, abs(%x), sin(%x)), axis=1)", "SequenceInsert", 3, None),
        ("concatenate((%x, abs(%x), sin(%x)), axis=1)", "SequenceErase", 2, None),
        ("strided_slice(%x, begin=[1], end=[2], axes=[2])", "CenterCropPad", 2, "axes"),
        ("strided_slice(%x, begin=[0], end=[2], strides=[2], axes=[1])", "Resize", 3, "nearest_mode"),
        ("nn.max_pool2d(sin(%x), pool_size=[2, 2], padding=[1, 0])", "Gather", 2, None),
        (f"sqrt(nn.avg_pool2d(%x * %x, {WINDOW}, count_include_pad=True) * 4f)", "LpPool", 1, "pads"),
        ("where(%x > 0f, %x, (exp(%x) - 1f) * 0.5f) * 1.5f", "Selu", 1, "gamma"),
        (f"let %m = {MATRICES}; nn.batch_matmul({WEIGHTS}, abs(%m))", "Attention", 4, "scale"),
        (f'qnn.quantize(nn.matmul({STEPS}, {STEPS}), 0.7f, 2, out_dtype="uint8")', "QLinearMatMul", 8, None),
    ],
)
def test_rarer_spellings_keep_the_meaning(body, operator, inputs, attribute):
    module = parse(f"def @main(%x: Tensor[(2, 2, 3, 3), float32]) {{ {body} }}")
    models = (ONNX.export_spelled(module, spelling) for spelling in range(500))
    model = next(
        model
        for model in models
        for node in model.graph.node
        if (node.op_type, len(node.input)) == (operator, inputs)
        and attribute in [None, *[each.name for each in node.attribute]]
    )
    assert isinstance(verdict(ONNX.checked(model), module, (CUBES,)), Agree)


@pytest.mark.parametrize(
    ("body", "operator"),
    [
        ("nn.softmax(reshape(%x, newshape=[2, 18]))", "Softmax"),
        (f"nn.batch_matmul({MATRICES}, {MATRICES}, transpose_b=False)", "MatMul"),
    ],
)
def test_reshapes_around_a_call_may_be_left_to_onnxs_operator(body, operator):
    text = f"def @main(%x: Tensor[(2, 2, 3, 3), float32]) {{ reshape({body}, newshape=[2, 2, 3, 3]) }}"
    assert [operator] in [operators(each.graph) for each in spellings_of(text, CUBES)]


def test_fixed_sizes_are_left_open_at_times():
    models = spellings_of("def @main(%x: Tensor[(2, 3), float32]) { reshape(%x, newshape=[3, 1, 2]) }", X)

    def fixed(end):
        return [each.HasField("dim_value") for each in end.type.tensor_type.shape.dim]

    seen = [(fixed(each.graph.input[0]), any(fixed(each.graph.output[0]))) for each in models]
    assert all(each in seen for each in [([True, True], True), ([True, True], False), ([False, True], False)])


def test_no_inner_type_says_that_a_slice_keeps_an_open_size():
    module = parse("def @main(%x: Tensor[(n), float32]) { abs(strided_slice(%x, begin=[1], end=[3])) }")
    models = [ONNX.export_spelled(module, spelling) for spelling in range(150)]
    assert sum(each.opset_import[0].version == 10 for each in models) > 2
    for model in models:
        [given] = model.graph.input[0].type.tensor_type.shape.dim
        sliced = {node.output[0] for node in model.graph.node if node.op_type == "Slice"}
        for each in [each for each in model.graph.value_info if each.name in sliced]:
            assert given not in each.type.tensor_type.shape.dim


def test_no_inner_type_says_that_uneven_parts_of_a_sequence_have_one_size():
    module = parse("def @main(%x: Tensor[(3), float32]) { split(%x, indices_or_sections=[1]) }")
    graphs = [ONNX.export_spelled(module, spelling).graph for spelling in range(60)]
    typed = [each for each in graphs if each.value_info and "SequenceAt" in operators(each)]
    assert typed
    assert not any("unk__" in onnx.printer.to_text(each) for each in typed)


@pytest.mark.parametrize(("rows", "said"), [("1", False), ("n", False), ("2", True)])
def test_a_dilated_window_that_may_hold_only_padding_is_declined(rows, said):
    pool = "nn.avg_pool2d(%x, pool_size=[2, 2], padding=[1, 1], dilation=[2, 2])"
    module = parse(f"def @main(%x: Tensor[(1, 1, {rows}, 5), float32]) {{ {pool} }}")
    with nullcontext() if said else pytest.raises(Unsupported):
        ONNX.export(module)
