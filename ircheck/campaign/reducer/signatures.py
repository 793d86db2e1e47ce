"""Steps on functions: their parameters, generics and flags, and the claims and attributes in their bodies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from ircheck import ir
from ircheck.campaign.reducer.convert import Conversion
from ircheck.campaign.reducer.program import Program, unusual_attributes
from ircheck.campaign.reducer.stand_ins import known_value, substituted
from ircheck.campaign.reducer.values import type_of_value
from ircheck.campaign.reducer.view import Edit, Site, View
from ircheck.ir.traverse import pattern_vars
from ircheck.ir.types import Substitution, match_dims, substitute

Item = TypeVar("Item")


def without(items: tuple[Item, ...], index: int) -> tuple[Item, ...]:
    return items[:index] + items[index + 1 :]


def drop_unused_inputs(view: View) -> Iterator[Edit]:
    if unused := [param for param in view.module.main.params if param not in view.uses]:
        yield partial(_without_inputs, view, unused)


def drop_inputs(view: View) -> Iterator[Edit]:
    """Replaces a parameter of `@main` with its value or with another one."""
    params = view.module.main.params
    for index, param in enumerate(params):
        yield partial(_without_inputs, view, [param])
        for twin in [other for other in params[:index] if other.type == param.type][:2]:
            yield partial(_without_inputs, view, [param], twin)


def _without_inputs(view: View, dropped: list[ir.Var], instead: ir.Var | None = None) -> Program:
    main, args = view.module.main, view.program.args
    used = [param for param in dropped if param in view.uses]
    values = {param: instead or known_value(view, param.type, view.value_of(param)) for param in used}
    gone = set(dropped)
    kept = [index for index, param in enumerate(main.params) if param not in gone]
    params = tuple([main.params[index] for index in kept])
    program = view.program.with_function(
        "main", replace(main, params=params, body=substituted(main.body, values))
    )
    return Program(program.module, None if args is None else tuple([args[index] for index in kept]))


def _functions(view: View) -> Iterator[tuple[Site, ir.Function]]:
    return ((site, site.expr) for site in view.sites if isinstance(site.expr, ir.Function))


def _refers_to(site: Site) -> Callable[[ir.Expr], bool]:
    """A test for the expressions that are, or name, the function at `site`."""
    parent = site.parent
    if parent is None:
        return lambda expr: expr is site.expr or (isinstance(expr, ir.Global) and expr.name == site.owner)
    if isinstance(parent.expr, ir.Block) and site.index < len(parent.expr.bindings):
        var = parent.expr.bindings[site.index].var
        return lambda expr: expr is site.expr or expr is var
    return lambda expr: expr is site.expr


def drop_parameters(view: View) -> Iterator[Edit]:
    """Of one function and its calls; or of all functions of its type, to cover those passed around."""
    for site, function in _functions(view):
        if function is not view.module.main:
            for index in range(len(function.params)):
                yield partial(_DropParameter(view, index, _refers_to(site)).apply, view.program)
                typed = partial(_has_type, function.type)
                yield partial(_DropParameter(view, index, typed, function.type).apply, view.program)


def _has_type(type_: ir.Type, expr: ir.Expr) -> bool:
    return ir.type_of(expr) == type_


@dataclass
class _DropParameter(Conversion):
    view: View
    index: int
    chosen: Callable[[ir.Expr], bool]
    everywhere: ir.Type | None = None

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        if old == self.everywhere and isinstance(new, ir.FuncType):
            return replace(new, params=without(new.params, self.index))
        return new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(old, ir.Call) and isinstance(new, ir.Call) and self.chosen(old.callee):
            return replace(new, args=without(new.args, self.index))
        if isinstance(old, ir.Function) and isinstance(new, ir.Function) and self.chosen(old):
            if old is self.view.module.main:
                return new
            param, body = old.params[self.index], new.body
            if param in self.view.uses:
                value = self.expr(known_value(self.view, param.type, self.view.value_of(param)))
                if isinstance(param.type, ir.TensorType):
                    body = substituted(body, {self.var(param): value})
                else:
                    body = ir.block([ir.Binding(self.var(param), value)], body)
            return replace(new, params=without(new.params, self.index), body=body)
        return new


def specialise_generics(view: View) -> Iterator[Edit]:
    """Puts types in place of type parameters, and sizes or `?` in place of named dimensions."""
    for site, function in _functions(view):
        if function.type_params:
            names_it = _refers_to(site)
            calls = [s.expr for s in view.sites if isinstance(s.expr, ir.Call) and names_it(s.expr.callee)]
            plain = (ir.TensorType((), "int32"),) * len(function.type_params)
            for types in dict.fromkeys([*[call.type_args for call in calls], plain]):
                names: dict[object, object] = dict(zip(function.type_params, types, strict=True))
                yield partial(Specialise(names).apply, view.program)
    for site in view.sites:
        sizes: dict[ir.DimVar, ir.Dim] = {}
        if isinstance(expr := site.expr, ir.Function) and expr.dim_params:
            seen = [type_of_value(view.value_of(param), param.type) for param in expr.params]
            sizes = match_dims(expr.dim_params, expr.type.params, seen)
        elif isinstance(expr, ir.Cast) and expr.binds:
            sizes = match_dims(
                expr.binds, [expr.type], [type_of_value(view.value_of(site.children[0]), expr.type)]
            )
        if sizes:
            known = {name: size if isinstance(size, int) else 1 for name, size in sizes.items()}
            yield partial(Specialise(known).apply, view.program)
            for name, size in known.items():
                yield partial(Specialise({name: size}).apply, view.program)
                yield partial(Specialise({name: ir.ANY}).apply, view.program)


@dataclass
class Specialise(Conversion):
    """Replaces type parameters and named dimensions everywhere, their binders included."""

    names: Substitution

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        if isinstance(new, ir.FuncType):
            return replace(
                new, type_params=self._open(new.type_params), dim_params=self._open(new.dim_params)
            )
        return substitute(new, self.names) if isinstance(new, ir.TensorType | ir.TypeVar) else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        match new:
            case ir.Function():
                types, dims = self._open(new.type_params), self._open(new.dim_params)
                return replace(new, type_params=types, dim_params=dims)
            case ir.Cast():
                return replace(new, binds=self._open(new.binds))
        return new

    def _open(self, names: tuple[Item, ...]) -> tuple[Item, ...]:
        return tuple([name for name in names if name not in self.names])


def drop_all_claims(view: View) -> Iterator[Edit]:
    """Claims restrict every other step, so try to be rid of them all at once."""
    yield partial(_DropClaims().apply, view.program)


class _DropClaims(Conversion):
    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Function):
            return replace(new, pure=False, private=False, attrs=ir.NO_ATTRS)
        return _plain(new) if isinstance(new, ir.Block) else new


def _plain(block: ir.Block) -> ir.Block:
    return ir.Block(tuple([ir.Binding(each.var, each.value) for each in block.bindings]), block.result)


def drop_details(view: View) -> Iterator[Edit]:
    for site in view.sites:
        for simpler in _with_a_detail_less(site.expr):
            yield partial(view.replaced, site, simpler)


def _with_a_detail_less(expr: ir.Expr) -> Iterator[ir.Expr]:
    def attrs_without(attrs: ir.Attrs, name: str) -> ir.Attrs:
        return ir.Attrs({key: value for key, value in attrs.items() if key != name})

    match expr:
        case ir.Function():
            if expr.pure:
                yield replace(expr, pure=False)
            if expr.private:
                yield replace(expr, private=False)
            for name in expr.attrs:
                yield replace(expr, attrs=attrs_without(expr.attrs, name))
        case ir.Block() if any(each.flow is not ir.Flow.PLAIN for each in expr.bindings):
            yield _plain(expr)
        case ir.OpCall():
            for name in unusual_attributes(expr):
                yield replace(expr, attrs=attrs_without(expr.attrs, name))
        case ir.Cast():
            yield expr.value
        case ir.Match():
            if not expr.complete:
                yield replace(expr, complete=True)
            used = set(ir.free_vars(ir.Tuple(tuple([clause.body for clause in expr.clauses]))))
            for index, clause in enumerate(expr.clauses):
                for pattern in _looser_patterns(clause.pattern, used):
                    clauses = (
                        *expr.clauses[:index],
                        ir.Clause(pattern, clause.body),
                        *expr.clauses[index + 1 :],
                    )
                    yield replace(expr, clauses=clauses)


def _looser_patterns(pattern: ir.Pattern, used: set[ir.Var]) -> Iterator[ir.Pattern]:
    if isinstance(pattern, ir.Wildcard):
        return
    if used.isdisjoint(pattern_vars(pattern)):
        yield ir.Wildcard()
    if not isinstance(pattern, ir.Var):
        for index, field in enumerate(pattern.fields):
            for looser in _looser_patterns(field, used):
                yield replace(pattern, fields=(*pattern.fields[:index], looser, *pattern.fields[index + 1 :]))
