"""Algebraic simplification, by a table of rules that are proved on scalars."""

import functools

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS, call
from ircheck.passes.editing import descend, map_bodies
from ircheck.passes.rule import Rule
from ircheck.passes.rules import algebraic_rules


@tree_work()
def simplify_algebra(module: n.Module) -> n.Module:
    """Rewrites each operator call, innermost first, by the first rule that fits it."""

    def visit(expr: n.Expr) -> n.Expr:
        if type(expr) is n.Var:
            return expr
        expr = descend(expr, visit)
        if isinstance(expr, n.OpCall):
            for rule, outline in _rules_by_operator().get(expr.op, ()):
                dtype = _operand_dtype(outline, expr)
                if dtype in rule.dtypes and (simpler := _rewrite(expr, *_sides(rule, dtype))):
                    return simpler
        return expr

    return map_bodies(module, visit)


@functools.cache
def _sides(rule: Rule, dtype: str) -> tuple[n.Function, n.Function]:
    before, after = rule.sides(dtype)
    return before.main, after.main


@functools.cache
def _rules_by_operator() -> dict[str, list[tuple[Rule, n.OpCall]]]:
    """Each rule with its pattern for one dtype. The others are built only when a call has that outline."""
    rules: dict[str, list[tuple[Rule, n.OpCall]]] = {}
    for rule in algebraic_rules():
        pattern = _sides(rule, rule.dtypes[0])[0].body
        assert isinstance(pattern, n.OpCall), rule.name
        rules.setdefault(pattern.op, []).append((rule, pattern))
    return rules


def _operand_dtype(pattern: n.Expr, expr: n.Expr) -> str:
    """The dtype of what stands for the pattern's variables, or "" if the outlines differ."""
    if isinstance(pattern, n.Var):
        type_ = type_of(expr)
        return type_.dtype if isinstance(type_, TensorType) else ""
    if not (isinstance(pattern, n.OpCall) and isinstance(expr, n.OpCall) and pattern.op == expr.op):
        return ""
    dtype = ""
    for part, arg in zip(pattern.args, expr.args, strict=True):
        if isinstance(part, n.Constant):
            if not isinstance(arg, n.Constant):
                return ""
        elif not (dtype := _operand_dtype(part, arg)):
            return ""
    return dtype


def _rewrite(expr: n.OpCall, before: n.Function, after: n.Function) -> n.Expr | None:
    operands: dict[n.Var, n.Expr] = {}
    if not _matches(before.body, expr, operands):
        return None
    old, new = _uses(before), _uses(after)
    if old != new and not all(map(_is_quiet, operands.values())):
        return None
    # An operand that is dropped may have stretched the result, and a `?` would hide that.
    if set(old) != set(new) and isinstance(expr.type, TensorType) and ANY in expr.type.shape:
        return None
    simpler = _fill(after.body, {after.params[at]: operands[before.params[at]] for at in old})
    return simpler if type_of(simpler) == expr.type else None


def _matches(pattern: n.Expr, expr: n.Expr, operands: dict[n.Var, n.Expr]) -> bool:
    if isinstance(pattern, n.Var):
        if pattern in operands:
            # One node in two places may still give two values, as a read does around a write.
            return operands[pattern] is expr and _is_quiet(expr)
        operands[pattern] = expr
        return _operand_dtype(pattern, expr) == _operand_dtype(pattern, pattern)
    if isinstance(pattern, n.Constant) and isinstance(expr, n.Constant):
        wanted, found = pattern.value, expr.value
        return (found.shape, found.dtype, found.tobytes()) == ((), wanted.dtype, wanted.tobytes())
    if isinstance(pattern, n.OpCall) and isinstance(expr, n.OpCall):
        alike = (pattern.op, pattern.attrs) == (expr.op, expr.attrs)
        return alike and all(_matches(*pair, operands) for pair in zip(pattern.args, expr.args, strict=True))
    return False


def _uses(side: n.Function) -> list[int]:
    """Which parameters it reads, in evaluation order."""
    return [side.params.index(node) for node in walk(side.body) if isinstance(node, n.Var)]


def _is_quiet(expr: n.Expr) -> bool:
    """Whether it may be dropped, repeated or moved. It may trap: a pass is free to lose a trap."""
    return all(
        not OPERATORS[node.op].effectful
        if isinstance(node, n.OpCall)
        else isinstance(node, n.Var | n.Constant | n.Tuple | n.Projection | n.Cast)
        for node in walk(expr)
    )


def _fill(template: n.Expr, operands: dict[n.Var, n.Expr]) -> n.Expr:
    if isinstance(template, n.OpCall):
        return call(template.op, *[_fill(arg, operands) for arg in template.args], **template.attrs)
    return operands[template] if isinstance(template, n.Var) else template
