"""What takes the place of a removed value: a literal, a new input, or another variable."""

from collections.abc import Iterator

from ircheck import ir
from ircheck.campaign.reducer.values import Unfit, is_plain_data, literal, simplest_expr, simplest_value
from ircheck.campaign.reducer.view import Site, View
from ircheck.ir.types import free_names, substitute


def known_value(view: View, type_: ir.Type, value: ir.Value | None) -> ir.Expr:
    return simplest_expr(type_, view.module) if value is None else literal(value, type_, view.module)


def takes_inputs(view: View, site: Site) -> bool:
    return site.owner == "main" and "main" not in view.uses


def new_input(view: View, type_: ir.Type, value: ir.Value | None) -> tuple[ir.Var, ir.Value]:
    """Unlike a literal, it is unknown to an optimizer. It has `?` for each size that `@main` cannot name."""
    names = [name for name in free_names(type_) if name not in view.module.main.dim_params]
    if any(isinstance(name, ir.TypeVar) for name in names):
        raise Unfit
    type_ = substitute(type_, dict.fromkeys(names, ir.ANY))
    return ir.Var("x", type_), input_value(view, type_, value)


def input_value(view: View, type_: ir.Type, value: ir.Value | None) -> ir.Value:
    return value if value is not None and is_plain_data(value) else simplest_value(type_, view.module, {})


def variables_of_type(site: Site, type_: ir.Type) -> Iterator[ir.Var]:
    """Nearest first."""
    return (scope.var for scope in site.visible() if scope.var.type == type_)


def substituted(expr: ir.Expr, values: dict[ir.Var, ir.Expr]) -> ir.Expr:
    """Unlike `fresh_copy`, it keeps every binder, so that the types around it still name the same things."""

    def visit(inner: ir.Expr) -> ir.Expr:
        return values.get(inner, inner) if isinstance(inner, ir.Var) else ir.map_children(inner, visit)

    return visit(expr) if values else expr
