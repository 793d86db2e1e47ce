"""Makes the finished program easy to read: short names in order of appearance, and no long literals."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ircheck import ir
from ircheck.campaign.reducer.convert import Conversion
from ircheck.campaign.reducer.program import Program
from ircheck.ir.traverse import binders

_LONGEST_LITERAL = 2


def with_literals_as_inputs(program: Program) -> Program:
    """It has as many nodes. It also shows that the failure does not need those tensors to be constants."""
    module, inputs = program.module, []
    if program.args is None or any(isinstance(x, ir.Global) and x.name == "main" for x in _nodes(module)):
        return program

    def lifted(expr: ir.Expr) -> ir.Expr:
        if isinstance(expr, ir.Constant) and expr.value.size > _LONGEST_LITERAL:
            inputs.append((ir.Var("x", ir.type_of(expr)), expr.value))
            return inputs[-1][0]
        return ir.map_children(expr, lifted)

    main = replace(module.main, body=lifted(module.main.body))
    return program.with_function("main", main).with_inputs(inputs) if inputs else program


def _nodes(module: ir.Module) -> Iterator[ir.Expr]:
    return (node for each in module.functions.values() for node in ir.walk(each))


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
        for var in (var for node in _nodes(module) for var in binders(node)):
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
