"""The format's IR: Python source, with the user's passes that its graphs will go through."""

import itertools
import sys
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch

from ircheck.ir.dtypes import NUMPY_DTYPE, dtype_of
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned, Run
from ircheck.ir.values import Data, Value
from ircheck.targets.kit import Fault
from ircheck.targets.torch.exporting import Source
from ircheck.targets.torch.exporting.style import Style

FILE_NAME = "<program"
_loadings = itertools.count()


@dataclass(frozen=True, slots=True, eq=False)
class GraphPass:
    """A user's code. A `backend` is called as `torch.compile` calls one; the others get the graph alone."""

    name: str
    function: Callable[..., Any]
    level: Literal["dynamo", "aten", "backend"]


@dataclass(slots=True, eq=False)
class Program:
    module: Module
    style: Style
    source: Source
    passes: tuple[GraphPass, ...] = ()
    # Whether the passes change its graphs, once somebody has asked.
    rewritten: bool | None = None
    # Then, the code of the first graph that they change: before, and after if they make a graph.
    change: tuple[str, str] | None = None


def _branch(
    condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any], operands: tuple[()]
) -> Any:
    """`torch.cond` would call Dynamo."""
    return then() if condition else otherwise()


class Loaded:
    """The source, run as a module. With no decorator, nothing in it is compiled."""

    def __init__(self, source: Source, compiled: Callable[[Any], Any] | None = None) -> None:
        self._source = source
        # Dynamo looks a function's globals up by the module's name.
        self._module = sys.modules["ircheck_program"] = types.ModuleType("ircheck_program")
        self._names = vars(self._module)
        self._names.update(compiled=compiled or (lambda f: f), cond=torch.cond if compiled else _branch)
        # It remembers which sizes have varied by the file's name.
        exec(compile(source.text, f"{FILE_NAME} {next(_loadings)}>", "exec"), self._names)
        self._constructors = {self._names[made]: name for name, made in source.classes.items()}

    def run(self, args: Sequence[Value]) -> Run:
        sys.modules[self._module.__name__] = self._module
        result = self._names["run"](*map(self._theirs, args))
        return Run(Returned(self._ours(result)), tuple(map(self._ours, self._names.get("printed", ()))))

    def _theirs(self, value: Value) -> Any:
        if isinstance(value, Data):
            return self._names[self._source.classes[value.constructor]](*map(self._theirs, value.fields))
        if isinstance(value, tuple):
            return tuple(map(self._theirs, value))
        assert isinstance(value, np.ndarray)
        dtype = dtype_of(value)
        if not value.ndim and dtype in self._source.numbers:
            return value.item()
        # PyTorch does not read NumPy's bfloat16.
        return torch.tensor(
            value.astype("float32") if dtype == "bfloat16" else value, dtype=getattr(torch, dtype)
        )

    def _ours(self, value: Any) -> Value:
        if name := self._constructors.get(type(value)):
            return Data(name, tuple([self._ours(getattr(value, field)) for field in value.__match_args__]))
        if isinstance(value, tuple):
            return tuple(map(self._ours, value))
        if isinstance(value, torch.Tensor):
            wide = value.float() if value.dtype == torch.bfloat16 else value
            return np.array(
                wide.detach().numpy(), NUMPY_DTYPE[str(value.dtype).removeprefix("torch.")], order="C"
            )
        if isinstance(value, bool | int | float):
            return np.array(value, "int32" if type(value) is int and -(2**31) <= value < 2**31 else None)
        what = f"a {type(value).__name__} in place of a value"
        raise Fault("wrong-result", what, f"the run gave {what}")
