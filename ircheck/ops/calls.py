"""Types an operator call."""

import difflib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ircheck.ir.attrs import NO_ATTRS, Attrs
from ircheck.ir.dims import ANY, AnyDim, Dim, DimVar, terms_of
from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import Expr, OpCall
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type, exposed_tensors, walk_type
from ircheck.ops.attributes import REQUIRED
from ircheck.ops.declaration import OPERATORS, Operator
from ircheck.ops.shapes import OperatorError, ShapeChecks

MAX_RANK = 32
# Each outer product can square a symbolic size, so a longer polynomial than this becomes `?`.
MAX_DIM_FACTORS = 64


def call(name: str, /, *args: Expr, **attrs: Any) -> OpCall:
    """A checked call of an operator on checked arguments."""
    given = Attrs(attrs)
    full, result = type_call(name, tuple([type_of(arg) for arg in args]), given)
    return OpCall(name, args, full, result)


def lookup(name: str) -> Operator:
    if name == "device_copy":
        raise CheckError("device_copy cannot run: every engine has one device", hint="mark it with on_device")
    if name not in OPERATORS:
        near = difflib.get_close_matches(name, OPERATORS, n=1)
        raise CheckError(f"no operator is called {name}", hint=f"did you mean {near[0]}?" if near else "")
    return OPERATORS[name]


@functools.lru_cache(maxsize=1 << 14)
def type_call(name: str, args: tuple[Type, ...], given: Attrs) -> tuple[Attrs, Type]:
    """The call's full attributes and its result type, or else a CheckError that names the operator."""
    operator = lookup(name)
    try:
        if len(args) != len(operator.arguments):
            names = ", ".join(operator.arguments)
            raise OperatorError(f"takes {len(operator.arguments)} argument(s) ({names}), got {len(args)}")
        attrs = _full_attributes(operator, given)
        if operator.transparent:
            if operator.effectful and not all(
                isinstance(t, TensorType | TupleType) for t in walk_type(args[0])
            ):
                raise OperatorError(f"needs a tensor or a tuple of tensors, got {args[0]}")
            return attrs, args[0]
        operands = operand_types(operator, args)
        dtype = lead_dtype(operator, operands, attrs)
        if dtype not in operator.dtypes:
            raise OperatorError(f"does not take {dtype}; it takes {', '.join(operator.dtypes)}")
        if operator.resolve:
            attrs = operator.resolve(operands, attrs)
        return attrs, _static_result(operator, operands, attrs)
    except OperatorError as error:
        raise CheckError(f"{name} {error}", hint=error.hint) from None


def operand_types(operator: Operator, args: Sequence[Type]) -> list[TensorType]:
    if operator.variadic:
        if not isinstance(args[0], TupleType) or not args[0].fields:
            raise OperatorError(f"needs a tuple of one or more tensors, got {args[0]}")
        args = args[0].fields
    tensors = []
    for arg in args:
        if not isinstance(arg, TensorType):
            raise OperatorError(f"needs tensors, got {arg}")
        tensors.append(arg)
    return tensors


def lead_dtype(operator: Operator, operands: Sequence[TensorType], attrs: Attrs) -> str:
    """The dtype that `operator.dtypes` speaks of."""
    return operands[operator.lead].dtype if operands else str(attrs["dtype"])


def _full_attributes(operator: Operator, given: Mapping[str, Any]) -> Attrs:
    if not operator.attributes and not given:
        return NO_ATTRS
    known = {attribute.name: attribute for attribute in operator.attributes}
    for name in given:
        if name not in known:
            raise OperatorError(f"has no attribute {name}", hint=f"it takes: {', '.join(known) or 'none'}")
    values = {}
    for name, attribute in known.items():
        value = given.get(name, attribute.default)
        if value is REQUIRED:
            raise OperatorError(f"needs the attribute {name}, {attribute.kind.description}")
        if not attribute.kind.accepts(value):
            shown = list(value) if isinstance(value, tuple) else value
            raise OperatorError(f"needs {name} to be {attribute.kind.description}, got {shown!r}")
        values[name] = attribute.kind.convert(value)
    return Attrs(values)


def _static_result(operator: Operator, operands: Sequence[TensorType], attrs: Attrs) -> Type:
    stand_ins: list[DimVar] = []

    def named(dim: Dim) -> Dim:
        if not isinstance(dim, AnyDim):
            return dim
        stand_ins.append(DimVar("?"))
        return stand_ins[-1]

    def spellable(dim: Dim) -> Dim:
        if isinstance(dim, int | AnyDim):
            return dim
        factors = [factor for monomial, _ in terms_of(dim) for factor in monomial]
        if len(factors) > MAX_DIM_FACTORS:
            return ANY
        return dim if all(isinstance(each, DimVar) and each not in stand_ins for each in factors) else ANY

    def mapped(change: Callable[[Dim], Dim], tensor: TensorType) -> TensorType:
        for dim in tensor.shape:
            if type(dim) is not int:
                return TensorType(tuple(map(change, tensor.shape)), tensor.dtype)
        return tensor

    result = operator.rule(ShapeChecks(), [mapped(named, operand) for operand in operands], attrs)
    tensors = [mapped(spellable, each) for each in exposed_tensors(result)]
    for tensor in tensors:
        if len(tensor.shape) > MAX_RANK:
            raise OperatorError(f"gives a tensor of rank {len(tensor.shape)}, above the limit of {MAX_RANK}")
        if any(isinstance(dim, int) and not 0 <= dim < 2**62 for dim in tensor.shape):
            raise OperatorError(f"gives {tensor}, which has an impossible size")
    return TupleType(tuple(tensors)) if isinstance(result, TupleType) else tensors[0]
