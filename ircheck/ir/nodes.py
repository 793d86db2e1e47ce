"""Expressions, patterns and modules: plain immutable data, compared by identity.

A *checked* module has no `Hole`, spells out every type argument, and has a `Cast` wherever two types
differ. Passes and engines take checked modules; `ircheck.inference.infer` makes one.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from ircheck.ir.attrs import NO_ATTRS, Attrs, VirtualDevice
from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import Array
from ircheck.ir.types import HOLE, FuncType, Type, TypeVar, substitute


@dataclass(frozen=True, slots=True, eq=False)
class Var:
    """Bound once in a module. Each use is this very object; the name is only a hint for the printer."""

    name: str
    type: Type = HOLE


@dataclass(frozen=True, slots=True, eq=False)
class Global:
    """A use of the module's function of that name."""

    name: str
    type: Type = HOLE


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    value: Array


@dataclass(frozen=True, slots=True, eq=False)
class Tuple:
    fields: tuple[Expr, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    value: Expr
    index: int


@dataclass(frozen=True, slots=True, eq=False)
class OpCall:
    """Build one with `ircheck.ops.call`, which fills in default attributes and the result type."""

    op: str
    args: tuple[Expr, ...]
    attrs: Attrs = NO_ATTRS
    type: Type = HOLE


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """The arguments run before the callee."""

    callee: Expr
    args: tuple[Expr, ...]
    type_args: tuple[Type, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """On entry, a function with `dim_params` binds them from its arguments and checks every shape.

    Attributes with a meaning: `global_symbol` (the exported name), `Primitive` (a fused group),
    `Compiler` and `Composite` (a user's back end runs it), `num_input` (the rest are model parameters).
    """

    params: tuple[Var, ...]
    body: Expr
    result_type: Type = HOLE
    type_params: tuple[TypeVar, ...] = ()
    dim_params: tuple[DimVar, ...] = ()
    pure: bool = False
    private: bool = False
    attrs: Attrs = NO_ATTRS

    @property
    def type(self) -> FuncType:
        params = tuple([param.type for param in self.params])
        return FuncType(params, self.result_type, self.type_params, self.dim_params)

    @property
    def opaque(self) -> bool:
        """Whether a back end owns the body, so that passes must not inline or unfold it."""
        attrs = self.attrs
        return bool(attrs) and bool(attrs.get("Primitive") or "Compiler" in attrs or "Composite" in attrs)


class Flow(enum.Enum):
    """A run of bindings that are not PLAIN is one dataflow block; only its OUTPUTs are seen after it."""

    PLAIN = enum.auto()
    LOCAL = enum.auto()
    OUTPUT = enum.auto()


@dataclass(frozen=True, slots=True, eq=False)
class Binding:
    """`var` is in scope in `value` only when that is a function literal."""

    var: Var
    value: Expr
    flow: Flow = Flow.PLAIN


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    bindings: tuple[Binding, ...]
    result: Expr


@dataclass(frozen=True, slots=True, eq=False)
class If:
    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Constructor:
    """One alternative of the data type `owner`. Its name is unique in the module, so compare names."""

    name: str
    owner: str
    fields: tuple[Type, ...] = ()
    type_params: tuple[TypeVar, ...] = ()

    def field_types(self, type_args: tuple[Type, ...]) -> tuple[Type, ...]:
        if not type_args:
            return self.fields
        mapping = dict(zip(self.type_params, type_args, strict=True))
        return tuple([substitute(field_type, mapping) for field_type in self.fields])


@dataclass(frozen=True, slots=True, eq=False)
class Construct:
    constructor: Constructor
    args: tuple[Expr, ...] = ()
    type_args: tuple[Type, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class ConstructorRef:
    """A constructor with fields, as a function value. Calling it is a step like any call."""

    constructor: Constructor
    type_args: tuple[Type, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Wildcard:
    pass


@dataclass(frozen=True, slots=True, eq=False)
class ConstructorPattern:
    constructor: Constructor
    fields: tuple[Pattern, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class TuplePattern:
    fields: tuple[Pattern, ...]


Pattern: TypeAlias = Wildcard | Var | ConstructorPattern | TuplePattern


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    pattern: Pattern
    body: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Match:
    """`match`, or `match?` when not `complete`. With no clause to give it a type, `empty_type` does."""

    subject: Expr
    clauses: tuple[Clause, ...]
    complete: bool = True
    empty_type: Type = HOLE


@dataclass(frozen=True, slots=True, eq=False)
class RefNew:
    value: Expr


@dataclass(frozen=True, slots=True, eq=False)
class RefRead:
    ref: Expr


@dataclass(frozen=True, slots=True, eq=False)
class RefWrite:
    """The value runs before the reference."""

    ref: Expr
    value: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Cast:
    """Gives `value` a type that differs in dimensions only, or traps with `shape-mismatch`.

    A run checks the tensors that are reached through tuples. Inside a data type a cast may only widen
    to `?`; function and reference types never change. With `binds` it is a `match_cast`, which must be
    a binding's value: each name takes the size where it first stands alone, for the rest of the block.
    """

    value: Expr
    type: Type
    binds: tuple[DimVar, ...] = ()


Expr: TypeAlias = (
    Var
    | Global
    | Constant
    | Tuple
    | Projection
    | OpCall
    | Call
    | Function
    | Block
    | If
    | Construct
    | ConstructorRef
    | Match
    | RefNew
    | RefRead
    | RefWrite
    | Cast
)


@dataclass(frozen=True, slots=True, eq=False)
class TypeDef:
    name: str
    type_params: tuple[TypeVar, ...]
    constructors: tuple[Constructor, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Module:
    """A program, run from `@main`. Never mutate its mappings: make another with `dataclasses.replace`."""

    functions: Mapping[str, Function]
    types: Mapping[str, TypeDef] = field(default_factory=dict)
    devices: tuple[VirtualDevice, ...] = ()

    @property
    def main(self) -> Function:
        return self.functions["main"]

    def constructors(self) -> dict[str, Constructor]:
        return {each.name: each for typedef in self.types.values() for each in typedef.constructors}


def block(bindings: tuple[Binding, ...] | list[Binding], result: Expr) -> Expr:
    """A flat block: one in result position is joined on, and no bindings give no block."""
    if not bindings:
        return result
    if isinstance(result, Block):
        return Block((*bindings, *result.bindings), result.result)
    return Block(tuple(bindings), result)
