"""Bundling of model parameters into one tuple."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import walk
from ircheck.ir.types import TupleType, Type
from ircheck.ir.values import Value
from ircheck.passes.editing import descend, map_bodies
from ircheck.passes.eta import wrapper

_Item = TypeVar("_Item")


@tree_work()
def bundle_model_params(module: n.Module, *, name: str = "model_params") -> n.Module:
    """A global with the attribute `num_input` takes all its later parameters as one tuple, called `name`.

    Its callers follow. It stays if it takes just a tuple there already, or an opaque function uses it.
    """
    inputs = _input_counts(module)
    if not inputs:
        return module
    bundled = {each: _bundle(module.functions[each], count, name) for each, count in inputs.items()}

    def call(target: str, args: tuple[n.Expr, ...], type_args: tuple[Type, ...]) -> n.Expr:
        kept, rest = _split(args, inputs[target])
        return n.Call(n.Global(target, bundled[target].type), (*kept, n.Tuple(rest)), type_args)

    def visit(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call(callee=n.Global(target)) if target in inputs:
                return call(target, tuple([visit(arg) for arg in expr.args]), expr.type_args)
            case n.Global(target) if target in inputs:
                return wrapper(
                    expr.type, lambda args, types: call(target, args, types), pure=bundled[target].pure
                )
        return descend(expr, visit)

    return map_bodies(replace(module, functions={**module.functions, **bundled}), visit)


def bundle_args(module: n.Module, args: Sequence[Value]) -> Sequence[Value]:
    """The arguments for `@main` once `module` is bundled."""
    count = _input_counts(module).get("main")
    if count is None:
        return args
    kept, rest = _split(args, count)
    return [*kept, rest]


def _split(items: Sequence[_Item], count: int) -> tuple[tuple[_Item, ...], tuple[_Item, ...]]:
    return tuple(items[:count]), tuple(items[count:])


def _input_counts(module: n.Module) -> dict[str, int]:
    counts = {}
    for name, function in module.functions.items():
        count = function.attrs.get("num_input")
        if isinstance(count, int) and 0 <= count < len(function.params) and not function.opaque:
            first, *others = function.params[count:]
            if others or not isinstance(first.type, TupleType):
                counts[name] = count
    for function in module.functions.values() if counts else ():
        for literal in walk(function):
            if isinstance(literal, n.Function) and literal.opaque:
                for node in walk(literal):
                    if isinstance(node, n.Global):
                        counts.pop(node.name, None)
    return counts


def _bundle(function: n.Function, count: int, name: str) -> n.Function:
    kept, rest = _split(function.params, count)
    bundle = n.Var(name, TupleType(tuple([param.type for param in rest])))
    fields = [n.Binding(param, n.Projection(bundle, index)) for index, param in enumerate(rest)]
    return replace(function, params=(*kept, bundle), body=n.block(fields, function.body))
