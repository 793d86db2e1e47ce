"""Operators that read or change a tensor's shape, and leave its elements in order."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY, Dim, Shape, dim_call, dim_product
from ircheck.ir.dtypes import DTYPES, INTEGERS, SIGNED, Array, array
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import FLAG, INT, INTS, Attribute, one_of, optional
from ircheck.ops.calls import MAX_RANK
from ircheck.ops.declaration import Arrays, Operator, Pick, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.hazards import EMPTY_INFERENCE
from ircheck.ops.layout import (
    BEYOND_ANY_SIZE,
    MARGIN,
    as_index,
    distinct_axes,
    footprint,
    need_integers,
    need_rank,
)
from ircheck.ops.seeds import TINY_RANK, alone, any_axis, index_dtype, ranked, respelled
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

COPY, INFER, COPY_REST, MERGE, SPLIT = 0, -1, -2, -3, -4


def _relabel(
    name: str, summary: str, new_shape: Callable[[ShapeChecks, Shape, Attrs], Shape], **more: Any
) -> None:
    """Declares an operator that is nothing but its shape function."""
    declare(
        Operator(
            name=name,
            family="manipulate",
            summary=summary,
            arguments=("x",),
            dtypes=DTYPES,
            rule=lambda checks, xs, attrs: TensorType(new_shape(checks, xs[0].shape, attrs), xs[0].dtype),
            compute=lambda domain, xs, attrs, shape: domain.tabulate_flat(shape, xs[0].dtype, xs[0].load),
            **more,
        )
    )


def _quotient(checks: ShapeChecks, elements: Dim, known: int) -> Dim:
    if known == 0:
        raise OperatorError("cannot infer a dimension beside one of 0")
    size = dim_call("floordiv", elements, known)
    checks.equal(size * known, elements, "the number of elements before and after")
    return size


def _split_in_two(checks: ShapeChecks, size: Dim, parts: Sequence[int]) -> list[Dim]:
    if len(parts) < 2 or min(parts) < INFER or max(parts) == INFER:
        raise OperatorError("needs two sizes after -4 in newshape, of which at most one is -1")
    if INFER in parts:
        return [_quotient(checks, size, max(parts)) if part == INFER else part for part in parts]
    checks.equal(size, parts[0] * parts[1], "a split dimension and the product of its parts")
    return list(parts)


def _reshaped(checks: ShapeChecks, shape: Shape, attrs: Attrs) -> Shape:
    codes = attrs["newshape"]
    if len(codes) > 3 * MAX_RANK or footprint(codes) >= BEYOND_ANY_SIZE:
        raise OperatorError("has a newshape that no tensor can have")
    result: list[Dim] = []
    # The dimensions that no code carries over must make up the sizes that are written or inferred.
    spare: list[Dim] = []
    written, inferred_at = 1, None
    rest, pending = list(shape), list(codes)

    def consume(count: int) -> list[Dim]:
        if len(rest) < count:
            raise OperatorError(f"runs out of dimensions: newshape={list(codes)} on rank {len(shape)}")
        return [rest.pop(0) for _ in range(count)]

    while pending:
        code = pending.pop(0)
        if code == COPY_REST:
            result += consume(len(rest))
        elif code == MERGE:
            result.append(dim_product(consume(2)))
        elif code == SPLIT:
            result += _split_in_two(checks, consume(1)[0], pending[:2])
            del pending[:2]
        elif code == COPY and not attrs["allowzero"]:
            result += consume(1)
        elif code >= 0 or (code == INFER and inferred_at is None):
            spare += consume(min(len(rest), 1))
            if code == INFER:
                inferred_at = len(result)
            else:
                written *= code
            result.append(code)
        else:
            raise OperatorError(f"needs newshape to hold at most one -1 and nothing below -4, got {code}")
    if inferred_at is None:
        checks.equal(dim_product(shape), dim_product(result), "the number of elements before and after")
    else:
        result[inferred_at] = _quotient(checks, dim_product(spare + rest), written)
    return tuple(result)


def _reshape_hazards(x: Array, codes: Sequence[int]) -> list[str]:
    copies_nothing = any(code == COPY and not size for code, size in zip(codes, x.shape, strict=False))
    return [EMPTY_INFERENCE] if INFER in codes and copies_nothing else []


def _regrouped(choose: Choices, sizes: Sequence[int]) -> list[int]:
    """Other sizes with the same product: neighbours are merged or split, or a 1 comes or goes."""
    new = list(sizes)
    for _ in range(choose.one_of((1, 1, 2, 3))):
        at, way = choose.below(len(new) + 1), choose.below(4)
        if way < 2 and len(new) > 1:
            at %= len(new) - 1
            new[at : at + 2] = [new[at] * new[at + 1]]
        elif len(new) < TINY_RANK:
            size = math.prod(new[at : at + 1])
            factor = choose.one_of([each for each in (2, 3, 4, 5, 1) if size % each == 0])
            new[at : at + 1] = choose.shuffled([factor, size // factor]) if at < len(new) else [1]
    return choose.shuffled(new) if choose.chance(0.25) else new


def _pick_newshape(choose: Choices, shape: Shape) -> tuple[tuple[int, ...], bool]:
    """Codes that `dyn.reshape` takes too, and `allowzero`."""
    sizes = tuple([dim for dim in shape if isinstance(dim, int)])
    if len(sizes) == len(shape) and choose.chance(0.65):
        new = [] if math.prod(sizes) == 1 and choose.chance(0.5) else _regrouped(choose, sizes)
        if 0 in sizes:
            return tuple(new), True
        if choose.chance(0.2):
            new = [COPY if (size,) == sizes[at : at + 1] else size for at, size in enumerate(new)]
        if new and choose.chance(0.25):
            new[choose.below(len(new))] = INFER
        return tuple(new), COPY not in new and choose.chance(0.05)
    options: list[tuple[int, ...]] = [(INFER,), (1, INFER), (INFER, 1)]
    options += [(COPY, INFER)] if shape else []
    options += [(INFER, COPY), (COPY, COPY, INFER)] if len(shape) > 1 else []
    options += [(2, INFER), (INFER, 1, 2)] if math.prod(sizes) % 2 == 0 else []
    return choose.one_of(options), False


def _pick_reshape(choose: Choices, seed: TensorType) -> Pick:
    shape = seed.shape
    if not shape or not choose.chance(0.15):
        newshape, allowzero = _pick_newshape(choose, shape)
        return alone(seed, newshape=newshape, allowzero=allowzero)
    options: list[tuple[int, ...]] = [(COPY, COPY_REST)]
    options += [(MERGE, COPY_REST)] * 2 if len(shape) > 1 else []
    if len(shape) < TINY_RANK:
        part = 2 if shape[0] in (2, 4, 6) else 1
        options += [(COPY_REST, 1), (SPLIT, part, INFER, COPY_REST), (SPLIT, INFER, part, COPY_REST)]
    return alone(seed, newshape=choose.one_of(options))


_relabel(
    "reshape",
    "The same elements in a new shape. In `newshape`, 0 copies a dimension (or is 0, with `allowzero`), -1 "
    "infers one from those not copied, -2 copies the rest, -3 merges two, and -4 splits one into the next "
    "two entries.",
    _reshaped,
    attributes=(Attribute("newshape", INTS), Attribute("allowzero", FLAG, False)),
    reference=lambda xs, attrs: xs[0].reshape(_reshaped(ShapeChecks(), xs[0].shape, attrs)),
    pick=_pick_reshape,
    hazards=lambda xs, attrs, result: _reshape_hazards(xs[0], attrs["newshape"]),
)


def spell_length(name: str) -> Callable[[Sequence[TensorType], Attrs], Attrs]:
    """Writes a 1 into the attribute for each entry of the second operand, whose length decides the rank."""

    def resolve(operands: Sequence[TensorType], attrs: Attrs) -> Attrs:
        need_rank(operands[1], 1, "a vector")
        need_integers(operands[1], "a vector")
        length = operands[1].shape[0]
        if not isinstance(length, int) or length > MAX_RANK:
            raise OperatorError(f"needs a vector of a fixed length up to {MAX_RANK}, got {operands[1]}")
        return Attrs({**attrs, name: (1,) * length})

    return resolve


# A product of sizes is exact in float64 below this, which lets a kernel tell when it overflows.
_EXACT_PRODUCTS = 2**53


def _requested_shape(operands: Arrays, attrs: Attrs) -> list[int]:
    x, codes = operands[0], operands[1].tolist()
    copied = [] if attrs["allowzero"] else [axis for axis, code in enumerate(codes) if code == COPY]
    if min(codes, default=0) < INFER or codes.count(INFER) > 1 or max(copied, default=-1) >= x.ndim:
        raise Trap("shape-mismatch")
    sizes = [x.shape[axis] if axis in copied else code for axis, code in enumerate(codes)]
    if footprint(sizes) >= _EXACT_PRODUCTS:
        raise Trap("shape-mismatch")
    if INFER in codes:
        spare = math.prod([size for axis, size in enumerate(x.shape) if axis not in copied])
        written = math.prod([code for axis, code in enumerate(codes) if code >= 0 and axis not in copied])
        if written == 0 or spare % written:
            raise Trap("shape-mismatch")
        sizes[codes.index(INFER)] = spare // written
    if math.prod(sizes) != x.size:
        raise Trap("shape-mismatch")
    return sizes


def _compute_dyn_reshape(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, _: Index) -> Tensor:
    x, vector = operands
    one = domain.index(1)
    spare, written, unknowns, magnitude = list(x.shape), one, domain.index(0), domain.constant(1, "float64")
    sizes = []
    for axis in range(len(attrs["newshape"])):
        size = code = as_index(vector.load(domain.index(axis)))
        can_copy = not attrs["allowzero"] and axis < len(x.shape)
        domain.require(code >= INFER, "shape-mismatch")
        if can_copy:
            size = code.eq(COPY).select(x.shape[axis], code)
            spare[axis] = code.eq(COPY).select(one, x.shape[axis])
        elif not attrs["allowzero"]:
            domain.require(code.ne(COPY), "shape-mismatch")
        written = written * (code < (1 if can_copy else 0)).select(one, code)
        unknowns = unknowns + code.eq(INFER).to("int64")
        magnitude = magnitude * size.combine("max", 1).to("float64")
        sizes.append(size)
    elements, divisor = domain.product(spare), written.combine("max", 1)
    divides = unknowns.eq(1) & (written > 0) & (elements % divisor).eq(0)
    shape = tuple([size.eq(INFER).select(elements / divisor, size) for size in sizes])
    fits = (magnitude < _EXACT_PRODUCTS) & domain.product(shape).eq(x.size())
    domain.require((unknowns.eq(0) | divides) & fits, "shape-mismatch")
    return domain.tabulate_flat(shape, x.dtype, x.load)


def _pick_dyn_reshape(choose: Choices, seed: TensorType) -> Pick:
    codes, allowzero = _pick_newshape(choose, seed.shape)
    dtype = index_dtype(choose)
    dtype = dtype if dtype in SIGNED or INFER not in codes else "int64"
    dtype = dtype if max(codes, default=0) < 128 else "int64"
    vector = Wanted(TensorType((len(codes),), dtype), array(codes, dtype))
    return Pick((Wanted(seed), vector), {"allowzero": allowzero})


declare(
    Operator(
        name="dyn.reshape",
        family="manipulate",
        summary="`reshape` to the sizes in a vector, where 0 and -1 keep their meaning. Any other negative "
        "entry, or sizes that do not fit x, trap with `shape-mismatch`. The checker fills in `newshape`.",
        arguments=("x", "shape"),
        dtypes=DTYPES,
        attributes=(
            Attribute("newshape", INTS, (), always_written=True),
            Attribute("allowzero", FLAG, False),
        ),
        resolve=spell_length("newshape"),
        rule=lambda checks, xs, attrs: TensorType((ANY,) * len(attrs["newshape"]), xs[0].dtype),
        reference=lambda xs, attrs: xs[0].reshape(_requested_shape(xs, attrs)),
        result_size=lambda xs, attrs: footprint(_requested_shape(xs, attrs)),
        compute=_compute_dyn_reshape,
        pick=_pick_dyn_reshape,
        hazards=lambda xs, attrs, result: _reshape_hazards(xs[0], xs[1].tolist()),
    )
)


def _expanded(checks: ShapeChecks, shape: Shape, attrs: Attrs) -> Shape:
    if attrs["num_newaxis"] > MAX_RANK:
        raise OperatorError(f"cannot add more than {MAX_RANK} axes, got {attrs['num_newaxis']}")
    axis = axis_of(attrs["axis"], len(shape) + 1)
    return (*shape[:axis], *(1,) * attrs["num_newaxis"], *shape[axis:])


def _expand(operands: Arrays, attrs: Attrs) -> Array:
    before = attrs["axis"] % (operands[0].ndim + 1)
    return np.expand_dims(operands[0], tuple(range(before, before + attrs["num_newaxis"])))


def _pick_expand_dims(choose: Choices, seed: TensorType) -> Pick:
    count = min(choose.one_of((1, 1, 1, 1, 2, 0)), max(TINY_RANK - len(seed.shape), 0))
    return alone(seed, axis=any_axis(choose, len(seed.shape) + 1), num_newaxis=count)


_relabel(
    "expand_dims",
    "Inserts `num_newaxis` axes of size 1 before `axis`; -1 appends them.",
    _expanded,
    attributes=(Attribute("axis", INT), Attribute("num_newaxis", MARGIN, 1)),
    reference=_expand,
    pick=_pick_expand_dims,
)


def _spell_squeezed_axes(operands: Sequence[TensorType], attrs: Attrs) -> Attrs:
    if attrs["axis"] is not None:
        return attrs
    if not all(isinstance(dim, int) for dim in operands[0].shape):
        raise OperatorError(f"cannot tell which axes of {operands[0]} are 1", hint="list them: axis=[...]")
    return Attrs(axis=tuple([axis for axis, dim in enumerate(operands[0].shape) if dim == 1]))


def _squeezed(checks: ShapeChecks, shape: Shape, attrs: Attrs) -> Shape:
    axes = distinct_axes(attrs["axis"], len(shape))
    for axis in axes:
        checks.equal(shape[axis], 1, "a squeezed dimension and 1")
    return tuple([dim for axis, dim in enumerate(shape) if axis not in axes])


def _pick_squeeze(choose: Choices, seed: TensorType) -> Pick:
    if all(isinstance(dim, int) for dim in seed.shape) and choose.chance(0.3):
        return alone(seed)
    if 1 not in seed.shape and choose.chance(0.6):
        shape = ranked(seed, 0, TINY_RANK - 1).shape
        at = choose.below(len(shape) + 1)
        seed = TensorType((*shape[:at], 1, *shape[at:]), seed.dtype)
    ones = choose.shuffled([axis for axis, dim in enumerate(seed.shape) if dim == 1])
    return alone(seed, axis=respelled(choose, ones[: choose.between(1, 3)], len(seed.shape)))


_relabel(
    "squeeze",
    "Drops the listed axes, which must have size 1. `None` drops every such axis of a static shape.",
    _squeezed,
    attributes=(Attribute("axis", optional(INTS), None),),
    resolve=_spell_squeezed_axes,
    reference=lambda xs, attrs: xs[0].squeeze(attrs["axis"])[...],
    pick=_pick_squeeze,
)


def _measure(name: str, summary: str, **more: Any) -> None:
    declare(
        Operator(
            name=name,
            family="manipulate",
            summary=f"{summary}, cast to `dtype`.",
            arguments=("x",),
            dtypes=DTYPES,
            attributes=(Attribute("dtype", one_of(*INTEGERS, "float32", "float64")),),
            pick=lambda choose, seed: alone(seed, dtype=index_dtype(choose)),
            **more,
        )
    )


def _compute_shape_of(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    def size(position: Scalar) -> Scalar:
        found = domain.index(0)
        for axis, dim in enumerate(operands[0].shape):
            found = position.eq(axis).select(dim, found)
        return found.to(attrs["dtype"])

    return domain.tabulate_flat(shape, attrs["dtype"], size)


_measure(
    "shape_of",
    "The size of each axis of x",
    rule=lambda checks, xs, attrs: TensorType((len(xs[0].shape),), attrs["dtype"]),
    reference=lambda xs, attrs: np.array(xs[0].shape, np.int64).astype(attrs["dtype"]),
    compute=_compute_shape_of,
)
_measure(
    "ndarray_size",
    "The number of elements of x",
    rule=lambda checks, xs, attrs: TensorType((), attrs["dtype"]),
    reference=lambda xs, attrs: np.array(xs[0].size, np.int64).astype(attrs["dtype"]),
    compute=lambda domain, xs, attrs, shape: domain.tabulate_flat(
        shape, attrs["dtype"], lambda _: xs[0].size().to(attrs["dtype"])
    ),
)
