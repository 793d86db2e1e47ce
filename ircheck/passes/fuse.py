"""Operator fusion: groups of operator calls become calls of `Primitive` functions."""

from __future__ import annotations

import enum
from collections import Counter
from dataclasses import dataclass, field

from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import map_children, walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS
from ircheck.passes.anf import normalize
from ircheck.passes.editing import bind, descend, map_bodies, settled, with_value

_PRIMITIVE = Attrs(Primitive=1)
_HEAVY_FAMILIES = ("linear_algebra", "convolution", "pooling", "nn")


@tree_work()
def fuse_operators(module: n.Module, *, lift_constants: bool = True, max_size: int = 32) -> n.Module:
    """Groups two to `max_size` calls of one block, of which only the last is used outside the group.

    A group is all elementwise, or one heavy operator with an elementwise tail, or a reduction with the
    elementwise calls that feed it. Constants are passed as arguments if `lift_constants`, and otherwise
    stay inside. A global in which it finds a group comes back in A-normal form.
    """
    fuser = _Fuser(lift_constants, max_size)
    fused = map_bodies(module, fuser.body)
    return settled(module, fused) if fuser.saw_local else fused


class _Kind(enum.Enum):
    ELEMENTWISE = enum.auto()
    REDUCTION = enum.auto()
    HEAVY = enum.auto()


@dataclass(slots=True, eq=False)
class _Group:
    """`members` has the last call first. `kind` is that of the one which is not elementwise, if any."""

    kind: _Kind
    members: list[tuple[n.Var, n.OpCall]] = field(default_factory=list)


class _Fuser:
    def __init__(self, lift_constants: bool, max_size: int) -> None:
        self.lift_constants = lift_constants
        self.max_size = max_size
        self.uses: Counter[n.Var] = Counter()
        self.changed = False
        self.saw_local = False

    def body(self, body: n.Expr) -> n.Expr:
        normal = normalize(body)
        self.uses = Counter([node for node in walk(normal) if type(node) is n.Var])
        self.changed = False
        fused = self.visit(normal)
        return fused if self.changed else body

    def visit(self, expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Block):
            return descend(expr, self.visit) if isinstance(expr, (n.Function, n.If, n.Match)) else expr
        steps = list(expr.bindings)
        bind(steps, expr.result)
        groups = self.partition(steps)
        bindings = []
        for step in steps:
            self.saw_local |= step.flow is n.Flow.LOCAL
            group = groups.get(step.var)
            if group is None or len(group.members) == 1:
                bindings.append(with_value(step, self.visit(step.value)))
            elif group.members[0][0] is step.var:
                self.changed = True
                bindings.append(with_value(step, self.outline(group)))
        return n.block(bindings[:-1], bindings[-1].value)

    def partition(self, steps: list[n.Binding]) -> dict[n.Var, _Group]:
        """Goes backwards, so a call can join the group that has all of its uses."""
        groups: dict[n.Var, _Group] = {}
        users: dict[n.Expr, list[_Group]] = {}
        for step in reversed(steps):
            call = step.value
            if _may_show(call):
                # A group runs where its last call stood, and a trap must not move past a `debug`.
                users.clear()
            elif isinstance(call, n.OpCall) and (kind := _kind(call)):
                group = groups[step.var] = self.group_for(step.var, kind, users.pop(step.var, []))
                group.members.append((step.var, call))
                if kind is not _Kind.HEAVY:
                    for arg in call.args:
                        users.setdefault(arg, []).append(group)
        return groups

    def group_for(self, var: n.Var, kind: _Kind, users: list[_Group]) -> _Group:
        if users and users.count(users[0]) == self.uses[var] and len(users[0].members) < self.max_size:
            group = users[0]
            if kind is _Kind.ELEMENTWISE:
                return group
            if kind is _Kind.HEAVY and group.kind is _Kind.ELEMENTWISE:
                group.kind = kind
                return group
        return _Group(kind)

    def outline(self, group: _Group) -> n.Expr:
        inside = {var for var, _ in group.members}
        params: dict[n.Expr, n.Var] = {}

        def operand(arg: n.Expr) -> n.Expr:
            if arg in inside or (isinstance(arg, n.Constant) and not self.lift_constants):
                return arg
            if arg not in params:
                params[arg] = n.Var(f"p{len(params)}", type_of(arg))
            return params[arg]

        *bindings, last = [
            n.Binding(var, map_children(call, operand)) for var, call in reversed(group.members)
        ]
        body = n.block(bindings, last.value)
        function = n.Function(tuple(params.values()), body, last.var.type, pure=True, attrs=_PRIMITIVE)
        return n.Call(function, tuple(params))


def _kind(call: n.OpCall) -> _Kind | None:
    operator = OPERATORS[call.op]
    if operator.scalar is not None:
        return _Kind.ELEMENTWISE
    if "keepdims" in call.attrs:
        return _Kind.REDUCTION
    return _Kind.HEAVY if operator.family in _HEAVY_FAMILIES and isinstance(call.type, TensorType) else None


def _may_show(step: n.Expr) -> bool:
    """Whether it may reach a `debug`. Reads and writes cannot tell when an operator ran."""
    if isinstance(step, n.OpCall):
        return OPERATORS[step.op].effectful
    return isinstance(step, (n.Call, n.If, n.Match))
