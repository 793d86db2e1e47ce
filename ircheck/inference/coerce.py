"""Gives an expression a type that differs from its own in dimensions only."""

from collections.abc import Mapping

from ircheck.inference.casts import castable
from ircheck.ir import nodes as n
from ircheck.ir.errors import CheckError
from ircheck.ir.typeof import type_of
from ircheck.ir.types import DataType, FuncType, RefType, TupleType, Type, same_type


def coerce(expr: n.Expr, wanted: Type, types: Mapping[str, n.TypeDef]) -> n.Expr:
    """A cast where one will do. A function is wrapped in one that casts its arguments and result."""
    actual = type_of(expr)
    if same_type(actual, wanted):
        return expr
    if castable(actual, wanted, types):
        return n.Cast(expr, wanted)
    if isinstance(actual, FuncType | TupleType) and not isinstance(expr, n.Var | n.Global | n.Function):
        held = n.Var("held", actual)
        return n.Block((n.Binding(held, expr),), coerce(held, wanted, types))
    if isinstance(actual, TupleType) and isinstance(wanted, TupleType):
        fields = [coerce(n.Projection(expr, i), field, types) for i, field in enumerate(wanted.fields)]
        return n.Tuple(tuple(fields))
    if isinstance(actual, FuncType) and isinstance(wanted, FuncType):
        params = tuple(n.Var("x", param) for param in wanted.params)
        args = tuple(coerce(*pair, types) for pair in zip(params, actual.params, strict=True))
        return n.Function(params, coerce(n.Call(expr, args), wanted.result, types), wanted.result)
    hint = ""
    if isinstance(actual, RefType):
        hint = "a reference's type never changes: annotate the value that it starts with"
    elif isinstance(actual, DataType):
        hint = "inside a data type, a size can only widen to ?"
    raise CheckError(f"{wanted} is needed, but this is {actual}", hint=hint)
