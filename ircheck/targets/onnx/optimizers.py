"""The optimizers, each with the Python that runs it and the rules that it can switch off."""

import functools
import importlib
import importlib.metadata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any
from unittest import mock

import onnx

from ircheck.ir.errors import InputError
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.onnx import runtime

SAVED = "onnx.onnxruntime"
# Above this, the saved model holds operators that suit only this processor.
SAVED_LEVEL = "ORT_ENABLE_EXTENDED"
_FOLDING, _INFERENCE = "constant_folding", "shape_inference"
# onnxscript evaluates no node that has a larger input.
_SCRIPT_UNFOLDED = {"input_size_limit": -1}


@dataclass(frozen=True, slots=True)
class Optimizer:
    package: str
    description: str
    # An expression of `model`, for a standalone script. `run` does the same when nothing is switched off.
    code: str
    # Each gets the imported package.
    run: Callable[[Any, onnx.ModelProto, Collection[str]], Any]
    switches: Callable[[Any], Sequence[str]]
    how_to_switch_off: Callable[[str], str]

    @property
    def tool(self) -> Any:
        try:
            return importlib.import_module(self.package)
        except ModuleNotFoundError as error:
            raise InputError(f"{error}. pip install '.[onnx]' in ircheck's checkout brings it.") from None

    @property
    def version(self) -> str:
        return f"{self.package} {importlib.metadata.version(self.package)}"

    def rewrite(self, off: Collection[str], model: onnx.ModelProto) -> Any:
        return self.run(self.tool, model, off)


def _script_rules(tool: Any) -> list[tuple[str, Any]]:
    """onnxscript has no public list of its rules, and no option to leave one out."""
    rules = getattr(tool.rewriter, "_DEFAULT_REWRITE_RULES", ())
    return [(rule.name or rule._replacement_pattern._function.__name__, rule) for rule in rules]


def _script(tool: Any, model: onnx.ModelProto, off: Collection[str]) -> Any:
    if not off:
        return tool.optimizer.optimize(model)
    # It refuses an empty list of rules.
    idle = tool.rewriter.pattern.RewriteRule(lambda op, x: op.NoSuchOperator(x), lambda op, x: x)
    kept = (idle, *[rule for name, rule in _script_rules(tool) if name not in off])
    with mock.patch.object(tool.rewriter, "_DEFAULT_REWRITE_RULES", kept):
        return tool.optimizer.optimize(model, **(_SCRIPT_UNFOLDED if _FOLDING in off else {}))


def _how_in_script(switch: str) -> str:
    if switch == _FOLDING:
        return f"onnxscript.optimizer.optimize(model, {_keywords(_SCRIPT_UNFOLDED)})"
    return f"it has no option for that: call onnxscript.rewriter.rewrite with rules other than {switch}"


def _sim_options(off: Collection[str]) -> dict[str, Any]:
    rules = sorted(set(off) - {_FOLDING, _INFERENCE})
    return {f"skip_{each}": True for each in (_FOLDING, _INFERENCE) if each in off} | (
        {"skipped_optimizers": rules} if rules else {}
    )


@functools.cache
def _sim_switches(tool: Any) -> Sequence[str]:
    # Its own passes are registered by its first run.
    tool.simplify(onnx.parser.parse_model(runtime.PROBE), certify=False)
    rules = tool.onnxsim_cpp2py_export._list_optimizers()
    return (*rules, "fuse_matmul_add_bias_into_gemm_batched", _INFERENCE, _FOLDING)


def _slim_options(off: Collection[str]) -> dict[str, Any]:
    steps = importlib.import_module("onnxslim.core").OptimizationSettings.keys()
    options = {
        "skip_optimizations": sorted(each for each in off if each in steps),
        "skip_fusion_patterns": sorted(each for each in off if each not in (*steps, _INFERENCE)),
        "no_shape_infer": _INFERENCE in off,
    }
    return {key: value for key, value in options.items() if value}


def _slim_switches(tool: Any) -> Sequence[str]:
    steps = importlib.import_module("onnxslim.core").OptimizationSettings.keys()
    patterns = tool.core.pattern.registry.get_fusion_patterns()
    return (_INFERENCE, *[each for each in steps if each != "graph_fusion"], *patterns)


def _saved(tool: Any, model: onnx.ModelProto, off: Collection[str]) -> onnx.ModelProto:
    try:
        return runtime.saved_model(model, SAVED_LEVEL, off)
    except Fault:
        try:
            runtime.session_of(model, runtime.OFF)
        except Fault:
            raise Unsupported("ONNX Runtime fails to load it even with no optimizations") from None
        raise


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in options.items())


OPTIMIZERS = {
    "onnx.onnxscript": Optimizer(
        "onnxscript",
        "onnxscript's optimizer, which PyTorch's exporter runs",
        "onnxscript.optimizer.optimize(model)",
        _script,
        lambda tool: [_FOLDING, *dict(_script_rules(tool))],
        _how_in_script,
    ),
    "onnx.onnxsim": Optimizer(
        "onnxsim",
        "ONNX Simplifier",
        "onnxsim.simplify(model, certify=False)[0]",
        lambda tool, model, off: tool.simplify(model, certify=False, **_sim_options(off))[0],
        _sim_switches,
        lambda rule: f"onnxsim.simplify(model, {_keywords(_sim_options([rule]))})",
    ),
    "onnx.onnxslim": Optimizer(
        "onnxslim",
        "OnnxSlim",
        "onnxslim.slim(model)",
        lambda tool, model, off: tool.slim(model, **_slim_options(off)),
        _slim_switches,
        lambda rule: f"onnxslim.slim(model, {_keywords(_slim_options([rule]))})",
    ),
    "onnx.onnxoptimizer": Optimizer(
        "onnxoptimizer",
        "ONNX Optimizer's default passes",
        "onnxoptimizer.optimize(model)",
        lambda tool, model, off: tool.optimize(
            model, [each for each in tool.get_fuse_and_elimination_passes() if each not in off]
        ),
        lambda tool: tool.get_fuse_and_elimination_passes(),
        lambda rule: (
            "onnxoptimizer.optimize(model, "
            f"[each for each in onnxoptimizer.get_fuse_and_elimination_passes() if each != {rule!r}])"
        ),
    ),
    SAVED: Optimizer(
        "onnxruntime",
        "The model that ONNX Runtime saves after its extended optimizations",
        "saved(model)",
        _saved,
        lambda tool: runtime.transformers(),
        lambda name: (
            f"onnxruntime.InferenceSession(model, disabled_optimizers={runtime.with_reruns([name])})"
        ),
    ),
}
