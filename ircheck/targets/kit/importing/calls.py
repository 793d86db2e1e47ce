"""Calls and closures of imported functions, whose symbolic sizes each call has to settle."""

from collections.abc import Sequence
from dataclasses import replace

from ircheck.inference.casts import hidden_names
from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.traverse import rewrite
from ircheck.ir.typeof import type_of
from ircheck.ir.types import (
    FuncType,
    TensorType,
    TupleType,
    Type,
    instantiate,
    match_dims,
    same_type,
    substitute,
)
from ircheck.targets.kit.importing.expressions import Block
from ircheck.targets.kit.importing.types import convert, misfit


def _signature(callee: n.Expr, least_params: int) -> FuncType:
    signature = type_of(callee)
    if not isinstance(signature, FuncType) or len(signature.params) < least_params:
        raise misfit(signature, f"a function of {least_params} parameters")
    return signature


def apply(block: Block, callee: n.Expr, args: Sequence[n.Expr]) -> n.Expr:
    signature = _signature(callee, len(args))
    if len(signature.params) != len(args):
        raise misfit(signature, f"a function of {len(args)} parameters")
    if signature.dim_params and hidden_names(TupleType((*signature.params, signature.result))):
        args = [_named(block, arg) for arg in args]
    params = instantiate(signature, (), [type_of(arg) for arg in args]).params
    return n.Call(callee, tuple([convert(*pair) for pair in zip(args, params, strict=True)]))


def _named(block: Block, value: n.Expr) -> n.Expr:
    """The value with a name for each `?`: a size that a function type mentions needs one."""
    names: list[DimVar] = []

    def name(type_: Type) -> Type:
        if isinstance(type_, TupleType):
            return TupleType(tuple(map(name, type_.fields)))
        if not isinstance(type_, TensorType):
            return type_
        shape = tuple([DimVar("n") if dim == ANY else dim for dim in type_.shape])
        names.extend([dim for dim in shape if isinstance(dim, DimVar) and dim not in type_.shape])
        return TensorType(shape, type_.dtype)

    wanted = name(type_of(value))
    return block.bind(n.Cast(value, wanted, tuple(names))) if names else value


def closure(callee: n.Expr, captured: Sequence[n.Expr]) -> n.Expr:
    """A function of the parameters that come before the `captured` ones."""
    signature = _signature(callee, len(captured))
    count = len(signature.params) - len(captured)
    sizes = match_dims(signature.dim_params, signature.params[count:], [type_of(each) for each in captured])
    params = tuple([n.Var("x", substitute(each, sizes)) for each in signature.params[:count]])
    block = Block()
    body = block.close(apply(block, callee, [*params, *captured]))
    return n.Function(params, body, type_of(body), pure=True)


def with_signature(imported: n.Module, source: n.Module) -> n.Module:
    """Gives `@main` back the type that the compiler says with other names and less detail.

    Raises Fault if the two differ in more than sizes.
    """
    old, wanted = imported.main, source.main
    if same_type(old.type, wanted.type):
        return imported
    names = {name: DimVar(name.name) for name in wanted.dim_params}
    params = tuple([n.Var(param.name, substitute(param.type, names)) for param in wanted.params])
    inner = "main_body"
    while inner in imported.functions:
        inner += "_"
    block = Block()
    result = apply(block, n.Global(inner, old.type), params)
    body = block.close(convert(result, substitute(wanted.result_type, names)))
    main = replace(old, params=params, body=body, result_type=type_of(body), dim_params=tuple(names.values()))
    renamed = rewrite(
        imported, lambda e: n.Global(inner, e.type) if isinstance(e, n.Global) and e.name == "main" else e
    )
    functions = {inner if name == "main" else name: each for name, each in renamed.functions.items()}
    functions[inner] = replace(functions[inner], private=True, attrs=NO_ATTRS)
    return n.Module({**functions, "main": main})
