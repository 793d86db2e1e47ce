"""Runs models on ONNX Runtime's CPU provider, at each level of optimization."""

import functools
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ircheck.ir.dtypes import Array
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget, Hooks, Returned, Run
from ircheck.ir.types import TupleType, Type
from ircheck.ir.values import Value
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.onnx.errors import fault_of, refusal_of
from ircheck.targets.onnx.importing import fed_inputs

# The registry has done this too, unless this module was imported directly.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort

OFF = "ORT_DISABLE_ALL"
LEVELS = {
    "onnxruntime": "ORT_ENABLE_ALL",
    "onnxruntime-off": OFF,
    "onnxruntime-basic": "ORT_ENABLE_BASIC",
    "onnxruntime-extended": "ORT_ENABLE_EXTENDED",
    "onnxruntime-layout": "ORT_ENABLE_LAYOUT",
}
_PROVIDERS = ["CPUExecutionProvider"]
_INFO, _FATAL = 1, 4
# The log names only the transformer that holds these rules, but each can be switched off alone.
_RULES = """
    CastChainElimination CastElimination ClipQuantRewrite ConvAddFusion ConvBNFusion ConvMulFusion
    DivMulFusion EliminateDropout EliminateIdentity EliminateSlice ExpandElimination FuseReluClip
    GemmSumFusion GemmTransposeFusion MatMul_BatchNormalization_Fusion NoopElimination NotWhereFusion
    Pad_Fusion PreShapeNodeElimination ReluQuantRewrite UnsqueezeElimination
"""
# Switching one of these off stops nothing, since it runs again under another name.
_RERUNS = {"TransposeOptimizer": "TransposeOptimizer_CPUExecutionProvider"}
PROBE = '<ir_version: 8, opset_import: ["": 17]> probe (float x) => (float y) { y = Neg(x) }'


def with_reruns(names: Collection[str]) -> list[str]:
    return [*names, *[_RERUNS[each] for each in names if each in _RERUNS]]


def _load(model: bytes, level: str, off: Collection[str] = (), **settings: Any) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
    # Workers share the cores, and a process with threads cannot fork.
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL
    for name, value in settings.items():
        setattr(options, name, value)
    # With the fallback, it would print each error and try again.
    return ort.InferenceSession(
        model, options, _PROVIDERS, disabled_optimizers=set(with_reruns(off)), enable_fallback=False
    )


def session_of(model: onnx.ModelProto, level: str, off: Collection[str] = (), **settings: Any) -> Any:
    """Raises Fault or Unsupported. What it takes with no optimizations, it may not refuse with them."""
    try:
        return _load(model.SerializeToString(), level, off, **settings)
    except Exception as error:
        if re.search("Integer (division|modulo) by zero", str(error)):
            raise Unsupported("ONNX Runtime loads no division by zero, even in an untaken branch") from None
        if refusal := refusal_of(error):
            if level == OFF:
                raise refusal from None
            session_of(model, OFF)
        raise fault_of(error) from None


def saved_model(model: onnx.ModelProto, level: str, off: Collection[str] = ()) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "optimized.onnx")
        session_of(model, level, off, optimized_model_filepath=str(path))
        return onnx.load_model_from_string(path.read_bytes())


@functools.cache
def transformers() -> tuple[str, ...]:
    """The rules, and then each transformer that the runtime's log names."""
    with tempfile.TemporaryFile("w+") as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            _load(
                onnx.parser.parse_model(PROBE).SerializeToString(), "ORT_ENABLE_ALL", log_severity_level=_INFO
            )
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        log.seek(0)
        logged = re.findall(r"GraphTransformer (\w+) modified", log.read())
    named = [each for each in logged if "RuleBased" not in each and each not in _RERUNS.values()]
    return tuple(dict.fromkeys([*_RULES.split(), *named]))


def tensors_in(value: Value) -> list[Array]:
    if isinstance(value, tuple):
        return [tensor for each in value for tensor in tensors_in(each)]
    assert isinstance(value, np.ndarray)
    return [value]


def _nested(type_: Type, tensors: Iterator[Array]) -> Value:
    return (
        tuple([_nested(each, tensors) for each in type_.fields])
        if isinstance(type_, TupleType)
        else next(tensors)
    )


class Session:
    """An executable. It loads the model at its first run: a program that always traps need not load."""

    def __init__(self, level: str, off: Collection[str], model: onnx.ModelProto, source: Module) -> None:
        self._level = level
        self._off = off
        self._model = model
        self._source = source
        self._names = [each.name for each in fed_inputs(model.graph)]
        ends = (*fed_inputs(model.graph), *model.graph.output)
        if any(each.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16 for each in ends):
            raise Unsupported("ONNX Runtime neither takes nor gives arrays of bfloat16")

    @functools.cached_property
    def _session(self) -> Any:
        return session_of(self._model, self._level, self._off)

    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run:
        session, feeds = self._session, dict(zip(self._names, tensors_in(tuple(args)), strict=True))
        quiet = ort.RunOptions()
        quiet.log_severity_level = _FATAL
        try:
            results = session.run(None, feeds, quiet)
        except Exception as error:
            if refusal := refusal_of(error):
                if self._level == OFF:
                    raise refusal from None
                Session(OFF, (), self._model, self._source)(args, budget, hooks)
            raise fault_of(error) from None
        if not all(isinstance(each, np.ndarray) for each in results):
            raise Fault("wrong-result", "no tensor", "an output of the run is not a tensor")
        return Run(Returned(_nested(self._source.main.result_type, iter(results))))
