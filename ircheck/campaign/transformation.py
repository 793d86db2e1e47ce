"""A module and what it became, from two files or by some passes: what `ircheck verify` is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.finding import file_name_for
from ircheck.campaign.foreign import apply_foreign
from ircheck.campaign.sources import can_take_as_written, read_source
from ircheck.campaign.store import write_whole
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.fit import as_value
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.ir.values import Value
from ircheck.oracles.regrouping import regrouping_may_explain
from ircheck.oracles.verify import Verification, verify
from ircheck.passes import Pass
from ircheck.targets.kit.interfaces import FormatPass
from ircheck.targets.kit.registry import load_format
from ircheck.text import Case, CaseFile, format_case_file


@dataclass(frozen=True, slots=True, eq=False)
class Transformation:
    """`steps` holds each pass, with the module that it was given."""

    place: str
    before: Module
    after: Module
    steps: Sequence[tuple[Pass, Module]] = ()

    @classmethod
    def between(cls, before: Path, after: Path) -> Self:
        return cls(f"{before} and {after}", read_source(before).module, read_source(after).module)

    @classmethod
    def by(cls, path: Path, passes: Sequence[str], catalog: Catalog) -> Self:
        """Raises InputError if a pass gives no module to verify."""
        before = module = read_source(path).module
        steps, chosen = [], list(map(catalog.find_pass, passes))
        written = load_format("relax").read(path) if can_take_as_written(path, chosen) else None
        for pass_ in chosen:
            if pass_.reorders_floats and len(passes) > 1:
                raise InputError(f"{pass_.name} may round differently, so verify it on its own")
            steps.append((pass_, module))
            try:
                if written is not None and isinstance(pass_, FormatPass):
                    written = pass_.rewrite(written)
                    if fault := pass_.format.problem(written):
                        raise fault
                    module = pass_.format.import_(written, before)
                else:
                    module = apply_foreign(pass_, module)
            except (Exception, SystemExit) as error:
                raise InputError(f"{path}: {pass_.name} failed: {type(error).__name__}: {error}") from error
        return cls(str(path), before, module, steps)

    def verify(self, **limits: Any) -> Verification:
        maps = any(pass_.map_args for pass_, _ in self.steps)
        reorders = any(pass_.reorders_floats for pass_, _ in self.steps)
        try:
            map_args = self._map_args if maps else None
            found = verify(self.before, self.after, map_args=map_args, reorders_floats=reorders, **limits)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None
        regroups = reorders and isinstance(self.steps[0][0], FormatPass) and found.args is not None
        if regroups and regrouping_may_explain(self.before, self.after, found.args or (), DEFAULT_BUDGET):
            return Verification("unknown", "the pass regrouped floats, and the results differ by rounding")
        return found

    def save(self, args: tuple[Value, ...], message: str, folder: Path) -> Path:
        """Writes a counterexample as a case file, on which `ircheck check` fails."""
        comments: tuple[str, ...] = (f"counterexample: {message}".splitlines()[0],)
        if self.steps:
            replay = {"passes": [pass_.name for pass_, _ in self.steps]}
            text = format_case_file(CaseFile(self.before, (Case(args),), replay, comments))
        else:
            comments += ("This is the transformed program. What it should give is what the source gives.",)
            expected = Case(args, interpret(self.before, args).result(), rtol=0, atol=0)
            text = format_case_file(CaseFile(self.after, (expected,), {}, comments))
        path = folder / "findings" / file_name_for("counterexample", text)
        write_whole(path, text)
        return path

    def _map_args(self, _: Module, args: Sequence[Value]) -> Sequence[Value]:
        for pass_, module in self.steps:
            if pass_.map_args:
                args = tuple(map(as_value, pass_.map_args(module, args)))
        return args
