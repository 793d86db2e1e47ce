"""Finds the nodes that a result depends on, through data or control, by retracing a finished run.

It does no arithmetic: each operator call gives what it gave in the interpreter. Every value travels with
a set of *marks*, held as the bits of an integer: one for each node that made it or steered to it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ircheck.interpreter.environment import Environment
from ircheck.ir import nodes as n
from ircheck.ir.runs import MAX_CALL_DEPTH
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import children, walk
from ircheck.ir.values import Cell, Data, Value
from ircheck.ops import OPERATORS

# A value and its marks. Where the fields of a tuple or of data have marks of their own, they are a list.
Marked: TypeAlias = tuple[Any, int]
# Two marks stand for events and not for nodes: a closure used what it captured, a function entered itself.
CAPTURE, REENTRY = 1, 2
_EVENT_BITS = 2


@dataclass(frozen=True, slots=True, eq=False)
class _Closure:
    function: n.Function
    env: Environment | None


class Tracer:
    """Retraces runs of one module. The nodes of the functions in `unmarked` get no marks."""

    def __init__(self, module: n.Module, unmarked: Iterable[str] = ()) -> None:
        self.module = module
        # All uses of a variable are one object, so a node's mark is followed by one for each child.
        self.marks = {node: 0 for name in unmarked for node in walk(module.functions[name])}
        self.next_mark = 1 << _EVENT_BITS
        # Over all runs: what fed a result or a `debug` call, and the calls, matches and ref operations.
        self.live = 0
        self.overhead = 0
        self.annotations: list[n.OpCall] = []
        self._results: Iterator[Value] = iter(())
        self._turns: dict[n.Expr, list[int]] = {}

    @deep_stack(12 * MAX_CALL_DEPTH)
    def retrace(self, args: Sequence[Value], results: Sequence[Value]) -> dict[n.Expr, list[int]]:
        """Follows a run that returned, given its operators' results. Says how each `if` and `match` went."""
        self._results, self._turns = iter(results), {}
        main = self.module.main
        mark = self._mark(main)
        env = _environment(main, [(arg, 0) for arg in args], None)
        result = self._visit(main.body, mark << 1, env, mark, mark)
        self.live |= _all_marks(result) | mark
        return self._turns

    def live_nodes(self) -> list[n.Expr]:
        """All but the uses of variables."""
        return [node for node, mark in self.marks.items() if mark & self.live]

    def live_count(self) -> int:
        return (self.live >> _EVENT_BITS).bit_count()

    def _mark(self, node: n.Expr) -> int:
        mark = self.marks.get(node)
        if mark is None:
            mark = self.marks[node] = self.next_mark
            self.next_mark <<= 1 + len(children(node))
        return mark

    def _visit(self, expr: n.Expr, use: int, env: Environment, control: int, active: int) -> Marked:
        """`use` marks `expr` if it is a variable, `control` is what led here, `active` the open functions."""
        path = 0
        while True:
            if type(expr) is n.Var:
                value, marks = env[expr]
                if use and expr not in env and not self._is_running(value, active):
                    marks |= CAPTURE
                return value, marks | use | path
            mark = self.marks.get(expr) or self._mark(expr)
            path |= mark
            if type(expr) is n.Constant:
                return expr.value, path
            here = control | path
            if type(expr) is n.Block:
                for index, binding in enumerate(expr.bindings, 1):
                    env[binding.var] = self._visit(binding.value, mark << index, env, here, active)
                use = mark << (len(expr.bindings) + 1)
                expr = expr.result
            elif type(expr) is n.If:
                test, marks = self._visit(expr.condition, mark << 1, env, here, active)
                self._turns.setdefault(expr, []).append(bool(test))
                path |= marks
                expr, use = (expr.then, mark << 2) if test else (expr.otherwise, mark << 3)
            elif type(expr) is n.Match:
                self.overhead += 1
                subject = self._visit(expr.subject, mark << 1, env, here, active)
                index, marks = _first_fit(expr, subject, env)
                self._turns.setdefault(expr, []).append(index)
                path |= marks
                expr, use = expr.clauses[index].body, mark << (index + 2)
            else:
                operands = []
                for part in () if type(expr) is n.Function else children(expr):
                    mark <<= 1
                    operands.append(self._visit(part, mark, env, here, active))
                if type(expr) is n.OpCall:
                    value, marks = self._apply(expr, operands, here)
                    return value, marks | path
                if type(expr) is not n.Call:
                    value, marks = self._combine(expr, operands, env, here)
                    return value, marks | path
                self.overhead += 1
                callee, marks = operands.pop()
                path |= marks
                if type(callee) is n.Constructor:
                    return Data(callee.name, operands), path  # type: ignore[arg-type]
                mark = self._mark(callee.function)
                path |= (mark | REENTRY) if mark & active else mark
                active |= mark
                env = _environment(callee.function, operands, callee.env)
                expr, use = callee.function.body, mark << 1

    def _is_running(self, value: object, active: int) -> bool:
        """A recursive function's use of its own name is no capture worth counting."""
        return type(value) is _Closure and bool(self._mark(value.function) & active)

    def _combine(self, expr: n.Expr, operands: list[Marked], env: Environment, control: int) -> Marked:
        match expr:
            case n.Tuple():
                return operands, 0
            case n.Construct():
                return Data(expr.constructor.name, operands), 0  # type: ignore[arg-type]
            case n.Projection():
                return _fields(operands[0])[expr.index]
            case n.Function():
                return _Closure(expr, env), 0
            case n.Global():
                return _Closure(self.module.functions[expr.name], None), 0
            case n.ConstructorRef():
                return expr.constructor, 0
            case n.Cast():
                return operands[0]
        self.overhead += 1
        if type(expr) is n.RefNew:
            return Cell(operands[0]), 0  # type: ignore[arg-type]
        cell, cell_marks = operands[-1]
        if type(expr) is n.RefRead:
            return cell.content[0], cell.content[1] | cell_marks
        value, marks = operands[0]
        cell.content = value, marks | cell_marks | control
        return (), 0

    def _apply(self, call: n.OpCall, operands: list[Marked], control: int) -> Marked:
        operator = OPERATORS[call.op]
        if operator.transparent:
            self.annotations.append(call)
            if operator.effectful:
                self.live |= _all_marks(operands[0]) | control
            return operands[0]
        marks = _all_marks(operands[0]) if operator.variadic else 0
        for operand in operands:
            marks |= operand[1]
        return next(self._results), marks


def _environment(function: n.Function, args: Sequence[Marked], outer: Environment | None) -> Environment:
    env = Environment(zip(function.params, args, strict=True))
    env.outer = outer
    return env


def _fields(whole: Marked) -> list[Marked]:
    """Each has the marks of the whole too."""
    value, marks = whole
    fields: Any = value.fields if type(value) is Data else value
    if type(fields) is list:
        return [(field, own | marks) for field, own in fields]
    return [(field, marks) for field in fields]


def _first_fit(match: n.Match, subject: Marked, env: Environment) -> tuple[int, int]:
    """The clause that fits, and the marks of each constructor that was looked at on the way to it."""
    seen = 0

    def fits(pattern: n.Pattern, marked: Marked) -> bool:
        nonlocal seen
        if isinstance(pattern, n.Var):
            env[pattern] = marked
            return True
        if isinstance(pattern, n.Wildcard):
            return True
        if isinstance(pattern, n.ConstructorPattern):
            seen |= marked[1]
            if marked[0].constructor != pattern.constructor.name:
                return False
        return all(map(fits, pattern.fields, _fields(marked)))

    index = next(at for at, clause in enumerate(match.clauses) if fits(clause.pattern, subject))
    return index, seen


def _all_marks(root: Marked) -> int:
    found = 0
    pending = [root]
    seen = set()
    while pending:
        value, marks = pending.pop()
        found |= marks
        inner: Any = (
            value.fields if type(value) is Data else [value.content] if type(value) is Cell else value
        )
        if type(inner) is list and id(value) not in seen:
            seen.add(id(value))
            pending += inner
    return found
