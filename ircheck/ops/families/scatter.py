"""Writes elements at given positions."""

from collections.abc import Iterator, Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import DTYPES, FLOATS, Array, dtype_of
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import INT, Attribute, one_of
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Binary, Domain, Index, State, Tensor
from ircheck.ops.elementwise import exceeds, has_nan, one_dtype
from ircheck.ops.families.binary import maximum, minimum
from ircheck.ops.families.index import checked_place, pick_gather
from ircheck.ops.hazards import NAN_ORDER, REPEATED_INDEX, WIDE_OVERFLOW
from ircheck.ops.layout import need_integers, need_rank, replaced
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

_COMBINED: dict[str, Binary] = {"add": "add", "mul": "mul", "min": "min", "max": "max"}
_ARITHMETIC = {"add": np.add, "mul": np.multiply}


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x, indices, updates = operands
    axis = axis_of(attrs["axis"], len(x.shape))
    need_integers(indices, "indices")
    need_rank(indices, len(x.shape), "indices")
    need_rank(updates, len(x.shape), "updates")
    if one_dtype([x, updates]) == "bool" and attrs["reduction"] in _ARITHMETIC:
        raise OperatorError(f"cannot {attrs['reduction']} bool", hint='use "max" or "min"')
    for each, size in enumerate(indices.shape):
        checks.equal(size, updates.shape[each], f"the sizes of indices and updates on axis {each}")
        if each != axis:
            checks.at_least(x.shape[each], size, f"the size of x on axis {each}")
    return x


def _positions(operands: Arrays, attrs: Attrs) -> Array:
    """Where in x, flattened, each update goes."""
    (x, indices, _), axis = operands, attrs["axis"]
    if not indices.size:
        return np.zeros(0, np.int64)
    if indices.min() < 0 or int(indices.max()) >= x.shape[axis]:
        raise Trap("index-out-of-range")
    coordinates: list[Array] = list(np.indices(indices.shape, sparse=True))
    coordinates[axis] = indices.astype(np.int64)
    return np.asarray(np.ravel_multi_index(coordinates, x.shape)).reshape(-1)


def _scattered(x: Array, positions: Array, updates: Array, reduction: str) -> Array:
    result, updates = x.flatten(), updates.reshape(-1)
    if reduction in _ARITHMETIC:
        _ARITHMETIC[reduction].at(result, positions, updates)
        return result.reshape(x.shape)
    # Each round applies one more update to every position that has one left.
    order = np.argsort(positions, kind="stable")
    positions, updates = positions[order], updates[order]
    turns = np.arange(len(positions)) - np.searchsorted(positions, positions)
    for turn in np.split(np.argsort(turns, kind="stable"), np.cumsum(np.bincount(turns))[:-1]):
        old, new = result[positions[turn]], updates[turn]
        result[positions[turn]] = {"min": minimum, "max": maximum}.get(reduction, lambda _, y: y)(old, new)
    return result.reshape(x.shape)


def _compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    (x, indices, updates), axis = operands, attrs["axis"] % len(shape)
    result = domain.tabulate_flat(shape, x.dtype, x.load)

    def write(index: Index, unused: State) -> State:
        place = checked_place(indices.at(index), shape[axis], "fast")
        position, new = domain.position(shape, replaced(index, axis, place)), updates.at(index)
        combined = _COMBINED.get(attrs["reduction"])
        domain.store(result, position, result.load(position).combine(combined, new) if combined else new)
        return ()

    domain.fold_over(indices.shape, (), write)
    return result


def _hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    (x, _, updates), reduction, positions = operands, attrs["reduction"], _positions(operands, attrs)
    if reduction == "update" and np.unique(positions).size < positions.size:
        yield REPEATED_INDEX
    if reduction in ("min", "max") and (has_nan(x) or has_nan(updates)):
        yield NAN_ORDER
    if reduction in _ARITHMETIC and dtype_of(x) not in FLOATS and x.itemsize >= 4:
        exact = _scattered(x.astype(object), positions, updates.astype(object), reduction)
        if exceeds(exact.ravel().tolist(), dtype_of(x)):
            yield WIDE_OVERFLOW


def _pick(choose: Choices, seed: TensorType) -> Pick:
    read = pick_gather(choose, seed)
    (x, indices), arithmetic = read.args, () if seed.dtype == "bool" else ("add", "add", "mul")
    reduction = choose.one_of(("update", "update", "min", "max", *arithmetic))
    updates = Wanted(TensorType(indices.type.shape, seed.dtype))
    return Pick((x, indices, updates), {**read.attrs, "reduction": reduction})


declare(
    Operator(
        name="scatter_elements",
        family="index",
        summary="x with each update written, in row-major order, where `gather` would read at its index; or "
        'joined to what is there by `"add"`, `"mul"`, `"min"` or `"max"`. The indices have the '
        "shape of the updates, which may be shorter than x on the other axes.",
        arguments=("x", "indices", "updates"),
        dtypes=DTYPES,
        attributes=(
            Attribute("axis", INT, 0),
            Attribute("reduction", one_of("update", *_COMBINED), "update"),
        ),
        rule=_rule,
        reference=lambda xs, attrs: _scattered(xs[0], _positions(xs, attrs), xs[2], attrs["reduction"]),
        compute=_compute,
        rounds=True,
        hazards=_hazards,
        pick=_pick,
    )
)
