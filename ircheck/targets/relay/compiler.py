"""Relay behind the interface of an outside compiler."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ircheck.choices import Choices
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget, Hooks, Returned, Run
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS, hazards
from ircheck.targets.compiler import Compiler, Fault, Plan, Reproducer
from ircheck.targets.imported import run_imported
from ircheck.targets.interface import EVERYTHING, FEATURES, Executable, Support
from ircheck.targets.relay import errors
from ircheck.targets.relay.passes import TRANSFORMS, draw_plans
from ircheck.targets.relay.reading import read_module, read_value
from ircheck.targets.relay.remote import Answer, Remote, RemoteError
from ircheck.targets.relay.script import write_script
from ircheck.targets.relay.writing import write_module
from ircheck.text import value_to_json

# Passes evaluate constants with TVM's kernels, so these hold on the import path too.
_UNDEFINED = frozenset(hazards.HAZARDS)
# Generated programs bind the result of nn.dropout, which no build takes.
_BUILT = Support(without=frozenset(f"nn.dropout {dtype}" for dtype in OPERATORS["nn.dropout"].dtypes))
_SUPPORT = {
    "relay": EVERYTHING,
    "relay-interp": _BUILT,
    "relay-vm": _BUILT & Support(features=frozenset(FEATURES) - {"ref"}),
    "relay-import": EVERYTHING,
}


@dataclass(frozen=True, slots=True)
class Recipe:
    """A module on the far side, which can always make it again, just as a standalone script does."""

    text: str
    passes: tuple[str, ...] = ()
    fingerprint: int | None = None
    problem: Fault | None = None


class Relay(Compiler[Recipe]):
    """Outside `draw_plans`, `relay` is TVM's interpreter: the one engine that runs the whole language."""

    name = "relay"
    default_target = "relay-import"

    def __init__(self, remote: Remote, version: str) -> None:
        self._remote = remote
        self._version = version
        self.targets = {name: self.new_target(name, each, _UNDEFINED) for name, each in _SUPPORT.items()}
        # Any pass that folds a constant rounds as TVM's kernels do, and not as ours.
        self.passes = {
            name: self.new_pass(name, functools.partial(self._rewrite, name), each.description, True)
            for name, each in TRANSFORMS.items()
        }

    def export(self, module: Module) -> Recipe:
        return self._examined(Recipe(write_module(module)))

    def import_(self, ir: Recipe) -> Module:
        if ir.problem:
            raise ir.problem
        return read_module(self._ask("show", ir).result)

    def problem(self, ir: Recipe) -> Fault | None:
        return ir.problem

    def same(self, before: Recipe, after: Recipe) -> bool:
        return before.fingerprint == after.fingerprint

    def build(self, target: str, ir: Recipe, source: Module) -> Executable:
        if target == "relay-import":
            return functools.partial(run_imported, self.import_(ir))
        kind = "vm" if target == "relay-vm" else "debug"

        def run(args: Sequence[Value], budget: Budget, hooks: Hooks) -> Run:
            given = self._ask("run", ir, kind=kind, args=[value_to_json(arg) for arg in args]).result
            return Run(Returned(read_value(given, source.main.result_type, source)))

        self._ask("build", ir, kind=kind)
        return run

    def explain(self, error: Exception) -> Exception:
        """Each request has explained its own error already."""
        return error

    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        return draw_plans(choose, target, passes)

    def script(self, reproducer: Reproducer) -> str:
        return write_script(reproducer, self._version)

    def _rewrite(self, name: str, ir: Recipe) -> Recipe:
        return self._examined(Recipe(ir.text, (*ir.passes, name)))

    def _examined(self, ir: Recipe) -> Recipe:
        answer = self._ask("examine", ir)
        if "problem" in answer.result:
            problem = errors.fault("ill-formed", answer.result["problem"], answer.output)
            return Recipe(ir.text, ir.passes, problem=problem)
        return Recipe(ir.text, ir.passes, answer.result["hash"])

    def _ask(self, do: str, ir: Recipe, **more: Any) -> Answer:
        passes = [[TRANSFORMS[name].name, dict(TRANSFORMS[name].options)] for name in ir.passes]
        try:
            return self._remote.ask(do, text=ir.text, passes=passes, **more)
        except RemoteError as error:
            raise errors.explain(error) from None
