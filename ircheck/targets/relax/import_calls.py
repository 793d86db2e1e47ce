"""Calls and closures of imported functions, whose symbolic sizes each call has to settle."""

from collections.abc import Sequence

from ircheck.inference.casts import hidden_names
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.typeof import type_of
from ircheck.ir.types import FuncType, TensorType, TupleType, Type, instantiate, match_dims, substitute
from ircheck.targets.relax.import_scope import Scope
from ircheck.targets.relax.import_types import convert, misfit


def _signature(callee: n.Expr, least_params: int) -> FuncType:
    signature = type_of(callee)
    if not isinstance(signature, FuncType) or len(signature.params) < least_params:
        raise misfit(signature, f"a function of {least_params} parameters")
    return signature


def apply(scope: Scope, callee: n.Expr, args: Sequence[n.Expr]) -> n.Expr:
    signature = _signature(callee, len(args))
    if len(signature.params) != len(args):
        raise misfit(signature, f"a function of {len(args)} parameters")
    if signature.dim_params and hidden_names(TupleType((*signature.params, signature.result))):
        args = [_named(scope, arg) for arg in args]
    params = instantiate(signature, (), [type_of(arg) for arg in args]).params
    return n.Call(callee, tuple([convert(*pair) for pair in zip(args, params, strict=True)]))


def _named(scope: Scope, value: n.Expr) -> n.Expr:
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
    return scope.bind(n.Cast(value, wanted, tuple(names))) if names else value


def closure(callee: n.Expr, captured: Sequence[n.Expr]) -> n.Expr:
    """A function of the parameters that come before the `captured` ones."""
    signature = _signature(callee, len(captured))
    count = len(signature.params) - len(captured)
    sizes = match_dims(signature.dim_params, signature.params[count:], [type_of(each) for each in captured])
    params = tuple([n.Var("x", substitute(each, sizes)) for each in signature.params[:count]])
    scope = Scope()
    body = scope.close(apply(scope, callee, [*params, *captured]))
    return n.Function(params, body, type_of(body), pure=True)
