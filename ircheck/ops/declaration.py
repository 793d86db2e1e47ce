"""One declaration holds all that is known of an operator."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import FLOATS, Array
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.ops.attributes import Attribute
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.registry import Registry
from ircheck.ops.shapes import ShapeChecks

Arrays: TypeAlias = Sequence[Array]
Result: TypeAlias = Array | tuple[Array, ...]

EVERY_AXIS = slice(None)


def tensors_of(result: Result) -> tuple[Array, ...]:
    return result if isinstance(result, tuple) else (result,)


@dataclass(frozen=True, slots=True, eq=False)
class Wanted:
    """An argument for the generator to supply.

    A named dimension in `type` is one of the seed tensor's, and means that very size. `values` says what
    keeps the call from trapping or giving NaN: a property, an inclusive integer range, or the constant.
    """

    type: TensorType
    values: Literal["any", "nonzero", "positive"] | tuple[int, int] | Array = "any"


@dataclass(frozen=True, slots=True, eq=False)
class Pick:
    args: tuple[Wanted, ...]
    attrs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Products:
    """An operator of which each element is one sum of products of its two operands' elements."""

    # The products in one sum, from the operands' shapes.
    terms: Callable[[tuple[int, ...], tuple[int, ...], Attrs], int]
    # The result, computed in the operands' dtype.
    contract: Callable[[Array, Array, Attrs], Array]
    # Whether a sum runs along the last axis of both operands.
    along_rows: Callable[[Attrs], bool]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Operator:
    """Each function below gets the operands as a flat list of tensors, and the full attributes."""

    name: str
    family: str
    summary: str
    arguments: tuple[str, ...]
    # What the operand at `lead` may be. With no operands, what the attribute `dtype` may be.
    dtypes: tuple[str, ...]
    lead: int = 0
    attributes: tuple[Attribute, ...] = ()

    # Refuses bad operands with OperatorError. A size that depends on data is `ANY` in the result.
    rule: Callable[[ShapeChecks, Sequence[TensorType], Attrs], TensorType | TupleType]
    # The meaning. It may raise Trap, and shares no arithmetic with `compute`.
    reference: Callable[[Arrays, Attrs], Any]
    # The same, index by index. It also gets the first result's shape, or () if that depends on data.
    compute: Callable[[Domain, Sequence[Tensor], Attrs, Index], Tensor | tuple[Tensor, ...]]
    # A valid call around a seed tensor of an accepted dtype, which has names in place of `?`. The seed's
    # type is the lead operand's wherever its shape suits. The call is valid for all sizes from 1 up.
    pick: Callable[[Choices, TensorType], Pick]

    # Set for an operator that broadcasts its operands and maps this over them: it can be fused.
    scalar: Callable[[Sequence[Scalar], Attrs], Scalar] | None = None
    # Set for an operator whose float results may differ between engines: how far each element of the
    # (first) result may be from the reference's, in float64. Infinity allows anything, NaN included.
    error: Callable[[Arrays, Attrs, Array], Array] | None = None
    # Names what another compiler may leave undefined about this very call.
    hazards: Callable[[Arrays, Attrs, Result], Iterable[str]] | None = None
    # The hazard of making a result that has elements from a first operand that has none.
    empty_hazard: str | None = None
    # Another compiler may be unable to make a result whose type has a `?`.
    needs_static_result: bool = False
    # The axes along which it stretches a size of 1, among those of operands aligned at their last.
    broadcast_axes: slice | None = None
    # It rounds floats as it goes, though it has neither `scalar` nor `error`.
    rounds: bool = False
    # A float result can jump when an operand moves a little.
    jumps: bool = False
    # Compilers expand it into a formula that is only absolutely accurate near 0.
    cancels_near_zero: bool = False
    products: Products | None = None
    # For a call that gives only sorted values, the axis: no value falls when an element on it rises.
    sorted_axis: Callable[[Attrs], int | None] | None = None
    # Where data can make the result far larger than the operands: its elements, before any is made.
    result_size: Callable[[Arrays, Attrs], int] | None = None
    # Spells out attributes that depend on the static types, so that the rule needs only run-time sizes.
    resolve: Callable[[Sequence[TensorType], Attrs], Attrs] | None = None
    # Its one argument is a tuple, whose fields are the operands.
    variadic: bool = False
    # It gives its one argument back, whatever the type, and has no kernel.
    transparent: bool = False
    # A call is observable, so no pass may drop, merge or move it.
    effectful: bool = False

    def is_inexact(self, result: Type) -> bool:
        """Whether engines may round a call with this result type differently."""
        if self.error is None:
            return False
        first = result.fields[0] if isinstance(result, TupleType) else result
        return isinstance(first, TensorType) and first.dtype in FLOATS


OPERATORS = Registry(Operator)


def declare(operator: Operator) -> Operator:
    OPERATORS.add(operator)
    return operator
