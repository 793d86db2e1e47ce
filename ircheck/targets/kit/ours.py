"""Our own IR as a format: exporting and importing change nothing."""

from pathlib import Path

from ircheck.ir.equality import structurally_equal
from ircheck.ir.nodes import Module
from ircheck.targets.dialect import NATIVE
from ircheck.targets.kit.interfaces import Format
from ircheck.text import read_case_file, to_text


class _Ours(Format[Module]):
    """Its passes and engines are plain `Pass`es and `Target`s, in `PASSES` and `TARGETS`."""

    name = "ircheck"
    dialect = NATIVE
    default_target = "interp"

    def export(self, module: Module) -> Module:
        return module

    def source(self, ir: Module) -> str:
        return to_text(ir)

    def import_(self, ir: Module, like: Module | None = None) -> Module:
        return ir

    def same(self, before: Module, after: Module) -> bool:
        return before is after or structurally_equal(before, after)

    def read(self, path: Path) -> Module:
        return read_case_file(path).module

    def adopt_module(self, obj: object) -> Module | None:
        return obj if isinstance(obj, Module) else None


OURS: Format[Module] = _Ours()
