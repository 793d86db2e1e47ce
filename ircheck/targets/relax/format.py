"""Relax as a format, with its back ends."""

import functools
import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import tvm
import tvm_ffi
from tvm import relax

from ircheck.choices import Choices
from ircheck.ir import nodes as n
from ircheck.ir.nodes import Module
from ircheck.ir.traverse import walk
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ops import call, hazards
from ircheck.targets.activations import ACTIVATIONS
from ircheck.targets.interface import Executable, Unsupported
from ircheck.targets.kit.imported import run_imported
from ircheck.targets.kit.importing.calls import with_signature
from ircheck.targets.kit.interfaces import (
    Backend,
    Entry,
    Fault,
    Format,
    FormatPass,
    Plan,
    Reproducer,
    in_turn,
)
from ircheck.targets.relax.builds import (
    BUILDS,
    PLANNING,
    UNDEFINED,
    Build,
    catch_prints,
    compile_relax,
    contains,
    lacks_shapes,
)
from ircheck.targets.relax.dialect import DIALECT
from ircheck.targets.relax.entries import called_by_main, public_names
from ircheck.targets.relax.errors import ERRORS
from ircheck.targets.relax.export import to_relax
from ircheck.targets.relax.importer import (
    entry_gone,
    entry_in,
    from_relax,
    is_users_own,
    runnable,
)
from ircheck.targets.relax.passes import (
    CONTROLS,
    LISTINGS,
    MATCHING_CONTROLS,
    draw_pipeline,
    guarded,
    is_native,
    listings_in,
    only_tidied,
    run_pass,
    stock_passes_in,
)
from ircheck.targets.relax.reading import load_file, read_entries, read_main
from ircheck.targets.relax.script import write_script
from ircheck.targets.relax.script_module import tvmscript
from ircheck.targets.relax.spellings import SPELLINGS

_IMPORT = "relax-import"
_SHARE_WITH_PASSES = 0.6
# Outside a quick build, it takes as long as all the rest.
_FOLD, _SHARE_THAT_MAY_FOLD = "relax.FoldConstant", 0.15
# The first compiles each call of a scout, and every fusing build runs it. The others have no pattern.
_UNAIMED = (_FOLD, "relax.AttachGlobalSymbol", "relax.NormalizeGlobalVar")
_LONGEST_SHOWN_CONSTANT = 64
_DATAFLOW = "relax.ConvertToDataflow"
# Past so many elements in arguments and constants, unoptimized kernels cost more than their build saves.
_LARGE = 250_000
_NO_KERNEL = re.compile(r"CodeGenVM cannot emit.*?call:\s*([\w.]+)", re.S)


def _is_large(source: Module) -> bool:
    shapes = [x.shape for param in source.main.params for x in exposed_tensors(param.type)]
    shapes += [x.value.shape for x in walk(source.main) if isinstance(x, n.Constant)]
    return sum(math.prod([x for x in shape if isinstance(x, int)]) for shape in shapes) > _LARGE


def _interpreted(ir: Any, source: Module) -> Executable:
    return functools.partial(run_imported, runnable(ir, entry_in(ir, source), source.main.type.params))


class Relax(Format[Any]):
    name = "relax"
    # Type inference sees through constants, and refuses sizes that cannot fit.
    may_refuse_traps = True
    dialect = DIALECT
    default_target = _IMPORT
    fallback_target = "relax"
    forks_safely = True
    # A scout costs as much as a build, and ordinary programs hold the passes' patterns too.
    scout_share = 0.25
    also_checked = MappingProxyType({"relax": ("relax-fused",)})
    known_findings = tuple(sorted(Path(__file__).parent.glob("known-*.toml")))
    unsaid = frozenset({hazards.HIDDEN_BROADCAST, hazards.QUANTIZED_HALF, hazards.ARANGE_LENGTH})

    def __init__(self) -> None:
        self.backends = {
            name: Backend(name, self, functools.partial(self._build, each), UNDEFINED)
            for name, each in BUILDS.items()
        } | {_IMPORT: Backend(_IMPORT, self, _interpreted, contained=True)}
        self.passes = self.listed_passes(LISTINGS, run_pass)
        self.controls = [self.passes[name] for name in CONTROLS]
        self.matching_controls = [self.passes[name] for name in MATCHING_CONTROLS]

    def export(self, module: Module) -> Any:
        return to_relax(module)

    def source(self, ir: Any) -> str:
        return tvmscript(ir, longest=_LONGEST_SHOWN_CONSTANT)

    def read(self, path: Path) -> Any:
        return load_file(path)

    def read_module(self, path: Path) -> Module:
        return read_main(path, self.refusal)

    def entries(self, path: Path, only: str | None = None) -> Sequence[Entry]:
        return read_entries(path, only, self.refusal, self.problem)

    def with_main(self, ir: Any, source: Module) -> Any:
        if (entry := entry_in(ir, source)) == "main":
            return ir
        return self.export(self.import_(ir, source)) if "main" in ir else called_by_main(ir, entry)

    def import_(self, ir: Any, like: Module | None = None) -> Module:
        if like is None:
            return from_relax(ir)
        return with_signature(from_relax(ir, entry_in(ir, like), like.main.type.params), like)

    def adopt_pass(self, obj: object, name: str) -> FormatPass | None:
        if not callable(obj):
            return None
        parts = listings_in(obj)
        stock = [each for each in parts if each]
        made = self.new_pass(
            name,
            guarded(obj),
            reorders_floats=any(each.rounds for each in stock),
            # What TVM's own parts assume must not excuse the user's. `stock_part` tells whose a failure is.
            assumes={hazard for each in stock for hazard in each.assumes} if all(parts) else (),
            tidies=all(each and each.tidies for each in parts),
        )
        meant = [each.purpose for each in reversed(stock) if each.purpose]
        theirs = self.adopt_pass(stock_passes_in(obj), name) if stock and not all(parts) else None
        return replace(
            made,
            stock_part=theirs and replace(theirs, assumes=frozenset()),
            purpose=functools.partial(in_turn, meant) if meant else None,
            precision=next((each.precision for each in stock if each.precision), None),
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
        catch_prints()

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

    def unreached_changes(self, before: Any, after: Any, source: Module) -> Sequence[str]:
        old, new = ({var.name_hint: each for var, each in ir.functions_items()} for ir in (before, after))
        # Each public function of a user's own module gets its turn.
        reached = public_names(before) if is_users_own(source) else ["main"]
        for name in reached:
            used = relax.analysis.all_global_vars(old[name]) if isinstance(old[name], relax.Function) else ()
            reached += {each.name_hint for each in used}.difference(reached)
        changed = [name for name in old if name in new and not self.same(old[name], new[name])]
        return changed if set(changed).isdisjoint(reached) else ()

    def _build(self, build: Build, ir: Any, source: Module) -> Executable:
        if entry_in(ir, source) not in ir:
            raise entry_gone(entry_in(ir, source))
        build = replace(build, quick=False) if _is_large(source) else build
        if not is_users_own(source):
            return self._compile(build, ir, source)
        # A user may leave shapes open, but TVM builds no such module. An export spells them out.
        with suppress(Unsupported):
            ir = self.export(self.import_(ir, source)) if lacks_shapes(ir) else ir
        try:
            return self._compile(build, ir, source)
        except tvm.error.InternalError as error:
            if found := _NO_KERNEL.search(str(error)):
                raise Unsupported(f"TVM has no kernel for this form of {found[1]}") from None
            raise

    def _compile(self, build: Build, ir: Any, source: Module) -> Executable:
        if contains(ir, relax.Function):
            # No pipeline of TVM's does this, and none takes a local function.
            ir = self.checked(relax.transform.LambdaLift()(ir))
        return compile_relax(ir, build, entry_in(ir, source))

    def explain(self, error: Exception) -> Exception:
        return ERRORS.explain(error)

    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        if target not in self.backends:
            return (Plan((), (target,)),)
        if target == _IMPORT:
            return (Plan(draw_pipeline(choose, passes, importable=True), (target,)),)
        if target == self.name:
            target = choose.weighted([(each.share, name) for name, each in BUILDS.items()])
            # The stock builds always plan their memory.
            if f"relax.{PLANNING}" not in passes and f"{target}-unplanned" not in BUILDS:
                target = self.name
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
        return [(_DATAFLOW, name) for name in names if target in self.backends and name not in _UNAIMED]

    def script(self, reproducer: Reproducer) -> str | None:
        # A script would hold such a pass to the old meaning.
        bent = any(
            x.purpose or x.precision for x in map(self.passes.get, reproducer.passes) if x and not x.weight
        )
        return write_script(reproducer) if reproducer.target in (None, *self.backends) and not bent else None
