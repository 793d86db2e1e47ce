"""Runs a module once, from Python."""

from collections.abc import Sequence
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.names import unknown_name
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Budget, Hooks
from ircheck.ir.values import Value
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
    return TARGETS[engine].compile(module)(values, budget, hooks).result()
