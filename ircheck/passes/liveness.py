"""Finds what a program needs: the variables whose values matter and the effects that can be observed.

All is dead until shown live, so cycles (a recursive function, a counter that feeds only itself) stay dead.
Facts only ever grow, from a work list, which makes the analysis linear.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.traverse import children, walk, written_types
from ircheck.ir.types import free_names
from ircheck.ops import OPERATORS

# An effect's *reach* is the nesting depth of the function that made the cell it writes. It cannot be seen
# from outside that function. Globals have depth 1, so no function hides an effect of this reach.
_EVERYWHERE = 0


@dataclass(slots=True, eq=False)
class _Body:
    """One function. `reach` is the widest of its effects, and equals `depth` while none shows."""

    depth: int
    reach: int
    live: bool = False
    callers: list[_Action] = field(default_factory=list)
    waiting: list[_Action] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class _Guard:
    """An `if` or a `match` around an action, within the same function."""

    branching: n.If | n.Match
    outer: _Guard | None
    kept: bool = False


@dataclass(slots=True, eq=False)
class _Action:
    """A call, write or `debug`, which has to stay if its function is live and its effect can be seen."""

    expr: n.Expr
    body: _Body
    guard: _Guard | None


def entry_points(module: n.Module) -> list[str]:
    """The functions that code outside the module may call."""
    functions = module.functions
    return [name for name, each in functions.items() if name == "main" or "global_symbol" in each.attrs]


class Liveness:
    """`variables` and `globals` are needed for their values. `effects` must run even if unused."""

    def __init__(self, module: n.Module, roots: Sequence[str]) -> None:
        self.variables: set[n.Var] = set()
        self.globals: set[str] = set()
        self.effects: set[n.Expr] = set()

        self._functions = module.functions
        self._values: dict[n.Var, n.Expr] = {}
        self._bodies: dict[n.Function, _Body] = {}
        self._callees: dict[n.Var, _Body] = {}
        self._cells: dict[n.Var, n.Var] = {}
        self._writes: dict[n.Var, list[_Action]] = {}
        self._cell_reach: dict[n.Var, int] = {}
        self._casts: dict[DimVar, n.Var] = {}
        self._unscanned: list[n.Function] = []
        self._observable: list[tuple[_Action, int]] = []
        self._needed: list[n.Expr] = [n.Global(root) for root in roots]
        self._visited: set[n.Expr] = set()

        for root in roots:
            self._global_body(root)
        while self._unscanned:
            function = self._unscanned.pop()
            self._scan(function.body, self._bodies[function], None)
        while self._needed or self._observable:
            self._mark_needed()
            while self._observable:
                self._observe(*self._observable.pop())

    def _global_body(self, name: str) -> _Body:
        function = self._functions[name]
        if function not in self._bodies:
            self._bodies[function] = _Body(1, 1)
            self._unscanned.append(function)
        return self._bodies[function]

    def _local_body(self, function: n.Function, outer: _Body) -> _Body:
        if function not in self._bodies:
            self._bodies[function] = _Body(outer.depth + 1, outer.depth + 1)
        return self._bodies[function]

    def _callee(self, expr: n.Expr, body: _Body) -> _Body | None:
        """The function that `expr` surely is."""
        match expr:
            case n.Var():
                return self._callees.get(expr)
            case n.Global():
                return self._global_body(expr.name)
            case n.Function():
                return self._local_body(expr, body)
            case n.ConstructorRef():
                return _Body(1, 1)
        return None

    def _scan(self, expr: n.Expr, body: _Body, guard: _Guard | None) -> None:
        """Records each definition, and what would make each action observable."""
        match expr:
            case n.OpCall():
                if OPERATORS[expr.op].effectful:
                    self._observable.append((_Action(expr, body, guard), _EVERYWHERE))
            case n.Block():
                for binding in expr.bindings:
                    self._values[binding.var] = binding.value
                    if type(binding.value) is not n.OpCall:
                        self._define(binding.var, binding.value, body)
                    self._scan(binding.value, body, guard)
                self._scan(expr.result, body, guard)
                return
            case n.Call():
                if callee := self._callee(expr.callee, body):
                    callee.callers.append(_Action(expr, body, guard))
                else:
                    self._observable.append((_Action(expr, body, guard), _EVERYWHERE))
            case n.RefWrite():
                if isinstance(expr.ref, n.Var) and expr.ref in self._cells:
                    self._writes[self._cells[expr.ref]].append(_Action(expr, body, guard))
                else:
                    self._observable.append((_Action(expr, body, guard), _EVERYWHERE))
            case n.If() | n.Match():
                subject, *branches = children(expr)
                self._scan(subject, body, guard)
                inner = _Guard(expr, guard)
                for branch in branches:
                    self._scan(branch, body, inner)
                return
            case n.Function():
                body, guard = self._local_body(expr, body), None
            case n.Global():
                self._global_body(expr.name)
        for child in children(expr):
            if type(child) is not n.Var and type(child) is not n.Constant:
                self._scan(child, body, guard)

    def _define(self, var: n.Var, value: n.Expr, body: _Body) -> None:
        if isinstance(value, n.RefNew):
            self._cells[var], self._writes[var], self._cell_reach[var] = var, [], body.depth
        elif isinstance(value, n.Var) and value in self._cells:
            self._cells[var] = self._cells[value]
        elif isinstance(value, n.Cast):
            self._casts.update(dict.fromkeys(value.binds, var))
        elif callee := self._callee(value, body):
            self._callees[var] = callee

    def _mark_needed(self) -> None:
        needed, variables, visited = self._needed, self.variables, self._visited
        while needed:
            expr = needed.pop()
            if isinstance(expr, n.Var):
                if expr in variables:
                    continue
                variables.add(expr)
                if expr in self._values:
                    needed.append(self._values[expr])
                if expr in self._writes:
                    # Something other than a write uses the cell, so it may be read.
                    self._observable += [(write, self._cell_reach[expr]) for write in self._writes[expr]]
            elif expr in visited:
                continue
            else:
                visited.add(expr)
                match expr:
                    case n.OpCall():
                        needed += expr.args
                    case n.Block():
                        needed.append(expr.result)
                        continue
                    case n.Global():
                        self.globals.add(expr.name)
                        needed.append(self._functions[expr.name])
                    case n.Function():
                        self._enter(expr)
                    case n.RefWrite():
                        pass  # Its value is (); whether it runs is a matter of its effect.
                    case _:
                        needed += children(expr)
            if self._casts:
                names = [name for type_ in written_types(expr) for name in free_names(type_)]
                needed += [self._casts[name] for name in names if name in self._casts]

    def _enter(self, function: n.Function) -> None:
        body = self._bodies[function]
        body.live = True
        self._needed.append(function.body)
        for action in body.waiting:
            self._keep(action)
        if function.opaque:
            for node in walk(function.body):
                self._needed.append(node)
                if isinstance(node, n.Block):
                    self._needed += [binding.var for binding in node.bindings]

    def _observe(self, action: _Action, reach: int) -> None:
        body = action.body
        if body.live:
            self._keep(action)
        else:
            body.waiting.append(action)
        if reach < body.reach:
            body.reach = reach
            self._observable += [(call, reach) for call in body.callers]

    def _keep(self, action: _Action) -> None:
        expr = action.expr
        self.effects.add(expr)
        self._needed += children(expr) if isinstance(expr, n.RefWrite) else (expr,)
        guard = action.guard
        while guard and not guard.kept:
            guard.kept = True
            self.effects.add(guard.branching)
            self._needed.append(children(guard.branching)[0])
            guard = guard.outer
