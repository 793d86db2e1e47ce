"""Spells out the operators that are defined by others. Each step rounds as the operator itself does."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import array
from ircheck.ir.stack import deep_stack
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import TensorType
from ircheck.ops import call
from ircheck.ops.datatype import convert
from ircheck.passes.editing import ATOMS, bind, descend, map_bodies

# Gets the operands as atoms, and a list for any bindings that it needs. None leaves the call as it is.
_Definition = Callable[[Sequence[n.Expr], Attrs, list[n.Binding]], n.Expr | None]


def simplify_inference(module: n.Module) -> n.Module:
    """Replaces `nn.batch_norm`, `nn.layer_norm` and `nn.dropout` by what they compute in inference.

    A layer norm stays unless it is along the last axis, in float32 or float64.
    """
    return _lower(
        module, {"nn.batch_norm": _batch_norm, "nn.layer_norm": _layer_norm, "nn.dropout": _dropout}
    )


def legalize_qnn(module: n.Module) -> n.Module:
    """Replaces `qnn.quantize` and `qnn.dequantize` by arithmetic and casts."""
    return _lower(module, {"qnn.quantize": _quantize, "qnn.dequantize": _dequantize})


@deep_stack()
def _lower(module: n.Module, definitions: Mapping[str, _Definition]) -> n.Module:
    def visit(expr: n.Expr) -> n.Expr:
        if type(expr) is n.Var:
            return expr
        expr = descend(expr, visit)
        if not (isinstance(expr, n.OpCall) and expr.op in definitions):
            return expr
        # A definition may use an operand twice, late or never. It still has to run once, and in order.
        bindings: list[n.Binding] = []
        operands = [arg if isinstance(arg, ATOMS) else bind(bindings, arg) for arg in expr.args]
        result = definitions[expr.op](operands, expr.attrs, bindings)
        return expr if result is None else n.block(bindings, cast_to(result, expr.type))

    with np.errstate(all="ignore"):
        return map_bodies(module, visit)


def _batch_norm(operands: Sequence[n.Expr], attrs: Attrs, bindings: list[n.Binding]) -> n.Expr:
    x, _, _, mean, variance = operands
    centred = call("subtract", x, _along(mean, x, attrs))
    return n.Tuple((_normalized(centred, _along(variance, x, attrs), operands, attrs), mean, variance))


def _layer_norm(operands: Sequence[n.Expr], attrs: Attrs, bindings: list[n.Binding]) -> n.Expr | None:
    """The operator works in float64 and rounds once, so this does too."""
    given = _tensor(operands[0])
    # `mean` adds in another order along any other axis, and `cast` rounds twice on the way to 16 bits.
    if attrs["axis"] not in (-1, len(given.shape) - 1) or given.dtype not in ("float32", "float64"):
        return None

    def mean(tensor: n.Expr) -> n.Expr:
        return call("mean", tensor, axis=(attrs["axis"],), keepdims=True)

    x = bind(bindings, _as(operands[0], "float64"), "wide")
    centred = bind(bindings, call("subtract", x, mean(x)), "centred")
    variance = mean(call("multiply", centred, centred))
    return _as(_normalized(centred, variance, operands, attrs), given.dtype)


def _normalized(centred: n.Expr, variance: n.Expr, operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
    x, gamma, beta = operands[:3]
    dtype = _tensor(centred).dtype
    epsilon = convert(convert(array(attrs["epsilon"], "float64"), _tensor(x).dtype), dtype)
    result = call("divide", centred, call("sqrt", call("add", variance, n.Constant(epsilon))))
    if attrs["scale"]:
        result = call("multiply", result, _as(_along(gamma, x, attrs), dtype))
    return call("add", result, _as(_along(beta, x, attrs), dtype)) if attrs["center"] else result


def _dropout(operands: Sequence[n.Expr], attrs: Attrs, bindings: list[n.Binding]) -> n.Expr:
    return n.Tuple((operands[0], call("ones_like", operands[0])))


def _quantize(operands: Sequence[n.Expr], attrs: Attrs, bindings: list[n.Binding]) -> n.Expr:
    x, scale, zero_point = operands
    steps = call("round", call("divide", x, _along(scale, x, attrs)))
    return _saturated(call("add", steps, _as(_along(zero_point, x, attrs), "float32")), attrs["out_dtype"])


def _dequantize(operands: Sequence[n.Expr], attrs: Attrs, bindings: list[n.Binding]) -> n.Expr:
    x, scale, zero_point = operands
    steps = call("subtract", _as(x, "int64"), _as(_along(zero_point, x, attrs), "int64"))
    value = call("multiply", _as(steps, "float32"), _along(scale, x, attrs))
    return value if attrs["out_dtype"] == "float32" else _saturated(value, attrs["out_dtype"])


def _saturated(tensor: n.Expr, dtype: str) -> n.Expr:
    limits = np.finfo(np.float16) if dtype == "float16" else np.iinfo(dtype)
    return _as(call("clip", tensor, a_min=float(limits.min), a_max=float(limits.max)), dtype)


def _along(parameter: n.Expr, x: n.Expr, attrs: Attrs) -> n.Expr:
    """A scalar or a vector, ready to broadcast along the axis of `x`."""
    own, shape = _tensor(parameter), _tensor(x).shape
    if not own.shape:
        return parameter
    axis = attrs["axis"] % len(shape)
    # Where `x` has an unknown size, vectors of different sizes are a trap. They must not become a type error.
    vector = cast_to(parameter, TensorType((shape[axis],), own.dtype))
    after = len(shape) - axis - 1
    return call("expand_dims", vector, axis=1, num_newaxis=after) if after else vector


def _as(tensor: n.Expr, dtype: str) -> n.Expr:
    return tensor if _tensor(tensor).dtype == dtype else call("cast", tensor, dtype=dtype)


def _tensor(expr: n.Expr) -> TensorType:
    type_ = type_of(expr)
    assert isinstance(type_, TensorType), type_
    return type_
