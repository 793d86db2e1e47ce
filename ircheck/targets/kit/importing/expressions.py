"""Calls of operators, sizes as values, and the block that they are bound in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import array
from ircheck.ir.errors import CheckError
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import TensorType, substitute
from ircheck.ops import call
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.types import convert, without_sizes


def op(name: str, /, *args: n.Expr, **attrs: Any) -> n.Expr:
    """Where we know sizes that the compiler does not, a call that they cannot suit traps when it runs."""
    try:
        return call(name, *args, **attrs)
    except CheckError:
        loose = [cast_to(arg, without_sizes(type_of(arg))) for arg in args]
    try:
        return call(name, *loose, **attrs)
    except CheckError:
        raise Unsupported(f"{name} with these operands or attributes") from None


def tensor_type(value: n.Expr) -> TensorType:
    found = type_of(value)
    if not isinstance(found, TensorType):
        raise Unsupported("an operand that is no tensor")
    return found


def number(value: float, dtype: str = "int64") -> n.Expr:
    return n.Constant(array(value, dtype))


def as_dtype(value: n.Expr, dtype: str) -> n.Expr:
    return value if tensor_type(value).dtype == dtype else op("cast", value, dtype=dtype)


def size_of(tensor: n.Expr, axis: int) -> n.Expr:
    dim = tensor_type(tensor).shape[axis]
    if isinstance(dim, int):
        return number(dim)
    return entry(op("shape_of", tensor, dtype="int64"), axis % len(tensor_type(tensor).shape))


def entry(vector: n.Expr, index: int) -> n.Expr:
    return op("take", vector, number(index), axis=0)


def vector_of(sizes: Sequence[n.Expr]) -> n.Expr:
    constants = [size.value for size in sizes if isinstance(size, n.Constant)]
    if len(constants) == len(sizes):
        return n.Constant(array(constants, "int64"))
    return op("stack", n.Tuple(tuple([as_dtype(size, "int64") for size in sizes])))


def known(sizes: Sequence[n.Expr]) -> tuple[int, ...] | None:
    """The numbers, if all are constants."""
    numbers = tuple([int(size.value) for size in sizes if isinstance(size, n.Constant)])
    return numbers if len(numbers) == len(sizes) else None


@dataclass(slots=True, eq=False, kw_only=True)
class Block:
    """One block in the making."""

    bindings: list[n.Binding] = field(default_factory=list)
    flow: n.Flow = n.Flow.PLAIN

    def bind(self, value: n.Expr, name: str = "t", flow: n.Flow | None = None) -> n.Var:
        var = n.Var(name, type_of(value))
        self.bindings.append(n.Binding(var, value, flow or self.flow))
        return var

    def share(self, value: n.Expr) -> n.Expr:
        """A form of `value` that may be used twice."""
        return value if isinstance(value, n.Var | n.Constant) else self.bind(value)

    def close(self, result: n.Expr) -> n.Expr:
        """The finished block. The sizes that it named are `?` outside it."""
        casts = [each.value for each in self.bindings if isinstance(each.value, n.Cast)]
        named = {name: ANY for cast in casts for name in cast.binds}
        return n.block(self.bindings, convert(result, substitute(type_of(result), named)))

    def require(self, condition: n.Expr) -> None:
        """Traps with `shape-mismatch` unless it holds, the nearest that we have to a run-time error."""
        length = op("reshape", as_dtype(condition, "int64"), newshape=(1,))
        self.bind(n.Cast(op("dyn.zeros", length, dtype="bool"), TensorType((1,), "bool")), "_")
