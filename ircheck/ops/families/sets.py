"""Operators that treat a vector as a set."""

from collections.abc import Iterator, Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import Array
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops.attributes import FLAG, Attribute, one_of
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, declare
from ircheck.ops.domain import Domain, Index, Scalar, State, Tensor
from ircheck.ops.elementwise import has_nan
from ircheck.ops.families.search import SORTABLE, is_below, merge_sort, sort_key
from ircheck.ops.hazards import NAN_ORDER, UNCHECKED_READ
from ircheck.ops.layout import Lanes, need_rank
from ircheck.ops.seeds import alone, ranked
from ircheck.ops.shapes import ShapeChecks

_ATTRS_KEY = "relay.attrs.UniqueAttrs"


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TupleType:
    x = operands[0]
    need_rank(x, 1, "x")
    numbers = TensorType(x.shape, "int32")
    return TupleType((x, numbers, numbers, TensorType((1,), "int32"), numbers)[: 4 + attrs["return_counts"]])


def _unique(operands: Arrays, attrs: Attrs) -> tuple[Array, ...]:
    x = operands[0]
    _, firsts, inverse, counts = np.unique(sort_key(x), True, True, True)
    if not attrs["sorted"]:
        order = np.argsort(firsts)
        firsts, inverse, counts = firsts[order], np.argsort(order)[inverse], counts[order]

    def padded(entries: Array) -> Array:
        return np.concatenate([entries, np.zeros(x.size - entries.size, entries.dtype)])

    numbers = (padded(firsts), inverse, np.array([firsts.size]), padded(counts))[: 3 + attrs["return_counts"]]
    return (padded(x[firsts]), *[each.astype(np.int32) for each in numbers])


def _compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> tuple[Tensor, ...]:
    x, zero = operands[0], domain.index(0)
    place_of = merge_sort(Lanes(x, 0), ascending=True)

    def zeros(dtype: str) -> Tensor:
        return domain.tabulate_flat(shape, dtype, lambda at: domain.constant(0, dtype))

    values, firsts, inverse, counts, leaders = map(zeros, (x.dtype, "int32", "int32", "int32", "int64"))

    # The sort is stable, so a run of equal values is led by the one that appears first.
    def find_leader(rank: Scalar, state: State) -> State:
        place = place_of(zero, rank)
        starts_run = domain.when(rank > 0, lambda: is_below(x.load(state[0]), x.load(place)), rank.eq(0))
        leader = starts_run.select(place, state[0])
        domain.store(leaders, place, leader)
        return (leader,)

    def record(turn: Scalar, found: State) -> State:
        place = place_of(zero, turn) if attrs["sorted"] else turn
        leader = leaders.load(place)
        entry = leader.eq(place).select(found[0], inverse.load(leader).to("int64"))
        domain.store(inverse, place, entry.to("int32"))
        domain.store(values, entry, x.load(leader))
        domain.store(firsts, entry, leader.to("int32"))
        domain.store(counts, entry, counts.load(entry) + 1)
        return (found[0] + leader.eq(place).to("int64"),)

    domain.fold(shape[0], (zero,), find_leader)
    (found,) = domain.fold(shape[0], (zero,), record)
    count = domain.tabulate_flat((domain.index(1),), "int32", lambda at: found.to("int32"))
    return (values, firsts, inverse, count, counts)[: 4 + attrs["return_counts"]]


def _hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    if has_nan(operands[0]):
        yield NAN_ORDER
    if not 0 < result[3][0] == operands[0].size:
        yield UNCHECKED_READ


def _pick(choose: Choices, seed: TensorType) -> Pick:
    return alone(ranked(seed, 1, 1), sorted=not choose.chance(0.4), return_counts=choose.chance(0.4))


declare(
    Operator(
        name="unique",
        family="set",
        summary="The distinct values of a vector (sorted, or in order of first appearance), where each first "
        "appears, the entry of each element, how many entries there are, and perhaps how often each occurs. "
        "Zeros pad the entries to x's length. All NaNs are one value, and so are the zeros.",
        arguments=("x",),
        dtypes=SORTABLE,
        attributes=(
            Attribute("sorted", FLAG, True),
            Attribute("return_counts", FLAG, False),
            Attribute("attrs_type_key", one_of(_ATTRS_KEY), _ATTRS_KEY, always_written=True),
        ),
        rule=_rule,
        reference=_unique,
        compute=_compute,
        hazards=_hazards,
        jumps=True,
        pick=_pick,
    )
)
