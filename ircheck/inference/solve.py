"""The first half of inference: gives each missing type a hole of its own, and solves the holes."""

from collections.abc import Sequence
from dataclasses import replace

from ircheck.inference.checker import MISPLACED_MATCH_CAST, expect_count, field_type, subpattern_types
from ircheck.inference.postponed import Blocked, Postponed
from ircheck.inference.unify import Solution
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.errors import CheckError
from ircheck.ir.typeof import type_of
from ircheck.ir.types import (
    CONDITION,
    HOLE,
    UNIT,
    DataType,
    FuncType,
    Hole,
    RefType,
    TupleType,
    Type,
    instantiate,
    map_inner_types,
    substitute,
    walk_type,
)
from ircheck.ops import lookup
from ircheck.ops.calls import type_call

Typed = tuple[n.Expr, Type]


def first_hole(type_: Type) -> Hole | None:
    return next((part for part in walk_type(type_) if isinstance(part, Hole)), None)


def _fresh(type_: Type) -> Type:
    return Hole() if isinstance(type_, Hole) else map_inner_types(type_, _fresh)


def _is_generic(type_: Type) -> bool:
    return isinstance(type_, FuncType) and type_.generic


class Solver:
    """`functions` is a copy of the module's, in which every type may be looked up in `solution`."""

    def __init__(self, module: n.Module, origins: dict[object, object]) -> None:
        self.module = module
        self.origins = origins
        self.solution = Solution()
        self.flow = self.solution.flow
        self.vars: dict[n.Var, n.Var] = {}
        self.var_types: dict[n.Var, Type] = {}
        # The variables and globals that are used, and the functions that use their own variable.
        self.used: set[n.Var | str] = set()
        self.recursive: set[n.Var] = set()
        self.postponed = Postponed(self.solution)
        self.headers = {name: self.header(function) for name, function in module.functions.items()}
        self.let_value: n.Expr | None = None
        self.started: set[str] = set()
        self.functions: dict[str, n.Function] = {}

    def solve(self) -> None:
        for name in self.module.functions:
            self.solve_global(name)
        self.postponed.retry()
        self.postponed.require_none()

    def solve_global(self, name: str) -> None:
        if name in self.started:
            return
        self.started.add(name)
        function = self.module.functions[name]
        try:
            self.functions[name] = self.finish(function, self.headers[name])
        except RecursionError:
            hint = "annotate the results of the functions that lead here"
            raise CheckError("too many unknown types wait for each other here", function, hint=hint) from None

    def declare(self, old: n.Var, written: Type, found: Type) -> n.Var:
        self.solution.require_small(found, old)
        new = self.vars[old] = n.Var(old.name, written)
        self.var_types[new] = found
        self.origins[new] = old
        return new

    def header(self, function: n.Function) -> n.Function:
        types = [_fresh(param.type) for param in function.params]
        params = tuple(map(self.declare, function.params, types, types))
        return replace(function, params=params, result_type=_fresh(function.result_type))

    def finish(self, function: n.Function, header: n.Function) -> n.Function:
        try:
            body, found = self.value(function.body)
            self.flow(found, header.result_type, "the function's result")
        except CheckError as error:
            error.trail.append(function)
            raise
        new = replace(header, body=body)
        self.origins[new] = function
        return new

    def value(self, expr: n.Expr) -> Typed:
        """A generic function that is used as a plain value is wrapped in a closure of one type."""
        new, found = self.visit(expr)
        if not (isinstance(found, FuncType) and found.generic):
            return new, found
        type_args = self.type_args((), found.type_params, "the function")
        signature = instantiate(self.settled(found), type_args, [])
        params = tuple(self.declare(n.Var("x"), each, each) for each in signature.params)
        wrapper = n.Function(params, n.Call(new, params, type_args), signature.result)
        self.origins[wrapper] = expr
        return wrapper, signature

    def settled(self, generic: FuncType) -> FuncType:
        """Substitution cannot see through holes, so solve what can be solved before instantiating."""
        if first_hole(self.solution.resolve(generic)):
            self.postponed.retry()
        found = self.solution.resolve(generic)
        assert isinstance(found, FuncType)
        return found

    def type_args(self, given: Sequence[Type], params: Sequence[object], who: str) -> tuple[Type, ...]:
        if given:
            expect_count(given, params, who, "type argument")
        return tuple(map(_fresh, given or [HOLE] * len(params)))

    def visit(self, expr: n.Expr) -> Typed:
        if isinstance(expr, n.Var):
            if expr not in self.vars:
                raise CheckError(f"%{expr.name} is not in scope here")
            self.used.add(expr)
            return self.vars[expr], self.var_types[self.vars[expr]]
        try:
            new, found = self.compound(expr)
        except CheckError as error:
            error.trail.append(expr)
            raise
        if new is not expr:
            self.origins[new] = expr
        return new, found

    def values(self, exprs: Sequence[n.Expr]) -> tuple[tuple[n.Expr, ...], tuple[Type, ...]]:
        typed = [self.value(expr) for expr in exprs]
        return tuple(expr for expr, _ in typed), tuple(found for _, found in typed)

    def into(self, expr: n.Expr, wanted: Type, what: str) -> n.Expr:
        new, found = self.value(expr)
        self.flow(found, wanted, what)
        return new

    def compound(self, expr: n.Expr) -> Typed:
        match expr:
            case n.OpCall():
                return self.op_call(expr)
            case n.Constant():
                return expr, type_of(expr)
            case n.Call():
                return self.call(expr)
            case n.Block():
                return self.block(expr)
            case n.Tuple():
                fields, types = self.values(expr.fields)
                return n.Tuple(fields), TupleType(types)
            case n.Projection():
                return self.projection(expr)
            case n.Function():
                function = self.finish(expr, self.header(expr))
                return function, function.type
            case n.If():
                condition, result = self.into(expr.condition, CONDITION, "the condition"), Hole()
                then = self.into(expr.then, result, "the then branch")
                return n.If(condition, then, self.into(expr.otherwise, result, "the else branch")), result
            case n.Match():
                return self.match(expr)
            case n.Construct():
                return self.construct(expr)
            case n.ConstructorRef():
                type_args = self.type_args(
                    expr.type_args, expr.constructor.type_params, expr.constructor.name
                )
                reference = n.ConstructorRef(expr.constructor, type_args)
                return reference, type_of(reference)
            case n.RefNew():
                content = Hole()
                # The cast carries the cell's type, which later writes may widen.
                initial = n.Cast(self.into(expr.value, content, "the value"), content)
                return n.RefNew(initial), RefType(content)
            case n.RefRead():
                ref, held = self.reference(expr.ref)
                return n.RefRead(ref), held
            case n.RefWrite():
                value, found = self.value(expr.value)
                ref, held = self.reference(expr.ref)
                self.flow(found, held, "the value written")
                return n.RefWrite(ref, value), UNIT
            case n.Cast():
                if expr.binds and expr is not self.let_value:
                    raise CheckError(MISPLACED_MATCH_CAST)
                target = _fresh(expr.type)
                value = self.into(expr.value, substitute(target, dict.fromkeys(expr.binds, ANY)), "the value")
                return n.Cast(value, target, expr.binds), target
            case n.Global():
                if expr.name not in self.headers:
                    raise CheckError(f"no function is called @{expr.name}")
                self.used.add(expr.name)
                if first_hole(self.headers[expr.name].type):
                    self.solve_global(expr.name)
                return expr, self.headers[expr.name].type
        raise CheckError(f"{expr!r:.80} is not a valid expression")

    def reference(self, expr: n.Expr) -> Typed:
        ref, found = self.value(expr)
        if isinstance(self.solution.head(found), Hole):
            self.flow(found, RefType(Hole()), "the reference")
        head = self.solution.head(found)
        if not isinstance(head, RefType):
            raise CheckError(f"a reference is needed, but this is {self.solution.resolve(found)}")
        return ref, head.content

    def op_call(self, call: n.OpCall) -> Typed:
        operator = lookup(call.op)
        args, types = self.values(call.args)

        def attempt() -> Type | Blocked:
            if operator.transparent and len(types) == 1:
                return types[0]
            known = tuple(map(self.solution.resolve, types))
            hole = first_hole(TupleType(known))
            return Blocked(hole) if hole else type_call(call.op, known, call.attrs)[1]

        return n.OpCall(call.op, args, call.attrs), self.postponed.when_known(call, attempt)

    def projection(self, projection: n.Projection) -> Typed:
        value, whole = self.value(projection.value)

        def attempt() -> Type | Blocked:
            head = self.solution.head(whole)
            return Blocked(head) if isinstance(head, Hole) else self.field(head, projection.index)

        return n.Projection(value, projection.index), self.postponed.when_known(projection, attempt)

    def field(self, whole: Type, index: int) -> Type:
        present = isinstance(whole, TupleType) and 0 <= index < len(whole.fields)
        return field_type(whole if present else self.solution.resolve(whole), index)

    def call(self, call: n.Call) -> Typed:
        args, types = self.values(call.args)
        callee, found = self.visit(call.callee)
        who = {n.Var: "%", n.Global: "@"}.get(type(callee), "the callee") + getattr(callee, "name", "")
        if isinstance(self.solution.head(found), Hole):
            self.flow(found, FuncType(tuple(Hole() for _ in args), Hole()), who)
        signature = self.solution.head(found)
        if not isinstance(signature, FuncType):
            raise CheckError(f"{who} is {self.solution.resolve(found)}, not a function")
        expect_count(args, signature.params, who, "argument")
        type_args = self.type_args(call.type_args, signature.type_params, who)
        if signature.generic:
            signature = instantiate(self.settled(signature), type_args, [*map(self.solution.resolve, types)])
        for number, pair in enumerate(zip(types, signature.params, strict=True), 1):
            self.flow(*pair, f"argument {number} of {who}")
        return n.Call(callee, args, type_args), signature.result

    def construct(self, expr: n.Construct) -> Typed:
        constructor = expr.constructor
        expect_count(expr.args, constructor.fields, constructor.name, "argument")
        type_args = self.type_args(expr.type_args, constructor.type_params, constructor.name)
        fields = zip(expr.args, constructor.field_types(type_args), strict=True)
        args = tuple([self.into(arg, field, f"a field of {constructor.name}") for arg, field in fields])
        return n.Construct(constructor, args, type_args), DataType(constructor.owner, type_args)

    def block(self, block: n.Block) -> Typed:
        bindings = []
        for binding in block.bindings:
            try:
                bindings.append(self.binding(binding))
            except CheckError as error:
                error.trail.append(binding)
                raise
            self.origins[bindings[-1]] = binding
        result, found = self.value(block.result)
        named = {
            name: ANY for each in bindings if isinstance(each.value, n.Cast) for name in each.value.binds
        }
        if named:
            found = substitute(self.solution.resolve(found), named)
        return n.Block(tuple(bindings), result), found

    def binding(self, binding: n.Binding) -> n.Binding:
        """The new variable's type is HOLE unless it was annotated."""
        old, value = binding.var, binding.value
        self.let_value = value
        inferred = isinstance(old.type, Hole) or _is_generic(old.type)
        written = HOLE if inferred else _fresh(old.type)
        if isinstance(value, n.Function) and (inferred or not value.type.generic):
            header = self.header(value)
            var = self.declare(old, written, header.type if inferred else written)
            if not inferred:
                self.flow(header.type, written, f"the value of %{old.name}")
            value = self.finish(value, header)
            if old in self.used:
                self.recursive.add(var)
        else:
            value, found = (
                self.visit(value) if inferred else (self.into(value, written, f"%{old.name}"), written)
            )
            var = self.declare(old, written, found)
        return n.Binding(var, value, binding.flow)

    def match(self, match: n.Match) -> Typed:
        subject, found = self.value(match.subject)
        result = Hole() if match.clauses else _fresh(match.empty_type)
        clauses = []
        for clause in match.clauses:
            try:
                pattern = self.pattern(clause.pattern, found)
                clauses.append(n.Clause(pattern, self.into(clause.body, result, "each clause")))
            except CheckError as error:
                error.trail.append(clause)
                raise
        return n.Match(subject, tuple(clauses), match.complete, result), result

    def pattern(self, pattern: n.Pattern, subject: Type) -> n.Pattern:
        if isinstance(pattern, n.Wildcard):
            return pattern
        if isinstance(pattern, n.Var):
            if not isinstance(pattern.type, Hole):
                self.flow(subject, _fresh(pattern.type), f"%{pattern.name}")
            return self.declare(pattern, HOLE, subject)
        if isinstance(self.solution.head(subject), Hole):
            if isinstance(pattern, n.TuplePattern):
                shape: Type = TupleType(tuple(Hole() for _ in pattern.fields))
            else:
                shape = DataType(
                    pattern.constructor.owner, tuple(Hole() for _ in pattern.constructor.type_params)
                )
            self.flow(subject, shape, "the subject")
        types = subpattern_types(pattern, self.solution.head(subject))
        return replace(pattern, fields=tuple(map(self.pattern, pattern.fields, types)))
