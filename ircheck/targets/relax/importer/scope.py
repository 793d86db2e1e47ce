"""One block in the making, and what Relax's variables and symbolic sizes stand for in it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import tvm
from tvm import relax
from tvm.ir import prim

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, DimVar
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import Block, as_dtype, entry, number, op, size_of
from ircheck.targets.relax.importer.types import read_dim, read_dtype, shaped_parts, written_sizes

_BINARY = {
    prim.Add: "add", prim.Sub: "subtract", prim.Mul: "multiply", prim.Div: "divide", prim.Mod: "mod",
    prim.FloorDiv: "floor_divide", prim.FloorMod: "floor_mod", prim.Min: "minimum", prim.Max: "maximum",
    prim.EQ: "equal", prim.NE: "not_equal", prim.LT: "less", prim.LE: "less_equal", prim.GT: "greater",
    prim.GE: "greater_equal", prim.And: "logical_and", prim.Or: "logical_or",
}  # fmt: skip


@dataclass(slots=True, eq=False)
class Scope(Block):
    """The keys of its tables are Relax's variables."""

    values: dict[Any, n.Var] = field(default_factory=dict)
    # What a variable was bound to in Relax, for operators that need a literal.
    definitions: dict[Any, Any] = field(default_factory=dict)
    # Each symbolic size in scope, as types say it and as a run reads it.
    dims: dict[Any, Dim] = field(default_factory=dict)
    sizes: dict[Any, Callable[[], n.Expr]] = field(default_factory=dict)

    def inner(self) -> "Scope":
        return Scope(self.values, self.definitions, dict(self.dims), dict(self.sizes))

    def name_dims(self, types: Sequence[Any], params: Sequence[Any] = ()) -> tuple[DimVar, ...]:
        """Brings into scope each new size that stands alone in a tensor's shape, and is no parameter."""
        names, given = [], set(params)
        for _, part in [each for declared in types for each in shaped_parts(declared)]:
            for size in (isinstance(part, relax.TensorType) and written_sizes(part)) or ():
                is_free = type(size) is tvm.ir.Var and size not in given
                if is_free and size not in self.dims and size not in self.values:
                    names.append(DimVar(size.name or "n"))
                    self.dims[size] = names[-1]
        return tuple(names)

    def match_sizes(self, types: Sequence[Any], holders: Sequence[n.Var]) -> None:
        """Notes where a run finds each new size, and checks those sizes that our types cannot say."""
        unchecked = []
        for declared, holder in zip(types, holders, strict=True):
            for path, part in shaped_parts(declared):
                is_shape = isinstance(part, relax.ShapeType)
                for axis, size in enumerate(written_sizes(part) or ()):
                    read = functools.partial(_size_at, holder, path, axis, is_shape)
                    is_new = type(size) is tvm.ir.Var and size not in self.sizes and size not in self.values
                    if is_new and not (is_shape and size in self.dims):
                        self.sizes[size] = read
                        self.dims.setdefault(size, ANY)
                    elif is_shape or read_dim(size, self.dims) is ANY:
                        unchecked.append((read, size))
        for read, size in unchecked:
            self.require(op("equal", read(), as_dtype(self.scalar(size), "int64")))

    def scalar(self, expr: Any) -> n.Expr:
        """The value of a primitive expression."""
        kind = type(expr)
        if kind is prim.IntImm or kind is prim.FloatImm:
            return number(expr.value, read_dtype(expr.ty))
        if kind in _BINARY:
            return op(_BINARY[kind], self.scalar(expr.a), self.scalar(expr.b))
        if kind is prim.Cast:
            return as_dtype(self.scalar(expr.value), read_dtype(expr.ty))
        if kind is prim.Not:
            return op("logical_not", self.scalar(expr.a))
        if kind is prim.Select:
            return op("where", *map(self.scalar, (expr.condition, expr.true_value, expr.false_value)))
        if kind is tvm.ir.Call and expr.op.name.endswith(".if_then_else"):
            return op("where", *map(self.scalar, expr.args))
        if not isinstance(expr, tvm.ir.Var):
            raise Unsupported(f"the primitive expression {kind.__name__}")
        if expr in self.values:
            return self.values[expr]
        if expr not in self.sizes:
            raise Unsupported("a symbolic size that nothing binds")
        return self.sizes[expr]()


def _size_at(holder: n.Expr, path: tuple[int, ...], axis: int, is_shape: bool) -> n.Expr:
    part = functools.reduce(n.Projection, path, holder)
    return entry(part, axis) if is_shape else size_of(part, axis)
