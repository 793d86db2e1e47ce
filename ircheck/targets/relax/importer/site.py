"""One call of a Relax operator, as the function that converts it sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import tvm
from tvm import relax
from tvm.ir import prim

from ircheck.ir import nodes as n
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TupleType
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, entry, tensor_type
from ircheck.targets.kit.importing.sized import SizedBlock
from ircheck.targets.relax.importer.scope import Scope
from ircheck.targets.relax.importer.types import read_dtype


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    """`site[i]` is an argument, in a form that may be used many times."""

    scope: Scope
    args: Sequence[Any]
    call: Any
    read: Callable[[Any], n.Expr]
    _shared: dict[int, n.Expr] = field(default_factory=dict)

    def __getitem__(self, index: int) -> n.Expr:
        if index not in self._shared:
            self._shared[index] = self.scope.share(self.read(self.args[index]))
        return self._shared[index]

    @property
    def attrs(self) -> Any:
        return self.call.attrs

    @property
    def block(self) -> SizedBlock:
        """The scope, as the kit's spellings take it."""
        block = SizedBlock.new()
        block.bindings, block.flow = self.scope.bindings, self.scope.flow
        return block

    @property
    def dtype(self) -> str:
        """The first argument's."""
        return tensor_type(self[0]).dtype

    @property
    def rank(self) -> int:
        return len(tensor_type(self[0]).shape)

    def operands(self) -> list[n.Expr]:
        return [self._shared.get(index) or self.read(arg) for index, arg in enumerate(self.args)]

    def dtype_attr(self, name: str = "dtype") -> str | None:
        dtype = getattr(self.attrs, name)
        return read_dtype(dtype) if dtype else None

    def ints(self, name: str) -> tuple[int, ...] | None:
        values = getattr(self.attrs, name)
        return None if values is None else tuple(map(int, values))

    def literal(self, index: int) -> Any:
        """The argument in Relax, past any variables."""
        arg = self.args[index]
        while isinstance(arg, tvm.ir.Var) and arg in self.scope.definitions:
            arg = self.scope.definitions[arg]
        return arg

    def constant(self, index: int) -> Any:
        """The number that an argument is, or None."""
        arg = self.literal(index)
        return arg.value if isinstance(arg, prim.IntImm | prim.FloatImm) else None

    def fields(self, index: int) -> list[n.Expr]:
        arg = self.args[index]
        if isinstance(arg, tvm.ir.Tuple):
            return [self.scope.share(self.read(each)) for each in arg.fields]
        whole = self[index]
        type_ = type_of(whole)
        if not isinstance(type_, TupleType):
            raise Unsupported("an operand that is no tuple")
        return [self.scope.share(n.Projection(whole, at)) for at in range(len(type_.fields))]

    def sizes(self, index: int) -> list[n.Expr]:
        """The entries of a shape or of a tuple of integers. Those that are known are constants."""
        arg = self.literal(index)
        if isinstance(arg, relax.ShapeExpr | tvm.ir.Tuple):
            return [as_dtype(self.read(each), "int64") for each in arg]
        if isinstance(arg.ty, relax.TupleType):
            return self.fields(index)
        vector = self[index]
        (length,) = tensor_type(vector).shape
        if not isinstance(length, int):
            raise Unsupported("a shape of unknown rank")
        return [entry(vector, at) for at in range(length)]


Converter: TypeAlias = Callable[[Site], n.Expr]
