"""What a profile lets a graph be made of, and what each operator takes and gives."""

import functools
from collections.abc import Sequence
from typing import Any

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.graphs.graph import operands_of
from ircheck.generators.profile import Profile, draw_palette
from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type, exposed_tensors
from ircheck.ops import OPERATORS
from ircheck.ops.calls import type_call
from ircheck.ops.declaration import Pick

MOST_AXES = 5
# Twenty such tensors of the widest dtype still fit a campaign's memory budget.
MOST_ELEMENTS = 20_000
_USUAL_SIZE = 3
# Rewrites that hold only for exact arithmetic fire only on integers.
_DTYPE_WEIGHTS = {"float32": 20, "int32": 13, "int64": 4, "int8": 4, "uint8": 4, "float64": 3, "float16": 3}
_PROBES = 4


class Vocabulary:
    def __init__(self, profile: Profile) -> None:
        palette = draw_palette(SeededChoices(0), profile, swarm=False)
        self.features = palette.features
        self.dtypes = palette.dtypes
        self.dialect = profile.dialect
        self.accepts = {
            name: dtypes
            for name, dtypes in profile.operator_dtypes().items()
            if dtypes and ("tuple" in self.features or not OPERATORS[name].variadic)
        }
        self.names = tuple(self.accepts)

    def allows_type(self, type_: Type) -> bool:
        if isinstance(type_, TupleType):
            return "tuple" in self.features and all(map(self.allows_type, type_.fields))
        if not isinstance(type_, TensorType) or type_.dtype not in self.dtypes:
            return False
        for dim in type_.shape:
            if type(dim) is not int and ("dynamic_shape" if dim == ANY else "named_dim") not in self.features:
                return False
        return len(type_.shape) <= MOST_AXES and elements(type_) <= MOST_ELEMENTS

    def allows_call(self, call: n.OpCall, operands: Sequence[Type] | None = None) -> bool:
        operator = OPERATORS[call.op]
        types = [type_of(each) for each in operands_of(call)] if operands is None else operands
        lead = types[operator.lead] if types else call.type
        return (
            isinstance(lead, TensorType)
            and lead.dtype in self.accepts.get(call.op, ())
            and self.allows_type(call.type)
            and all(map(self.allows_type, types))
            and (operator.transparent or self.dialect.allows_call(call))
        )


@functools.lru_cache(maxsize=16)
def _vocabulary(profile: Profile, declared: int) -> Vocabulary:
    return Vocabulary(profile)


def vocabulary_of(profile: Profile) -> Vocabulary:
    """The number of operators keys the cache, so that one declared later is generated too."""
    return _vocabulary(profile, len(OPERATORS))


def elements(type_: TensorType) -> int:
    count = 1
    for dim in type_.shape:
        count *= (dim or 1) if type(dim) is int else _USUAL_SIZE
    return count


def draw_dtype(choose: Choices, dtypes: tuple[str, ...]) -> str:
    return choose.one_of(_weighted(dtypes))


@functools.cache
def _weighted(dtypes: tuple[str, ...]) -> list[str]:
    ordered = sorted(dtypes, key=lambda dtype: -_DTYPE_WEIGHTS.get(dtype, 1))
    return [dtype for dtype in ordered for _ in range(_DTYPE_WEIGHTS.get(dtype, 2 if dtype == "bool" else 1))]


@functools.cache
def _probe(name: str, dtype: str, rank: int, number: int = 0) -> Pick:
    return OPERATORS[name].pick(SeededChoices(number), TensorType((2, 1, 4, 4, 2)[-rank:][:rank], dtype))


@functools.cache
def ranks_of(name: str) -> tuple[int, ...]:
    """Those that its lead operand may have."""
    operator = OPERATORS[name]
    picks = [_probe(name, operator.dtypes[0], rank) for rank in range(MOST_AXES + 1)]
    found = {len(pick.args[operator.lead].type.shape) for pick in picks if pick.args}
    return tuple(sorted(found)) or tuple(range(MOST_AXES + 1))


@functools.cache
def dtypes_given(name: str, dtype: str) -> frozenset[str]:
    """Those of its results, for a lead operand of `dtype`. An attribute called `dtype` may choose others."""
    found: set[str] = set()
    for number in range(_PROBES):
        pick = _probe(name, dtype, 2, number)
        types: tuple[Type, ...] = tuple([each.type for each in pick.args])
        result = type_call(
            name, (TupleType(types),) if OPERATORS[name].variadic else types, Attrs(pick.attrs)
        )
        found.update(each.dtype for each in exposed_tensors(result[1]))
    return frozenset(found)


@functools.cache
def dtypes_beside(name: str, position: int) -> tuple[str, ...] | None:
    """Those that the operand there may have, or None if it follows the lead operand's."""
    operator = OPERATORS[name]
    if operator.variadic or position == operator.lead:
        return None
    seen = [
        (dtype, _probe(name, dtype, 2, number).args[position].type.dtype)
        for dtype in operator.dtypes[-2:]
        for number in range(_PROBES)
    ]
    if len(operator.dtypes) > 1 and 2 * sum(lead == other for lead, other in seen) > len(seen):
        return None
    return tuple([dtype for dtype in DTYPES if any(dtype == other for _, other in seen)])


@functools.cache
def values_wanted(name: str, dtype: str, position: int) -> Any:
    """What keeps a call from trapping or giving NaN, as `Wanted.values` says it."""
    found = [_probe(name, dtype, 2, number).args[position].values for number in range(_PROBES)]
    return next((each for each in found if not isinstance(each, str) or each != "any"), "any")
