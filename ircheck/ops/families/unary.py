"""Operators that map one tensor, element by element."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import BOOL, DTYPES, FLOATS, INTEGER_RANGE, INTEGERS, NUMERIC, SIGNED, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import FORMATS, finite_magnitude
from ircheck.ops.attributes import FLOAT, Attribute
from ircheck.ops.declaration import Arrays, Pick, Wanted
from ircheck.ops.domain import Scalar, Unary
from ircheck.ops.elementwise import Values, elementwise, library_function, on_nan, on_wide_overflow, picking
from ircheck.ops.error_function import erf
from ircheck.ops.families.binary import maximum, minimum
from ircheck.ops.families.datatype import convert
from ircheck.ops.hazards import NAN_ORDER
from ircheck.ops.shapes import OperatorError

_unary = functools.partial(elementwise, family="unary", arguments=("x",))

_unary(
    "negative",
    summary="-x. Integers wrap, unsigned ones too, and 0.0 gives -0.0.",
    dtypes=NUMERIC,
    reference=np.negative,
    scalar=lambda x: -x,
    hazards=on_wide_overflow(np.negative),
)
_unary(
    "abs",
    summary="The absolute value. The least signed integer stays as it is.",
    dtypes=NUMERIC,
    reference=np.abs,
    scalar=lambda x: x.apply("abs") if x.dtype in FLOATS else (x < 0).select(-x, x),
    hazards=on_wide_overflow(np.abs),
    needs_static_result=True,
)
_unary(
    "sign",
    summary="-1, 0 or 1. Both zeros give 0.0, and NaN gives NaN.",
    dtypes=SIGNED + FLOATS,
    reference=lambda x: np.sign(x) + x.dtype.type(0),
    scalar=lambda x: (x > 0).select(x.like(1), (x < 0).select(x.like(-1), x.eq(0).select(x.like(0), x))),
    jumps=True,
    needs_static_result=True,
    hazards=on_nan(NAN_ORDER),
)
_unary(
    "sqrt",
    summary="The square root, correctly rounded. A negative x gives NaN.",
    dtypes=FLOATS,
    reference=np.sqrt,
    scalar=lambda x: x.apply("sqrt"),
    pick=picking("positive"),
)
_unary(
    "rsqrt",
    summary="1 / sqrt(x), rounded after each step. 0.0 gives inf, and inf gives 0.0.",
    dtypes=FLOATS,
    reference=lambda x: x.dtype.type(1) / np.sqrt(x),
    scalar=lambda x: 1 / x.apply("sqrt"),
    pick=picking("positive"),
)


def _library(
    name: Unary, summary: str, function: Callable[[Array], Any], values: Values = "any", **declaration: Any
) -> None:
    library_function(
        name,
        function,
        family="unary",
        summary=summary,
        arguments=("x",),
        scalar=lambda x: x.apply(name),
        pick=picking(values),
        **declaration,
    )


_library("exp", "e to the power x. It overflows to inf.", np.exp)
_library("log", "The natural logarithm. Zero gives -inf, and a negative x gives NaN.", np.log, "positive")
_library("log2", "The logarithm to base 2, with the edge cases of `log`.", np.log2, "positive")
_library("sin", "The sine. An infinity gives NaN.", np.sin, needs_static_result=True)
_library("cos", "The cosine. An infinity gives NaN.", np.cos, needs_static_result=True)
_library("tan", "The tangent. An infinity gives NaN.", np.tan)
_library("tanh", "The hyperbolic tangent: -1 at -inf, and 1 at inf.", np.tanh, cancels_near_zero=True)
_library(
    "erf",
    "The error function: -1 at -inf, and 1 at inf.",
    erf,
    cancels_near_zero=True,
    needs_static_result=True,
)
_library("expm1", "exp(x) - 1, accurate near 0.", np.expm1)
_library("log1p", "log(1 + x), accurate near 0.", np.log1p, "positive")
_library("cosh", "The hyperbolic cosine. It overflows to inf.", np.cosh)
_library("atan", "The arc tangent, from -π/2 to π/2.", np.atan)

# Compilers expand these into logarithms, exponentials or series.
_expanded = functools.partial(_library, cancels_near_zero=True)
_expanded("sinh", "The hyperbolic sine. It overflows to an infinity.", np.sinh)
_expanded("asin", "The arc sine. An x outside -1 to 1 gives NaN.", np.asin)
_expanded("acos", "The arc cosine. An x outside -1 to 1 gives NaN.", np.acos)
_expanded("asinh", "The inverse of `sinh`.", np.asinh)
_expanded("acosh", "The inverse of `cosh`. An x below 1 gives NaN.", np.acosh, "positive")
_expanded("atanh", "The inverse of `tanh`: infinite at -1 and 1, and NaN beyond.", np.atanh)


def _sigmoid_error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
    form = FORMATS[dtype_of(result)]
    # Where exp(-x) overflows, a subnormal result becomes 0.
    return form.growth(form.library_ulps + 2) * finite_magnitude(result) + form.least_normal


library_function(
    "sigmoid",
    lambda x: 1 / (1 + np.exp(-x)),
    family="unary",
    summary="1 / (1 + exp(-x)): 0 at -inf, and 1 at inf.",
    arguments=("x",),
    scalar=lambda x: 1 / (1 + (-x).apply("exp")),
    error=_sigmoid_error,
)


def round_half_away(x: Array) -> Array:
    # Adding 0.5 first would round up the float just under 0.5.
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _rounding(name: Unary, direction: str, function: Callable[[Array], Array], **declaration: Any) -> None:
    _unary(
        name,
        summary=f"Rounds {direction}. Integers and booleans stay as they are.",
        dtypes=DTYPES,
        reference=lambda x: function(x) if dtype_of(x) in FLOATS else x,
        scalar=lambda x: x.apply(name) if x.dtype in FLOATS else x,
        jumps=True,
        **declaration,
    )


_rounding("floor", "toward -inf", np.floor)
_rounding("ceil", "toward inf", np.ceil)
_rounding("round", "to the nearest integer, and halves away from zero", round_half_away)
_rounding("trunc", "toward zero", np.trunc, needs_static_result=True)

_unary("logical_not", summary="Not x.", dtypes=BOOL, reference=np.logical_not, scalar=lambda x: ~x)
_unary(
    "bitwise_not",
    summary="Flips every bit.",
    dtypes=BOOL + INTEGERS,
    reference=np.invert,
    scalar=lambda x: ~x,
)
_unary("copy", summary="x itself.", dtypes=DTYPES, reference=lambda x: x, scalar=lambda x: x)


def _classifier(name: str, summary: str, test: Callable[[Scalar], Scalar], *, integers: bool) -> None:
    _unary(
        name,
        summary=f"{summary} {integers} on integers.",
        dtypes=DTYPES,
        result_dtype=lambda operands, attrs: "bool",
        reference=getattr(np, name),
        scalar=lambda x: test(x) if x.dtype in FLOATS else x.domain.constant(integers, "bool"),
        needs_static_result=True,
    )


_classifier("isnan", "Whether x is NaN.", lambda x: x.ne(x), integers=False)
_classifier("isinf", "Whether x is inf or -inf.", lambda x: x.apply("abs").eq(math.inf), integers=False)
_classifier("isfinite", "Whether x is a finite number.", lambda x: x.apply("abs") < math.inf, integers=True)


def _clip_dtype(operands: Sequence[TensorType], attrs: Attrs) -> str:
    dtype = operands[0].dtype
    if dtype in INTEGERS:
        low, high = INTEGER_RANGE[dtype]
        for name, bound in attrs.items():
            if not low - 1 < bound < high + 1:
                raise OperatorError(f"needs {name} to fit {dtype}, got {bound}")
    return dtype


def _clip_reference(x: Array, a_min: float, a_max: float) -> Array:
    low, high = (convert(np.array(bound), dtype_of(x)) for bound in (a_min, a_max))
    return maximum(minimum(x, high), low)


def _clip_scalar(x: Scalar, a_min: float, a_max: float) -> Scalar:
    low, high = (
        x.domain.constant(bound, "float64").to(x.dtype) if x.dtype in FLOATS else x.like(int(bound))
        for bound in (a_min, a_max)
    )
    return x.combine("min", high).combine("max", low)


# Those of activations, and of the integer types that networks are quantized to.
_USUAL_RANGES = ((0, 6), (0, 1), (0, 255), (0, 127), (-1, 1), (-128, 127), (-127, 127))


def _pick_clip(choose: Choices, seed: TensorType) -> Pick:
    low, high = choose.one_of(_USUAL_RANGES)
    least, most = INTEGER_RANGE.get(seed.dtype, (low, high))
    if least <= low and high <= most and choose.chance(0.25):
        return Pick((Wanted(seed),), {"a_min": float(low), "a_max": float(high)})
    bounds = [0.0, 6.0, 1.0, 1.5, 3.0, 100.0, 127.0 if seed.dtype == "int8" else 255.0]
    if seed.dtype in SIGNED + FLOATS:
        bounds += [-1.0, -2.5, -4.0, -128.0]
    a_min, a_max = sorted(choose.shuffled(bounds)[:2], reverse=choose.chance(0.1))
    return Pick((Wanted(seed),), {"a_min": 0.0 if choose.chance(0.2) else a_min, "a_max": a_max})


_unary(
    "clip",
    summary="maximum(minimum(x, a_max), a_min), so NaN stays NaN. On integers the bounds are truncated.",
    dtypes=NUMERIC,
    attributes=(Attribute("a_min", FLOAT), Attribute("a_max", FLOAT)),
    result_dtype=_clip_dtype,
    reference=_clip_reference,
    scalar=_clip_scalar,
    pick=_pick_clip,
    hazards=on_nan(NAN_ORDER),
)
