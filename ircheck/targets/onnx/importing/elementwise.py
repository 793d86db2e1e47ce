"""ONNX's operators that work element by element."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS, NUMPY_DTYPE, UNSIGNED
from ircheck.targets.activations import ACTIVATIONS as SPELLED
from ircheck.targets.kit.importing.arithmetic import round_to_even
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, tensor_type
from ircheck.targets.kit.importing.formulas import (
    add,
    clamp,
    divide,
    equal,
    less,
    maximum,
    minimum,
    multiply,
    power,
    subtract,
    where,
)
from ircheck.targets.onnx.importing.site import Converter, Site, scalar
from ircheck.targets.onnx.importing.tensors import read_dtype

_SAME = {
    "Abs": "abs", "Add": "add", "And": "logical_and", "BitwiseAnd": "bitwise_and",
    "BitwiseNot": "bitwise_not", "BitwiseOr": "bitwise_or", "BitwiseXor": "bitwise_xor", "Ceil": "ceil",
    "Cos": "cos", "Div": "divide", "Equal": "equal", "Erf": "erf", "Exp": "exp", "Floor": "floor",
    "Greater": "greater", "GreaterOrEqual": "greater_equal", "IsNaN": "isnan", "Less": "less",
    "LessOrEqual": "less_equal", "Log": "log", "Mul": "multiply", "Neg": "negative", "Not": "logical_not",
    "Or": "logical_or", "Sin": "sin", "Sqrt": "sqrt", "Sub": "subtract", "Tan": "tan", "Where": "where",
    "Xor": "logical_xor",
}  # fmt: skip
_LIBRARY = ("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Expm1", "Log1p", "Sinh")
_LARGEST_UNROLLED_POWER = 64

# It may use its operand many times, and reads the attributes alpha, beta and gamma.
Activation: TypeAlias = Callable[[n.Expr, Mapping[str, Any]], n.Expr]


def _elu(x: n.Expr, alpha: float, width: float = 1) -> n.Expr:
    """The exponential of a large x would overflow, though it is not used."""
    below = minimum(x, 0) if width == 1 else divide(minimum(x, 0), width)
    return where(less(x, 0), multiply(subtract(op("exp", below), 1), alpha), x)


def _softplus(x: n.Expr) -> n.Expr:
    return add(maximum(x, 0), op("log", add(op("exp", op("negative", op("abs", x))), 1)))


def _hard_sigmoid(x: n.Expr, alpha: float, beta: float) -> n.Expr:
    return clamp(add(multiply(x, alpha), beta), 0, 1)


ACTIVATIONS: dict[str, Activation] = {
    "Celu": lambda x, attrs: _elu(x, attrs["alpha"], attrs["alpha"]),
    "Elu": lambda x, attrs: _elu(x, attrs["alpha"]),
    "Gelu": lambda x, attrs: SPELLED["nn.gelu_tanh" if attrs.get("approximate") == "tanh" else "nn.gelu"](
        op, x
    ),
    "HardSigmoid": lambda x, attrs: _hard_sigmoid(x, attrs["alpha"], attrs["beta"]),
    "HardSwish": lambda x, attrs: multiply(x, _hard_sigmoid(x, 1 / 6, 0.5)),
    "LeakyRelu": lambda x, attrs: op("nn.leaky_relu", x, alpha=attrs["alpha"]),
    "Mish": lambda x, attrs: multiply(x, op("tanh", _softplus(x))),
    "Relu": lambda x, attrs: op("nn.relu", x),
    "Selu": lambda x, attrs: multiply(_elu(x, attrs["alpha"]), attrs["gamma"]),
    "Sigmoid": lambda x, attrs: op("sigmoid", x),
    "Softplus": lambda x, attrs: _softplus(x),
    "Softsign": lambda x, attrs: divide(x, add(op("abs", x), 1)),
    "Tanh": lambda x, attrs: op("tanh", x),
    "ThresholdedRelu": lambda x, attrs: where(less(attrs["alpha"], x), x, 0),
}


def _same(name: str) -> Converter:
    return lambda site: op(name, *site.operands())


def _activation(name: str) -> Converter:
    return lambda site: ACTIVATIONS[name](site[0], site.attrs)


def _folded(site: Site, combine: Callable[[n.Expr, n.Expr], n.Expr]) -> n.Expr:
    return functools.reduce(lambda total, x: combine(site.block.share(total), x), site.operands())


def _clip(site: Site) -> n.Expr:
    x = site[0]
    for index, (name, bound) in enumerate((("min", maximum), ("max", minimum)), 1):
        if name in site.attrs:
            x = bound(x, as_dtype(number(site.attrs[name], "float32"), site.dtype))
        elif given := site.get(index):
            x = bound(x, scalar(given))
    return x


def _is_inf(site: Site) -> n.Expr:
    match site.attrs["detect_positive"], site.attrs["detect_negative"]:
        case 0, 0:
            return op("zeros_like", op("isinf", site[0]))
        case 0, _:
            return equal(site[0], -math.inf)
        case _, 0:
            return equal(site[0], math.inf)
    return op("isinf", site[0])


def _mod(site: Site) -> n.Expr:
    x, y = site[0], site[1]
    if site.attrs["fmod"] or site.dtype not in FLOATS:
        return op("mod" if site.attrs["fmod"] else "floor_mod", x, y)
    # Our floor_mod of floats rounds the quotient, and this is exact.
    rest = site.block.share(op("mod", x, y))
    signed = where(op("logical_xor", less(rest, 0), less(y, 0)), add(rest, y), rest)
    return where(equal(rest, 0), multiply(op("sign", y), 0), signed)


def _pow(site: Site) -> n.Expr:
    x, y, exponent = site[0], site[1], site.constant(1)
    if site.dtype in FLOATS:
        if tensor_type(y).dtype == site.dtype:
            return power(x, y)
        with np.errstate(all="ignore"):
            if (
                exponent is not None
                and ((narrow := exponent.astype(NUMPY_DTYPE[site.dtype])) == exponent).all()
            ):
                return power(x, n.Constant(narrow))
    elif exponent is not None and not exponent.ndim and exponent.item() in range(_LARGEST_UNROLLED_POWER):
        return functools.reduce(multiply, [x] * int(exponent)) if exponent else op("ones_like", x)
    wide = power(as_dtype(x, "float64"), as_dtype(y, "float64"))
    if site.dtype not in FLOATS and tensor_type(y).dtype not in FLOATS:
        # A whole power is a whole number, which a math library may miss by a little.
        wide = site.block.share(wide)
        wide = where(less(op("abs", wide), 0.75), 0, op("round", wide))
    return as_dtype(wide, site.dtype)


ELEMENTWISE: dict[str, Converter] = {
    **{name: _same(own) for name, own in _SAME.items()},
    **{name: _same(name.lower()) for name in _LIBRARY},
    **{name: _activation(name) for name in ACTIVATIONS},
    "BitShift": lambda site: op(
        {"LEFT": "left_shift", "RIGHT": "right_shift"}[site.attrs["direction"]], *site.operands()
    ),
    "Cast": lambda site: as_dtype(site[0], read_dtype(site.attrs["to"])),
    "CastLike": lambda site: as_dtype(site[0], tensor_type(site[1]).dtype),
    "Clip": _clip,
    "Identity": lambda site: site[0],
    "IsInf": _is_inf,
    "Max": lambda site: _folded(site, maximum),
    "Mean": lambda site: divide(_folded(site, add), len(site.inputs)),
    "Min": lambda site: _folded(site, minimum),
    "Mod": _mod,
    "Pow": _pow,
    "PRelu": lambda site: where(less(site[0], 0), multiply(site[0], site[1]), site[0]),
    "Reciprocal": lambda site: divide(1, site[0]),
    "Round": lambda site: round_to_even(site.block, site[0]),
    "Sign": lambda site: minimum(site[0], 1) if site.dtype in UNSIGNED else op("sign", site[0]),
    "Sum": lambda site: _folded(site, add),
}
