"""Matrix products, normalizations and quantization."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE
from ircheck.ir.nodes import OpCall
from ircheck.targets.kit.spelling import Spelling, tensor_of
from ircheck.targets.onnx.spellings.elementwise import reciprocal
from ircheck.targets.onnx.spellings.reductions import reduced, squared
from ircheck.targets.onnx.spellings.sizes import (
    along,
    filled,
    fits_attribute,
    is_static,
    shape_of,
    size,
    swapped,
)
from ircheck.targets.onnx.spellings.tensor import Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

BYTES = ("int8", "uint8")
_LARGEST_HALF = float(np.finfo(np.float16).max)
# The opsets that brought an axis to `Softmax` and to quantization, and 16-bit quantization.
ANY_AXIS, _SHORTS = 13, 21


def transpositions(call: OpCall) -> tuple[bool, bool]:
    return call.attrs.get("transpose_a", False), call.attrs.get("transpose_b", True)


def _product(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
    dtype, rank, (flip_x, flip_y) = tensor_of(call).dtype, x.rank, transpositions(call)
    in_bytes = x.dtype in BYTES and y.dtype in BYTES and dtype == "int32" and W.chance("MatMulInteger")
    if not in_bytes:
        x, y = W.cast(x, dtype), W.cast(y, dtype)
        if (
            rank == 2
            and W.opset > 10
            and dtype in FLOATS
            and W.chance("Gemm", 0.45 if flip_x or flip_y else 0.2)
        ):
            return W("Gemm", x, y, transA=flip_x, transB=flip_y)
        if x.shape[:-2] == y.shape[:-2] and W.may("Einsum", dtype, 0.1):
            batch = W.one_of("batch", ("b", "...")) * (rank - 2)
            terms = f"{batch}{'ji' if flip_x else 'ij'},{batch}{'kj' if flip_y else 'jk'}"
            implicit = batch != "b" and W.chance("implicit", 0.3)
            return W("Einsum", x, y, equation=terms if implicit else f"{terms}->{batch}ik")
    x, y = [swapped(W, each, -1, -2, rank) if flip else each for each, flip in ((x, flip_x), (y, flip_y))]
    return W("MatMulInteger" if in_bytes else "MatMul", x, y)


def _softmax(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    """An old `Softmax` works on all the axes from `axis` on."""
    op, axis = "Softmax" if call.op == "nn.softmax" else "LogSoftmax", call.attrs["axis"]
    if W.opset >= ANY_AXIS or all(each == 1 for each in x.shape[axis % x.rank + 1 :]):
        return W(op, x, axis=W.axis(axis, x.rank))
    return swapped(W, W(op, swapped(W, x, axis, -1, x.rank), axis=W.axis(-1, x.rank)), axis, -1, x.rank)


def _affine(W: Writer, call: OpCall, gamma: Tensor, beta: Tensor) -> tuple[Tensor, Tensor]:
    return (
        gamma if call.attrs["scale"] else filled(W, shape_of(W, gamma), 1, gamma.dtype),
        beta if call.attrs["center"] else filled(W, shape_of(W, beta), 0, beta.dtype),
    )


def _normalized(
    W: Writer, call: OpCall, centred: Tensor, variance: Tensor, gamma: Tensor, beta: Tensor
) -> Tensor:
    axis, rank = call.attrs["axis"], len(tensor_of(call).shape)
    deviation = W("Sqrt", W("Add", variance, call.attrs["epsilon"]))
    made = (
        W("Mul", centred, reciprocal(W, deviation))
        if W.chance("inverse", 0.15)
        else W("Div", centred, deviation)
    )
    made = W("Mul", made, along(W, gamma, axis, rank)) if call.attrs["scale"] else made
    return W("Add", made, along(W, beta, axis, rank)) if call.attrs["center"] else made


def _batch_norm(
    W: Writer, call: OpCall, x: Tensor, gamma: Tensor, beta: Tensor, mean: Tensor, variance: Tensor
) -> list[Tensor]:
    axis, epsilon = call.attrs["axis"], call.attrs["epsilon"]
    if x.rank < 2 or not fits_attribute(epsilon) or W.chance("spelled out", 0.1):
        centred = W("Sub", x, along(W, mean, axis, x.rank))
        return [_normalized(W, call, centred, along(W, variance, axis, x.rank), gamma, beta), mean, variance]
    lead = swapped(W, x, axis, 1, x.rank)
    made = W("BatchNormalization", lead, *_affine(W, call, gamma, beta), mean, variance, epsilon=epsilon)
    return [swapped(W, made, axis, 1, x.rank), mean, variance]


def _layer_norm(W: Writer, call: OpCall, x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    """`LayerNormalization` works in float32, on all the axes from `axis` on."""
    axis, epsilon = call.attrs["axis"], W.constant(call.attrs["epsilon"], x.dtype).number
    whole = W.has("LayerNormalization") and x.dtype != "float64" and axis % x.rank == x.rank - 1
    if x.rank == 3 and axis % 3 == 2 and (normal := _by_instance(W, x, epsilon)):
        gamma, beta = _affine(W, call, gamma, beta)
        return W("Add", W("Mul", normal, gamma), beta)
    if whole and not W.chance("spelled out", 0.4):
        scale, bias = _affine(W, call, gamma, beta)[0], beta if call.attrs["center"] else None
        return W("LayerNormalization", x, scale, bias, axis=W.axis(axis, x.rank), epsilon=epsilon)
    centred = W("Sub", x, reduced(W, "ReduceMean", x, [axis], x.rank, True))
    variance = reduced(W, "ReduceMean", squared(W, centred), [axis], x.rank, True)
    return _normalized(W, call, centred, variance, gamma, beta)


def _by_instance(W: Writer, x: Tensor, epsilon: float | None) -> Tensor | None:
    """At times, an operator for images normalizes the last of three axes."""
    channels, op = x.shape[1], W.one_of("norm", ("InstanceNormalization", "GroupNormalization"))
    grouped = op == "GroupNormalization"
    if not (is_static(x.shape) and all(x.shape) and x.dtype == "float32") or (grouped and W.opset < _SHORTS):
        return None
    if not W.chance(op, 0.2):
        return None
    ones, zeros = (filled(W, size(W, channels), each, x.dtype) for each in (1, 0))
    return W(op, x, ones, zeros, epsilon=epsilon, num_groups=channels if grouped else None)


def _dropout(W: Writer, call: OpCall, x: Tensor) -> list[Tensor]:
    """Only from opset 12 is the mask defined outside training."""
    rate = call.attrs["rate"] if 0 <= call.attrs["rate"] < 1 and not W.chance("absent ratio", 0.3) else None
    training = False if W.opset >= 12 and W.chance("training_mode", 0.3) else None
    if W.opset >= 12 and W.chance("mask"):
        kept, mask = W.several(2, "Dropout", x, ratio=rate, training_mode=training)
        return [kept, W.cast(mask, x.dtype)]
    return [W("Dropout", x, ratio=rate, training_mode=training), filled(W, shape_of(W, x), 1, x.dtype)]


def _parameters(W: Writer, dtype: str, scale: Tensor, zero: Tensor) -> tuple[Tensor, Tensor | None] | None:
    """The scale and the zero point as ONNX's own operators take them, if they can."""
    if (dtype not in (*BYTES, "int32") and W.opset < _SHORTS) or (scale.rank and W.opset < ANY_AXIS):
        return None
    if zero.constant is None:
        narrow = zero.operands[0] if zero.call and zero.call.op == "cast" else zero
        return (scale, narrow) if narrow.dtype == dtype != "int32" and scale.shape == zero.shape else None
    low, high = (0, 0) if dtype == "int32" else INTEGER_RANGE[dtype]
    if not ((low <= zero.constant) & (zero.constant <= high)).all() or zero.rank > scale.rank:
        return None
    sizes = [each for each in scale.shape if isinstance(each, int)]
    if len(sizes) < scale.rank:
        return None
    return scale, W.constant(np.array(np.broadcast_to(zero.constant, sizes)), dtype)


def _is_zero(zero: Tensor | None) -> bool:
    return zero is not None and zero.constant is not None and not zero.constant.any()


def _quantized_product(W: Writer, x: Tensor, dtype: str, *parameters: Tensor | None) -> Tensor | None:
    """At times, a product of dequantized bytes and its quantization are one operator."""
    if not (x.call and x.call.op in ("nn.matmul", "nn.batch_matmul")) or any(transpositions(x.call)):
        return None
    operands: list[Tensor | None] = []
    for each in x.operands:
        if not (each.call and each.call.op == "qnn.dequantize" and each.dtype == x.dtype == "float32"):
            return None
        steps, scale, zero = each.operands
        if steps.dtype != dtype or scale.rank or not (own := _parameters(W, dtype, scale, zero)):
            return None
        operands += [steps, *own]
    return W("QLinearMatMul", *operands, *parameters) if W.chance("QLinearMatMul", 0.4) else None


def _quantize(W: Writer, call: OpCall, x: Tensor, scale: Tensor, zero: Tensor) -> Tensor:
    dtype, axis = call.attrs["out_dtype"], call.attrs["axis"]
    if dtype != "int32" and (own := _parameters(W, dtype, scale, zero)):
        if dtype in BYTES and not scale.rank and (product := _quantized_product(W, x, dtype, *own)):
            return product
        absent = (
            _is_zero(own[1]) and (dtype == "uint8" or W.opset >= _SHORTS) and W.chance("absent zero point")
        )
        return W.typed(
            dtype,
            "QuantizeLinear",
            x,
            scale,
            None if absent else own[1],
            axis=W.axis(axis, x.rank) if scale.rank else None,
            output_dtype=W.element_type(dtype) if absent and dtype != "uint8" else None,
        )
    steps = W("Round", W("Div", x, along(W, scale, axis, x.rank)))
    steps = W("Add", steps, along(W, W.cast(zero, x.dtype), axis, x.rank))
    return W.cast(steps if dtype == "int32" else W("Clip", steps, *INTEGER_RANGE[dtype]), dtype)


def _dequantize(W: Writer, call: OpCall, x: Tensor, scale: Tensor, zero: Tensor) -> Tensor:
    axis = call.attrs["axis"]
    if own := _parameters(W, x.dtype, scale, zero):
        given = None if _is_zero(own[1]) and W.chance("absent zero point") else own[1]
        made = W.typed(
            "float32", "DequantizeLinear", x, scale, given, axis=W.axis(axis, x.rank) if scale.rank else None
        )
    else:
        steps = W.cast(W("Sub", W.cast(x, "int32"), along(W, zero, axis, x.rank)), "float32")
        made = W("Mul", steps, along(W, scale, axis, x.rank))
    if call.attrs["out_dtype"] == "float32":
        return made
    return W.cast(W("Clip", made, min=-_LARGEST_HALF, max=_LARGEST_HALF), "float16")


NETWORKS: dict[str, Spelling] = {
    **dict.fromkeys(("nn.dense", "nn.matmul", "nn.batch_matmul"), Spelling(_product, theirs="MatMul Gemm")),
    "nn.batch_norm": Spelling(_batch_norm, theirs="BatchNormalization"),
    "nn.bias_add": Spelling(lambda W, c, x, bias: W("Add", x, along(W, bias, c.attrs["axis"], x.rank))),
    "nn.dropout": Spelling(_dropout, theirs="Dropout"),
    "nn.layer_norm": Spelling(_layer_norm, theirs="LayerNormalization"),
    "nn.log_softmax": Spelling(_softmax, theirs="LogSoftmax"),
    "nn.softmax": Spelling(_softmax, theirs="Softmax"),
    "qnn.dequantize": Spelling(_dequantize, theirs="DequantizeLinear"),
    "qnn.quantize": Spelling(_quantize, theirs="QuantizeLinear"),
}
