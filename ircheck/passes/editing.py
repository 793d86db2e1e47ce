"""The edits that several passes share. None of them reworks the body of an opaque function."""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace

from ircheck.inference import settle_claims
from ircheck.ir import nodes as n
from ircheck.ir.traverse import children, map_children
from ircheck.ir.typeof import type_of

# Expressions that cost nothing to run and bind nothing, so a pass may repeat or drop them.
ATOMS = (n.Var, n.Constant, n.Global, n.ConstructorRef)


def map_bodies(module: n.Module, change: Callable[[n.Expr], n.Expr]) -> n.Module:
    """Applies `change` to the body of each global. It gives the same module if each body comes back."""
    functions = {name: with_body(each, change) for name, each in module.functions.items()}
    return module if functions == module.functions else replace(module, functions=functions)


def with_body(function: n.Function, change: Callable[[n.Expr], n.Expr]) -> n.Function:
    body = function.body if function.opaque else change(function.body)
    return function if body is function.body else replace(function, body=body)


def descend(expr: n.Expr, change: Callable[[n.Expr], n.Expr]) -> n.Expr:
    """`map_children`, but it stays out of opaque functions, and gives `expr` itself if no child changes."""
    if type(expr) is n.Function:
        return with_body(expr, change)
    old = children(expr)
    new = tuple([change(child) for child in old])
    return expr if new == old else _rebuild(expr, new)


def with_children(expr: n.Expr, *new: n.Expr) -> n.Expr:
    return expr if new == children(expr) else _rebuild(expr, new)


def _rebuild(expr: n.Expr, new: tuple[n.Expr, ...]) -> n.Expr:
    remaining = iter(new)
    return map_children(expr, lambda _: next(remaining))


def with_value(binding: n.Binding, value: n.Expr) -> n.Binding:
    return binding if value is binding.value else n.Binding(binding.var, value, binding.flow)


def with_bindings(block: n.Block, bindings: list[n.Binding], result: n.Expr) -> n.Expr:
    same = result is block.result and tuple(bindings) == block.bindings
    return block if same else n.block(bindings, result)


def settled(before: n.Module, after: n.Module) -> n.Module:
    """`after`, without the pure and dataflow claims that moving code has broken."""
    return before if after is before else settle_claims(after)


def rename(expr: n.Expr, atoms: Mapping[n.Var, n.Expr]) -> n.Expr:
    """Replaces uses of variables and touches nothing else, so it may go inside an opaque function."""
    if isinstance(expr, n.Var):
        return atoms.get(expr, expr)
    return map_children(expr, lambda child: rename(child, atoms))


def bind(bindings: list[n.Binding], value: n.Expr, name: str = "t", flow: n.Flow = n.Flow.PLAIN) -> n.Var:
    var = n.Var(name, type_of(value))
    bindings.append(n.Binding(var, value, flow))
    return var


def splice(bindings: list[n.Binding], value: n.Expr, flow: n.Flow) -> n.Expr:
    """Moves the bindings of a block out to `bindings`, and gives what is left of it.

    `flow` is that of the binding which held the block: a dataflow block is not cut in two.
    """
    if not isinstance(value, n.Block):
        return value
    for inner in value.bindings:
        cuts = flow is not n.Flow.PLAIN and inner.flow is n.Flow.PLAIN
        bindings.append(n.Binding(inner.var, inner.value, n.Flow.OUTPUT) if cuts else inner)
    return value.result


def is_pure_callee(expr: n.Expr, module: n.Module, pure_vars: Container[n.Var]) -> bool:
    """Whether the checker takes a call of `expr` to have no effect."""
    match expr:
        case n.Var():
            return expr in pure_vars
        case n.Global():
            return module.functions[expr.name].pure
        case n.Function():
            return expr.pure
    return isinstance(expr, n.ConstructorRef)
