"""Gives an expression a type that differs from its own in dimensions only."""

from collections.abc import Mapping

from ircheck.inference.casts import castable
from ircheck.ir import nodes as n
from ircheck.ir.errors import CheckError
from ircheck.ir.typeof import type_of
from ircheck.ir.types import DataType, FuncType, RefType, TupleType, Type, same_type

# A data type that holds itself at ever new type arguments would need copiers without end.
MAX_NESTED_COPIERS = 6


def coerce(
    expr: n.Expr, wanted: Type, types: Mapping[str, n.TypeDef], copiers: tuple[n.Var, ...] = ()
) -> n.Expr:
    """A cast where one will do. Else a function is wrapped in one that casts, and a data value is copied.

    `copiers` are the functions of this kind that `expr` stands in.
    """
    actual = type_of(expr)
    if same_type(actual, wanted):
        return expr
    if castable(actual, wanted, types):
        return n.Cast(expr, wanted)
    if isinstance(actual, FuncType | TupleType) and not isinstance(expr, n.Var | n.Global | n.Function):
        held = n.Var("held", actual)
        return n.Block((n.Binding(held, expr),), coerce(held, wanted, types, copiers))
    if isinstance(actual, TupleType) and isinstance(wanted, TupleType):
        fields = enumerate(wanted.fields)
        return n.Tuple(tuple(coerce(n.Projection(expr, i), field, types, copiers) for i, field in fields))
    if isinstance(actual, FuncType) and isinstance(wanted, FuncType):
        params = tuple(n.Var("x", param) for param in wanted.params)
        args = tuple(coerce(*pair, types, copiers) for pair in zip(params, actual.params, strict=True))
        return n.Function(params, coerce(n.Call(expr, args), wanted.result, types, copiers), wanted.result)
    if isinstance(actual, DataType) and isinstance(wanted, DataType) and actual.name == wanted.name:
        return _copied(expr, actual, wanted, types, copiers)
    hint = "a reference's type never changes: annotate the value that it starts with"
    raise CheckError(
        f"{wanted} is needed, but this is {actual}", hint=hint if isinstance(actual, RefType) else ""
    )


def _copied(
    expr: n.Expr,
    actual: DataType,
    wanted: DataType,
    types: Mapping[str, n.TypeDef],
    copiers: tuple[n.Var, ...],
) -> n.Expr:
    """No cast looks inside a data value, so a recursive function rebuilds it with each field coerced."""
    signature = FuncType((actual,), wanted)
    for copier in copiers:
        if same_type(copier.type, signature):
            return n.Call(copier, (expr,))
    if len(copiers) == MAX_NESTED_COPIERS:
        message = (
            f"the sizes in {actual.name} cannot be checked: they lie more than {len(copiers)} data types deep"
        )
        raise CheckError(message, hint="write the same sizes in both types")
    copier, value = n.Var("checked", signature), n.Var("value", actual)
    clauses = []
    for constructor in types[actual.name].constructors:
        old = tuple(n.Var("field", field) for field in constructor.field_types(actual.args))
        pairs = zip(old, constructor.field_types(wanted.args), strict=True)
        new = tuple(coerce(*pair, types, (*copiers, copier)) for pair in pairs)
        clauses.append(
            n.Clause(n.ConstructorPattern(constructor, old), n.Construct(constructor, new, wanted.args))
        )
    body = n.Match(value, tuple(clauses)) if clauses else n.Match(value, (), empty_type=wanted)
    return n.Block(
        (n.Binding(copier, n.Function((value,), body, wanted, pure=True)),), n.Call(copier, (expr,))
    )
