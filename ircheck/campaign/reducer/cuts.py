"""Steps on one expression: make it the whole program, or replace it with less."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ircheck import ir
from ircheck.campaign.reducer.program import Program
from ircheck.campaign.reducer.stand_ins import (
    input_value,
    known_value,
    new_input,
    substituted,
    takes_inputs,
    variables_of_type,
)
from ircheck.campaign.reducer.values import Unfit, is_plain_data, simplest_expr, type_of_value
from ircheck.campaign.reducer.view import Edit, Site, View
from ircheck.ir.traverse import written_types
from ircheck.ir.typeof import cast_to
from ircheck.ir.types import free_names, inner_types, substitute

_NEAREST = 3


def _inner_sites(view: View) -> Iterator[Site]:
    return (site for site in view.sites if site.parent is not None)


def isolate_expressions(view: View) -> Iterator[Edit]:
    """Makes one expression the whole program, with inputs for its variables. Small ones are cheap to try."""
    sites = [site for site in _inner_sites(view) if site.children and not isinstance(site.expr, ir.Function)]
    for site in sorted(sites, key=lambda site: site.nodes):
        yield partial(_as_program, view, site, carry="least")


def return_early(view: View) -> Iterator[Edit]:
    """Makes one expression the result of `@main`, after the bindings that it needs or all that it sees."""
    sites = [site for site in _inner_sites(view) if site.children and not isinstance(site.expr, ir.Function)]
    for carry in ("needed", "all"):
        for site in sites:
            yield partial(_as_program, view, site, carry=carry)


def _as_program(view: View, site: Site, carry: str) -> Program:
    body, unbound = _brought_out(view, site, None, carry)
    main = view.module.main
    names = _closing_names(view, body, unbound, keep=main.dim_params if site.owner == "main" else ())
    inputs, bindings = [], []
    for var in unbound:
        type_, value = substitute(var.type, names), view.value_of(var)
        try:
            inputs.append((var, input_value(view, type_, value)))
        except Unfit:
            bindings.append(ir.Binding(var, known_value(view, type_, value)))
    body = ir.block(bindings, body)
    params = tuple([var for var, _ in inputs])
    dims = [name for param in params for name in free_names(substitute(param.type, names))]
    loose = ir.Function(params, body, ir.type_of(body), (), tuple(d for d in main.dim_params if d in dims))
    function = ir.fresh_copy(loose, types=names)
    assert isinstance(function, ir.Function)
    args = None if view.program.args is None else tuple([value for _, value in inputs])
    return Program(view.program.with_function("main", function).module, args)


def _closing_names(
    view: View, body: ir.Expr, unbound: Sequence[ir.Var], keep: Sequence[ir.DimVar]
) -> dict[object, object]:
    """The sizes and types that the names from outside `body` had in the run."""
    names: dict[object, object] = {}

    def learn(written: ir.Type, seen: ir.Type) -> None:
        if isinstance(written, ir.TypeVar) and not free_names(seen):
            names.setdefault(written, seen)
        elif isinstance(written, ir.TensorType) and isinstance(seen, ir.TensorType):
            for dim, size in zip(written.shape, seen.shape, strict=True):
                if isinstance(dim, ir.DimVar) and isinstance(size, int):
                    names.setdefault(dim, size)
        for pair in zip(inner_types(written), inner_types(seen), strict=False):
            learn(*pair)

    named = [var for var in unbound if free_names(var.type)]
    for var in named:
        learn(var.type, type_of_value(view.value_of(var), var.type))
    for node in ir.walk(body):
        for name in (name for type_ in written_types(node) for name in free_names(type_)):
            names.setdefault(name, ir.TensorType((), "int32") if isinstance(name, ir.TypeVar) else ir.ANY)
    # Names that the body binds itself are replaced too, but copying binds them afresh first.
    shapes = [var.type.shape for var in named if isinstance(var.type, ir.TensorType)]
    return {
        name: given for name, given in names.items() if not (name in keep and any(name in s for s in shapes))
    }


def _brought_out(view: View, site: Site, ancestor: Site | None, carry: str) -> tuple[ir.Expr, list[ir.Var]]:
    """The expression after bindings from between it and `ancestor`, and the variables that it then lacks.

    It carries "all" of those bindings, the "needed" ones, or the "least": only what no input can hold.
    """
    needed = set(ir.free_vars(site.expr))
    bindings: list[ir.Binding] = []
    unbound: list[ir.Var] = []
    for scope in site.visible(until=ancestor.scope if ancestor else None):
        var, binding = scope.var, scope.binding
        if binding and any(above.expr is binding.value for above in _ancestors(site)) and var not in needed:
            continue
        if carry == "least" and var in needed and _can_be_input(view, var):
            binding = None
        if binding and (carry == "all" or var in needed):
            # A copy, as the expression may come from inside this very value.
            bindings.append(ir.Binding(var, _copied(binding.value)))
            needed.update(ir.free_vars(binding.value))
        elif var in needed:
            unbound.append(var)
    return ir.block(bindings[::-1], site.expr), unbound[::-1]


def _copied(expr: ir.Expr) -> ir.Expr:
    return ir.fresh_copy(expr) if isinstance(expr, ir.Function) else expr


def _ancestors(site: Site) -> Iterator[Site]:
    while site.parent is not None:
        yield (site := site.parent)


def _can_be_input(view: View, var: ir.Var) -> bool:
    value = view.value_of(var)
    return isinstance(var.type, ir.TensorType) if value is None else is_plain_data(value)


def replace_with_values(view: View) -> Iterator[Edit]:
    """The value from the run, as a literal or as a new input."""
    inputs = view.module.main.params
    for site in _inner_sites(view):
        if not isinstance(site.expr, ir.Constant) and site.expr not in inputs:
            yield partial(_with_literal, view, site)
            if takes_inputs(view, site):
                yield partial(_with_input, view, site)


def _with_literal(view: View, site: Site) -> Program:
    return view.replaced(site, known_value(view, ir.type_of(site.expr), view.value_of(site)))


def _with_input(view: View, site: Site) -> Program:
    type_ = ir.type_of(site.expr)
    param, value = new_input(view, type_, view.value_of(site))
    return view.replaced(site, cast_to(param, type_)).with_inputs([(param, value)])


def replace_with_simple_values(view: View) -> Iterator[Edit]:
    """Zeros or ones, or a variable in scope. Two fills, so that values that must differ still can."""
    for site in _inner_sites(view):
        if site.children or isinstance(site.expr, ir.Global):
            for fill in (0, 1):
                yield partial(_with_simplest, view, site, fill)
            for var in itertools.islice(variables_of_type(site, ir.type_of(site.expr)), _NEAREST):
                yield partial(view.replaced, site, var)


def _with_simplest(view: View, site: Site, fill: int) -> Program:
    return view.replaced(site, simplest_expr(ir.type_of(site.expr), view.module, fill))


def hoist_subexpressions(view: View) -> Iterator[Edit]:
    """Replaces an expression with a branch, a clause or another near part that has the same type."""
    for site in _inner_sites(view):
        type_ = ir.type_of(site.expr)
        parts = (part for part in site.descendants() if ir.type_of(part.expr) == type_)
        for part in itertools.islice(parts, 2 * _NEAREST):
            yield partial(_hoisted, view, site, part)


def hoist_across_types(view: View) -> Iterator[Edit]:
    """Replaces an expression with a part of another type, in the hope that the rest adapts."""
    for site in _inner_sites(view):
        type_ = ir.type_of(site.expr)
        parts = (part for part in site.descendants() if ir.type_of(part.expr) != type_)
        for part in itertools.islice(parts, 2 * _NEAREST):
            yield partial(_hoisted, view, site, part)
        if site.children:
            yield partial(view.replaced, site, ir.Constant(ir.array(0, "int32")))


def _hoisted(view: View, site: Site, part: Site) -> Program:
    body, unbound = _brought_out(view, part, site, "needed")
    values = {var: known_value(view, var.type, view.value_of(var)) for var in unbound}
    leaves = {var: value for var, value in values.items() if isinstance(var.type, ir.TensorType)}
    bindings = [ir.Binding(var, value) for var, value in values.items() if var not in leaves]
    return view.replaced(site, ir.block(bindings, substituted(body, leaves)))


def drop_clauses(view: View) -> Iterator[Edit]:
    for site in view.sites:
        if isinstance(match := site.expr, ir.Match) and len(match.clauses) > 1:
            for index in range(len(match.clauses)):
                rest = match.clauses[:index] + match.clauses[index + 1 :]
                yield partial(view.replaced, site, replace(match, clauses=rest, complete=False))
