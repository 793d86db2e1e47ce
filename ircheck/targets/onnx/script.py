"""A script that shows a failure with ONNX, NumPy and the guilty tool alone."""

from contextlib import suppress
from typing import Any

import numpy as np
import onnx
import onnx.reference

from ircheck.ir.values import Value
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.kit.pipelines import Listing
from ircheck.targets.kit.scripts import Script, array_code
from ircheck.targets.onnx.exporting import to_onnx
from ircheck.targets.onnx.importing import fed_inputs
from ircheck.targets.onnx.optimizers import OPTIMIZERS, SAVED, SAVED_LEVEL
from ircheck.targets.onnx.runtime import LEVELS, OFF, tensors_in

_IMPORTS = {
    "onnx": "import onnx",
    "inline_local_functions": "from onnx.inliner import inline_local_functions",
    "ReferenceEvaluator": "from onnx.reference import ReferenceEvaluator",
}
_LISTINGS = {name: Listing(each.code, "") for name, each in OPTIMIZERS.items()}
_NO_TELEMETRY = (
    '# This has to come before anything imports ONNX Runtime.\nos.environ["ORT_DISABLE_TELEMETRY"] = "1"'
)
_CHECKED = "onnx.checker.check_model(model, full_check=True)"
_CALLS_FIT = "# The checker does not see whether a call suits its function.\ninline_local_functions(model)"
_AS_BYTES = '''

def store_as_bytes(graph):
    """As exporters do. The parser lists each tensor's numbers."""
    attributes = [each for node in graph.node for each in node.attribute]
    held = [each.t for each in attributes if each.HasField("t")]
    for tensor in [*getattr(graph, "initializer", ()), *held]:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    for each in attributes:
        if each.HasField("g"):
            store_as_bytes(each.g)


for graph in (model.graph, *model.functions):
    store_as_bytes(graph)'''
_LOAD = """

def load(model, level, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_to
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

"""
_SAVED = f"""def saved(model):
    with tempfile.TemporaryDirectory() as folder:
        load(model, "{SAVED_LEVEL}", f"{{folder}}/optimized.onnx")
        return onnx.load(f"{{folder}}/optimized.onnx")

"""
_ENDS = """

def ends(model):
    constants = {each.name for each in model.graph.initializer}
    return {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}, {
        each.name: each.type.tensor_type for each in model.graph.output
    }


inputs, outputs = ends(model)"""
_SAME_ENDS = """new_inputs, new_outputs = ends(model)
assert list(new_outputs) == list(outputs), f"the outputs are now {list(new_outputs)}"
assert list(new_inputs) == [name for name in inputs if name in new_inputs], list(new_inputs)
for name, new in (new_inputs | new_outputs).items():
    old = (inputs | outputs)[name]
    assert (old.elem_type, len(old.shape.dim)) == (new.elem_type, len(new.shape.dim)), (name, old, new)
    for a, b in zip(old.shape.dim, new.shape.dim, strict=True):
        if a.HasField("dim_value") and b.HasField("dim_value"):
            assert a == b, (name, old, new)"""
_RUN = """

def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})

"""


class _OnnxScript(Script):
    def expect(self, path: str, expected: Value) -> None:
        """A run gives a flat list."""
        for at, tensor in enumerate(tensors_in(expected)):
            super().expect(f"{path}[{at}]", tensor)


def write_script(case: Reproducer) -> str:
    model = to_onnx(case.module, case.spelling)
    level = LEVELS.get(case.target or "")
    # With no pass to blame, what failed is the runtime that judges the results.
    runtimes = SAVED in case.passes or not case.passes
    if case.target and not level and (runtimes or not _suits_the_reference(model, case)):
        level = OFF
    tools = [OPTIMIZERS[name] for name in case.passes if name in OPTIMIZERS] + [OPTIMIZERS[SAVED]] * bool(
        level
    )
    packages = sorted({each.package for each in tools})
    versions = dict.fromkeys([*[each.version for each in tools], f"onnx {onnx.__version__}"])
    script = _OnnxScript(case, ", ".join(versions), {"tempfile": "import tempfile", **_IMPORTS})
    script.add(_NO_TELEMETRY, *[f"import {each}" for each in packages])
    script.add(*[_LOAD] * ("onnxruntime" in packages), *[_SAVED] * (SAVED in case.passes))
    text = onnx.printer.to_text(model).replace(" \n", "\n")
    # Our exporter writes no name that holds a quote or a backslash.
    script.add(f"\nmodel = onnx.parser.parse_model('''\n{text}\n''')")
    script.add(*[_AS_BYTES] * _holds_bytes(model), _CHECKED)
    about_ends = case.kind == "ill-formed" and ("input" in case.title or "output" in case.title)
    script.add(*[_ENDS] * about_ends)
    for name in case.passes:
        code = script.pass_code(name, _LISTINGS)
        script.add(f"model = {code}(model)" if name in case.origins else f"model = {code}")
        # The runtime saves operators that the checker does not know.
        checked = name != SAVED or case.kind == "ill-formed"
        script.add(*[_SAME_ENDS] * about_ends, *[_CHECKED] * checked)
        script.add(*[_CALLS_FIT] * bool(case.kind == "ill-formed" and model.functions))
    if case.target:
        script.add(f'session = load(model, "{level}")' if level else "session = ReferenceEvaluator(model)")
        script.add(*[_RUN] * bool(case.passes))
        call = "run({{{}}})" if case.passes else "session.run(None, {{{}}})"
        script.run(
            lambda args: call.format(
                ", ".join(f'"{k}": {array_code(v)}' for k, v in _feeds(model, args).items())
            )
        )
    return script.text()


def _feeds(model: onnx.ModelProto, args: tuple[Value, ...]) -> dict[str, np.ndarray]:
    return dict(zip([each.name for each in fed_inputs(model.graph)], tensors_in(args), strict=True))


def _holds_bytes(model: onnx.ModelProto) -> bool:
    return "raw_data:" in str(model)


def _suits_the_reference(model: onnx.ModelProto, case: Reproducer) -> bool:
    """Whether ONNX's own evaluator gives just what is expected of the source, so that it can be the judge."""
    with suppress(Exception), np.errstate(all="ignore"):
        evaluator: Any = onnx.reference.ReferenceEvaluator(model)
        for args, expected in case.runs:
            for got, wanted in zip(
                evaluator.run(None, _feeds(model, args)), tensors_in(expected), strict=True
            ):
                slack = case.reach(wanted) if case.reach and wanted.dtype.kind not in "biu" else 0
                near = (got == wanted) | (abs(np.float64(got) - np.float64(wanted)) <= slack)
                if (got.dtype, got.shape) != (wanted.dtype, wanted.shape) or not near.all():
                    return False
        return True
    return False
