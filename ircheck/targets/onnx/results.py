"""Runs what an optimizer made, so that no bug of whatever runs it is laid at the optimizer's door."""

import functools
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import onnx

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import Array
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget, Hooks, Returned, Run, Trapped
from ircheck.ir.values import Value
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.imported import run_imported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.onnx.importing import from_onnx
from ircheck.targets.onnx.runtime import OFF, Session, tensors_in


class Result:
    """An executable. Our interpreter has the last word on the imported model.

    Importing is slow, so ONNX Runtime goes first, with no optimizations, and is believed if it gives just
    what the source does. It also stands in where the model cannot be imported.
    """

    def __init__(self, model: onnx.ModelProto, source: Module) -> None:
        self._model = model
        self._source = source

    @functools.cached_property
    def _session(self) -> Session:
        return Session(OFF, (), self._model, self._source)

    @functools.cached_property
    def _imported(self) -> Module | None:
        with suppress(Unsupported):
            return from_onnx(self._model, self._source)
        return None

    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run:
        pairs = None
        with suppress(Unsupported, Fault):
            run = self._session(args, budget, hooks)
            pairs = _paired(run, interpret(self._source, args, budget))
            if pairs and all(np.array_equal(x, y, equal_nan=x.dtype.kind == "f") for x, y in pairs):
                return run
        if not self._imported:
            return self._session(args, budget, hooks)
        ours = run_imported(self._imported, args, budget, hooks)
        # The import has the source's type, so it traps on another shape. The runtime shows which.
        reshaped = pairs and any(x.shape != y.shape for x, y in pairs)
        return run if reshaped and isinstance(ours.outcome, Trapped) else ours


def _paired(left: Run, right: Run) -> list[tuple[Array, Array]] | None:
    if not (isinstance(left.outcome, Returned) and isinstance(right.outcome, Returned)):
        return None
    return list(zip(tensors_in(left.outcome.value), tensors_in(right.outcome.value), strict=True))
