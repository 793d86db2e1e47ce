"""Dimensions: a number, `?`, a name, or a polynomial over names.

Arithmetic keeps them in normal form, so `==` decides whether two are the same polynomial.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias


class _Symbolic:
    __slots__ = ()

    def __add__(self, other: Dim) -> Dim:
        return _add(self, other)

    def __sub__(self, other: Dim) -> Dim:
        return _add(self, _multiply(other, -1))

    def __rsub__(self, other: Dim) -> Dim:
        return _add(other, _multiply(self, -1))

    def __mul__(self, other: Dim) -> Dim:
        return _multiply(self, other)

    __radd__ = __add__
    __rmul__ = __mul__


@dataclass(frozen=True, slots=True)
class AnyDim(_Symbolic):
    """`?`: a size that only the run knows. Two of them need not be the same size."""

    def __str__(self) -> str:
        return "?"

    def __reduce__(self) -> str:
        """`is ANY` also holds for one that comes from another process."""
        return "ANY"


ANY = AnyDim()
_serials = itertools.count()


@dataclass(frozen=True, slots=True, eq=False)
class DimVar(_Symbolic):
    """A named size, compared by identity. A function's parameters or a `match_cast` bind it."""

    name: str
    serial: int = field(default_factory=_serials.__next__, init=False, repr=False)

    def __str__(self) -> str:
        return self.name


DimFunction: TypeAlias = Literal["floordiv", "min", "max", "broadcast"]


@dataclass(frozen=True, slots=True)
class DimCall(_Symbolic):
    """A size that no polynomial gives. Shape functions compute it; a type says `?` instead."""

    function: DimFunction
    left: Dim
    right: Dim

    def __str__(self) -> str:
        return f"{self.function}({self.left}, {self.right})"


Factor: TypeAlias = DimVar | DimCall
Monomial: TypeAlias = tuple[Factor, ...]


@dataclass(frozen=True, slots=True)
class Polynomial(_Symbolic):
    """A sum of (factors, coefficient) terms. Build one with arithmetic, never directly."""

    terms: tuple[tuple[Monomial, int], ...]

    def __str__(self) -> str:
        return format_dim(self, str)


Dim: TypeAlias = int | AnyDim | DimVar | DimCall | Polynomial
Shape: TypeAlias = tuple[Dim, ...]


def terms_of(dim: object) -> tuple[tuple[Monomial, int], ...]:
    if isinstance(dim, Polynomial):
        return dim.terms
    if isinstance(dim, DimVar | DimCall):
        return (((dim,), 1),)
    assert isinstance(dim, int), dim
    return (((), dim),) if dim else ()


def _order(dim: Dim) -> tuple[object, ...]:
    if isinstance(dim, DimVar):
        # Names from two processes can share a serial.
        return (0, dim.serial, id(dim))
    if isinstance(dim, DimCall):
        return (1, dim.function, _order(dim.left), _order(dim.right))
    return (2, [([_order(factor) for factor in factors], scale) for factors, scale in terms_of(dim)])


def _normal(terms: list[tuple[Monomial, int]]) -> Dim:
    totals: dict[Monomial, int] = {}
    for factors, scale in terms:
        totals[factors] = totals.get(factors, 0) + scale
    kept = [term for term in totals.items() if term[1]]
    if not kept:
        return 0
    if len(kept) == 1:
        factors, scale = kept[0]
        if not factors:
            return scale
        if scale == 1 and len(factors) == 1:
            return factors[0]
    kept.sort(key=lambda term: (-len(term[0]), [_order(factor) for factor in term[0]]))
    return Polynomial(tuple(kept))


def _add(left: object, right: object) -> Dim:
    if isinstance(left, AnyDim) or isinstance(right, AnyDim):
        return ANY
    return _normal([*terms_of(left), *terms_of(right)])


def _multiply(left: object, right: object) -> Dim:
    if isinstance(left, AnyDim) or isinstance(right, AnyDim):
        return ANY
    pairs = itertools.product(terms_of(left), terms_of(right))
    return _normal([(tuple(sorted(a + b, key=_order)), m * n) for (a, m), (b, n) in pairs])


def dim_product(dims: Shape | list[Dim]) -> Dim:
    total: Dim = 1
    for dim in dims:
        total = total * dim
    return total


def dim_call(function: DimFunction, left: Dim, right: Dim) -> Dim:
    """Applies `function`, folding what it can. Division by zero gives 0: rules guard it themselves."""
    if isinstance(left, AnyDim) or isinstance(right, AnyDim):
        return ANY
    if function == "floordiv":
        return _floordiv(left, right)
    if left == right:
        return left
    if function == "broadcast":
        if left == 1 or (isinstance(right, int) and right != 1):
            return right
        if isinstance(left, int) or right == 1:
            return left
    elif isinstance(left, int) and isinstance(right, int):
        return min(left, right) if function == "min" else max(left, right)
    return DimCall(function, left, right)


def _floordiv(left: Dim, right: Dim) -> Dim:
    if not isinstance(right, int):
        return DimCall("floordiv", left, right)
    if right == 0:
        return 0
    terms = terms_of(left)
    if all(scale % right == 0 for factors, scale in terms if factors):
        return _normal([(factors, scale // right) for factors, scale in terms])
    return DimCall("floordiv", left, right)


def dim_vars(dim: Dim) -> Iterator[DimVar]:
    if isinstance(dim, DimVar):
        yield dim
    elif isinstance(dim, DimCall):
        yield from dim_vars(dim.left)
        yield from dim_vars(dim.right)
    elif isinstance(dim, Polynomial):
        for factors, _ in dim.terms:
            for factor in factors:
                yield from dim_vars(factor)


def substitute_dim(dim: Dim, sizes: Mapping[DimVar, Dim]) -> Dim:
    """Replaces the names in `sizes`. With a number for every name, this evaluates `dim`."""
    if isinstance(dim, DimVar):
        return sizes.get(dim, dim)
    if isinstance(dim, DimCall):
        return dim_call(dim.function, substitute_dim(dim.left, sizes), substitute_dim(dim.right, sizes))
    if not isinstance(dim, Polynomial):
        return dim
    total: Dim = 0
    for factors, scale in dim.terms:
        total = total + dim_product([substitute_dim(factor, sizes) for factor in factors]) * scale
    return total


def format_dim(dim: Dim, name: Callable[[Factor], str]) -> str:
    if isinstance(dim, int | AnyDim):
        return str(dim)
    text = ""
    for factors, scale in terms_of(dim):
        parts = [name(factor) for factor in factors]
        if not text and scale < 0:
            text = " * ".join([*parts, str(scale)])
            continue
        if abs(scale) != 1 or not parts:
            parts.append(str(abs(scale)))
        text += ("" if not text else " + " if scale > 0 else " - ") + " * ".join(parts)
    return text
