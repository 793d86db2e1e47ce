"""Spells out the operators that are defined by others. Each step rounds as the operator itself does."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import array
from ircheck.ir.stack import tree_work
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import TensorType
from ircheck.ops import call
from ircheck.ops.families.datatype import convert
from ircheck.passes.editing import ATOMS, bind, descend, map_bodies

# It gets the operands as atoms.
_Definition = Callable[[Sequence[n.Expr], Attrs], n.Expr]


def simplify_inference(module: n.Module) -> n.Module:
    """Replaces `nn.batch_norm`, `nn.layer_norm` and `nn.dropout` by what they compute in inference."""
    return _lower(
        module, {"nn.batch_norm": _batch_norm, "nn.layer_norm": _layer_norm, "nn.dropout": _dropout}
    )


def legalize_qnn(module: n.Module) -> n.Module:
    """Replaces `qnn.quantize` and `qnn.dequantize` by arithmetic and casts."""
    return _lower(module, {"qnn.quantize": _quantize, "qnn.dequantize": _dequantize})


@tree_work()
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
        result = definitions[expr.op](operands, expr.attrs)
        return n.block(bindings, cast_to(result, expr.type))

    with np.errstate(all="ignore"):
        return map_bodies(module, visit)


def _batch_norm(operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
    x, _, _, mean, variance = operands
    centred = call("subtract", x, _along(mean, x, attrs))
    return n.Tuple((_normalized(centred, _along(variance, x, attrs), operands, attrs), mean, variance))


def _layer_norm(operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
    """In float64, as the operator's reference is. In x's own dtype the result would round differently."""
    x, lanes = operands[0], {"axis": (attrs["axis"],), "keepdims": True}
    bindings: list[n.Binding] = []
    wide = x if _tensor(x).dtype == "float64" else bind(bindings, _as(x, "float64"))
    mean = bind(bindings, call("mean", wide, **lanes))
    result = _normalized(call("subtract", wide, mean), call("variance", wide, mean, **lanes), operands, attrs)
    return n.block(bindings, _as(result, _tensor(x).dtype))


def _normalized(centred: n.Expr, variance: n.Expr, operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
    """Each step is in the dtype of `centred`."""
    x, dtype = operands[0], _tensor(centred).dtype
    gamma, beta = [_as(_along(vector, x, attrs), dtype) for vector in operands[1:3]]
    epsilon = convert(convert(array(attrs["epsilon"], "float64"), _tensor(x).dtype), dtype)
    result = call("divide", centred, call("sqrt", call("add", variance, n.Constant(epsilon))))
    if attrs["scale"]:
        result = call("multiply", result, gamma)
    return call("add", result, beta) if attrs["center"] else result


def _dropout(operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
    return n.Tuple((operands[0], call("ones_like", operands[0])))


def _quantize(operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
    x, scale, zero_point = operands
    steps = call("round", call("divide", x, _along(scale, x, attrs)))
    return _saturated(call("add", steps, _as(_along(zero_point, x, attrs), "float32")), attrs["out_dtype"])


def _dequantize(operands: Sequence[n.Expr], attrs: Attrs) -> n.Expr:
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
