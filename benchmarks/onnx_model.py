"""Checks a real ONNX model, and reduces wrong rewrites that are planted in an optimizer from it.

    python benchmarks/onnx_model.py MODEL.onnx [NAME...]

docs/reference/onnx-models.md has the figures for Xenova/all-MiniLM-L6-v2.
Times are CPU-seconds, workers included.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import onnxoptimizer
from onnx import helper, numpy_helper

from ircheck.targets.onnx import onnx_pass


def _makers(model: onnx.ModelProto) -> dict[str, onnx.NodeProto]:
    return {name: node for node in model.graph.node for name in node.output}


def _fed_by(model: onnx.ModelProto, op_type: str, *before: str) -> list[onnx.NodeProto]:
    """The nodes of a type whose first input is made by this chain of others."""
    makers, found = _makers(model), []
    for node in model.graph.node:
        chain = [node]
        while len(chain) <= len(before) and chain[-1].input and chain[-1].input[0] in makers:
            chain.append(makers[chain[-1].input[0]])
        if [each.op_type for each in chain] == [op_type, *before]:
            found.append(node)
    return found


@onnx_pass
def drops_scale(model: onnx.ModelProto) -> onnx.ModelProto:
    """Folds a division into the product before it, and forgets the divisor."""
    for node in _fed_by(model, "Div", "MatMul"):
        node.op_type = "Identity"
        del node.input[1]
    return onnxoptimizer.optimize(model)


@onnx_pass
def softmax_axis(model: onnx.ModelProto) -> onnx.ModelProto:
    """Fuses the mask into a softmax, on the wrong axis."""
    for node in _fed_by(model, "Softmax", "Add", "Div"):
        node.attribute[0].CopyFrom(helper.make_attribute("axis", node.attribute[0].i - 1))
    return onnxoptimizer.optimize(model)


@onnx_pass
def erf_as_tanh(model: onnx.ModelProto) -> onnx.ModelProto:
    """Takes one sigmoid curve for another."""
    for node in _fed_by(model, "Erf", "Div"):
        node.op_type = "Tanh"
    return onnxoptimizer.optimize(model)


@onnx_pass
def transposed_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Packs the square weights of a product that follows a reshape, the wrong way round."""
    stored = {each.name: each for each in model.graph.initializer}
    for node in _fed_by(model, "MatMul", "Reshape"):
        if (weights := stored.get(node.input[1])) and len(set(weights.dims)) == 1:
            weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).T, weights.name))
    return onnxoptimizer.optimize(model)


CHECKS = {
    "onnxruntime": ("--target", "onnxruntime"),
    **{name: ("--passes", f"onnx.{name}") for name in ("onnxoptimizer", "onnxscript", "onnxsim", "onnxslim")},
}
PLANTED = ("drops_scale", "softmax_axis", "erf_as_tanh", "transposed_weights")


def measure(*args: str) -> str:
    command = [sys.executable, "-m", "ircheck", *args]
    process = subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
    return f"exit {os.waitstatus_to_exitcode(status)}, {seconds:.0f} s, {megabytes} MB in its largest process"


def main(path: str, names: list[str]) -> None:
    model = str(Path(path).absolute())
    for name in names or (*CHECKS, *PLANTED):
        if name in CHECKS:
            print(f"check {name}: {measure('check', model, *CHECKS[name])}", flush=True)
            continue
        with tempfile.TemporaryDirectory() as folder:
            small, chosen = str(Path(folder, "small.onnx")), ("--passes", f"onnx_model:{name}")
            cost = measure("reduce", model, *chosen, "--out", small)
            left = [node.op_type for node in onnx.load(small).graph.node] if Path(small).exists() else []
            again = measure("check", small, *chosen).partition(",")[0]
            print(f"reduce {name}: {cost}; {len(left)} nodes {left}; check gives {again}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
