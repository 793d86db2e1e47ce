"""Python for PyTorch as a format, with a back end for each stage of torch.compile."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch._dynamo

from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.ops import hazards
from ircheck.targets.interface import EVERYTHING, FEATURES, Executable, Support, Unsupported
from ircheck.targets.kit import Backend, Format, FormatPass, Reproducer
from ircheck.targets.torch import errors
from ircheck.targets.torch.dialect import DIALECT
from ircheck.targets.torch.exporting import CHOICES, SPELLING_SWITCHES, to_python
from ircheck.targets.torch.exporting.style import SCALARS, Style
from ircheck.targets.torch.program import GraphPass, Program
from ircheck.targets.torch.running import Running, is_rewritten
from ircheck.targets.torch.script import write_script
from ircheck.targets.torch.spellings import SPELLINGS
from ircheck.targets.torch.stages import (
    AOT,
    DECOMPOSED,
    DYNAMO,
    INDUCTOR,
    INDUCTOR_SWITCHES,
    PLAIN,
    STAGES,
    Stage,
    advice,
    operator_switches,
)

Subject = TypeVar("Subject", FormatPass, Backend)

# Each graph costs Inductor seconds, and a branch on a tensor ends a graph.
_ONE_GRAPH = Support(features=frozenset(FEATURES) - {"if", "recursion", "prelude"})
_GRAPH_SHARES = {PLAIN: 0.1, DYNAMO: 0.35, AOT: 0.6, DECOMPOSED: 0.6, INDUCTOR: 0.85}
_TOGETHER = 8


@dataclass(frozen=True, slots=True)
class _Attaching:
    """A user's pass can run only when Dynamo has a graph for it, so `rewrite` just adds it to the program."""

    pass_: GraphPass

    @property
    def function(self) -> Callable[..., Any]:
        """For a standalone script."""
        return self.pass_.function

    __wrapped__ = function

    def __call__(self, program: Program) -> Program:
        earlier = {each.level for each in program.passes}
        if "backend" in earlier or (earlier and ("aten" in earlier) != (self.pass_.level == "aten")):
            raise Unsupported("a pass after a back end, or passes of two levels")
        return Program(program.module, program.style, program.source, (*program.passes, self.pass_))


class Torch(Format[Program]):
    name = "torch"
    dialect = DIALECT
    default_target = DYNAMO
    known_findings = (Path(__file__).with_name("known-torch.toml"),)
    varies_spelling = True
    defers_passes = True
    operators_are_functions = True
    # Dynamo takes milliseconds for each operator.
    scout_halvings = 2
    # Inductor's first graph has a header built, and one run may compile dozens of graphs.
    extra_seconds = 80.0
    unsaid = frozenset(
        (hazards.ARANGE_LENGTH, hazards.DIVISION_OVERFLOW, hazards.EMPTY_EXTREME, hazards.REPEATED_INDEX,
         hazards.SHIFT_RANGE, hazards.WIDE_OVERFLOW, hazards.ZERO_SIGN)
    )  # fmt: skip

    def __init__(self) -> None:
        self.backends = {name: self._backend(Stage(name)) for name in STAGES}
        self.backends[self.name] = Backend(
            self.name, self, _build_any, together=_TOGETHER, graph_share=_GRAPH_SHARES[DECOMPOSED]
        )
        self._levels: dict[str, str] = {}

    def _backend(self, stage: Stage) -> Backend:
        return Backend(
            stage.name,
            self,
            functools.partial(_build, stage),
            supports=_ONE_GRAPH if stage.name == INDUCTOR else EVERYTHING,
            together=_TOGETHER if stage.name == INDUCTOR else 1,
            graph_share=_GRAPH_SHARES.get(stage.name),
        )

    def export(self, module: Module) -> Program:
        return self.export_spelled(module, 0)

    def export_spelled(self, module: Module, spelling: int) -> Program:
        return Program(module, Style(spelling), to_python(module, Style(spelling)))

    def source(self, ir: Program) -> str:
        return _text(ir)

    def change(self, before: Program, after: Program) -> tuple[str, str]:
        return (is_rewritten(after) and after.change) or (_text(before), "")

    def same(self, before: Program, after: Program) -> bool:
        return (_text(before), before.passes) == (_text(after), after.passes)

    def rewrote(self, before: Program, after: Program) -> bool:
        return _text(before) != _text(after) or (before.passes != after.passes and is_rewritten(after))

    def graph_pass(
        self, function: Any, name: str | None, level: Any, reorders_floats: bool, assumes: Collection[str]
    ) -> FormatPass:
        called = name or getattr(function, "__name__", None) or type(function).__name__
        if not callable(function):
            raise InputError(f"{called} is not a pass: it must be a function that takes a GraphModule")
        if level not in ("dynamo", "aten", "backend"):
            raise InputError(f'the level of {called} must be "dynamo" or "aten", got {level!r}')
        self._levels[called] = level
        return self.new_pass(
            called, _Attaching(GraphPass(called, function, level)), "", reorders_floats, assumes
        )

    def operators_for(self, name: str) -> tuple[str, ...]:
        words = [
            x for x in name.split(".") if x not in ("torch", "ops", "aten", "prims", "nn", "functional", "F")
        ]
        return SPELLINGS.operators_for(words[0].rstrip("_") if words else name)

    def plainer(self, target: str) -> Sequence[str]:
        stages = list(STAGES)
        return stages[: stages.index(target)] if target in STAGES else stages * (target == self.name)

    def build_together(
        self, target: str, programs: Sequence[tuple[Program, Sequence[tuple[Value, ...]]]]
    ) -> Mapping[int, Executable]:
        from ircheck.targets.torch.together import built_together

        chosen = [
            (at, x) for at, x in enumerate(programs) if target == INDUCTOR or _drawn_stage(x[0]) == INDUCTOR
        ]
        return built_together(dict(chosen))

    def switches(self, name: str) -> Sequence[str]:
        if name == INDUCTOR:
            # The other spellings are gone by the time that it gets a graph.
            return (*SCALARS.switches, *INDUCTOR_SWITCHES)
        return SPELLING_SWITCHES if name in STAGES else ()

    def is_in_play(self, switch: str, spelling: int) -> bool:
        return switch not in SPELLING_SWITCHES or switch in map(Style(spelling).switch, CHOICES)

    def finer_switches(self, name: str) -> Sequence[str]:
        return operator_switches(name)

    def without(self, subject: Subject, switches: frozenset[str]) -> Subject:
        if isinstance(subject, Backend) and subject.name in STAGES:
            return self._backend(Stage(subject.name, switches))
        return subject

    def how_to_switch_off(self, name: str, switch: str) -> str:
        if switch in SPELLING_SWITCHES:
            return f"it is right if the program is written without the spelling {switch}"
        return advice(switch)

    def explain(self, error: Exception) -> Exception:
        return errors.explain(error)

    def script(self, reproducer: Reproducer) -> str | None:
        target = reproducer.target or self.default_target
        if target == self.name:
            target = _drawn_stage(self.export_spelled(reproducer.module, reproducer.spelling))
        levels = [self._levels.get(name, "dynamo") for name in reproducer.passes]
        return write_script(reproducer, target, levels) if target in STAGES else None

    def prepare_worker(self) -> None:
        # The threads of a pool that the user's process started are not here, and would be waited for.
        torch.set_num_threads(1)
        config = torch._inductor.config
        # The second spares each worker the compiling of a test program.
        config.compile_threads, config.cpp.vec_isa_ok = 1, True
        # A cached graph would hide both a change to PyTorch and a part that is switched off.
        config.fx_graph_cache = torch._functorch.config.enable_autograd_cache = False
        # To time each graph's guards for its log, Dynamo flushes the CPU's caches: a fifth of all its work.
        torch._dynamo.guards.profile_guard_manager = lambda *args: 0.0


def _text(program: Program) -> str:
    options = ", ".join(f"{key}={value}" for key, value in program.source.options.items())
    return f"# compiled = torch.compile({options})\n{program.source.text}"


def _build(stage: Stage, program: Program, source: Module) -> Executable:
    if stage.name != DYNAMO and any(each.level != "dynamo" for each in program.passes):
        raise Unsupported(f"a back end or a pass on ATen graphs runs only with --target {DYNAMO}")
    if plainer := stage.switched_off.intersection(SPELLING_SWITCHES):
        style = Style(program.style.number, plainer)
        program = Program(program.module, style, to_python(program.module, style), program.passes)
    return Running(program, stage)


def _drawn_stage(program: Program) -> str:
    if program.source.breaks:
        return program.style.pick("stage", AOT, AOT, DYNAMO, DECOMPOSED)
    return program.style.pick("stage", INDUCTOR, INDUCTOR, DECOMPOSED)


def _build_any(program: Program, source: Module) -> Executable:
    return _build(Stage(_drawn_stage(program)), program, source)
