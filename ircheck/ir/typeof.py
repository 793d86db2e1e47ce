"""Reads the type off an expression of a checked module."""

from typing import assert_never

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import DTYPE_NAME
from ircheck.ir.types import (
    UNIT,
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    instantiate,
    same_type,
)


def type_of(expr: n.Expr) -> Type:
    match expr:
        case n.Var() | n.OpCall() | n.Global() | n.Cast() | n.Function():
            return expr.type
        case n.Constant():
            return TensorType(expr.value.shape, DTYPE_NAME[expr.value.dtype])
        case n.Call():
            return signature_of(expr).result
        case n.Tuple():
            return TupleType(tuple([type_of(field) for field in expr.fields]))
        case n.Projection():
            whole = type_of(expr.value)
            assert isinstance(whole, TupleType), whole
            return whole.fields[expr.index]
        case n.Block():
            return type_of(expr.result)
        case n.If():
            return type_of(expr.then)
        case n.Match():
            return type_of(expr.clauses[0].body) if expr.clauses else expr.empty_type
        case n.Construct():
            return DataType(expr.constructor.owner, expr.type_args)
        case n.ConstructorRef():
            made = DataType(expr.constructor.owner, expr.type_args)
            return FuncType(expr.constructor.field_types(expr.type_args), made)
        case n.RefNew():
            return RefType(type_of(expr.value))
        case n.RefRead():
            ref = type_of(expr.ref)
            assert isinstance(ref, RefType), ref
            return ref.content
        case n.RefWrite():
            return UNIT
        case _:
            assert_never(expr)


def signature_of(call: n.Call) -> FuncType:
    """The callee's type as this call sees it."""
    callee = type_of(call.callee)
    assert isinstance(callee, FuncType), callee
    if not callee.generic:
        return callee
    arg_types = [type_of(arg) for arg in call.args] if callee.dim_params else []
    return instantiate(callee, call.type_args, arg_types)


def cast_to(expr: n.Expr, wanted: Type) -> n.Expr:
    """`expr`, under a cast unless it has that type already."""
    return expr if same_type(type_of(expr), wanted) else n.Cast(expr, wanted)
