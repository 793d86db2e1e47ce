"""Tells a rewrite from mere tidying."""

from dataclasses import dataclass, field
from typing import Any

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import children, pattern_vars
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, Type, TypeVar, free_names, substitute
from ircheck.ops import OPERATORS

_EFFECTS = (n.Call, n.RefRead, n.RefWrite)


@tree_work()
def really_rewrote(before: n.Module, after: n.Module) -> bool:
    """Whether they differ in more than aliases, nesting, dead code, blocks and the order of bindings."""
    return before is not after and normal_form(before) != normal_form(after)


def normal_form(module: n.Module) -> list[tuple[Any, ...]]:
    """A line for each value that a function's result or effects need, in the order of first need."""
    return _Form(module).lines


@dataclass(slots=True, eq=False)
class _Node:
    label: Any
    operands: list["_Node"]
    # Equal ones are one value, as constants are. For the others it shows whether a pass shared them.
    merges: bool = False
    number: int | None = None


@dataclass(slots=True)
class _Scope:
    depth: int
    effects: list[_Node] = field(default_factory=list)


class _Form:
    def __init__(self, module: n.Module) -> None:
        self.lines: list[tuple[Any, ...]] = []
        self._module = module
        self._values: dict[n.Var, _Node] = {}
        self._merged: dict[tuple[Any, ...], int] = {}
        self._names: dict[object, object] = {}
        self._globals: dict[str, int] = {}
        self._pending: list[str] = []
        for name in ["main"] if "main" in module.functions else sorted(module.functions):
            self._global(name)
        # Globals go by the order of first use, so neither their names nor unused ones count.
        for name in self._pending:
            self._write(self._value(module.functions[name], _Scope(0)))

    def _global(self, name: str) -> int:
        if name not in self._globals and name in self._module.functions:
            self._pending.append(name)
        return self._globals.setdefault(name, len(self._globals))

    def _write(self, node: _Node) -> int:
        if node.number is None:
            label = node.label
            if type(label) is n.Global:
                label = "global", self._global(label.name)
            # A recursive function is among its own operands.
            node.number = -1 - len(self.lines)
            line = (label, *[self._write(each) for each in node.operands])
            node.number = self._merged.setdefault(line, len(self.lines)) if node.merges else len(self.lines)
            if node.number == len(self.lines):
                self.lines.append(line)
        return node.number

    def _type(self, type_: Type) -> object:
        if type(type_) is TensorType and all(type(dim) is int for dim in type_.shape):
            return type_
        for name in free_names(type_):
            if name not in self._names:
                self._names[name] = (DimVar if isinstance(name, DimVar) else TypeVar)(f"#{len(self._names)}")
        return str(substitute(type_, self._names))

    def _body(self, expr: n.Expr, outer: _Scope, params: list[n.Var], runs_now: bool) -> _Node:
        scope = _Scope(outer.depth + 1)
        for at, param in enumerate(params):
            self._values[param] = _Node(("parameter", scope.depth, at, self._type(param.type)), [])
        result = self._value(expr, scope)
        return _Node("effects" if runs_now and scope.effects else "body", [*scope.effects, result])

    def _value(self, expr: n.Expr, scope: _Scope) -> _Node:
        match expr:
            case n.Var():
                return self._values.get(expr) or _Node("unbound", [])
            case n.OpCall():
                made = _Node(
                    (expr.op, expr.attrs, scope.depth), [self._value(each, scope) for each in expr.args]
                )
                if expr.op in OPERATORS and OPERATORS[expr.op].effectful:
                    scope.effects.append(made)
                return made
            case n.Constant():
                return _Node((expr.value.dtype.name, expr.value.shape, expr.value.tobytes()), [], True)
            case n.Block():
                for binding in expr.bindings:
                    self._bind(binding, scope)
                return self._value(expr.result, scope)
            case n.Tuple():
                return _Node("tuple", [self._value(each, scope) for each in expr.fields], True)
            case n.Projection():
                whole = self._value(expr.value, scope)
                if whole.label == "tuple" and expr.index < len(whole.operands):
                    return whole.operands[expr.index]
                return _Node(("field", expr.index), [whole], True)
            case n.Global():
                return _Node(expr, [], True)
            case n.Cast():
                value = self._value(expr.value, scope)
                return (
                    value
                    if expr.type == type_of(expr.value)
                    else _Node(("cast", self._type(expr.type)), [value], True)
                )
            case n.Function():
                body = self._body(expr.body, scope, list(expr.params), False)
                return _Node(("function", len(expr.params), expr.opaque, scope.depth), [body])
            case n.If():
                parts = [
                    self._value(expr.condition, scope),
                    *[self._body(each, scope, [], True) for each in (expr.then, expr.otherwise)],
                ]
                made = _Node(("if", scope.depth), parts)
            case n.Match():
                parts = [self._value(expr.subject, scope)]
                parts += [
                    self._body(each.body, scope, pattern_vars(each.pattern), True) for each in expr.clauses
                ]
                made = _Node(
                    ("match", scope.depth, *[_pattern(each.pattern) for each in expr.clauses]), parts
                )
            case _:
                name = expr.constructor.name if isinstance(expr, n.Construct | n.ConstructorRef) else ""
                parts = [self._value(each, scope) for each in children(expr)]
                made = _Node((type(expr).__name__, name, scope.depth), parts)
                if isinstance(expr, _EFFECTS):
                    scope.effects.append(made)
                return made
        if any(each.label == "effects" for each in parts[1:]):
            scope.effects.append(made)
        return made

    def _bind(self, binding: n.Binding, scope: _Scope) -> None:
        if isinstance(binding.value, n.Function):
            itself = self._values[binding.var] = _Node(None, [])
            made = self._value(binding.value, scope)
            itself.label, itself.operands = made.label, made.operands
        else:
            self._values[binding.var] = self._value(binding.value, scope)


def _pattern(pattern: n.Pattern) -> object:
    if isinstance(pattern, n.Var | n.Wildcard):
        return type(pattern).__name__
    head = pattern.constructor.name if isinstance(pattern, n.ConstructorPattern) else ""
    return (head, *map(_pattern, pattern.fields))
