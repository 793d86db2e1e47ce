"""Steps on code that is there only for its effects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ircheck import ir
from ircheck.campaign.reducer.containers import types_in
from ircheck.campaign.reducer.convert import Conversion
from ircheck.campaign.reducer.program import Program
from ircheck.campaign.reducer.view import Edit, Site, View


def drop_results(view: View) -> Iterator[Edit]:
    """Makes a branch, or every function of one type, end in its last effect and give `()`."""
    for site in view.sites:
        if isinstance(site.expr, ir.If | ir.Match | ir.Block) and ir.type_of(site.expr) != ir.UNIT:
            yield partial(_without_result, view, site)
    for type_ in types_in(view):
        if isinstance(type_, ir.FuncType) and type_.result != ir.UNIT:
            yield partial(_DropResult(type_, view.module.main).apply, view.program)


def _without_result(view: View, site: Site) -> Program:
    return view.replaced(site, _as_statement(site.expr))


def _as_statement(expr: ir.Expr) -> ir.Expr:
    match expr:
        case ir.If():
            return ir.If(expr.condition, _as_statement(expr.then), _as_statement(expr.otherwise))
        case ir.Match():
            clauses = [ir.Clause(each.pattern, _as_statement(each.body)) for each in expr.clauses]
            return replace(expr, clauses=tuple(clauses))
        case ir.Block() if not ir.children(expr.result):
            return ir.block(expr.bindings[:-1], _as_statement(expr.bindings[-1].value))
        case ir.Block():
            return ir.block(expr.bindings, _as_statement(expr.result))
    return expr if ir.type_of(expr) == ir.UNIT else ir.Tuple(())


@dataclass
class _DropResult(Conversion):
    target: ir.FuncType
    main: ir.Function

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return replace(new, result=ir.UNIT) if old == self.target and isinstance(new, ir.FuncType) else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Function) and old is not self.main and ir.type_of(old) == self.target:
            return replace(new, body=_as_statement(new.body), result_type=ir.UNIT)
        return new
