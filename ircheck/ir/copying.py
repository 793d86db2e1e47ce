"""Copies with fresh binders, which keep each variable bound once when code is duplicated."""

from collections.abc import Mapping
from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.traverse import map_children
from ircheck.ir.types import Substitution, Type, TypeVar, substitute


def fresh_copy(
    expr: n.Expr, values: Mapping[n.Var, n.Expr] | None = None, types: Substitution | None = None
) -> n.Expr:
    """A copy that binds new variables, type parameters and dimensions.

    Free variables in `values` and free names in `types` are replaced on the way. A replacement is
    not copied, so one that is used twice must bind nothing.
    """
    return _Copier(values or {}, types or {}).expr(expr)


def fresh_function(function: n.Function) -> n.Function:
    return _Copier({}, {}).function(function)


class _Copier:
    def __init__(self, values: Mapping[n.Var, n.Expr], types: Substitution) -> None:
        self.values = dict(values)
        self.names = dict(types)

    def expr(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var():
                return self.values.get(expr, expr)
            case n.Function():
                return self.function(expr)
            case n.Block():
                return n.block([self.binding(each) for each in expr.bindings], self.expr(expr.result))
            case n.Match():
                subject = self.expr(expr.subject)
                clauses = [
                    n.Clause(self.pattern(each.pattern), self.expr(each.body)) for each in expr.clauses
                ]
                return n.Match(subject, tuple(clauses), expr.complete, self.retype(expr.empty_type))
            case n.Cast():
                value = self.expr(expr.value)
                binds = self.dims(expr.binds)
                return n.Cast(value, self.retype(expr.type), binds)
        copy = map_children(expr, self.expr)
        if self.names and isinstance(copy, n.OpCall):
            return n.OpCall(copy.op, copy.args, copy.attrs, self.retype(copy.type))
        if self.names and isinstance(copy, n.Call | n.Construct | n.ConstructorRef) and copy.type_args:
            return replace(copy, type_args=tuple([self.retype(arg) for arg in copy.type_args]))
        return copy

    def function(self, function: n.Function) -> n.Function:
        type_params = tuple([TypeVar(param.name) for param in function.type_params])
        self.names.update(zip(function.type_params, type_params, strict=True))
        dim_params = self.dims(function.dim_params)
        return replace(
            function,
            params=tuple([self.bind(param) for param in function.params]),
            body=self.expr(function.body),
            result_type=self.retype(function.result_type),
            type_params=type_params,
            dim_params=dim_params,
        )

    def binding(self, binding: n.Binding) -> n.Binding:
        if isinstance(binding.value, n.Function):
            return n.Binding(self.bind(binding.var), self.function(binding.value), binding.flow)
        # The value goes first: a match_cast binds dimensions that the variable's type uses.
        value = self.expr(binding.value)
        return n.Binding(self.bind(binding.var), value, binding.flow)

    def pattern(self, pattern: n.Pattern) -> n.Pattern:
        if isinstance(pattern, n.Var):
            return self.bind(pattern)
        if isinstance(pattern, n.Wildcard):
            return pattern
        return replace(pattern, fields=tuple([self.pattern(field) for field in pattern.fields]))

    def bind(self, var: n.Var) -> n.Var:
        self.values[var] = fresh = n.Var(var.name, self.retype(var.type))
        return fresh

    def dims(self, names: tuple[DimVar, ...]) -> tuple[DimVar, ...]:
        fresh = tuple([DimVar(name.name) for name in names])
        self.names.update(zip(names, fresh, strict=True))
        return fresh

    def retype(self, type_: Type) -> Type:
        return substitute(type_, self.names)
