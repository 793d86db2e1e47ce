"""Fits an imported value to the type that is declared for it."""

from ircheck.inference.coerce import coerce
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.errors import CheckError
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, Type, inner_types, map_inner_types
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault


def misfit(actual: object, declared: object) -> Fault:
    message = f"a value of the type {actual} stands where {declared} is declared"
    return Fault("ill-formed", "a value does not have its declared type", message)


def without_sizes(type_: Type) -> Type:
    if isinstance(type_, TensorType):
        return TensorType((ANY,) * len(type_.shape), type_.dtype)
    return map_inner_types(type_, without_sizes)


def convert(value: n.Expr, wanted: Type) -> n.Expr:
    """Sizes that cannot agree trap when the run gets there, since code that never runs may have them."""
    actual = type_of(value)
    if actual == wanted:
        return value
    loose = without_sizes(actual)
    if loose != without_sizes(wanted):
        raise misfit(actual, wanted)
    try:
        return coerce(value, wanted, {})
    except CheckError:
        return coerce(coerce(value, loose, {}), wanted, {})


def either(left: Type, right: Type) -> Type:
    """The type of an `if` whose branches have these."""
    if left == right:
        return left
    if without_sizes(left) != without_sizes(right):
        raise Unsupported("an if whose branches differ in rank or dtype")
    if isinstance(left, TensorType) and isinstance(right, TensorType):
        pairs = zip(left.shape, right.shape, strict=True)
        return TensorType(tuple([a if a == b else ANY for a, b in pairs]), left.dtype)
    others = iter(inner_types(right))
    return map_inner_types(left, lambda inner: either(inner, next(others)))
