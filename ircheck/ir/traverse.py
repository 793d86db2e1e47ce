"""The generic traversals, so that a pass names only the nodes that it cares about."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any, assert_never

from ircheck.ir import nodes as n
from ircheck.ir.types import Type

# A table, since this is the hottest dispatch of all and `match` tries one class after another.
_CHILDREN: dict[type, Callable[[Any], tuple[n.Expr, ...]]] = {
    **dict.fromkeys((n.Var, n.Constant, n.Global, n.ConstructorRef), lambda _: ()),
    **dict.fromkeys((n.OpCall, n.Construct), attrgetter("args")),
    **dict.fromkeys((n.Projection, n.Cast, n.RefNew), lambda expr: (expr.value,)),
    n.Call: lambda expr: (*expr.args, expr.callee),
    n.Block: lambda expr: (*[binding.value for binding in expr.bindings], expr.result),
    n.Tuple: attrgetter("fields"),
    n.Function: lambda expr: (expr.body,),
    n.If: attrgetter("condition", "then", "otherwise"),
    n.Match: lambda expr: (expr.subject, *[clause.body for clause in expr.clauses]),
    n.RefRead: lambda expr: (expr.ref,),
    n.RefWrite: attrgetter("value", "ref"),
}


def children(expr: n.Expr) -> tuple[n.Expr, ...]:
    """The direct subexpressions, in evaluation order."""
    return _CHILDREN[type(expr)](expr)


def map_children(expr: n.Expr, change: Callable[[n.Expr], n.Expr]) -> n.Expr:
    """Rebuilds `expr` with `change` applied to each child in evaluation order. It must keep their types."""
    match expr:
        case n.Var() | n.Constant():
            return expr
        case n.OpCall():
            return n.OpCall(expr.op, tuple([change(arg) for arg in expr.args]), expr.attrs, expr.type)
        case n.Call():
            args = tuple([change(arg) for arg in expr.args])
            return n.Call(change(expr.callee), args, expr.type_args)
        case n.Block():
            bindings = [n.Binding(each.var, change(each.value), each.flow) for each in expr.bindings]
            return n.block(bindings, change(expr.result))
        case n.Tuple():
            return n.Tuple(tuple([change(field) for field in expr.fields]))
        case n.Projection():
            return n.Projection(change(expr.value), expr.index)
        case n.Cast():
            return n.Cast(change(expr.value), expr.type, expr.binds)
        case n.Construct():
            return n.Construct(expr.constructor, tuple([change(arg) for arg in expr.args]), expr.type_args)
        case n.Function():
            return replace(expr, body=change(expr.body))
        case n.If():
            return n.If(change(expr.condition), change(expr.then), change(expr.otherwise))
        case n.Match():
            subject = change(expr.subject)
            clauses = tuple([n.Clause(clause.pattern, change(clause.body)) for clause in expr.clauses])
            return n.Match(subject, clauses, expr.complete, expr.empty_type)
        case n.RefNew():
            return n.RefNew(change(expr.value))
        case n.RefRead():
            return n.RefRead(change(expr.ref))
        case n.RefWrite():
            value = change(expr.value)
            return n.RefWrite(change(expr.ref), value)
        case n.Global() | n.ConstructorRef():
            return expr
        case _:
            assert_never(expr)


def rewrite(module: n.Module, rule: Callable[[n.Expr], n.Expr]) -> n.Module:
    """Applies `rule` to every expression inside the module's functions, children first."""

    def visit(expr: n.Expr) -> n.Expr:
        return rule(map_children(expr, visit))

    functions = {name: replace(each, body=visit(each.body)) for name, each in module.functions.items()}
    return replace(module, functions=functions)


def walk(expr: n.Expr) -> Iterator[n.Expr]:
    """Every subexpression, parents first."""
    pending = [expr]
    while pending:
        current = pending.pop()
        yield current
        if type(current) is not n.Var:
            pending.extend(children(current)[::-1])


def count_nodes(module: n.Module) -> int:
    """The size of a program: its expressions, uses of variables included."""
    return sum(1 for function in module.functions.values() for _ in walk(function))


def pattern_vars(pattern: n.Pattern) -> list[n.Var]:
    if isinstance(pattern, n.Var):
        return [pattern]
    if isinstance(pattern, n.Wildcard):
        return []
    return [var for field in pattern.fields for var in pattern_vars(field)]


def binders(expr: n.Expr) -> list[n.Var]:
    """The variables that this one node binds."""
    match expr:
        case n.Block():
            return [binding.var for binding in expr.bindings]
        case n.Function():
            return list(expr.params)
        case n.Match():
            return [var for clause in expr.clauses for var in pattern_vars(clause.pattern)]
        case _:
            return []


def free_vars(expr: n.Expr) -> list[n.Var]:
    """In order of first use."""
    used: dict[n.Var, None] = {}
    bound: set[n.Var] = set()
    for node in walk(expr):
        if isinstance(node, n.Var):
            used[node] = None
        else:
            bound.update(binders(node))
    return [var for var in used if var not in bound]


def written_types(expr: n.Expr) -> list[Type]:
    """The types that this one node holds, its binders' included."""
    match expr:
        case n.Var() | n.OpCall() | n.Cast():
            return [expr.type]
        case n.Call() | n.Construct() | n.ConstructorRef():
            return list(expr.type_args)
        case n.Function():
            return [*[param.type for param in expr.params], expr.result_type]
        case n.Match() if not expr.clauses:
            return [expr.empty_type]
        case _:
            return [var.type for var in binders(expr)]


def reachable_globals(module: n.Module, roots: list[str]) -> list[str]:
    """The functions that `roots` can reach, themselves included, in the module's order."""
    found = set(roots)
    pending = list(roots)
    while pending:
        for node in walk(module.functions[pending.pop()]):
            if isinstance(node, n.Global) and node.name not in found:
                found.add(node.name)
                pending.append(node.name)
    return [name for name in module.functions if name in found]
