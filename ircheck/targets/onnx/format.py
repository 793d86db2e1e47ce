"""ONNX as a format, with ONNX Runtime's levels as its back ends and the optimizers as its passes."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx

from ircheck.choices import Choices
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.ops import hazards
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Backend, Fault, Format, FormatPass, Plan, Reproducer, Subject
from ircheck.targets.onnx import checks, errors, importing
from ircheck.targets.onnx.cutting import reduce_model
from ircheck.targets.onnx.dialect import DIALECT
from ircheck.targets.onnx.exporting import to_onnx
from ircheck.targets.onnx.kernels import runtime_support
from ircheck.targets.onnx.optimizers import OPTIMIZERS, SAVED
from ircheck.targets.onnx.outline import outline
from ircheck.targets.onnx.results import Result
from ircheck.targets.onnx.runtime import LEVELS, Session
from ircheck.targets.onnx.script import write_script
from ircheck.targets.onnx.spellings import SPELLINGS

_RESULT, _RUNTIME, _UNOPTIMIZED = "onnx-import", "onnxruntime", "onnxruntime-off"
# A later transformer may hide the work of an earlier one, and any may hide a kernel's.
_DRAWN_LEVELS = ((14, _RUNTIME), (2, "onnxruntime-extended"), (2, "onnxruntime-basic"), (2, _UNOPTIMIZED))
_CONTROL = "onnx.copy"
# These mostly prepare the ground for a rule. They are listed first, so that they are blamed last.
_FEEDERS = re.compile(
    r"shape_inference|constant_folding|ConstantFolding|ConstantSharing|weight_tying|dead_?(end|node)"
    r"|[iI]nitializer|[iI]dentity$|Float16|DuplicateCast|Memcpy"
)
# ONNX asks for no accuracy, and optimizers fold constants with the runtime's kernels.
_TRAITS: dict[str, Any] = {"contained": True, "approximate": True}


class _Backends(Mapping[str, Backend]):
    """Probing for kernels takes a second, so it waits until a level of the runtime is asked for."""

    def __init__(self, format_: "Onnx") -> None:
        self._format = format_
        self._made = {_RESULT: Backend(_RESULT, format_, Result, **_TRAITS)}

    def __getitem__(self, name: str) -> Backend:
        if name not in self._made:
            build = functools.partial(Session, LEVELS[name], ())
            self._made[name] = Backend(name, self._format, build, (), runtime_support(), **_TRAITS)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter((*LEVELS, _RESULT))

    def __len__(self) -> int:
        return len(LEVELS) + 1


class Onnx(Format[onnx.ModelProto]):
    name = "onnx"
    dialect = DIALECT
    default_target = _RESULT
    plain_target = _UNOPTIMIZED
    varies_spelling = True
    may_refuse_traps = True
    scout_halvings = 4
    cuts = True
    known_findings = (Path(__file__).with_name("known-onnx.toml"),)
    unsaid = frozenset(
        (hazards.ARANGE_LENGTH, hazards.CAST_RANGE, hazards.DIVISION_OVERFLOW, hazards.DOUBLE_TO_HALF,
         hazards.EMPTY_EXTREME, hazards.EMPTY_INFERENCE, hazards.NAN_ORDER, hazards.NON_FINITE,
         hazards.QUANTIZED_HALF, hazards.REPEATED_INDEX, hazards.SHIFT_RANGE, hazards.UNCHECKED_SHAPE,
         hazards.UNREAD_INDEX, hazards.WIDE_OVERFLOW, hazards.ZERO_SIGN)
    )  # fmt: skip

    def __init__(self) -> None:
        self.backends = _Backends(self)
        control = self.new_pass(_CONTROL, checks.guarded(lambda model: model), "Rewrites nothing", weight=0)
        self.controls = (control,)
        self.passes = {name: self._optimizer(name, frozenset()) for name in OPTIMIZERS} | {_CONTROL: control}

    def _optimizer(self, name: str, off: frozenset[str]) -> FormatPass:
        optimizer = OPTIMIZERS[name]
        rewrite = checks.guarded(functools.partial(optimizer.rewrite, off))
        return self.new_pass(name, rewrite, optimizer.description, reorders_floats=True)

    def preload(self, passes: Sequence[str]) -> None:
        for name in OPTIMIZERS.keys() & set(passes):
            _ = OPTIMIZERS[name].tool

    def export(self, module: Module) -> onnx.ModelProto:
        return to_onnx(module)

    def export_spelled(self, module: Module, spelling: int) -> onnx.ModelProto:
        return to_onnx(module, spelling)

    def source(self, ir: onnx.ModelProto) -> str:
        return onnx.printer.to_text(ir)

    def read(self, path: Path) -> onnx.ModelProto:
        return importing.read_onnx(path)

    def read_counterpart(self, path: Path, source: Path) -> Module:
        model, original = self.read(path), self.read(source)
        try:
            model = self.lined_up(model, original)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return self._imported(model, path)

    def lined_up(self, ir: onnx.ModelProto, source: onnx.ModelProto) -> onnx.ModelProto:
        return checks.lined_up(ir, source)

    def write(self, ir: onnx.ModelProto, path: Path) -> None:
        if path.suffix.lower() == ".onnxtxt":
            super().write(ir, path)
        else:
            path.write_bytes(ir.SerializeToString())

    def cut(
        self, ir: onnx.ModelProto, inputs: Sequence[Sequence[Value]], fails: Callable[[onnx.ModelProto], bool]
    ) -> onnx.ModelProto:
        return reduce_model(ir, inputs, lambda model: not self.problem(model) and fails(model))

    def import_(self, ir: onnx.ModelProto, like: Module | None = None) -> Module:
        return importing.from_onnx(ir, like)

    def refusal(self, error: Unsupported | Fault) -> str:
        return importing.refusal(error)

    def adopt_module(self, obj: object) -> onnx.ModelProto | None:
        return obj if isinstance(obj, onnx.ModelProto) else None

    def problem(self, ir: onnx.ModelProto) -> Fault | None:
        return checks.problem(ir)

    def same(self, before: onnx.ModelProto, after: onnx.ModelProto) -> bool:
        return before == after

    def rewrote(self, before: onnx.ModelProto, after: onnx.ModelProto) -> bool:
        return outline(before) != outline(after)

    def explain(self, error: Exception) -> Exception:
        return errors.explain(error)

    def operators_for(self, name: str) -> tuple[str, ...]:
        return SPELLINGS.operators_for(name) if name[:1].isupper() else ()

    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        if target == _RESULT:
            optimizers = [name for name in passes if name in OPTIMIZERS]
            return (Plan((choose.one_of(optimizers),) if optimizers else (), (target,)),)
        level = choose.weighted(_DRAWN_LEVELS) if target == _RUNTIME else target
        return (Plan((), (level,)),)

    def aims(self, target: str) -> Sequence[tuple[str, ...]]:
        if target == _RESULT:
            return [(name,) for name in OPTIMIZERS]
        return [] if target == _UNOPTIMIZED else [(SAVED,)]

    def switches(self, name: str) -> Sequence[str]:
        optimizer = OPTIMIZERS.get(SAVED if name in LEVELS and name != _UNOPTIMIZED else name)
        switches = optimizer.switches(optimizer.tool) if optimizer else ()
        return sorted(switches, key=lambda each: not _FEEDERS.search(each))

    def without(self, subject: Subject, switches: frozenset[str]) -> Subject:
        off = switches.intersection(self.switches(subject.name))
        if not off:
            return subject
        if isinstance(subject, Backend):
            build = functools.partial(Session, LEVELS[subject.name], off)
            return Backend(subject.name, self, build, subject.undefined, subject.supports, **_TRAITS)
        return replace(subject, rewrite=self._optimizer(subject.name, off).rewrite)

    def how_to_switch_off(self, name: str, switch: str) -> str:
        return OPTIMIZERS[SAVED if name in LEVELS else name].how_to_switch_off(switch)

    def script(self, reproducer: Reproducer) -> str:
        return write_script(reproducer)
