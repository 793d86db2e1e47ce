"""Confirms that a module is checked: well-scoped, and typed exactly, with nothing left to infer."""

from collections.abc import Sequence

import numpy as np

from ircheck.inference.casts import castable, hidden_names
from ircheck.inference.claims import check_claims
from ircheck.inference.exhaustive import uncovered
from ircheck.inference.kinds import check_kind, check_typedefs
from ircheck.inference.signatures import check_attributes, check_dims_stand_alone, check_exports
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.dtypes import DTYPE_NAME
from ircheck.ir.errors import CheckError
from ircheck.ir.stack import tree_work
from ircheck.ir.typeof import type_of
from ircheck.ir.types import (
    CONDITION,
    UNIT,
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    free_names,
    instantiate,
    match_dims,
    same_type,
)
from ircheck.ops.calls import type_call

MISPLACED_MATCH_CAST = "a match_cast that names a new dimension must be the value of a let"


@tree_work()
def check(module: n.Module) -> None:
    """Raises CheckError at the first fault."""
    check_typedefs(module.types)
    check_exports(module)
    checker = _Checker(module)
    for function in module.functions.values():
        checker.visit(function, generic_ok=True)
    if checker.saw_claim:
        check_claims(module)


def expect(actual: Type, wanted: Type, what: str) -> None:
    if actual is not wanted and not same_type(actual, wanted):
        raise CheckError(f"{what} must be {wanted}, but is {actual}")


def expect_count(given: Sequence[object], wanted: Sequence[object], who: str, what: str) -> None:
    if len(given) != len(wanted):
        raise CheckError(f"{who} takes {len(wanted)} {what}(s), got {len(given)}")


def field_type(whole: Type, index: int) -> Type:
    if not isinstance(whole, TupleType):
        raise CheckError(f"only a tuple has a field {index}, but this is {whole}")
    if not 0 <= index < len(whole.fields):
        raise CheckError(f"the tuple {whole} has no field {index}")
    return whole.fields[index]


def subpattern_types(pattern: n.ConstructorPattern | n.TuplePattern, subject: Type) -> tuple[Type, ...]:
    if isinstance(pattern, n.TuplePattern):
        if not isinstance(subject, TupleType) or len(subject.fields) != len(pattern.fields):
            raise CheckError(f"a tuple pattern of {len(pattern.fields)} cannot match {subject}", pattern)
        return subject.fields
    constructor = pattern.constructor
    if not isinstance(subject, DataType) or subject.name != constructor.owner:
        raise CheckError(f"{constructor.name} builds {constructor.owner}, but this is {subject}", pattern)
    if len(pattern.fields) != len(constructor.fields):
        counts = f"has {len(constructor.fields)} field(s), but the pattern gives {len(pattern.fields)}"
        raise CheckError(f"{constructor.name} {counts}", pattern)
    return constructor.field_types(subject.args)


class _Checker:
    def __init__(self, module: n.Module) -> None:
        self.module = module
        self.constructors = module.constructors()
        self.signatures = {name: function.type for name, function in module.functions.items()}
        self.bound: set[object] = set()
        # A stack, by insertion order, of the variables, type parameters and dimensions in scope.
        self.scope: dict[object, None] = {}
        self.saw_claim = False

    def bind(self, name: n.Var | TypeVar | DimVar) -> None:
        if name in self.bound:
            raise CheckError(f"{'%' * isinstance(name, n.Var)}{name.name} is bound twice")
        self.bound.add(name)
        self.scope[name] = None

    def leave(self, depth: int) -> None:
        while len(self.scope) > depth:
            self.scope.popitem()

    def written(self, *types: Type) -> None:
        for each in types:
            check_kind(each, self.module.types, self.scope)

    def visit(self, expr: n.Expr, generic_ok: bool = False) -> Type:
        if type(expr) is n.Var:
            if expr not in self.scope:
                raise CheckError(f"%{expr.name} is not in scope here")
            found = expr.type
        else:
            try:
                found = self.compound(expr)
            except CheckError as error:
                error.trail.append(expr)
                raise
        if type(found) is FuncType and found.generic and not generic_ok:
            raise CheckError(f"a generic function ({found}) can only be called or let-bound")
        return found

    def compound(self, expr: n.Expr) -> Type:
        match expr:
            case n.OpCall():
                return self.op_call(expr)
            case n.Constant() if isinstance(expr.value, np.ndarray) and expr.value.dtype in DTYPE_NAME:
                return TensorType(expr.value.shape, DTYPE_NAME[expr.value.dtype])
            case n.Call():
                return self.call(expr)
            case n.Block():
                return self.block(expr)
            case n.Tuple():
                return TupleType(tuple([self.visit(field) for field in expr.fields]))
            case n.Function():
                return self.function(expr)
            case n.Projection():
                return field_type(self.visit(expr.value), expr.index)
            case n.If():
                expect(self.visit(expr.condition), CONDITION, "the condition")
                result = self.visit(expr.then)
                expect(self.visit(expr.otherwise), result, "the else branch")
                return result
            case n.RefRead():
                return self.content(expr.ref)
            case n.RefWrite():
                expect(self.visit(expr.value), self.content(expr.ref), "the value written")
                return UNIT
            case n.RefNew():
                return RefType(self.visit(expr.value))
            case n.Construct() | n.ConstructorRef():
                return self.construct(expr)
            case n.Match():
                return self.match(expr)
            case n.Cast():
                if expr.binds:
                    raise CheckError(MISPLACED_MATCH_CAST)
                return self.cast(expr)
            case n.Global():
                if expr.name not in self.signatures:
                    raise CheckError(f"no function is called @{expr.name}")
                expect(expr.type, self.signatures[expr.name], f"the type on this use of @{expr.name}")
                return expr.type
        raise CheckError(f"{expr!r:.80} is not a valid expression")

    def op_call(self, call: n.OpCall) -> Type:
        attrs, result = type_call(call.op, tuple([self.visit(arg) for arg in call.args]), call.attrs)
        if result is not call.type:
            expect(call.type, result, f"the type on this call of {call.op}")
        if attrs != call.attrs:
            raise CheckError(f"the attributes of {call.op} are not in full", hint="build it with ops.call")
        if call.op == "on_device" and attrs["virtual_device"] not in self.module.devices:
            raise CheckError("on_device names a virtual device that the module does not have")
        return call.type

    def call(self, call: n.Call) -> Type:
        args = [self.visit(arg) for arg in call.args]
        callee = self.visit(call.callee, generic_ok=True)
        if not isinstance(callee, FuncType):
            raise CheckError(f"only a function can be called, but this is {callee}")
        expect_count(args, callee.params, "the function", "argument")
        expect_count(call.type_args, callee.type_params, "the function", "type argument")
        self.written(*call.type_args)
        for name, size in (
            match_dims(callee.dim_params, callee.params, args).items() if callee.dim_params else ()
        ):
            if size == ANY and name in hidden_names(TupleType((*callee.params, callee.result))):
                hint = "name the argument's size with match_cast first"
                raise CheckError(f"the dimension {name} of {callee} cannot be ?", hint=hint)
        signature = instantiate(callee, call.type_args, args)
        for number, (arg, param) in enumerate(zip(args, signature.params, strict=True), 1):
            expect(arg, param, f"argument {number}")
        return signature.result

    def function(self, function: n.Function) -> Type:
        depth = len(self.scope)
        for names in (function.type_params, function.dim_params, function.params):
            for name in names:
                self.bind(name)
        signature = function.type
        self.written(*signature.params, signature.result)
        check_dims_stand_alone(function.dim_params, signature.params)
        check_attributes(function)
        expect(self.visit(function.body), function.result_type, "the function's result")
        self.saw_claim |= function.pure
        self.leave(depth)
        return signature

    def block(self, block: n.Block) -> Type:
        depth = len(self.scope)
        named: set[object] = set()
        for binding in block.bindings:
            var, value = binding.var, binding.value
            try:
                if isinstance(value, n.Function):
                    self.bind(var)
                    found = self.visit(value, generic_ok=True)
                else:
                    if isinstance(value, n.Cast):
                        found = self.cast(value)
                        named.update(value.binds)
                    else:
                        found = self.visit(value, generic_ok=True)
                    self.bind(var)
                if found is not var.type:
                    expect(found, var.type, f"the value of %{var.name}")
            except CheckError as error:
                error.trail.append(binding)
                raise
            self.saw_claim |= binding.flow is not n.Flow.PLAIN
        result = self.visit(block.result)
        for name in free_names(result) if named else ():
            if name in named:
                raise CheckError(f"the dimension {name} leaves its block in the type {result}")
        self.leave(depth)
        return result

    def cast(self, cast: n.Cast) -> Type:
        source = self.visit(cast.value)
        for name in cast.binds:
            self.bind(name)
        self.written(cast.type)
        check_dims_stand_alone(cast.binds, [cast.type])
        if not castable(source, cast.type, self.module.types):
            raise CheckError(f"{source} cannot be cast to {cast.type}", cast)
        return cast.type

    def content(self, ref: n.Expr) -> Type:
        found = self.visit(ref)
        if not isinstance(found, RefType):
            raise CheckError(f"a reference is needed, but this is {found}")
        return found.content

    def known(self, constructor: n.Constructor) -> None:
        own = self.constructors.get(constructor.name)
        if own is constructor:
            return
        if (
            own is None
            or (own.owner, len(own.type_params)) != (constructor.owner, len(constructor.type_params))
            or constructor.field_types(own.type_params) != own.fields
        ):
            raise CheckError(f"{constructor.name} is not a constructor of this module")

    def construct(self, expr: n.Construct | n.ConstructorRef) -> Type:
        constructor = expr.constructor
        self.known(constructor)
        expect_count(expr.type_args, constructor.type_params, constructor.name, "type argument")
        self.written(*expr.type_args)
        if isinstance(expr, n.Construct):
            expect_count(expr.args, constructor.fields, constructor.name, "argument")
            for arg, field in zip(expr.args, constructor.field_types(expr.type_args), strict=True):
                expect(self.visit(arg), field, f"a field of {constructor.name}")
        elif not constructor.fields:
            raise CheckError(f"{constructor.name} has no fields, so it is not a function")
        return type_of(expr)

    def match(self, match: n.Match) -> Type:
        subject = self.visit(match.subject)
        results = []
        for clause in match.clauses:
            depth = len(self.scope)
            self.pattern(clause.pattern, subject)
            results.append(self.visit(clause.body))
            expect(results[-1], results[0], "each clause")
            self.leave(depth)
        uninhabited = isinstance(subject, DataType) and not self.module.types[subject.name].constructors
        if match.complete and not uninhabited:
            missing = uncovered([clause.pattern for clause in match.clauses], self.module.types)
            if missing is not None:
                raise CheckError(f"no clause takes {missing}", hint="add one, or write match?")
        if not results:
            self.written(match.empty_type)
        return results[0] if results else match.empty_type

    def pattern(self, pattern: n.Pattern, subject: Type) -> None:
        if isinstance(pattern, n.Var):
            expect(pattern.type, subject, f"%{pattern.name}")
            self.bind(pattern)
        elif not isinstance(pattern, n.Wildcard):
            if isinstance(pattern, n.ConstructorPattern):
                self.known(pattern.constructor)
            for pair in zip(pattern.fields, subpattern_types(pattern, subject), strict=True):
                self.pattern(*pair)
