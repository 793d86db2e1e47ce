"""Operators that make a tensor from a shape and a value."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import DTYPES, INTEGERS, NUMPY_DTYPE, Array, dtype_of
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import DTYPE, INTS, Attribute, Kind, optional
from ircheck.ops.calls import MAX_RANK
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.elementwise import elementwise, exceeds, one_dtype
from ircheck.ops.families.datatype import DTYPE_OR_SAME, cast_hazards, convert, pick_dtype
from ircheck.ops.hazards import ARANGE_LENGTH, WIDE_OVERFLOW
from ircheck.ops.shapes import OperatorError, ShapeChecks

# More elements than any budget allows, yet few enough that their bytes fit an int64.
_TOO_MANY = 1 << 56
# Each shape is a kernel of its own, so there are few.
_SHAPES = ((), (1,), (2,), (3,), (4,), (0,), (2, 3), (3, 1), (2, 0), (2, 1, 2), (1, 2, 2, 2))


def _pick_shape(choose: Choices, seed: TensorType) -> tuple[int, ...]:
    static = tuple([dim for dim in seed.shape if isinstance(dim, int)])
    return static if static == seed.shape and not choose.chance(0.25) else choose.one_of(_SHAPES)


def _filled(domain: Domain, shape: Index, value: Scalar) -> Tensor:
    return domain.tabulate_flat(shape, value.dtype, lambda i: value)


def _need_scalar(operand: TensorType, name: str) -> None:
    if operand.shape:
        raise OperatorError(f"needs {name} to have rank 0, got {operand}")


def _constant(name: str, value: int) -> None:
    declare(
        Operator(
            name=name,
            family="create",
            summary=f"A tensor of {name}. `shape=[]` gives rank 0, and a size may be 0.",
            arguments=(),
            dtypes=DTYPES,
            attributes=(Attribute("shape", INTS), Attribute("dtype", DTYPE)),
            rule=lambda checks, operands, attrs: TensorType(attrs["shape"], attrs["dtype"]),
            reference=lambda operands, attrs: np.full(attrs["shape"], value, NUMPY_DTYPE[attrs["dtype"]]),
            compute=lambda domain, operands, attrs, shape: _filled(
                domain, shape, domain.constant(value, attrs["dtype"])
            ),
            pick=lambda choose, seed: Pick((), {"shape": _pick_shape(choose, seed), "dtype": seed.dtype}),
        )
    )
    elementwise(
        f"{name}_like",
        family="create",
        summary=f"A tensor of {name}, with the type of x.",
        arguments=("x",),
        dtypes=DTYPES,
        reference=lambda x: np.full(x.shape, value, x.dtype),
        scalar=lambda x: x.like(value),
    )


_constant("zeros", 0)
_constant("ones", 1)


def _full_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    _need_scalar(operands[0], "value")
    return TensorType(attrs["shape"], attrs["dtype"] or operands[0].dtype)


def _pick_full(choose: Choices, seed: TensorType) -> Pick:
    dtype = pick_dtype(choose) if choose.chance(0.2) else seed.dtype
    return Pick((Wanted(TensorType((), seed.dtype)),), {"shape": _pick_shape(choose, seed), "dtype": dtype})


declare(
    Operator(
        name="full",
        family="create",
        summary="A tensor filled with `value`, which is cast to `dtype` if that is given.",
        arguments=("value",),
        dtypes=DTYPES,
        attributes=(Attribute("shape", INTS), Attribute("dtype", DTYPE_OR_SAME, None)),
        rule=_full_rule,
        reference=lambda operands, attrs: np.full(
            attrs["shape"], convert(operands[0], attrs["dtype"] or dtype_of(operands[0]))
        ),
        compute=lambda domain, operands, attrs, shape: _filled(
            domain, shape, operands[0].at(()).to(attrs["dtype"] or operands[0].dtype)
        ),
        pick=_pick_full,
        hazards=lambda operands, attrs, result: cast_hazards(
            operands[0], attrs["dtype"] or dtype_of(operands[0])
        ),
    )
)


def _full_like_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    _need_scalar(operands[1], "value")
    return operands[0]


declare(
    Operator(
        name="full_like",
        family="create",
        summary="A tensor with the type of x, filled with `value`, which is cast to its dtype.",
        arguments=("x", "value"),
        dtypes=DTYPES,
        rule=_full_like_rule,
        reference=lambda operands, attrs: np.full(
            operands[0].shape, convert(operands[1], dtype_of(operands[0]))
        ),
        compute=lambda domain, operands, attrs, shape: _filled(
            domain, shape, operands[1].at(()).to(operands[0].dtype)
        ),
        pick=lambda choose, seed: Pick(
            (Wanted(seed), Wanted(TensorType((), pick_dtype(choose) if choose.chance(0.2) else seed.dtype)))
        ),
        hazards=lambda operands, attrs, result: cast_hazards(operands[1], dtype_of(operands[0])),
    )
)

_ARANGE_ARGUMENTS = ("start", "stop", "step")
# TVM's printer repeats each operand as an attribute.
_IGNORED = Kind("None", lambda value: True, lambda value: None)


def _arange_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    for operand, name in zip(operands, _ARANGE_ARGUMENTS, strict=True):
        _need_scalar(operand, name)
    if one_dtype(operands) != attrs["dtype"]:
        raise OperatorError(f"needs operands of its dtype, {attrs['dtype']}, got {operands[0].dtype}")
    return TensorType((ANY,), attrs["dtype"])


def _arange_length(operands: Arrays, attrs: Attrs) -> int:
    start, stop, step = (operand.item() for operand in operands)
    if step == 0:
        raise Trap("division-by-zero")
    if isinstance(step, int):
        return min(max(-((start - stop) // step), 0), _TOO_MANY)
    steps = (stop - start) / step
    return math.ceil(min(steps, _TOO_MANY)) if steps > 0 else 0


def _arange_reference(operands: Arrays, attrs: Attrs) -> Array:
    start, _, step = operands
    result: Array = start + np.arange(_arange_length(operands, attrs)).astype(start.dtype) * step
    return result


def _arange_compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    start, stop, step = (operand.at(()) for operand in operands)
    domain.require(step.ne(0), "division-by-zero")
    if start.dtype in INTEGERS:
        # The distance between two int64 fits only a uint64.
        rising = step > 0
        low, high = rising.select(start, stop), rising.select(stop, start)
        stride = rising.select(step.to("uint64"), -step.to("uint64"))
        count = (low < high).select((high.to("uint64") - low.to("uint64") - 1) / stride + 1, 0)
    else:
        count = ((stop.to("float64") - start.to("float64")) / step.to("float64")).apply("ceil").to("uint64")
    length = domain.index(count.combine("min", _TOO_MANY))
    return domain.tabulate_flat((length,), start.dtype, lambda i: start + i.to(start.dtype) * step)


def _arange_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
    start, stop, step = numbers = [operand.item() for operand in operands]
    if (stop - start) * step < 0 or any(number % 1 for number in numbers):
        yield ARANGE_LENGTH
    if isinstance(step, int) and exceeds([stop - start, stop - start + step], attrs["dtype"]):
        yield WIDE_OVERFLOW


def _pick_arange(choose: Choices, seed: TensorType) -> Pick:
    rising, falling, maybe_empty = (
        ((-1, 1), (2, 4), (1, 2)),
        ((2, 4), (-1, 1), (-2, -1)),
        ((0, 2), (0, 4), (1, 3)),
    )
    ranges = choose.weighted([(5, rising), (3, falling), (1, maybe_empty)])
    return Pick(tuple([Wanted(TensorType((), seed.dtype), each) for each in ranges]), {"dtype": seed.dtype})


declare(
    Operator(
        name="arange",
        family="create",
        summary=(
            "start + i * step, for each i below (stop - start) / step, a quotient that floats take in "
            "float64. It is empty if that is negative or NaN, and a step of 0 traps."
        ),
        arguments=_ARANGE_ARGUMENTS,
        dtypes=("int32", "int64", "float32"),
        attributes=(
            *[Attribute(name, _IGNORED, None, always_written=True) for name in _ARANGE_ARGUMENTS],
            Attribute("dtype", DTYPE),
        ),
        rule=_arange_rule,
        reference=_arange_reference,
        compute=_arange_compute,
        pick=_pick_arange,
        hazards=_arange_hazards,
        jumps=True,
        result_size=_arange_length,
    )
)


def _spell_rank(operands: Sequence[TensorType], attrs: Attrs) -> Attrs:
    """A kernel knows its operands' ranks but not their sizes, so `shape` gets a -1 for each axis."""
    match operands[0].shape:
        case (int(rank),) if rank <= MAX_RANK:
            return Attrs(attrs, shape=(-1,) * rank)
    raise OperatorError(f"needs a vector of a static length up to {MAX_RANK}, got {operands[0]}")


def _dyn_zeros_size(operands: Arrays, attrs: Attrs) -> int:
    sizes = operands[0].tolist()
    if any(size < 0 for size in sizes):
        raise Trap("shape-mismatch")
    return math.prod(max(size, 1) for size in sizes)


def _dyn_zeros_compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    sizes = [operands[0].load(domain.index(axis)) for axis in range(len(attrs["shape"]))]
    for size in sizes:
        domain.require(size >= 0, "shape-mismatch")
    capped = tuple([domain.index(size.to("uint64").combine("min", _TOO_MANY)) for size in sizes])
    return _filled(domain, capped, domain.constant(0, attrs["dtype"]))


def _pick_dyn_zeros(choose: Choices, seed: TensorType) -> Pick:
    sizes = Wanted(TensorType((choose.between(1, 3),), seed.dtype), (0 if choose.chance(0.15) else 1, 3))
    return Pick((sizes,), {"dtype": choose.one_of((seed.dtype, "float32", pick_dtype(choose)))})


declare(
    Operator(
        name="dyn.zeros",
        family="create",
        summary="Zeros, in the shape that a vector holds. A negative size traps.",
        arguments=("shape",),
        dtypes=INTEGERS,
        attributes=(Attribute("shape", optional(INTS), None, always_written=True), Attribute("dtype", DTYPE)),
        resolve=_spell_rank,
        rule=lambda checks, operands, attrs: TensorType((ANY,) * len(attrs["shape"]), attrs["dtype"]),
        reference=lambda operands, attrs: np.zeros(operands[0].tolist(), NUMPY_DTYPE[attrs["dtype"]]),
        compute=_dyn_zeros_compute,
        pick=_pick_dyn_zeros,
        result_size=_dyn_zeros_size,
    )
)
