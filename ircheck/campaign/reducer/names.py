"""Short names in order of appearance, for the finished program."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ircheck import ir
from ircheck.campaign.reducer.convert import Conversion
from ircheck.campaign.reducer.program import Program
from ircheck.ir.traverse import binders


def tidied(program: Program) -> Program:
    """Renames variables and globals. Types keep their names, which say more than a letter would."""
    return _Renaming(program.module).apply(program)


def _names(letters: str) -> Iterator[str]:
    yield from letters
    yield from (f"{letter}{number}" for number in itertools.count(2) for letter in letters)


class _Renaming(Conversion):
    def __init__(self, module: ir.Module) -> None:
        supplies: dict[str, Iterator[str]] = defaultdict(lambda: _names("abcde"))
        supplies.update(input=_names("xyz"), function=_names("fgh"), ref=_names("rs"))
        self.globals = {
            name: name if name == "main" else next(supplies["function"]) for name in module.functions
        }
        self.renamed: dict[ir.Var, ir.Var] = {}
        for var in (
            var for each in module.functions.values() for node in ir.walk(each) for var in binders(node)
        ):
            kind = {ir.FuncType: "function", ir.RefType: "ref"}.get(type(var.type), "other")
            self.renamed[var] = ir.Var(
                next(supplies["input" if var in module.main.params else kind]), var.type
            )

    def apply(self, program: Program) -> Program:
        program = super().apply(program)
        functions = {self.globals[name]: function for name, function in program.module.functions.items()}
        return program.with_module(functions=functions)

    def var(self, var: ir.Var) -> ir.Var:
        return self.renamed[var]

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        return replace(new, name=self.globals[new.name]) if isinstance(new, ir.Global) else new
