"""Tensors of any wanted shape, and calls on them, for productions that spell out a whole pattern."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context, StatementRule
from ircheck.generators.building.values import follow
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ops import call
from ircheck.targets.matmul import spell_matmul

# In a shape, the one size of the pattern that only the run knows.
SYMBOLIC = -1
_SIZES = (2, 2, 3, 3, 4, 1)
_WIDER = {"int8": "int32", "uint8": "int32", "int16": "int32", "int32": "int64", "float16": "float32"}


class _NotAllowed(Exception):
    """The profile lacks an operator that the pattern needs."""


class Stock:
    def __init__(self, context: Context, dtype: str) -> None:
        self.context = context
        self.choose = context.choose
        self.dtype = dtype
        self._plain = [each for each in context.tensors() if context.effect_free(each)]
        self._symbolic = [
            (each.root, axis)
            for each in self._plain
            if isinstance(each.root, n.Var) and isinstance(each.root.type, TensorType)
            for axis, dim in enumerate(each.root.type.shape)
            if type(dim) is not int
        ][:1]

    def size(self) -> int:
        return SYMBOLIC if self._symbolic and self.choose.chance(0.2) else self.choose.one_of(_SIZES)

    def call(self, name: str, /, *args: n.Expr, **attrs: Any) -> n.Expr:
        made = call(name, *args, **attrs)
        dtype = exposed_tensors(type_of(args[0]))[0].dtype
        if not glue.allows(self.context, name, dtype) or not self.context.palette.dialect.allows_call(made):
            raise _NotAllowed
        self.context.fuel -= 1
        return made

    def matmul(self, x: n.Expr, y: n.Expr, out_dtype: str | None = None) -> n.Expr:
        return spell_matmul(self.call, x, y, out_dtype)

    def out_dtype(self) -> str | None:
        wider = _WIDER.get(self.dtype, "float64" if self.dtype == "float32" else self.dtype)
        return wider if self.choose.chance(0.2) and wider in self.context.palette.dtypes else None

    def constant(self, shape: Sequence[int], dtype: str | None = None) -> n.Expr:
        type_ = TensorType(tuple([1 if dim == SYMBOLIC else dim for dim in shape]), dtype or self.dtype)
        return glue.constant(self.context, type_, "plain")

    def tensor(self, shape: Sequence[int], dtype: str | None = None) -> n.Expr:
        """A constant, a variable that holds one, or a variable that depends on what is in scope."""
        context, made = self.context, self.constant(shape, dtype)
        if SYMBOLIC in shape:
            seed, axis = self._symbolic[0]
            axes = {at: axis for at, dim in enumerate(shape) if dim == SYMBOLIC}
            if (spread := glue.spread(context, made, seed, axes, exact=True)) is None:
                raise _NotAllowed
            made = spread
        elif self.choose.chance(0.2) or not self._plain:
            return made if self.choose.chance(0.3) else context.hidden(made, "w")
        scalars = [each for each in self._plain if not exposed_tensors(each.type)[0].shape]
        source = follow(context, context.pick(scalars or self._plain), 0)
        offset = glue.to_scalar(context, source, dtype or self.dtype)
        # Not `add`, which is a part of some patterns.
        return context.hidden(self.call("subtract", made, offset) if offset else made, "w")


def pattern(make: Callable[[Stock], Sequence[n.Expr]], floats_only: bool = False) -> StatementRule:
    """A statement that binds the results of `make`, often in a dataflow block."""

    def statement(context: Context, depth: int) -> bool:
        palette, choose = context.palette, context.choose
        usable = [each for each in palette.dtypes if each in FLOATS or not (floats_only or each == "bool")]
        if not usable:
            return False
        liked = [each for each in (*palette.favourite_dtypes, "float32", "int32") if each in usable]
        first, fuel = len(context.bindings), context.fuel
        try:
            results = make(Stock(context, choose.one_of(liked or usable)))
        except _NotAllowed:
            del context.bindings[first:]
            context.fuel = fuel
            return False
        for result in results:
            context.bind(result).value = None
        if "dataflow" in context.features and choose.chance(0.7):
            context.bindings[first:] = [
                replace(each, flow=n.Flow.OUTPUT) for each in context.bindings[first:]
            ]
        # A pattern cannot be made smaller, and should not crowd out the rest of the program.
        context.fuel = (context.fuel + fuel) // 2
        return True

    return statement
