"""Carries a pass's `map_args` over to symbolic arguments, if all that it does is move them about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from ircheck.ir.dtypes import DTYPE_NAME
from ircheck.ir.fit import as_value
from ircheck.ir.types import TupleType, Type
from ircheck.ir.values import Value
from ircheck.oracles.compare import difference
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.refinement import Rearrange

_LOOKS_INSIDE = "map_args looks inside the arguments, so it cannot be followed for all of them"


@dataclass(frozen=True, slots=True, eq=False)
class _Sealed:
    """Stands for the argument at a place, and tells nothing about it."""

    place: tuple[int, ...]

    def __bool__(self) -> NoReturn:
        raise TypeError(_LOOKS_INSIDE)

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError(_LOOKS_INSIDE)


def rearrangement(
    mapped: Callable[[Sequence[Value]], tuple[Value, ...]],
    params: Sequence[Type],
    samples: Sequence[tuple[Value, ...]],
    constant: Callable[[Value], Any],
) -> Rearrange:
    """`constant` makes a symbolic value of one that `mapped` adds. Raises Undecided."""
    try:
        layout = mapped(_seal(TupleType(tuple(params)), ()))
    except Exception:
        raise Undecided(_LOOKS_INSIDE) from None
    # It may have told a sealed argument from an array, and left it alone.
    if not samples or any(difference(mapped(args), _fill(layout, args, as_value)) for args in samples):
        raise Undecided(_LOOKS_INSIDE)
    return lambda args: _fill(layout, args, constant)


def _seal(type_: Type, place: tuple[int, ...]) -> Any:
    if isinstance(type_, TupleType):
        return tuple([_seal(field, (*place, at)) for at, field in enumerate(type_.fields)])
    return _Sealed(place)


def _fill(layout: Any, args: Any, constant: Callable[[Value], Any]) -> Any:
    if isinstance(layout, tuple):
        return tuple([_fill(part, args, constant) for part in layout])
    if isinstance(layout, np.ndarray) and layout.dtype in DTYPE_NAME:
        return constant(layout)
    if not isinstance(layout, _Sealed):
        raise Undecided(_LOOKS_INSIDE)
    for at in layout.place:
        args = args[at]
    return args
