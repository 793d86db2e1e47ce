"""Relax as a format, with its back ends."""

import functools
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tvm
import tvm_ffi
from tvm import relax

from ircheck.choices import Choices
from ircheck.ir import nodes as n
from ircheck.ir.nodes import Module
from ircheck.ir.traverse import walk
from ircheck.ir.types import TensorType
from ircheck.ops import call, hazards
from ircheck.targets.activations import ACTIVATIONS
from ircheck.targets.interface import Executable, Unsupported
from ircheck.targets.kit.imported import run_imported
from ircheck.targets.kit.importing.calls import with_signature
from ircheck.targets.kit.interfaces import Backend, Fault, Format, FormatPass, Plan, Reproducer
from ircheck.targets.relax.builds import BUILDS, PLANNING, UNDEFINED, Build, compile_relax, contains
from ircheck.targets.relax.dialect import DIALECT
from ircheck.targets.relax.errors import ERRORS
from ircheck.targets.relax.export import to_relax
from ircheck.targets.relax.importer import NEEDS_BUILD, from_relax, runnable
from ircheck.targets.relax.passes import (
    CONTROLS,
    LISTINGS,
    draw_pipeline,
    guarded,
    is_native,
    listings_in,
    only_tidied,
    run_pass,
)
from ircheck.targets.relax.script import write_script
from ircheck.targets.relax.script_module import tvmscript
from ircheck.targets.relax.spellings import SPELLINGS
from ircheck.targets.relax.tvmscript import load_tvmscript, read_tvmscript

_IMPORT = "relax-import"
_SHARE_WITH_PASSES = 0.6
# Outside a quick build, it takes as long as all the rest.
_FOLD, _SHARE_THAT_MAY_FOLD = "relax.FoldConstant", 0.15
_LONGEST_SHOWN_CONSTANT = 64
_DATAFLOW = "relax.ConvertToDataflow"


def _interpreted(ir: Any, source: Module) -> Executable:
    return functools.partial(run_imported, runnable(ir))


class Relax(Format[Any]):
    name = "relax"
    dialect = DIALECT
    default_target = _IMPORT
    known_findings = tuple(sorted(Path(__file__).parent.glob("known-*.toml")))
    unsaid = frozenset({hazards.HIDDEN_BROADCAST, hazards.QUANTIZED_HALF, hazards.ARANGE_LENGTH})

    def __init__(self) -> None:
        self.backends = {
            name: Backend(name, self, functools.partial(self._build, each), UNDEFINED)
            for name, each in BUILDS.items()
        } | {_IMPORT: Backend(_IMPORT, self, _interpreted, contained=True)}
        self.passes = self.listed_passes(LISTINGS, run_pass)
        self.controls = [self.passes[name] for name in CONTROLS]

    def export(self, module: Module) -> Any:
        return to_relax(module)

    def source(self, ir: Any) -> str:
        return tvmscript(ir, longest=_LONGEST_SHOWN_CONSTANT)

    def read(self, path: Path) -> Any:
        return load_tvmscript(path)

    def read_module(self, path: Path) -> Module:
        return read_tvmscript(path, self.refusal)

    def refusal(self, error: Unsupported | Fault) -> str:
        # No build helps here: there would be nothing to compare it with.
        return super().refusal(error).removesuffix(NEEDS_BUILD)

    def import_(self, ir: Any, like: Module | None = None) -> Module:
        return with_signature(from_relax(ir), like) if like else from_relax(ir)

    def adopt_pass(self, obj: object, name: str) -> FormatPass | None:
        if not callable(obj):
            return None
        parts = listings_in(obj)
        stock = [each for each in parts if each]
        return self.new_pass(
            name,
            guarded(obj),
            reorders_floats=any(each.rounds for each in stock),
            assumes={hazard for each in stock for hazard in each.assumes},
            tidies=all(each and each.tidies for each in parts),
        )

    def adopt_module(self, obj: object) -> Any:
        return obj if isinstance(obj, tvm.IRModule) else None

    def operators_for(self, name: str) -> tuple[str, ...]:
        name = re.sub(r"^(relax\.(op\.)?|R\.)", "", name)
        if name not in ACTIVATIONS:
            return SPELLINGS.operators_for(name)
        formula = ACTIVATIONS[name](call, n.Var("x", TensorType((), "float32")))
        return tuple(sorted({each.op for each in walk(formula) if isinstance(each, n.OpCall)}))

    def prepare_worker(self) -> None:
        # A kernel would wait for the pool that the user's process started, whose threads are not here.
        os.environ["TVM_NUM_THREADS"] = "1"

    def problem(self, ir: Any) -> Fault | None:
        try:
            relax.analysis.well_formed(ir)
        except Exception as error:
            if isinstance(fault := ERRORS.explain(error, "ill-formed"), Fault):
                return fault
            raise
        return None

    def same(self, before: Any, after: Any) -> bool:
        return bool(tvm_ffi.structural_equal(before, after))

    def rewrote(self, before: Any, after: Any) -> bool:
        if self.same(before, after):
            return False
        # TVM's own trouble in tidying must not be laid on the pass.
        with suppress(Exception):
            return not only_tidied(before, after)
        return True

    def unreached_changes(self, before: Any, after: Any) -> Sequence[str]:
        old, new = ({var.name_hint: each for var, each in ir.functions_items()} for ir in (before, after))
        reached = ["main"]
        for name in reached:
            used = relax.analysis.all_global_vars(old[name]) if isinstance(old[name], relax.Function) else ()
            reached += {each.name_hint for each in used}.difference(reached)
        changed = [name for name in old if name in new and not self.same(old[name], new[name])]
        return changed if set(changed).isdisjoint(reached) else ()

    def _build(self, build: Build, ir: Any, source: Module) -> Executable:
        if contains(ir, relax.Function):
            # No pipeline of TVM's does this, and none takes a local function.
            ir = self.checked(relax.transform.LambdaLift()(ir))
        return compile_relax(ir, build)

    def explain(self, error: Exception) -> Exception:
        return ERRORS.explain(error)

    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        if target not in self.backends:
            return (Plan((), (target,)),)
        if target == _IMPORT:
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

    def plainer(self, target: str) -> Sequence[str]:
        words = set(target.split("-")) if target in BUILDS else set()
        return sorted((name for name in BUILDS if set(name.split("-")) < words), key=len)

    def aims(self, target: str) -> Sequence[tuple[str, ...]]:
        names = [name for (name,) in super().aims(target) if target in BUILDS or not is_native(name)]
        return [(_DATAFLOW, name) for name in names if target in self.backends]

    def script(self, reproducer: Reproducer) -> str | None:
        return write_script(reproducer) if reproducer.target in (None, *self.backends) else None
