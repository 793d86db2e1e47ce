"""Evaluates expressions. It recurses only where the program does: blocks and tail calls are loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ircheck.interpreter.environment import Environment, check_shapes, matches
from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import Array
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.runs import (
    DEFAULT_BUDGET,
    MAX_CALL_DEPTH,
    NO_HOOKS,
    Budget,
    BudgetExhausted,
    Exhausted,
    Frame,
    Hooks,
    Outcome,
    Returned,
    Run,
    Trap,
    Trapped,
    external_name,
)
from ircheck.ir.stack import deep_stack
from ircheck.ir.types import Type, TypeVar, free_names, substitute
from ircheck.ir.values import Cell, Data, FunctionValue, Value, detached
from ircheck.ops import OPERATORS
from ircheck.ops.declaration import Result
from ircheck.ops.evaluate import evaluate

# Sees each operator call, and gives the result that the run goes on with.
Observer: TypeAlias = Callable[[n.OpCall, Sequence[Array], Result], Result]

# Python keeps its own frames on the heap. Past this many, the run is out of memory.
_PYTHON_FRAMES = 12 * MAX_CALL_DEPTH
_OBJECT_BYTES = 16


def interpret(
    module: n.Module,
    args: Sequence[Value],
    budget: Budget = DEFAULT_BUDGET,
    hooks: Hooks = NO_HOOKS,
    observe: Observer | None = None,
) -> Run:
    """Runs `@main` of a checked module on arguments that fit its parameters."""
    machine = Machine(module, budget, hooks, observe)
    return machine.run(Closure(module.main, None, "@main", machine), args)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Closure(FunctionValue):
    function: n.Function
    env: Environment | None
    name: str
    machine: Machine

    def __call__(self, *args: Any) -> Value:
        """A run of its own, with the budget and hooks of the run that made the closure."""
        maker = self.machine
        values = tuple(map(as_value, args))
        require_fit(values, self.parameter_types(sized=False), maker.module, self.name)
        if self.env is not None and not self.function.dim_params:
            # Inside the program, typing vouches for the sizes that the closure captured.
            check_shapes(values, self.function.type.params, (), self.env)
        machine = Machine(maker.module, maker.budget, maker.hooks, None)
        written = machine.written = {}
        run = machine.run(self, values)
        detached(tuple(written))
        return detached(run.result())

    def run(self, args: Sequence[Value], budget: Budget) -> Run:
        """For arguments that fit. The observer of the run that made the closure sees this one too."""
        maker = self.machine
        return Machine(maker.module, budget, maker.hooks, maker.observe).run(self, args)

    def parameter_types(self, *, sized: bool = True) -> list[Type]:
        """With the types, and if `sized` the sizes, that the generic calls around the closure were given."""
        params, env = self.function.type.params, self.env
        names = [name for each in params for name in free_names(each) if sized or isinstance(name, TypeVar)]
        known = {} if env is None else {name: env.get(name, name) for name in names}
        return [substitute(each, known) for each in params]


class Machine:
    """A subclass that overrides `apply`, `holds` and `check_shapes` can run on other values than arrays."""

    def __init__(self, module: n.Module, budget: Budget, hooks: Hooks, observe: Observer | None) -> None:
        self.module = module
        self.budget = budget
        self.hooks = hooks
        self.observe = observe
        self.steps = 0
        self.memory_left = budget.memory
        self.stack: list[Environment] = []
        self.debugged: list[Value] = []
        # If set, it gathers the refs that the run writes to, which Python may hold.
        self.written: dict[Cell, None] | None = None

    def run(self, closure: Closure, args: Sequence[Value]) -> Run:
        outcome: Outcome
        try:
            with deep_stack(_PYTHON_FRAMES), np.errstate(all="ignore"):
                outcome = Returned(self.call(closure, args))
        except Trap as trap:
            outcome = Trapped(trap.kind)
        except BudgetExhausted as exhausted:
            outcome = Exhausted(exhausted.resource)
        except (RecursionError, MemoryError):
            outcome = Exhausted("memory")
        self.stack.clear()
        return Run(outcome, tuple(self.debugged), self.steps)

    def call(self, closure: Closure, args: Sequence[Value], types: Sequence[Type] = ()) -> Value:
        if len(self.stack) > MAX_CALL_DEPTH:
            raise BudgetExhausted("memory")
        while True:
            if self.steps >= self.budget.steps:
                raise BudgetExhausted("steps")
            self.steps += 1
            if type(closure) is not Closure or closure.machine.module is not self.module:
                # It came in from Python, and its globals are another module's.
                return closure(*args)
            function = closure.function
            env = Environment(zip(function.params, args, strict=True))
            env.function, env.name, env.outer = function, closure.name, closure.env
            if types:
                env.update(zip(function.type_params, types, strict=True))
            if function.dim_params:
                self.check_shapes(args, [param.type for param in function.params], function.dim_params, env)
            if self.hooks.backends and (result := self.call_backend(args, env)) is not None:
                return result
            self.stack.append(env)
            last = self.tail_of(function.body, env)
            if type(last) is not n.Call:
                value: Value = self.evaluate(last, env)
                self.stack.pop()
                return value
            args = self.evaluate_all(last.args, env)
            closure = self.evaluate(last.callee, env)
            types = last.type_args and env.types(last.type_args)
            self.stack.pop()

    def call_backend(self, args: Sequence[Value], env: Environment) -> Value | None:
        function = env.function
        external = external_name(function)
        if external is None or external[0] not in self.hooks.backends:
            return None
        result = as_value(self.hooks.backends[external[0]](external[1], args))
        require_fit([result], [function.result_type], self.module, f"the result of {external[1]}")
        self.check_shapes([result], [function.result_type], (), env)
        return result

    def tail_of(self, expr: n.Expr, env: Environment) -> n.Expr:
        """Runs blocks and takes branches, up to the expression that gives the value."""
        while True:
            if type(expr) is n.Block:
                for binding in expr.bindings:
                    value = binding.value
                    if type(value) is n.Function:
                        env[binding.var] = self.closure(value, env, "%" + binding.var.name)
                    else:
                        env[binding.var] = self.evaluate(value, env)
                expr = expr.result
            elif type(expr) is n.If:
                expr = expr.then if self.holds(self.evaluate(expr.condition, env)) else expr.otherwise
            elif type(expr) is n.Match:
                subject = self.evaluate(expr.subject, env)
                for clause in expr.clauses:
                    if matches(clause.pattern, subject, env):
                        expr = clause.body
                        break
                else:
                    raise Trap("no-match")
            else:
                return expr

    def evaluate(self, expr: n.Expr, env: Environment) -> Any:
        """The checker has settled what kind of value each expression gives."""
        # The commonest nodes come before the `match`, whose class patterns are slow.
        if type(expr) is n.Var:
            return env[expr]
        if type(expr) is n.OpCall:
            return self.apply(expr, self.evaluate_all(expr.args, env))
        if type(expr) is n.Constant:
            return expr.value
        match expr:
            case n.Call():
                args = self.evaluate_all(expr.args, env)
                try:
                    return self.call(
                        self.evaluate(expr.callee, env), args, expr.type_args and env.types(expr.type_args)
                    )
                except BudgetExhausted as exhausted:
                    # The traceback of an endless recursion would cost more than the run did.
                    raise exhausted.with_traceback(None) from None
            case n.Tuple():
                self.charge(_OBJECT_BYTES)
                return tuple(self.evaluate_all(expr.fields, env))
            case n.Projection():
                return self.evaluate(expr.value, env)[expr.index]
            case n.RefRead():
                return self.evaluate(expr.ref, env).content
            case n.RefWrite():
                value = self.evaluate(expr.value, env)
                cell = self.evaluate(expr.ref, env)
                cell.content = value
                if self.written is not None:
                    self.written[cell] = None
                return ()
            case n.RefNew():
                self.charge(_OBJECT_BYTES)
                return Cell(self.evaluate(expr.value, env))
            case n.Construct():
                self.charge(_OBJECT_BYTES)
                return Data(expr.constructor.name, tuple(self.evaluate_all(expr.args, env)))
            case n.Cast():
                value = self.evaluate(expr.value, env)
                self.check_shapes([value], [expr.type], expr.binds, env)
                return value
            case n.Global():
                return Closure(self.module.functions[expr.name], None, "@" + expr.name, self)
            case n.Function():
                return self.closure(expr, env, "fn")
            case n.ConstructorRef():
                fields = tuple(n.Var("field", each) for each in expr.constructor.field_types(expr.type_args))
                maker = n.Function(fields, n.Construct(expr.constructor, fields))
                return Closure(maker, env, expr.constructor.name, self)
            case _:
                return self.evaluate(self.tail_of(expr, env), env)

    def evaluate_all(self, exprs: Sequence[n.Expr], env: Environment) -> list[Any]:
        values = []
        for expr in exprs:
            values.append(env[expr] if type(expr) is n.Var else self.evaluate(expr, env))
        return values

    def closure(self, function: n.Function, env: Environment, name: str) -> Closure:
        self.charge(_OBJECT_BYTES)
        return Closure(function, env, name, self)

    def charge(self, size: int) -> None:
        self.memory_left -= size
        if self.memory_left < 0:
            raise BudgetExhausted("memory")

    def apply(self, call: n.OpCall, args: list[Any]) -> Any:
        operator = OPERATORS[call.op]
        if operator.transparent:
            if operator.effectful:
                self.debug(args[0])
            return args[0]
        operands = args[0] if operator.variadic else args
        result = evaluate(operator, operands, call.attrs, self.memory_left)
        if isinstance(result, tuple):
            self.charge(sum(tensor.nbytes for tensor in result))
        elif result.ndim:
            self.charge(result.nbytes)
        return self.observe(call, operands, result) if self.observe else result

    def holds(self, condition: Any) -> bool:
        return bool(condition)

    def check_shapes(
        self, values: Sequence[Any], types: Sequence[Type], binds: Sequence[DimVar], env: Environment
    ) -> None:
        check_shapes(values, types, binds, env)

    def debug(self, value: Value) -> None:
        self.debugged.append(value)
        if self.hooks.debug:
            self.hooks.debug(value, [Frame(env.name, env.variables()) for env in self.stack])
