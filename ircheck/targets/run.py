"""Runs a module once, from Python."""

from collections import UserDict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ircheck.ir.errors import InputError
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.names import unknown_name
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Backend, Budget, Frame, Hooks
from ircheck.ir.values import Value, detached
from ircheck.targets.engines import TARGETS


def run(
    module: Module,
    args: Sequence[Any] = (),
    engine: str = "interp",
    *,
    budget: Budget = DEFAULT_BUDGET,
    hooks: Hooks = NO_HOOKS,
) -> Value:
    """The value of `@main` on `interp`, `pe` (then DCE) or `llvm`. Raises `Trap` or `BudgetExhausted`."""
    if engine not in TARGETS:
        raise unknown_name("engine", engine, TARGETS)
    if "main" not in module.functions:
        raise InputError("the module has no @main to run")
    values = [as_value(arg) for arg in args]
    require_fit(values, module.main.type.params, module, "@main")
    # Engines share arrays freely: with the module's constants, the arguments and each other.
    finished = TARGETS[engine].compile(module)(values, budget, _on_copies(hooks))
    # The run may have written a constant to a ref among the arguments.
    detached(tuple([each for each in values if not isinstance(each, np.ndarray)]))
    return detached(finished.result())


def _on_copies(hooks: Hooks) -> Hooks:
    def debug(value: Value, stack: Sequence[Frame]) -> None:
        assert hooks.debug
        hooks.debug(detached(value), [Frame(each.function, _Copying(each.locals)) for each in stack])

    def on_copies(backend: Backend) -> Backend:
        return lambda name, args: detached(backend(name, [detached(each) for each in args]))

    return Hooks(hooks.debug and debug, {name: on_copies(each) for name, each in hooks.backends.items()})


class _Copying(UserDict[str, Value]):
    """Copies only what the hook looks at."""

    def __init__(self, values: Mapping[str, Value]) -> None:
        self.data = dict(values)

    def __getitem__(self, name: str) -> Value:
        return detached(self.data[name])
