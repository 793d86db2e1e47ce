"""Operators that order a tensor along an axis, or find its non-zero elements."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import DTYPES, FLOATS, Array, dtype_of
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops.accuracy import widened
from ircheck.ops.attributes import FLAG, INT, Attribute, one_of
from ircheck.ops.declaration import Arrays, Operator, Pick, declare
from ircheck.ops.domain import Domain, Index, Scalar, State, Tensor
from ircheck.ops.elementwise import on_nan
from ircheck.ops.hazards import NAN_NOT_EQUAL, NAN_ORDER
from ircheck.ops.layout import Lanes, replaced
from ircheck.ops.seeds import alone, any_axis, least_size, ranked
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

SORTABLE = ("int32", "int64", *FLOATS)
_INDEX_DTYPES = ("int32", "int64", "float32", "float64")
_ORDER = "NaN is the greatest value, the zeros tie, and ties keep their order in both directions."
_MOST_ARGWHERE_AXES = 5


def sort_key(x: Array) -> Array:
    """NumPy has no place for NaN among bfloat16s."""
    return widened(x) if dtype_of(x) == "bfloat16" else x


def is_below(x: Scalar, y: Scalar) -> Scalar:
    return (x < y) | (x.eq(x) & y.ne(y)) if x.dtype in FLOATS else x < y


def merge_sort(lanes: Lanes, *, ascending: bool) -> Callable[[Scalar, Scalar], Scalar]:
    """Sorts each lane, stably. Gives the place in a lane of the element with a given rank."""
    domain, length = lanes.tensor.domain, lanes.length
    one, zero = domain.index(1), domain.index(0)
    (rounds,) = domain.fold(
        length.combine("min", 62),
        (zero,),
        lambda i, state: (state[0] + (one.combine("shl", i) < length).to("int64"),),
    )
    # Each round merges neighbouring runs from one of a lane's two rows into the other.
    places = domain.tabulate_flat((lanes.count, domain.index(2), length), "int64", lambda at: at % length)

    def row(lane: Scalar, round_: Scalar) -> Scalar:
        return (lane * 2 + (round_ & 1)) * length

    def merge(index: Index, unused: State) -> State:
        lane, round_ = index
        read, width = lanes.reader(lane), one.combine("shl", round_)
        source, target = row(lane, round_), row(lane, round_ + 1)

        def step(rank: Scalar, state: State) -> State:
            start = rank & (width * -2)
            middle = (start + width).combine("min", length)
            left = rank.eq(start).select(start, state[0])
            right = middle + rank - left

            def right_comes_first() -> Scalar:
                a, b = read(places.load(source + left)), read(places.load(source + right))
                return is_below(b, a) if ascending else is_below(a, b)

            both_remain = (left < middle) & (right < (middle + width).combine("min", length))
            from_right = domain.when(both_remain, right_comes_first, left >= middle)
            domain.store(places, target + rank, places.load(source + from_right.select(right, left)))
            return (from_right.select(left, left + 1),)

        domain.fold(length, (zero,), step)
        return ()

    domain.fold_over((lanes.count, rounds), (), merge)
    return lambda lane, rank: places.load(row(lane, rounds) + rank)


def _stable_order(x: Array, axis: int, ascending: bool) -> Array:
    if ascending:
        return np.argsort(sort_key(x), axis, kind="stable")
    from_the_end: Array = x.shape[axis] - 1 - _stable_order(np.flip(x, axis), axis, True)
    return np.flip(from_the_end, axis)


def _ordering(name: str, fields: Callable[[Attrs], tuple[str, ...]], **declaration: Any) -> None:
    """Declares an operator that gives the sorted "values", their "indices", or both, cut to `k` if given."""

    def one_or_all(results: list[Any]) -> Any:
        return results[0] if len(results) == 1 else tuple(results)

    def rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType | TupleType:
        shape, dtype = operands[0].shape, operands[0].dtype
        axis = axis_of(attrs["axis"], len(shape))
        if attrs.get("k", 0) > 0:
            checks.at_least(shape[axis], attrs["k"], f"the size of axis {attrs['axis']}, given k,")
            shape = replaced(shape, axis, attrs["k"])
        types = [TensorType(shape, dtype if each == "values" else attrs["dtype"]) for each in fields(attrs)]
        return types[0] if len(types) == 1 else TupleType(tuple(types))

    def reference(operands: Arrays, attrs: Attrs) -> Any:
        x, axis = operands[0], attrs["axis"]
        order = _stable_order(x, axis, attrs["is_ascend"])
        if attrs.get("k", 0) > 0:
            order = order.take(range(attrs["k"]), axis)
        return one_or_all(
            [
                np.take_along_axis(x, order, axis) if each == "values" else order.astype(attrs["dtype"])
                for each in fields(attrs)
            ]
        )

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Any:
        x, lanes = operands[0], Lanes(operands[0], attrs["axis"])
        place_of = merge_sort(lanes, ascending=attrs["is_ascend"])

        def field(which: str) -> Tensor:
            if which == "values":
                return lanes.tabulate(shape, x.dtype, lambda lane, i: lanes.reader(lane)(place_of(lane, i)))
            return lanes.tabulate(shape, attrs["dtype"], lambda lane, i: place_of(lane, i).to(attrs["dtype"]))

        return one_or_all([field(each) for each in fields(attrs)])

    declare(
        Operator(
            name=name,
            family="search",
            arguments=("x",),
            rule=rule,
            reference=reference,
            compute=compute,
            hazards=on_nan(NAN_ORDER),
            jumps=True,
            sorted_axis=lambda attrs: attrs["axis"] if fields(attrs) == ("values",) else None,
            **declaration,
        )
    )


def _pick_order(choose: Choices, seed: TensorType, *, indices: bool) -> Pick:
    x = ranked(seed, 1)
    attrs: dict[str, Any] = {"axis": any_axis(choose, len(x.shape)), "is_ascend": not choose.chance(0.5)}
    if indices:
        attrs["dtype"] = choose.one_of(_INDEX_DTYPES) if choose.chance(0.2) else "int32"
    return alone(x, **attrs)


def _pick_topk(choose: Choices, seed: TensorType) -> Pick:
    order = _pick_order(choose, seed, indices=True)
    x = order.args[0].type
    k = min(choose.one_of((1, 2, 2, 1, 0, 3, 4, 9)), least_size(x.shape[order.attrs["axis"]]))
    return alone(x, **order.attrs, k=k, ret_type=choose.one_of(("both", "values", "indices")))


_AXIS = Attribute("axis", INT, -1)
_INDEX_DTYPE = Attribute("dtype", one_of(*_INDEX_DTYPES))

_ordering(
    "sort",
    lambda attrs: ("values",),
    summary=f"Sorts along an axis. {_ORDER}",
    dtypes=SORTABLE,
    attributes=(_AXIS, Attribute("is_ascend", FLAG, True)),
    pick=lambda choose, seed: _pick_order(choose, seed, indices=False),
)
_ordering(
    "argsort",
    lambda attrs: ("indices",),
    summary="The indices that `sort` reads along the axis, in `dtype`.",
    dtypes=SORTABLE,
    attributes=(_AXIS, Attribute("is_ascend", FLAG, True), _INDEX_DTYPE),
    pick=lambda choose, seed: _pick_order(choose, seed, indices=True),
)
_ordering(
    "topk",
    lambda attrs: ("values", "indices") if attrs["ret_type"] == "both" else (attrs["ret_type"],),
    summary="The first `k` values of `sort`, their indices, or both. A `k` below 1 takes the whole axis, and "
    "one above its size is refused, or traps with `shape-mismatch`.",
    dtypes=("int8", "uint8", *SORTABLE),
    attributes=(
        Attribute("k", INT),
        _AXIS,
        Attribute("ret_type", one_of("both", "values", "indices"), "both"),
        Attribute("is_ascend", FLAG, False),
        _INDEX_DTYPE,
    ),
    pick=_pick_topk,
)


def _argwhere_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    rank = len(operands[0].shape)
    if not 1 <= rank <= _MOST_ARGWHERE_AXES:
        raise OperatorError(f"needs x of rank 1 to {_MOST_ARGWHERE_AXES}, got {operands[0]}")
    return TensorType((ANY, rank), "int32")


def _compute_argwhere(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, _: Index) -> Tensor:
    x, zero = operands[0], domain.index(0)
    positions = domain.tabulate_flat((x.size(),), "int64", lambda at: zero)

    def note(position: Scalar, found: State) -> State:
        # The position of a zero is overwritten by the next, or lies past the end.
        domain.store(positions, found[0], position)
        return (found[0] + x.load(position).to("bool").to("int64"),)

    def coordinate(index: Index) -> Scalar:
        rest, value = positions.load(index[0]), zero
        for axis in reversed(range(len(x.shape))):
            rest, value = rest / x.shape[axis], index[1].eq(axis).select(rest % x.shape[axis], value)
        return value.to("int32")

    (count,) = domain.fold(x.size(), (zero,), note)
    return domain.tabulate((count, domain.index(len(x.shape))), "int32", coordinate)


declare(
    Operator(
        name="argwhere",
        family="search",
        summary="One int32 row of coordinates for each non-zero element, in row-major order. NaN is not "
        "zero.",
        arguments=("x",),
        dtypes=DTYPES,
        rule=_argwhere_rule,
        reference=lambda xs, attrs: np.argwhere(xs[0] != 0).astype(np.int32),
        result_size=lambda xs, attrs: int(np.count_nonzero(xs[0] != 0)) * xs[0].ndim,
        compute=_compute_argwhere,
        hazards=on_nan(NAN_NOT_EQUAL),
        pick=lambda choose, seed: alone(ranked(seed, 1, _MOST_ARGWHERE_AXES)),
    )
)
