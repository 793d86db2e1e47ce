"""Checks the builder: any checked module, written again through its public API, must come out the same."""

import itertools
from contextlib import nullcontext
from typing import assert_never

from ircheck import builder as b
from ircheck import ir
from ircheck.builder.modules import OpenModule
from ircheck.builder.terms import PatternLike
from ircheck.ir.equality import first_difference
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import pattern_vars


@deep_stack()
def rebuild_difference(module: ir.Module) -> str | None:
    """Where the rebuilt module first differs, or why the builder refused it; None if it is equal."""
    try:
        with b.module(module.devices, max_nesting=None) as built:
            _Rebuilder(built).definitions(module)
    except b.BuildError as error:
        return f"the builder refused a checked module: {error.message}"
    return first_difference(module, built.module)


class _Rebuilder:
    """Emits each expression's parts in evaluation order, which is what lets the builder nest them again."""

    def __init__(self, built: OpenModule) -> None:
        self.built = built
        self.terms: dict[ir.Var, b.Term] = {}

    def definitions(self, module: ir.Module) -> None:
        for name, typedef in module.types.items():
            constructors = {each.name: each.fields for each in typedef.constructors}
            self.built.data_type(name, constructors, typedef.type_params)
        for name, function in module.functions.items():
            self.built.declare(name, function.type, function.pure)
        for name, function in module.functions.items():
            self.function(function, name)

    def function(self, function: ir.Function, name: str | None, var: ir.Var | None = None) -> b.Term:
        with b.function(
            name,
            [(param.name or "v", param.type) for param in function.params],
            function.result_type,
            type_params=function.type_params,
            dim_params=function.dim_params,
            pure=function.pure,
            private=function.private,
            attrs=function.attrs,
        ) as made:
            self.terms.update(zip(function.params, made.params, strict=True))
            if var:
                self.terms[var] = made
            b.ret(self.body(function.body))
        return made

    def body(self, expr: ir.Expr) -> b.Term:
        """Emits into the open frame, whose own bindings a block's become."""
        if not isinstance(expr, ir.Block):
            return self.term(expr)
        for plain, run in itertools.groupby(expr.bindings, key=lambda each: each.flow is ir.Flow.PLAIN):
            with nullcontext() if plain else b.dataflow():
                for binding in run:
                    self.terms[binding.var] = term = self.binding(binding.var, binding.value)
                    if binding.flow is ir.Flow.OUTPUT:
                        b.output(term)
        return self.term(expr.result)

    def binding(self, var: ir.Var, value: ir.Expr) -> b.Term:
        name = var.name or "v"
        if isinstance(value, ir.Function):
            return self.function(value, name, var)
        if isinstance(value, ir.Cast):
            return b.match_cast(self.term(value.value), value.type, name, value.binds)
        return b.let(name, self.term(value))

    def term(self, expr: ir.Expr) -> b.Term:
        match expr:
            case ir.Var():
                return self.terms[expr]
            case ir.Constant():
                return b.const(expr.value)
            case ir.OpCall():
                return b.op[expr.op](*map(self.term, expr.args), **expr.attrs)
            case ir.Global():
                return self.built[expr.name]
            case ir.Tuple():
                return b.tuple_(*map(self.term, expr.fields))
            case ir.Projection():
                return self.term(expr.value)[expr.index]
            case ir.Call():
                args = list(map(self.term, expr.args))
                return self.term(expr.callee)(*args, type_args=expr.type_args)
            case ir.Function():
                return self.function(expr, None)
            case ir.Block():
                with b.block() as nested:
                    b.result(self.body(expr))
                return nested.value
            case ir.If():
                with b.if_(self.term(expr.condition)) as choice:
                    with b.then():
                        b.result(self.body(expr.then))
                    with b.else_():
                        b.result(self.body(expr.otherwise))
                return choice.value
            case ir.Match():
                return self.match(expr)
            case ir.Construct():
                constructor = self.built.constructor(expr.constructor.name)
                return constructor(*map(self.term, expr.args), type_args=expr.type_args)
            case ir.ConstructorRef():
                return self.built.constructor(expr.constructor.name).as_function(*expr.type_args)
            case ir.RefNew():
                return b.ref(self.term(expr.value))
            case ir.RefRead():
                return b.ref_read(self.term(expr.ref))
            case ir.RefWrite():
                value = self.term(expr.value)
                return b.ref_write(self.term(expr.ref), value)
            case ir.Cast():
                return b.match_cast(self.term(expr.value), expr.type)
            case _:
                assert_never(expr)

    def match(self, expr: ir.Match) -> b.Term:
        with b.match(
            self.term(expr.subject), None if expr.clauses else expr.empty_type, expr.complete
        ) as choice:
            for clause in expr.clauses:
                with b.clause(self.pattern(clause.pattern)) as bound:
                    self.terms.update(zip(pattern_vars(clause.pattern), bound, strict=True))
                    b.result(self.body(clause.body))
        return choice.value

    def pattern(self, pattern: ir.Pattern) -> PatternLike:
        if isinstance(pattern, ir.Wildcard):
            return "_"
        if isinstance(pattern, ir.Var):
            return pattern.name.strip("_") or "v"
        fields = tuple(map(self.pattern, pattern.fields))
        if isinstance(pattern, ir.TuplePattern):
            return fields
        return self.built.constructor(pattern.constructor.name).pattern(*fields)
