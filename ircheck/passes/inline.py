"""Inlining of small functions that do not call themselves."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from ircheck.inference.casts import hidden_names
from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_copy
from ircheck.ir.dims import DimVar
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import children, walk
from ircheck.ir.typeof import cast_to, signature_of
from ircheck.ir.types import TupleType, Type, free_names, inner_types, substitute
from ircheck.passes.editing import bind, descend, settled, splice, with_body


@tree_work()
def inline_functions(module: n.Module, *, max_size: int = 64, max_growth: int = 10_000) -> n.Module:
    """Replaces calls of globals and let-bound functions of up to `max_size` nodes by their bodies.

    It copies at most `max_growth` nodes in all. A literal that is called where it stands is inlined
    whatever its size. The definitions stay, for dead code elimination to remove.
    """
    inliner = _Inliner(max_size, max_growth)
    functions = dict(module.functions)
    for name in _callees_first(module):
        functions[name] = with_body(functions[name], inliner.visit)
        inliner.offer(name, functions[name])
    return settled(module, replace(module, functions=functions)) if inliner.changed else module


def expand_call(call: n.Call, function: n.Function) -> n.Expr | None:
    """A fresh copy of `function` on the call's arguments, or None where that cannot stand for the call."""
    dims = function.dim_params
    if function.opaque or any(is_hidden(dim, function) for dim in dims):
        return None
    # Putting the call's sizes in for the dimensions would sharpen the body's types, which can turn a trap
    # in a dead branch into a type error. So they get new names, which a match_cast binds.
    fresh_dims = tuple([DimVar(dim.name) for dim in dims])
    names = dict(zip((*function.type_params, *dims), (*call.type_args, *fresh_dims), strict=True))
    bindings: list[n.Binding] = []
    values: dict[n.Var, n.Expr] = {}
    for param, arg in zip(function.params, call.args, strict=True):
        value = splice(bindings, arg, n.Flow.PLAIN)
        values[param] = value if isinstance(value, n.Var | n.Global) else bind(bindings, value, param.name)
    if dims:
        sized = [param for param in function.params if _names_any(param.type, dims)]
        wanted = TupleType(tuple([substitute(param.type, names) for param in sized]))
        if len(sized) == 1:
            cast = n.Cast(values[sized[0]], wanted.fields[0], fresh_dims)
            values[sized[0]] = bind(bindings, cast, sized[0].name)
        else:
            given = n.Tuple(tuple([values[param] for param in sized]))
            matched = bind(bindings, n.Cast(given, wanted, fresh_dims), "args")
            for index, param in enumerate(sized):
                values[param] = bind(bindings, n.Projection(matched, index), param.name)
    body = fresh_copy(function.body, values, names)
    if dims and _names_any(function.result_type, dims):
        if _ends_in_call(body):
            return None  # Under a cast it would no longer be a tail call.
        body = cast_to(splice(bindings, body, n.Flow.PLAIN), signature_of(call).result)
    return n.block(bindings, body)


def is_hidden(dim: DimVar, function: n.Function) -> bool:
    """Whether the signature has `dim` where no cast can change it."""
    return dim in hidden_names(TupleType(inner_types(function.type)))


class _Inliner:
    def __init__(self, max_size: int, max_growth: int) -> None:
        self.max_size = max_size
        self.room = max_growth
        self.changed = False
        self.small: dict[str | n.Var, tuple[n.Function, int]] = {}

    def offer(self, key: str | n.Var, function: n.Function) -> None:
        nodes = list(itertools.islice(walk(function.body), self.max_size + 1))
        if len(nodes) <= self.max_size and all(_key(node) != key for node in nodes):
            self.small[key] = function, len(nodes)

    def visit(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var() | n.Constant():
                return expr
            case n.Block():
                return self.block(expr)
        expr = descend(expr, self.visit)
        return self.call(expr) if isinstance(expr, n.Call) else expr

    def block(self, block: n.Block) -> n.Expr:
        bindings: list[n.Binding] = []
        for binding in block.bindings:
            value = self.visit(binding.value)
            if isinstance(binding.value, n.Call):
                value = splice(bindings, value, binding.flow)
            if isinstance(value, n.Function):
                self.offer(binding.var, value)
            elif (key := _key(value)) and key in self.small:
                self.small[binding.var] = self.small[key]
            bindings.append(n.Binding(binding.var, value, binding.flow))
        return n.block(bindings, self.visit(block.result))

    def call(self, call: n.Call) -> n.Expr:
        if isinstance(call.callee, n.Function):
            function, size = call.callee, 0
        elif (key := _key(call.callee)) and key in self.small:
            function, size = self.small[key]
        else:
            return call
        if size > self.room or not (expanded := expand_call(call, function)):
            return call
        self.room -= size
        self.changed = True
        return expanded


def _key(expr: n.Expr) -> str | n.Var | None:
    return expr if isinstance(expr, n.Var) else expr.name if isinstance(expr, n.Global) else None


def _callees_first(module: n.Module) -> Iterator[str]:
    """Depth first. In a cycle, one function ends up calling itself, and that one is never inlined."""
    seen: set[str] = set()
    pending = [(name, False) for name in reversed(list(module.functions))]
    while pending:
        name, finished = pending.pop()
        if finished:
            yield name
        elif name not in seen:
            seen.add(name)
            pending.append((name, True))
            pending += [(node.name, False) for node in walk(module.functions[name]) if type(node) is n.Global]


def _names_any(type_: Type, dims: tuple[DimVar, ...]) -> bool:
    return any(name in dims for name in free_names(type_))


def _ends_in_call(expr: n.Expr) -> bool:
    if isinstance(expr, n.Block):
        return _ends_in_call(expr.result)
    if isinstance(expr, n.If | n.Match):
        return any(map(_ends_in_call, children(expr)[1:]))
    return isinstance(expr, n.Call)
