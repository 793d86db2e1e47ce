"""The abstract scalar domain that an operator's `compute` is written over.

LLVM code generation is one instance and error intervals are another. A `compute` cannot look at a
scalar, so it branches with `select` or `when`, loops with `fold`, and builds results with `tabulate`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ircheck.ir.runs import TrapKind

# Floats only, but for: neg (wraps on integers) and not (bool and integers, bitwise).
# round takes halves away from zero. Those from exp on may be off by a few units in the last place.
Unary: TypeAlias = Literal[
    "neg", "not", "abs", "floor", "ceil", "trunc", "round", "sqrt",
    "exp", "log", "log2", "sin", "cos", "tan", "tanh", "erf",
    "expm1", "log1p", "sinh", "cosh", "asin", "acos", "atan", "asinh", "acosh", "atanh",
]  # fmt: skip

# Integers wrap, and floats round once to their dtype.
# div, rem: toward zero (rem is fmod on floats). An integer divisor is never 0; the minimum by -1 wraps.
# min, max: floats give NaN if either is one, and -0.0 is below 0.0. They take bool too.
# and, or, xor: bool and integers. shl, shr: the amount is below the width; shr keeps a sign. pow: floats.
Binary: TypeAlias = Literal[
    "add", "sub", "mul", "div", "rem", "pow", "min", "max", "and", "or", "xor", "shl", "shr"
]

# IEEE: with a NaN only ne holds. False is below True.
Relation: TypeAlias = Literal["eq", "ne", "lt", "le"]


class Scalar:
    """One element or index (an int64). `raw` belongs to the domain. Python numbers mix in freely."""

    __slots__ = ("domain", "dtype", "raw")

    def __init__(self, domain: Domain, dtype: str, raw: Any) -> None:
        self.domain = domain
        self.dtype = dtype
        self.raw = raw

    def like(self, other: Operand) -> Scalar:
        return other if isinstance(other, Scalar) else self.domain.constant(other, self.dtype)

    def apply(self, name: Unary) -> Scalar:
        return self.domain.unary(name, self)

    def combine(self, name: Binary, other: Operand) -> Scalar:
        return self.domain.binary(name, self, self.like(other))

    def to(self, dtype: str) -> Scalar:
        return self if dtype == self.dtype else self.domain.cast(self, dtype)

    def select(self, then: Scalar, otherwise: Operand) -> Scalar:
        return self.domain.select(self, then, then.like(otherwise))

    def eq(self, other: Operand) -> Scalar:
        return self.domain.compare("eq", self, self.like(other))

    def ne(self, other: Operand) -> Scalar:
        return self.domain.compare("ne", self, self.like(other))

    def __lt__(self, other: Operand) -> Scalar:
        return self.domain.compare("lt", self, self.like(other))

    def __le__(self, other: Operand) -> Scalar:
        return self.domain.compare("le", self, self.like(other))

    def __gt__(self, other: Operand) -> Scalar:
        return self.domain.compare("lt", self.like(other), self)

    def __ge__(self, other: Operand) -> Scalar:
        return self.domain.compare("le", self.like(other), self)

    def __add__(self, other: Operand) -> Scalar:
        return self.combine("add", other)

    def __sub__(self, other: Operand) -> Scalar:
        return self.combine("sub", other)

    def __rsub__(self, other: Operand) -> Scalar:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Scalar:
        return self.combine("mul", other)

    def __truediv__(self, other: Operand) -> Scalar:
        return self.combine("div", other)

    def __rtruediv__(self, other: Operand) -> Scalar:
        return self.like(other) / self

    def __mod__(self, other: Operand) -> Scalar:
        return self.combine("rem", other)

    def __and__(self, other: Operand) -> Scalar:
        return self.combine("and", other)

    def __or__(self, other: Operand) -> Scalar:
        return self.combine("or", other)

    def __xor__(self, other: Operand) -> Scalar:
        return self.combine("xor", other)

    def __neg__(self) -> Scalar:
        return self.apply("neg")

    def __invert__(self) -> Scalar:
        return self.apply("not")

    def __bool__(self) -> bool:
        raise TypeError("a compute cannot branch on a scalar: use select or when")

    __radd__ = __add__
    __rmul__ = __mul__


Operand: TypeAlias = Scalar | int | float
Index: TypeAlias = tuple[Scalar, ...]
State: TypeAlias = tuple[Scalar, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """A row-major tensor. `load` takes a flat position, which must be in range."""

    shape: Index
    dtype: str
    load: Callable[[Scalar], Scalar]
    domain: Domain
    raw: Any = None

    def at(self, index: Sequence[Scalar]) -> Scalar:
        return self.load(self.domain.position(self.shape, index))

    def stretched(self, index: Sequence[Scalar]) -> Scalar:
        """The element that broadcasting puts at `index` of a larger tensor."""
        own = zip(self.shape, index[len(index) - len(self.shape) :], strict=True)
        return self.at([size.ne(1).select(place, 0) for size, place in own])

    def size(self) -> Scalar:
        return self.domain.product(self.shape)


class Domain(ABC):
    @abstractmethod
    def constant(self, value: int | float, dtype: str) -> Scalar:
        """A float is rounded to `dtype`."""

    @abstractmethod
    def unary(self, name: Unary, x: Scalar) -> Scalar: ...

    @abstractmethod
    def binary(self, name: Binary, x: Scalar, y: Scalar) -> Scalar: ...

    @abstractmethod
    def compare(self, name: Relation, x: Scalar, y: Scalar) -> Scalar: ...

    @abstractmethod
    def cast(self, x: Scalar, dtype: str) -> Scalar:
        """Integers wrap; to bool is `!= 0`; float to integer truncates and saturates, and NaN gives 0.

        To a float it rounds to nearest even, once; but float16 and bfloat16 go by way of float32.
        """

    @abstractmethod
    def select(self, condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar: ...

    @abstractmethod
    def when(self, condition: Scalar, then: Callable[[], Scalar], otherwise: Scalar) -> Scalar:
        """Like `select`, but `then` runs only if the condition holds, so it may guard a load."""

    @abstractmethod
    def require(self, condition: Scalar, trap: TrapKind) -> None:
        """Traps unless the condition holds."""

    @abstractmethod
    def fold(self, count: Scalar, start: State, step: Callable[[Scalar, State], State]) -> State:
        """Threads a state through `step(i, state)` for each i from 0 up to `count`."""

    @abstractmethod
    def tabulate(self, shape: Index, dtype: str, element: Callable[[Index], Scalar]) -> Tensor:
        """A new tensor, computed now in row-major order. No size is negative; too many exhaust memory."""

    @abstractmethod
    def tabulate_flat(self, shape: Index, dtype: str, element: Callable[[Scalar], Scalar]) -> Tensor:
        """Like `tabulate`, but `element` gets the flat position."""

    @abstractmethod
    def store(self, tensor: Tensor, position: Scalar, value: Scalar) -> None:
        """Overwrites one element of a tensor that this `compute` made. For scans and scatters."""

    def total(self, extents: Index, dtype: str, term: Callable[[Index], Scalar]) -> Scalar:
        """A sum whose order is open, which a domain may use to vectorize it or to bound its error."""
        start = (self.constant(0, dtype),)
        return self.fold_over(extents, start, lambda index, state: (state[0] + term(index),))[0]

    def fold_over(self, extents: Index, start: State, step: Callable[[Index, State], State]) -> State:
        """`fold` over every index of a box, in row-major order."""

        def nest(outer: Index, state: State) -> State:
            if len(outer) == len(extents):
                return step(outer, state)
            return self.fold(extents[len(outer)], state, lambda i, inner: nest((*outer, i), inner))

        return nest((), start)

    def index(self, value: Scalar | int) -> Scalar:
        return value.to("int64") if isinstance(value, Scalar) else self.constant(value, "int64")

    def product(self, sizes: Sequence[Scalar]) -> Scalar:
        total = sizes[0] if sizes else self.index(1)
        for size in sizes[1:]:
            total = total * size
        return total

    def position(self, shape: Sequence[Scalar], index: Sequence[Scalar]) -> Scalar:
        flat = index[0] if index else self.index(0)
        for size, place in zip(shape[1:], index[1:], strict=True):
            flat = flat * size + place
        return flat
