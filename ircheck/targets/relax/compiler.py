"""Relax, behind the interface of an outside compiler."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

import tvm_ffi
from tvm import relax

from ircheck.choices import Choices
from ircheck.ir.nodes import Module
from ircheck.ops import hazards
from ircheck.targets.compiler import Compiler, Fault, Plan, Reproducer
from ircheck.targets.imported import run_imported
from ircheck.targets.interface import Executable
from ircheck.targets.relax.builds import BUILDS, PLANNING, compile_relax, contains
from ircheck.targets.relax.dialect import DIALECT
from ircheck.targets.relax.errors import explain
from ircheck.targets.relax.export import to_relax
from ircheck.targets.relax.import_entry import with_signature
from ircheck.targets.relax.importer import from_relax, runnable
from ircheck.targets.relax.passes import draw_pipeline, make_passes
from ircheck.targets.relax.script import write_script
from ircheck.targets.relax.tvmscript import load_tvmscript

# Where the exported program need not mean what ours does.
_UNSAID = frozenset({hazards.HIDDEN_BROADCAST, hazards.QUANTIZED_HALF, hazards.ARANGE_LENGTH})
_UNDEFINED = _UNSAID | {
    hazards.CAST_RANGE,
    hazards.DIVISION_OVERFLOW,
    hazards.EMPTY_EXTREME,
    hazards.NON_FINITE,
    hazards.SHIFT_RANGE,
    hazards.WIDE_OVERFLOW,
    hazards.ZERO_SIGN,
}
_IMPORT = "relax-import"
_SHARE_WITH_PASSES = 0.6
# Outside a quick build, it takes as long as all the rest.
_FOLD, _SHARE_THAT_MAY_FOLD = "relax.FoldConstant", 0.15
_DATAFLOW = "relax.ConvertToDataflow"


class Relax(Compiler[Any]):
    name = "relax"
    default_target = _IMPORT

    def __init__(self) -> None:
        targets = {name: self.new_target(name, DIALECT.support, _UNDEFINED) for name in (*BUILDS, _IMPORT)}
        self.targets = {**targets, _IMPORT: replace(targets[_IMPORT], contained=True)}
        self.passes = make_passes(self)

    def export(self, module: Module) -> Any:
        return to_relax(module)

    def read(self, path: Path) -> Any:
        return load_tvmscript(path)

    def import_(self, ir: Any) -> Module:
        return from_relax(ir)

    def import_like(self, ir: Any, source: Module) -> Module:
        return with_signature(from_relax(ir), source)

    def problem(self, ir: Any) -> Fault | None:
        try:
            relax.analysis.well_formed(ir)
        except Exception as error:
            if isinstance(fault := explain(error, "ill-formed"), Fault):
                return fault
            raise
        return None

    def same(self, before: Any, after: Any) -> bool:
        return bool(tvm_ffi.structural_equal(before, after))

    def build(self, target: str, ir: Any, source: Module) -> Executable:
        if target == _IMPORT:
            return functools.partial(run_imported, runnable(ir))
        if contains(ir, relax.Function):
            # No pipeline of TVM's does this, and none takes a local function.
            ir = relax.transform.LambdaLift()(ir)
            if fault := self.problem(ir):
                raise fault
        return compile_relax(ir, BUILDS[target])

    def explain(self, error: Exception) -> Exception:
        return explain(error)

    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        if target not in BUILDS:
            return (Plan(draw_pipeline(choose, passes, importable=True), (target,)),)
        if target == self.name:
            target = choose.weighted([(each.share, name) for name, each in BUILDS.items()])
        if f"relax.{PLANNING}" not in passes and f"{target}-unplanned" in BUILDS:
            target += "-unplanned"
        if not choose.chance(_SHARE_THAT_MAY_FOLD):
            passes = tuple([name for name in passes if name != _FOLD])
        drawn = draw_pipeline(choose, passes, importable=False) if choose.chance(_SHARE_WITH_PASSES) else ()
        # Only calls in dataflow blocks are fused.
        if not drawn and BUILDS[target].fused and _DATAFLOW in passes:
            drawn = (_DATAFLOW,)
        return (Plan(drawn, (target,)),)

    def script(self, reproducer: Reproducer) -> str:
        return write_script(reproducer)
