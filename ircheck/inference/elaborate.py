"""The second half of inference: writes the solved types in, bottom-up, with the casts that they need."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from ircheck.inference.casts import castable, join
from ircheck.inference.checker import check, subpattern_types
from ircheck.inference.coerce import coerce
from ircheck.inference.kinds import check_typedefs
from ircheck.inference.solve import Solver
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.errors import CheckError
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import map_children
from ircheck.ir.typeof import type_of
from ircheck.ir.types import (
    HOLE,
    UNIT,
    FuncType,
    Hole,
    RefType,
    Type,
    free_names,
    instantiate,
    map_inner_types,
    substitute,
)
from ircheck.ops.calls import type_call


@tree_work()
def infer(module: n.Module) -> n.Module:
    """The checked module that `module` stands for, or a CheckError whose trail is of `module`'s own nodes."""
    origins: dict[object, object] = {}

    def original(node: object) -> object:
        while node in origins:
            node = origins[node]
        return node

    try:
        check_typedefs(module.types)
        solver = Solver(module, origins)
        solver.solve()
        checked = _Elaborator(solver).module()
        check(checked)
    except CheckError as error:
        error.trail = [original(node) for node in error.trail]
        raise
    return checked


def _without_holes(type_: Type) -> Type:
    return UNIT if isinstance(type_, Hole) else map_inner_types(type_, _without_holes)


class _Elaborator:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.origins = solver.origins
        self.vars: dict[n.Var, n.Var] = {}
        self.dims: set[DimVar] = set()
        self.headers = {name: self.header(solver.functions[name]) for name in solver.module.functions}

    def module(self) -> n.Module:
        functions = {
            name: self.finish(self.solver.functions[name], header, result_is_used=name in self.solver.used)
            for name, header in self.headers.items()
        }
        return replace(self.solver.module, functions=functions)

    def solved(self, type_: Type) -> Type:
        """A hole that nothing settles becomes `()`. One that was solved elsewhere loses foreign names."""
        if not isinstance(type_, Hole):
            return map_inner_types(type_, self.solved)
        found = _without_holes(self.solver.solution.resolve(type_))
        names = free_names(found)
        foreign = {name: ANY for name in names if isinstance(name, DimVar) and name not in self.dims}
        return substitute(found, foreign)

    def coerce(self, expr: n.Expr, wanted: Type) -> n.Expr:
        return coerce(expr, wanted, self.solver.module.types)

    def declare(self, old: n.Var, type_: Type) -> n.Var:
        self.solver.solution.require_small(type_, old)
        new = self.vars[old] = n.Var(old.name, type_)
        self.origins[new] = old
        return new

    def header(self, function: n.Function) -> n.Function:
        self.dims.update(function.dim_params)
        self.solver.solution.require_small(function.type, function)
        params = []
        for param in function.params:
            if isinstance(self.solver.solution.head(param.type), Hole) and self.is_users(function):
                raise CheckError(
                    f"cannot tell the type of %{param.name}", param, function, hint="annotate it"
                )
            params.append(self.declare(param, self.solved(param.type)))
        header = replace(function, params=tuple(params), result_type=self.solved(function.result_type))
        self.dims.difference_update(function.dim_params)
        return header

    def is_users(self, function: n.Function) -> bool:
        """False for the closure that inference put around a generic global or variable."""
        return isinstance(self.origins.get(function), n.Function)

    def finish(self, function: n.Function, header: n.Function, result_is_used: bool) -> n.Function:
        self.dims.update(function.dim_params)
        try:
            body = self.visit(function.body)
            if isinstance(function.result_type, Hole) and not result_is_used:
                new = replace(header, body=body, result_type=type_of(body))
            else:
                new = replace(header, body=self.coerce(body, header.result_type))
        except CheckError as error:
            error.trail.append(function)
            raise
        self.dims.difference_update(function.dim_params)
        self.origins[new] = function
        return new

    def visit(self, expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Var):
            return self.vars[expr]
        try:
            new = self.compound(expr)
        except CheckError as error:
            error.trail.append(expr)
            raise
        if new is not expr and not isinstance(new, n.Var | n.Constant):
            self.origins.setdefault(new, expr)
        return new

    def compound(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.OpCall():
                args = tuple([self.visit(arg) for arg in expr.args])
                return n.OpCall(expr.op, args, *type_call(expr.op, tuple(map(type_of, args)), expr.attrs))
            case n.Call():
                return self.call(expr)
            case n.Block():
                return self.block(expr)
            case n.Function():
                return self.finish(expr, self.header(expr), result_is_used=False)
            case n.Global():
                return n.Global(expr.name, self.headers[expr.name].type)
            case n.If():
                condition = self.visit(expr.condition)
                return n.If(condition, *self.joined([self.visit(expr.then), self.visit(expr.otherwise)]))
            case n.Match():
                return self.match(expr)
            case n.Construct():
                type_args = tuple(map(self.solved, expr.type_args))
                fields = zip(expr.args, expr.constructor.field_types(type_args), strict=True)
                args = tuple([self.coerce(self.visit(arg), field) for arg, field in fields])
                return n.Construct(expr.constructor, args, type_args)
            case n.ConstructorRef():
                return n.ConstructorRef(expr.constructor, tuple(map(self.solved, expr.type_args)))
            case n.RefWrite():
                value, ref = self.visit(expr.value), self.visit(expr.ref)
                cell = type_of(ref)
                assert isinstance(cell, RefType)
                return n.RefWrite(ref, self.coerce(value, cell.content))
            case n.Cast():
                value = self.visit(expr.value)
                self.dims.update(expr.binds)
                target = self.solved(expr.type)
                # A cast that was written stays, even if it changes nothing.
                written = expr in self.origins and castable(type_of(value), target, self.solver.module.types)
                return (
                    n.Cast(value, target, expr.binds) if written or expr.binds else self.coerce(value, target)
                )
            case _:
                return map_children(expr, self.visit)

    def joined(self, branches: Sequence[n.Expr]) -> list[n.Expr]:
        common = functools.reduce(join, map(type_of, branches))
        return [self.coerce(branch, common) for branch in branches]

    def call(self, call: n.Call) -> n.Expr:
        args = [self.visit(arg) for arg in call.args]
        callee = self.visit(call.callee)
        generic = type_of(callee)
        assert isinstance(generic, FuncType)
        type_args = tuple(map(self.solved, call.type_args))
        params = instantiate(generic, type_args, [type_of(arg) for arg in args]).params
        return n.Call(callee, tuple(map(self.coerce, args, params)), type_args)

    def block(self, block: n.Block) -> n.Expr:
        bindings = []
        for binding in block.bindings:
            try:
                bindings.extend(self.binding(binding))
            except CheckError as error:
                error.trail.append(binding)
                raise
            self.origins[bindings[-1]] = binding
        result = self.visit(block.result)
        named = [name for each in bindings if isinstance(each.value, n.Cast) for name in each.value.binds]
        if named:
            result = self.coerce(result, substitute(type_of(result), dict.fromkeys(named, ANY)))
            self.dims.difference_update(named)
        return n.block(bindings, result)

    def binding(self, binding: n.Binding) -> list[n.Binding]:
        old, value = binding.var, binding.value
        annotated = old.type is not HOLE
        if isinstance(value, n.Function) and old in self.solver.recursive:
            header = self.header(value)
            var = self.declare(old, self.solved(old.type) if annotated else header.type)
            return [n.Binding(var, self.coerce(self.finish(value, header, True), var.type), binding.flow)]
        value = self.visit(value)
        wanted = self.solved(old.type) if annotated else type_of(value)
        before = []
        if isinstance(value, n.Cast) and value.binds and wanted != value.type:
            # A match_cast must stay the value of a let, so the annotation's cast gets a let of its own.
            before.append(n.Binding(n.Var(old.name, value.type), value, binding.flow))
            value = before[0].var
        return [*before, n.Binding(self.declare(old, wanted), self.coerce(value, wanted), binding.flow)]

    def match(self, match: n.Match) -> n.Expr:
        subject = self.visit(match.subject)
        if not match.clauses:
            return n.Match(subject, (), match.complete, self.solved(match.empty_type))
        patterns = [self.pattern(clause.pattern, type_of(subject)) for clause in match.clauses]
        bodies = self.joined([self.visit(clause.body) for clause in match.clauses])
        return n.Match(subject, tuple(map(n.Clause, patterns, bodies)), match.complete)

    def pattern(self, pattern: n.Pattern, subject: Type) -> n.Pattern:
        if isinstance(pattern, n.Var):
            return self.declare(pattern, subject)
        if isinstance(pattern, n.Wildcard):
            return pattern
        return replace(
            pattern, fields=tuple(map(self.pattern, pattern.fields, subpattern_types(pattern, subject)))
        )
