"""Evaluates a module on symbolic arguments. Both sides of a branch run, and their results merge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, assert_never

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.types import TupleType, Type
from ircheck.ops import OPERATORS
from ircheck.oracles.symbolic.operators import Operators
from ircheck.oracles.symbolic.shapes import combinations, shapes_fit
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import (
    Cases,
    Closure,
    Constructed,
    Reference,
    Scope,
    Symbolic,
    cases_of,
    lift,
    merge,
)

# An `if` or a `match`, and the number of one of its arms.
Arm: TypeAlias = tuple[n.If | n.Match, int]
# Recursion that no input decides is followed much further, and to its end if every input goes that way.
_UNFORKED_DEPTH = 1 / 128


@dataclass(frozen=True, slots=True, eq=False)
class Behaviour:
    """Where `returns` holds, the run gives `value`, after each `debug` call whose guard holds.

    Where one of `cut` holds, it reached the bound of that name. Everywhere else it traps.
    """

    returns: Term
    value: Symbolic
    debug: Cases
    cut: dict[str, Term]
    arms: dict[Arm, list[Term]]


def run_symbolically(
    module: n.Module, args: Sequence[Symbolic], assumed: Term, operators: Operators, recursion: int
) -> Behaviour:
    """Follows only the inputs for which `assumed` holds. Call it inside `evaluating`."""
    machine = _Machine(module, assumed, operators, recursion)
    try:
        value = machine.call(Closure(module.main, None), args)
    except _NoPathLeft:
        value, machine.path = (), operators.guards.false
    return Behaviour(machine.path, value, machine.debug, machine.cut, machine.arms)


class _NoPathLeft(Exception):
    """Every input that came this way has trapped, or has reached a bound."""


class _Machine:
    def __init__(self, module: n.Module, path: Term, operators: Operators, recursion: int) -> None:
        self.module, self.operators, self.recursion = module, operators, recursion
        self.guards, self.terms = operators.guards, operators.terms
        self.globals = {name: Closure(function, None) for name, function in module.functions.items()}
        # The inputs that are running here and now.
        self.path = path
        # Never changed in place, so that the sides of a branch can share it.
        self.store: dict[Reference, Symbolic] = {}
        self.debug: list[tuple[Term, Symbolic]] = []
        self.cut: dict[str, Term] = {}
        self.arms: dict[Arm, list[Term]] = {}
        self.open_forks = 0
        # For each active function: the forks that were open at its last entry, and its depth.
        self.active: dict[n.Function, tuple[int, float]] = {}

    def fork(self, cases: Cases, run: Callable[[Any], Symbolic]) -> Symbolic:
        """Runs each possible case, and joins them. An input that is in none of them traps."""
        guards, store = self.guards, self.store
        if len(cases) == 1 and cases[0][0] is guards.true:
            return run(cases[0][1])
        self.terms.work.spend(len(cases))
        paths = [(guard, guards.both(self.path, guard), case) for guard, case in cases]
        possible = [each for each in paths if each[1] is not guards.false]
        values, stores, joined = [], [], guards.false
        self.open_forks += len(possible) > 1
        for guard, path, case in possible:
            self.path, self.store = path, store
            try:
                values.append((guard, run(case)))
            except _NoPathLeft:
                continue
            stores.append((guard, self.store))
            joined = guards.either(joined, self.path)
        self.open_forks -= len(possible) > 1
        if not values:
            raise _NoPathLeft
        self.path, self.store = joined, self.merged_store(stores)
        return merge(values, guards)

    def merged_store(self, stores: Cases) -> dict[Reference, Symbolic]:
        first: dict[Reference, Symbolic] = stores[0][1]
        if all(store is first for _, store in stores):
            return first
        written = dict.fromkeys(ref for _, store in stores for ref in store)
        self.terms.work.spend(len(written))
        return {
            ref: merge([(guard, store.get(ref, ref.initial)) for guard, store in stores], self.guards)
            for ref in written
        }

    def give_up(self, bound: str) -> Symbolic:
        self.cut[bound] = self.guards.either(self.cut.get(bound, self.guards.false), self.path)
        raise _NoPathLeft

    def call(self, closure: Closure, args: Sequence[Symbolic]) -> Symbolic:
        function = closure.function
        outer = forks, depth = self.active.get(function, (-1, -1.0))
        depth += 1 if self.open_forks > forks else _UNFORKED_DEPTH if self.open_forks else 0
        if depth > self.recursion:
            self.give_up("recursion")
        scope = Scope(closure.scope)
        scope.update(zip(function.params, args, strict=True))
        if function.dim_params:
            self.check_shapes(tuple(args), TupleType(function.type.params), function.dim_params, scope)
        self.active[function] = (self.open_forks, depth)
        try:
            result: Symbolic = self.evaluate(function.body, scope)
        finally:
            self.active[function] = outer
        return result

    def check_shapes(self, value: Symbolic, type_: Type, binds: Sequence[DimVar], scope: Scope) -> None:
        self.path = self.guards.both(self.path, shapes_fit(value, type_, binds, scope, self.guards))
        if self.path is self.guards.false:
            raise _NoPathLeft

    def evaluate(self, expr: n.Expr, scope: Scope) -> Any:
        """The checker has settled what kind of value each expression gives."""
        self.terms.work.spend()
        match expr:
            case n.Var():
                return scope[expr]
            case n.OpCall():
                return self.apply(expr, [self.evaluate(arg, scope) for arg in expr.args])
            case n.Constant():
                return lift(expr.value, self.terms)
            case n.Block():
                for binding in expr.bindings:
                    scope[binding.var] = self.evaluate(binding.value, scope)
                return self.evaluate(expr.result, scope)
            case n.Call():
                args = [self.evaluate(arg, scope) for arg in expr.args]
                return self.fork(self.cases(expr.callee, scope), lambda closure: self.call(closure, args))
            case n.If():
                tests = [self.evaluate(expr.condition, scope).elements[0], self.guards.true]
                return self.branch(expr, tests, [expr.then, expr.otherwise], scope)
            case n.Match():
                subject = self.evaluate(expr.subject, scope)
                tests = [self.matches(clause.pattern, subject, scope) for clause in expr.clauses]
                return self.branch(expr, tests, [clause.body for clause in expr.clauses], scope)
            case n.Tuple():
                return tuple([self.evaluate(field, scope) for field in expr.fields])
            case n.Projection():
                return self.evaluate(expr.value, scope)[expr.index]
            case n.Construct():
                fields = tuple([self.evaluate(arg, scope) for arg in expr.args])
                return Constructed(expr.constructor.name, fields)
            case n.RefNew():
                return Reference(self.evaluate(expr.value, scope))
            case n.RefRead():
                return self.fork(self.cases(expr.ref, scope), lambda ref: self.store.get(ref, ref.initial))
            case n.RefWrite():
                value = self.evaluate(expr.value, scope)
                return self.fork(self.cases(expr.ref, scope), lambda ref: self.write(ref, value))
            case n.Cast():
                value = self.evaluate(expr.value, scope)
                self.check_shapes(value, expr.type, expr.binds, scope)
                return value
            case n.Global():
                return self.globals[expr.name]
            case n.Function():
                return Closure(expr, scope)
            case n.ConstructorRef():
                params = tuple(n.Var("field", each) for each in expr.constructor.field_types(expr.type_args))
                return Closure(n.Function(params, n.Construct(expr.constructor, params)), None)
            case _:
                assert_never(expr)

    def cases(self, expr: n.Expr, scope: Scope) -> Cases:
        return cases_of(self.evaluate(expr, scope), self.guards)

    def write(self, ref: Reference, value: Symbolic) -> Symbolic:
        self.terms.work.spend(len(self.store) // 16)
        self.store = {**self.store, ref: value}
        return ()

    def branch(self, expr: n.If | n.Match, tests: list[Term], bodies: list[n.Expr], scope: Scope) -> Symbolic:
        def take(arm: int) -> Any:
            self.arms.setdefault((expr, arm), []).append(self.path)
            return self.evaluate(bodies[arm], scope)

        chosen = enumerate(self.guards.first_of(tests)[:-1])
        return self.fork([(guard, arm) for arm, guard in chosen if guard is not self.guards.false], take)

    def matches(self, pattern: n.Pattern, value: Any, scope: Scope) -> Term:
        """Binds the pattern's variables on the way."""
        fits = self.guards.true
        if isinstance(pattern, n.Var):
            scope[pattern] = value
        if isinstance(pattern, n.Var | n.Wildcard):
            return fits
        if isinstance(pattern, n.ConstructorPattern):
            name = pattern.constructor.name
            found = [case for case in cases_of(value, self.guards) if case[1].constructor == name]
            if not found:
                return self.guards.false
            fits, value = found[0][0], found[0][1].fields
        for inner, field in zip(pattern.fields, value, strict=True):
            fits = self.guards.both(fits, self.matches(inner, field, scope))
        return fits

    def apply(self, call: n.OpCall, args: list[Any]) -> Any:
        operator, guards = OPERATORS[call.op], self.guards
        if operator.transparent:
            if operator.effectful:
                self.debug.append((self.path, args[0]))
            return args[0]
        choices = [cases_of(operand, guards) for operand in (args[0] if operator.variadic else args)]
        endings = [
            (guards.both(guard, condition), result)
            for guard, operands in combinations(choices, self.path, guards)
            for condition, result in self.operators.apply(operator, call.attrs, operands)
        ]
        return self.fork(endings, lambda result: self.give_up("size") if result is None else result)
