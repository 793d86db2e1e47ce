"""`check` and `reduce` on a user's own model."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.in_process import ircheck

from ircheck.targets.onnx.cutting import reduce_model

LAYER = """
    "/{0}/dense" = MatMul({1}, w)
    "/{0}/shape" = Shape("/{0}/dense")
    "/{0}/same" = Reshape("/{0}/dense", "/{0}/shape")
    "/{0}/soft" = {2}("/{0}/same")
    "/{0}/kept" = Mul("/{0}/soft", weight)
    h{0} = Add("/{0}/kept", {1})
"""
# No export of ours holds a Softsign, so only the model as it was written shows these.
PASSES = """
from ircheck.targets.onnx import onnx_pass

def is_open(model):
    return any(dim.dim_param for each in model.graph.input for dim in each.type.tensor_type.shape.dim)

@onnx_pass
def wrong(model):
    reshaped = {node.output[0] for node in model.graph.node if node.op_type == "Reshape"}
    for node in model.graph.node:
        if node.op_type == "Softsign" and node.input[0] in reshaped:
            node.op_type = "Tanh"
    return model

@onnx_pass
def wrong_if_open(model):
    return wrong.rewrite(model) if is_open(model) else model
"""


@pytest.fixture
def folder(tmp_path):
    layers = [LAYER.format(at + 1, f"h{at}", name) for at, name in enumerate(["Relu", "Softsign", "Tanh"])]
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
    g (int64[batch, words] ids, int64[batch, words] mask) => (float[batch, words, 12] h3)
    <int64[1] last = {{2}}> {{
        h0 = Gather(table, ids)
        flags = Cast<to = 1>(mask)
        weight = Unsqueeze(flags, last)
        {"".join(layers)}
    }}""")
    random = np.random.default_rng(0)
    for name, shape in (("table", (6000, 12)), ("w", (12, 12))):
        model.graph.initializer.append(numpy_helper.from_array(random.normal(size=shape).astype("f"), name))
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "mine.py").write_text(PASSES)
    return tmp_path


def operators(model):
    return [node.op_type for node in model.graph.node]


def test_a_model_with_tokens_and_a_mask_is_judged_on_every_input(folder):
    assert (
        ircheck("check", "model.onnx", "--target", "onnxruntime", cwd=folder).stdout == "1 file: 1 passed\n"
    )


def test_a_model_that_the_checker_refuses_is_bad_input(tmp_path):
    text = '<ir_version: 10, opset_import: ["": 18]> g (float[3] x) => (float[4] y) { y = Neg(x) }'
    (tmp_path / "stale.onnxtxt").write_text(text)
    done = ircheck("check", "stale.onnxtxt", "--target", "onnxruntime", cwd=tmp_path, status=2)
    assert "own checker refuses it" in done.stdout + done.stderr


def test_an_opset_that_the_runtime_lacks_is_no_crash(tmp_path):
    text = '<ir_version: 10, opset_import: ["": 99]> g (float[3] x) => (float[3] y) { y = Neg(x) }'
    (tmp_path / "new.onnxtxt").write_text(text)
    done = ircheck("check", "new.onnxtxt", "--target", "onnxruntime", cwd=tmp_path, status=3)
    assert "lacks the model's opset" in done.stdout


def test_an_optimizers_own_name_leads_to_ours(folder):
    done = ircheck("check", "model.onnx", "--passes", "onnxsim", cwd=folder, status=2)
    assert "did you mean onnx.onnxsim?" in done.stderr


def test_check_names_the_guilty_rule(folder, monkeypatch):
    tool = pytest.importorskip("onnxoptimizer")

    def optimize(model, passes):
        for node in model.graph.node if "fuse_qkv" in passes else ():
            node.op_type = node.op_type.replace("Softsign", "Tanh")
        return model

    monkeypatch.setattr(tool, "optimize", optimize)
    printed = ircheck("check", "model.onnx", "--passes", "onnx.onnxoptimizer", cwd=folder, status=1).stdout
    assert "wrong-result by fuse_qkv" in printed
    assert "to switch fuse_qkv off: onnxoptimizer.optimize(" in printed


def test_the_printed_model_is_small_and_fails_again(folder):
    text = ircheck("reduce", "model.onnx", "--passes", "mine:wrong", cwd=folder).stdout
    assert operators(onnx.parser.parse_model(text)) == ["Reshape", "Softsign"]
    (folder / "small.onnxtxt").write_text(text)
    ircheck("check", "small.onnxtxt", "--passes", "mine:wrong", cwd=folder, status=1)


def test_sizes_stay_open_if_the_failure_needs_that(folder):
    ircheck("reduce", "model.onnx", "--passes", "mine:wrong_if_open", "--out", "small.onnx", cwd=folder)
    assert operators(onnx.load(folder / "small.onnx")) == ["Shape", "Reshape", "Softsign"]
    ircheck("check", "small.onnx", "--passes", "mine:wrong_if_open", cwd=folder, status=1)


def test_a_command_gets_onnx_files(folder):
    text = ircheck("reduce", "model.onnx", "--command", "grep -q Softsign", cwd=folder).stdout
    assert operators(onnx.parser.parse_model(text)) == ["Softsign"]


def test_what_a_subgraph_reads_and_a_node_calls_is_kept():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18, "own": 1]>
    g (float[2] x, bool c) => (float[2] y) {
        a = own.unused(x)
        b = If<then_branch = t () => (float[2] r) { r = own.used(a) },
               else_branch = e () => (float[2] s) { s = Abs(x) }>(c)
        y = Exp(b)
    }
    <domain: "own", opset_import: ["": 18]> used (v) => (w) { w = Neg(v) }
    <domain: "own", opset_import: ["": 18]> unused (v) => (w) { w = Sin(v) }""")
    small = reduce_model(model, [(np.float32([1, 2]), np.array(True))], lambda each: "If" in operators(each))
    onnx.checker.check_model(small, full_check=True)
    assert (operators(small), [each.name for each in small.functions]) == (["If"], ["used"])
