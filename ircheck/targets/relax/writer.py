"""Writes Relax bindings one at a time, and gives operands the known shapes that Relax needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, TypeAlias

import tvm
from tvm import relax

from ircheck.ir.dtypes import array

# TVM ships no types.
Expr: TypeAlias = Any
Size: TypeAlias = Any


class Writer:
    """Calling it with an operator's name, as `relax.op` spells it, binds that call to a new variable."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder
        self.in_dataflow = False
        # The symbolic sizes in scope.
        self.symbols: list[Size] = []
        self._runs: list[tuple[bool, list[Any]]] = []
        self._count = 0
        self._latest: Expr = None

    def __call__(self, name: str, *args: Any, **attrs: Any) -> Expr:
        return self.bind(attrgetter(name)(relax.op)(*args, **attrs))

    def bind(self, value: Expr, typed: bool = False) -> Expr:
        value = value if typed else self.builder.normalize(value)
        var = self._temporary(value.ty)
        self.add(relax.VarBinding(var, value))
        return var

    def match_cast(self, value: Expr, type_: Any) -> Expr:
        value = self._spelled(value)
        var = self._temporary(type_)
        self.add(relax.MatchCast(var, value, type_))
        return var

    def name(self, value: Expr, name: str, local: bool, fresh: bool) -> Expr:
        """A `fresh` value has no other use yet, so its temporary can give way."""
        var = (relax.DataflowVar if local else relax.Var)(name, value.ty)
        bindings = self._runs[-1][1] if self._runs else []
        if fresh and value is self._latest and bindings and bindings[-1].var.same_as(value):
            last = bindings.pop()
            cast = isinstance(last, relax.MatchCast)
            bindings.append(
                relax.MatchCast(var, last.value, last.ty) if cast else relax.VarBinding(var, last.value)
            )
        else:
            self.add(relax.VarBinding(var, value))
        return var

    def add(self, binding: Any) -> None:
        if not self._runs or self._runs[-1][0] != self.in_dataflow:
            self._runs.append((self.in_dataflow, []))
        self._runs[-1][1].append(binding)

    @contextmanager
    def scope(self) -> Iterator[list[Any]]:
        """The list is filled with the scope's blocks when it ends."""
        outer = self._runs, self.in_dataflow, self.symbols
        self._runs, self.in_dataflow, self.symbols = [], False, list(self.symbols)
        blocks: list[Any] = []
        yield blocks
        blocks += [(relax.DataflowBlock if flow else relax.BindingBlock)(run) for flow, run in self._runs]
        self._runs, self.in_dataflow, self.symbols = outer

    def typed(self, nested: Expr) -> Expr:
        """Infers the type of a body or an `if`, which forgets every size that it is not told is in scope."""
        self.builder.begin_scope([relax.Var("sizes", relax.ShapeType(self.symbols))])
        typed = self.builder.normalize(nested)
        self.builder.end_scope()
        return typed

    def symbol(self, name: str = "d") -> Size:
        self._count += 1
        self.symbols.append(tvm.tirx.Var(f"{name}_{self._count}", "int64"))
        return self.symbols[-1]

    def constant(self, value: Any, dtype: str) -> Expr:
        return relax.const(array(value, dtype), dtype)

    def field(self, value: Expr, index: int) -> Expr:
        return self.bind(relax.TupleGetItem(value, index))

    def group(self, *fields: Expr) -> Expr:
        return self.builder.normalize(relax.Tuple(list(map(self._spelled, fields))))

    def shape(self, sizes: Sequence[Size]) -> Expr:
        return relax.ShapeExpr(list(sizes))

    def shape_in(self, vector: Expr) -> Expr:
        """The shape that a vector holds at run time."""
        shape = self("tensor_to_shape", self.astype(vector, "int64"))
        sizes = [self.symbol() for _ in range(int(self.sizes(vector)[0]))]
        self.match_cast(shape, relax.ShapeType(sizes))
        return self.shape(sizes)

    def sizes(self, tensor: Expr) -> list[Size]:
        return list(tensor.ty.shape.values)

    def dtype(self, tensor: Expr) -> str:
        return str(tensor.ty.dtype.dtype)

    def astype(self, tensor: Expr, dtype: str) -> Expr:
        return tensor if self.dtype(tensor) == dtype else self("astype", tensor, dtype)

    def reshaped(self, tensor: Expr, sizes: Sequence[Size]) -> Expr:
        """Whoever makes a `reshape` in Relax, a pass included, has a size of 0 read as "copy"."""
        if any(isinstance(size, int | tvm.tirx.IntImm) and int(size) == 0 for size in sizes):
            return self("zeros", self.shape(sizes), self.dtype(tensor))
        return self("reshape", tensor, self.shape(sizes))

    def dims(self, tensor: Expr) -> list[Size]:
        """Its sizes, with each constant as a Python integer."""
        return [int(size) if isinstance(size, tvm.tirx.IntImm) else size for size in self.sizes(tensor)]

    def is_one(self, size: Size) -> bool:
        return isinstance(size, tvm.tirx.IntImm) and size.value == 1

    def sized(self, tensor: Expr, sizes: Sequence[Size]) -> Expr:
        return self.match_cast(tensor, relax.TensorType(list(sizes), self.dtype(tensor)))

    def claim(self, tensor: Expr, sizes: Sequence[Size | None]) -> Expr:
        """Tells Relax sizes that it cannot prove. None leaves one as it is."""
        known = self.sizes(tensor)
        wanted = [old if new is None else new for old, new in zip(known, sizes, strict=True)]
        type_ = relax.TensorType(wanted, self.dtype(tensor))
        return tensor if type_ == tensor.ty else self.match_cast(tensor, type_)

    def agreed(self, *uses: tuple[Expr, Sequence[object]], stretch: bool = False) -> list[Expr]:
        """Claims one size for all axes with the same label. With `stretch`, a static 1 may differ."""
        shapes = [self.sizes(tensor) for tensor, _ in uses]
        if all(isinstance(size, tvm.tirx.IntImm) for shape in shapes for size in shape):
            return [tensor for tensor, _ in uses]
        labelled = [
            [
                (None if stretch and self.is_one(size) else label, size)
                for label, size in zip(labels, shape, strict=True)
            ]
            for (_, labels), shape in zip(uses, shapes, strict=True)
        ]
        chosen: dict[object, Size] = {}
        for label, size in (pair for pairs in labelled for pair in pairs):
            if label is not None and (label not in chosen or isinstance(size, tvm.tirx.IntImm)):
                chosen[label] = size
        return [
            self.claim(tensor, [chosen.get(label) for label, _ in pairs])
            for (tensor, _), pairs in zip(uses, labelled, strict=True)
        ]

    def broadcast(self, *tensors: Expr) -> list[Expr]:
        if sum(tensor.ty.ndim > 0 for tensor in tensors) < 2:
            return list(tensors)
        return self.agreed(*[(tensor, range(-tensor.ty.ndim, 0)) for tensor in tensors], stretch=True)

    def _spelled(self, value: Expr) -> Expr:
        """TVMScript cannot read a tuple written out inside a tuple or a `match_cast`."""
        return self.bind(value) if isinstance(value, relax.Tuple) else value

    def _temporary(self, type_: Any) -> Expr:
        self._count += 1
        self._latest = (relax.DataflowVar if self.in_dataflow else relax.Var)(f"t{self._count}", type_)
        return self._latest
