"""A user's pass is held to ordinary arithmetic, also in a format that leaves it open."""

import json

import pytest
from support.command import ircheck

ONNX = """
from ircheck.targets.onnx import onnx_pass

def flip(model):
    made = {node.output[0]: node for node in model.graph.node}
    for node in model.graph.node:
        if node.op_type == "Not" and made[node.input[0]].op_type == "Less":
            node.op_type, node.input[:] = "GreaterOrEqual", made[node.input[0]].input
    return model

wrong = onnx_pass(flip)
excused = onnx_pass(flip, assumes=["non-finite"])
"""
TORCH = """
import operator
from ircheck.targets.torch import fx_pass

def swap(module):
    for node in module.graph.nodes:
        if "neg" in str(node.target):
            node.op, node.target, node.args = "call_function", operator.sub, node.args[0].args[::-1]

wrong = fx_pass(swap)
excused = fx_pass(swap, assumes=["zero-sign"])
idle = fx_pass(lambda module: None, "idle")
"""


def write(folder, source, body, *pairs):
    (folder / "mine.py").write_text(source)
    cases = [{"args": [{"dtype": "float32", "shape": [], "data": [x]} for x in pair]} for pair in pairs]
    lines = [f"// case: {json.dumps(case)}\n" for case in cases]
    (folder / "case.rly").write_text(f"{''.join(lines)}def @main(%x: float32, %y: float32) {{ {body} }}")


def check(folder, name, status=0):
    return ircheck("check", "case.rly", "--passes", f"mine.py:{name}", status=status, cwd=folder).stdout


@pytest.mark.parametrize(
    ("package", "source", "body", "pair", "message"),
    [
        ("onnxruntime", ONNX, "logical_not(%x < %y)", ("nan", 1), "expected True, got False"),
        ("torch", TORCH, "%x / negative(%x - %y)", (1, 1), "expected -inf, got inf"),
    ],
    ids=["onnx", "torch"],
)
def test_only_what_a_pass_assumes_excuses_it(tmp_path, package, source, body, pair, message):
    pytest.importorskip(package)
    write(tmp_path, source, body, (1, 2), pair)
    assert message in check(tmp_path, "wrong", status=1)
    assert "1 of their inputs skipped" in check(tmp_path, "excused")


def test_an_fx_pass_that_edits_no_graph_changed_nothing(tmp_path):
    pytest.importorskip("torch")
    write(tmp_path, TORCH, "%x - %y", (1, 2))
    assert "changed nothing" in check(tmp_path, "idle")
