"""Eta expansion: a constructor or global that is used as a value becomes a function literal."""

from collections.abc import Callable

from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_function
from ircheck.ir.stack import tree_work
from ircheck.ir.typeof import type_of
from ircheck.ir.types import FuncType, Type
from ircheck.passes.editing import descend, map_bodies, with_children

Apply = Callable[[tuple[n.Expr, ...], tuple[Type, ...]], n.Expr]


@tree_work()
def eta_expand(module: n.Module, *, constructors: bool = True, functions: bool = True) -> n.Module:
    """Wraps `constructors` and global `functions`, wherever they are not called at once."""

    def visit(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var():
                return expr
            case n.Call(callee=n.Global() | n.ConstructorRef()):
                return with_children(expr, *map(visit, expr.args), expr.callee)
            case n.Global() if functions:
                pure = module.functions[expr.name].pure
                return wrapper(expr.type, lambda args, types: n.Call(expr, args, types), pure=pure)
            case n.ConstructorRef(constructor, type_args) if constructors:
                return wrapper(
                    type_of(expr), lambda args, _: n.Construct(constructor, args, type_args), pure=True
                )
        return descend(expr, visit)

    return map_bodies(module, visit)


def wrapper(signature: Type, apply: Apply, *, pure: bool) -> n.Function:
    """A function of that type whose body is `apply` of its parameters and its type parameters."""
    assert isinstance(signature, FuncType), signature
    params = tuple([n.Var("a", type_) for type_ in signature.params])
    body = apply(params, signature.type_params)
    function = n.Function(params, body, signature.result, signature.type_params, signature.dim_params, pure)
    return fresh_function(function) if signature.generic else function
