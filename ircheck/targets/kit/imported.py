"""Runs a module that was read back from an outside compiler."""

from collections.abc import Sequence

from ircheck.interpreter import interpret
from ircheck.ir.nodes import Module
from ircheck.ir.runs import NO_HOOKS, Budget, Exhausted, Hooks, Run
from ircheck.ir.values import Value
from ircheck.llvm import compile_module

_BRIEF_STEPS = 2_000


def run_imported(module: Module, args: Sequence[Value], budget: Budget, hooks: Hooks) -> Run:
    """The interpreter's run, except that native code uses up a large budget.

    The interpreter would take so long over an endless loop that it passed for a hang of the compiler.
    """
    if budget.steps > _BRIEF_STEPS:
        brief = interpret(module, args, Budget(_BRIEF_STEPS, budget.memory))
        if brief.outcome == Exhausted("steps"):
            native = compile_module(module)(args, budget)
            # Memory counts too: an endless loop may fill it first, and the interpreter would be as slow.
            if isinstance(native.outcome, Exhausted):
                return native
        elif hooks is NO_HOOKS:
            return brief
    return interpret(module, args, budget, hooks)
