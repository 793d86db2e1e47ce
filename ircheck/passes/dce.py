"""Dead code elimination."""

from collections.abc import Iterable
from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.names import unknown_name
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import children, map_children
from ircheck.ir.typeof import type_of
from ircheck.ir.types import UNIT
from ircheck.passes.liveness import Liveness, entry_points

_NOTHING = n.Tuple(())


@tree_work()
def eliminate_dead_code(module: n.Module, entries: Iterable[str] | None = None) -> n.Module:
    """Keeps only what the results and observable effects of the `entries` need.

    They default to `@main` and the exported functions. Unused code goes even if it would trap or loop.
    """
    roots = entry_points(module) if entries is None else _named(module, entries)
    live = Liveness(module, roots)
    sweep = _Sweep(live)
    functions = {
        name: sweep.function(each) for name, each in module.functions.items() if name in live.globals
    }
    changed = sweep.dropped or len(functions) < len(module.functions)
    return replace(module, functions=functions) if changed else module


def _named(module: n.Module, entries: Iterable[str]) -> list[str]:
    names = [entries] if isinstance(entries, str) else list(entries)
    for name in names:
        if name not in module.functions:
            raise unknown_name("function", name, module.functions)
    return names


class _Sweep:
    def __init__(self, live: Liveness) -> None:
        self.variables = live.variables
        self.effects = live.effects
        self.dropped = False

    def function(self, function: n.Function) -> n.Function:
        return function if function.opaque else replace(function, body=self.value(function.body))

    def value(self, expr: n.Expr) -> n.Expr:
        """`expr`, where its value is needed."""
        match expr:
            case n.Var() | n.Constant():
                return expr
            case n.OpCall():
                for arg in expr.args:
                    if type(arg) is not n.Var and type(arg) is not n.Constant:
                        return map_children(expr, self.value)
                return expr
            case n.Block():
                return n.block(self.bindings(expr), self.value(expr.result))
            case n.Function():
                return self.function(expr)
            case n.RefWrite() if expr not in self.effects:
                return _as_unit(self.residue(expr))
        return map_children(expr, self.value)

    def bindings(self, block: n.Block) -> list[n.Binding]:
        kept: list[n.Binding] = []
        for binding in block.bindings:
            var = binding.var
            if var in self.variables:
                value = self.value(binding.value)
                kept.append(binding if value is binding.value else n.Binding(var, value, binding.flow))
            elif self.effects and (rest := self.residue(binding.value)):
                if isinstance(rest, n.Block) and var.type != UNIT:
                    kept += rest.bindings
                    rest = rest.result
                if rest is not _NOTHING:
                    kept.append(n.Binding(n.Var(var.name, type_of(rest)), rest))
            else:
                self.dropped = True
        return kept

    def residue(self, expr: n.Expr) -> n.Expr | None:
        """What has to run of `expr`, where its value is not needed. It may have any type."""
        if expr in self.effects:
            match expr:
                case n.If():
                    then, otherwise = self.residue(expr.then), self.residue(expr.otherwise)
                    return n.If(self.value(expr.condition), _as_unit(then), _as_unit(otherwise))
                case n.Match():
                    clauses = [n.Clause(c.pattern, _as_unit(self.residue(c.body))) for c in expr.clauses]
                    return n.Match(self.value(expr.subject), tuple(clauses), expr.complete)
            return self.value(expr)
        match expr:
            case n.Tuple(()):
                return None
            case n.Block():
                bindings, last = self.bindings(expr), self.residue(expr.result)
                return n.block(bindings, _as_unit(last)) if bindings else last
        self.dropped = True
        if isinstance(expr, n.Function):
            return None
        parts = [
            part for child in children(expr) if type(child) is not n.Var and (part := self.residue(child))
        ]
        if len(parts) > 1:
            return n.block([_statement(part) for part in parts[:-1]], _as_unit(parts[-1]))
        return parts[0] if parts else None


def _statement(expr: n.Expr) -> n.Binding:
    return n.Binding(n.Var("unused", type_of(expr)), expr)


def _as_unit(expr: n.Expr | None) -> n.Expr:
    if expr is None:
        return _NOTHING
    return expr if type_of(expr) == UNIT else n.Block((_statement(expr),), _NOTHING)
