"""Knows ONNX's own operators where several of ours spell them out.

A pattern is a tuple of an operator and the patterns of its operands, a name that stands for any tensor,
or a number. The operators that an idiom covers have been written too, and are swept away if unused.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, array
from ircheck.ir.nodes import OpCall
from ircheck.targets.kit.spelling import tensor_of
from ircheck.targets.onnx.spellings.networks import ANY_AXIS, BYTES, transpositions
from ircheck.targets.onnx.spellings.reductions import axes_of, reduced_like
from ircheck.targets.onnx.spellings.shaping import flatten_axis
from ircheck.targets.onnx.spellings.sizes import along, fits_attribute, is_static
from ircheck.targets.onnx.spellings.tensor import Tensor
from ircheck.targets.onnx.spellings.windows import convolved, pooled_norm

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

Pattern: TypeAlias = tuple[Any, ...] | str | float
# The tensor for each name, and for each operator the outermost tensor that it made.
Found: TypeAlias = dict[str, Tensor]
Write: TypeAlias = Callable[["Writer", Found], Tensor | None]

_COMMUTING = ("add", "multiply", "maximum", "minimum")
# Runtimes have few kernels for the newest operators. The others stand for rare programs.
_RARE = ("Attention", "Cast", "LpPool", "MatMul", "Softmax")
_SHARES = {"Swish": 0.15, "LpNormalization": 0.25} | dict.fromkeys(_RARE, 0.85)
_IDIOMS: dict[str, list[tuple[str, Pattern, Write]]] = {}


def own_operator(W: Writer, call: OpCall, operands: Sequence[Tensor]) -> Tensor | None:
    if call.op not in _IDIOMS or (type_ := tensor_of(call)).dtype not in FLOATS:
        return None
    root = Tensor("", type_.dtype, type_.shape, None, call, tuple(operands))
    for op, pattern, write in _IDIOMS[call.op]:
        for found in _matches(pattern, root, {}):
            if W.may(op, root.dtype, _SHARES.get(op, 0.5)) and (made := write(W, found)):
                return made
    return None


def _matches(pattern: Pattern, x: Tensor, found: Found) -> Iterator[Found]:
    if isinstance(pattern, str):
        if found.get(pattern, x) is x:
            yield {pattern: x} | found
    elif not isinstance(pattern, tuple):
        if x.dtype in FLOATS and x.number == array(pattern, x.dtype).item():
            yield found
    elif x.call and x.call.op == pattern[0]:
        for operands in (x.operands, x.operands[::-1]) if pattern[0] in _COMMUTING else (x.operands,):
            yield from _all_match(pattern[1:], operands, {pattern[0]: x} | found)


def _all_match(patterns: Sequence[Pattern], tensors: Sequence[Tensor], found: Found) -> Iterator[Found]:
    if not patterns:
        yield found
        return
    for more in _matches(patterns[0], tensors[0], found):
        yield from _all_match(patterns[1:], tensors[1:], more)


def _idiom(op: str, *patterns: Any, write: Write | None = None, **attributes: Any) -> None:
    """By default, the operator takes the tensors called x, y and z."""

    def plain(W: Writer, found: Found) -> Tensor:
        return W(op, *[found[name] for name in "xyz" if name in found], **attributes)

    for pattern in patterns:
        _IDIOMS.setdefault(pattern[0], []).append((op, pattern, write or plain))


def _mul(x: Pattern, y: Pattern) -> Pattern:
    return ("multiply", x, y)


def _add(x: Pattern, y: Pattern) -> Pattern:
    return ("add", x, y)


def _stretches_to(small: Tensor, large: Tensor) -> bool:
    pairs = zip(small.shape[::-1], large.shape[::-1], strict=False)
    return small.rank <= large.rank and all(isinstance(a, int) and a in (1, b) for a, b in pairs)


def _attribute(found: Found, name: str, default: float) -> float | None:
    number = found[name].number if name in found else default
    return number if number is not None and fits_attribute(number) else None


def _gemm(W: Writer, found: Found) -> Tensor | None:
    product, bias = found.get("nn.matmul") or found["nn.dense"], found.get("c")
    alpha, beta = _attribute(found, "alpha", 1), _attribute(found, "beta", 1)
    if alpha is None or beta is None or not (_stretches_to(bias, product) if bias else W.opset > 10):
        return None
    if bias and (added := found.get("nn.bias_add")) and added.call:
        bias = along(W, bias, added.call.attrs["axis"], 2)
    assert product.call
    flip_x, flip_y = transpositions(product.call)
    x, y = [W.cast(each, product.dtype) for each in product.operands]
    return W("Gemm", x, y, bias, alpha=alpha, beta=beta, transA=flip_x, transB=flip_y)


def _conv_with_bias(W: Writer, found: Found) -> Tensor | None:
    conv, bias = found.get("nn.conv2d") or found["nn.conv1d"], found["c"]
    assert conv.call
    axis = conv.call.attrs["data_layout"].index("C")
    if (added := found.get("nn.bias_add")) and added.call:
        fits = added.call.attrs["axis"] % conv.rank == axis
    else:
        wanted = [conv.shape[axis] if at == axis else 1 for at in range(conv.rank)]
        fits = bias.constant is not None and [1] * (conv.rank - bias.rank) + list(bias.shape) == wanted
        bias = W.constant(bias.constant.ravel(), bias.dtype) if bias.constant is not None else bias
    return convolved(W, conv.call, found["x"], found["y"], bias) if fits else None


def _gelus(gates: Sequence[Pattern]) -> Iterator[Pattern]:
    for gate in gates:
        yield _mul("x", _add(0.5, _mul(gate, 0.5)))
        yield _mul("x", _mul(0.5, _add(1.0, gate)))
        yield _mul(0.5, _mul("x", _add(1.0, gate)))
        yield _mul(_mul("x", 0.5), _add(1.0, gate))


def _hard_sigmoid(W: Writer, found: Found) -> Tensor | None:
    clip, alpha, beta = found["clip"].call, _attribute(found, "alpha", 1), _attribute(found, "beta", 0)
    if not clip or (clip.attrs["a_min"], clip.attrs["a_max"]) != (0, 1) or alpha is None or beta is None:
        return None
    return W("HardSigmoid", found["x"], alpha=alpha, beta=beta)


def _hard_swish(W: Writer, found: Found) -> Tensor | None:
    clip = found["clip"].call
    return (
        W("HardSwish", found["x"]) if clip and (clip.attrs["a_min"], clip.attrs["a_max"]) == (0, 1) else None
    )


def _reduction(op: str, *patterns: Any) -> None:
    def write(W: Writer, found: Found) -> Tensor | None:
        call = found["sum"].call
        return reduced_like(W, op, call, found["x"]) if call and axes_of(call) else None

    _idiom(op, *patterns, write=write)


def _prelu(W: Writer, found: Found) -> Tensor | None:
    return W("PRelu", found["x"], found["y"]) if _stretches_to(found["y"], found["x"]) else None


def _rms_norm(W: Writer, found: Found) -> Tensor | None:
    x, mean, epsilon = found["x"], found["mean"].call, _attribute(found, "epsilon", 0)
    assert mean
    axes = sorted(each % x.rank for each in axes_of(mean))
    trailing = axes and axes == list(range(axes[0], x.rank)) and mean.attrs["keepdims"]
    if not trailing or epsilon is None or x.dtype == "float64" or found["y"].shape != x.shape[axes[0] :]:
        return None
    return W("RMSNormalization", x, found["y"], axis=W.axis(axes[0], x.rank), epsilon=epsilon)


def _with_alpha(op: str, *patterns: Any) -> None:
    def write(W: Writer, found: Found) -> Tensor | None:
        alpha = _attribute(found, "alpha", 1)
        return None if alpha is None else W(op, found["x"], alpha=alpha)

    _idiom(op, *patterns, write=write)


def _unit_vectors(power: int, *patterns: Any) -> None:
    def write(W: Writer, found: Found) -> Tensor | None:
        x, call = found["x"], found["sum"].call
        if not call or not call.attrs["keepdims"] or len(axes := axes_of(call)) != 1:
            return None
        return W("LpNormalization", x, axis=W.axis(axes[0], x.rank), p=power)

    _idiom("LpNormalization", *patterns, write=write)


def _flat_softmax(W: Writer, found: Found) -> Tensor | None:
    """An old `Softmax` works on all the axes from `axis` on."""
    x, rows = found["x"], found.get("nn.softmax") or found["nn.log_softmax"]
    assert rows.call
    axis = flatten_axis(x, rows.shape)
    if W.opset >= ANY_AXIS or axis in (None, x.rank) or found["reshape"].shape != x.shape:
        return None
    op = "Softmax" if rows.call.op == "nn.softmax" else "LogSoftmax"
    return W(op, x, axis=W.axis(axis or 0, x.rank)) if rows.call.attrs["axis"] in (1, -1) else None


def _stacked_product(W: Writer, found: Found) -> Tensor | None:
    """`MatMul` takes any number of batch axes, which ours needs merged into one."""
    x, y, product = found["x"], found["y"], found["nn.batch_matmul"]
    assert product.call
    batch, pairs = x.shape[:-2], zip((x, y, found["reshape"]), (*product.operands, product), strict=True)
    if any(transpositions(product.call)) or not batch or not x.dtype == y.dtype == product.dtype:
        return None
    fits = all(is_static(whole.shape) and whole.shape == (*batch, *flat.shape[1:]) for whole, flat in pairs)
    return W("MatMul", x, y) if fits else None


def _in_bytes(W: Writer, found: Found) -> Tensor | None:
    """A product of bytes less their zero points."""
    made = found.get("nn.matmul") or found["nn.conv2d"]
    assert made.call
    operands, zeros = [], []
    for each, zero in ((found["x"], found["x0"].number), (found["y"], found["y0"].number)):
        if each.dtype not in BYTES or zero is None or zero % 1 or made.dtype != "float32":
            return None
        if not INTEGER_RANGE[each.dtype][0] <= zero <= INTEGER_RANGE[each.dtype][1]:
            return None
        operands.append(each)
        zeros.append(W.constant(int(zero), each.dtype))
    if any(each.dtype != made.dtype for each in made.operands):
        return None
    if made.call.op == "nn.conv2d":
        return convolved(W, made.call, operands[0], operands[1], zeros=zeros)
    return (
        None if any(transpositions(made.call)) else W.cast(W("MatMulInteger", *operands, *zeros), made.dtype)
    )


def _lp_pool(W: Writer, found: Found) -> Tensor | None:
    x, call = found["x"], found["sum"].call
    assert call
    spatial = sorted(each % x.rank for each in axes_of(call)) == list(range(2, x.rank)) and x.rank > 2
    return W("GlobalLpPool", x, p=2) if spatial and call.attrs["keepdims"] and 0 not in x.shape else None


def _window_norm(W: Writer, found: Found) -> Tensor | None:
    x, call = found["x"], found["nn.avg_pool2d"].call
    assert call
    sums = call.attrs["count_include_pad"] and found["count"].number == math.prod(call.attrs["pool_size"])
    plain = call.attrs["layout"] == "NCHW" and not call.attrs["ceil_mode"] and x.dtype == "float32"
    return pooled_norm(W, call, x) if sums and plain else None


def _selu(W: Writer, found: Found) -> Tensor | None:
    alpha, gamma = _attribute(found, "alpha", 1), _attribute(found, "gamma", 1)
    return None if alpha is None or gamma is None else W("Selu", found["x"], alpha=alpha, gamma=gamma)


def _attention(W: Writer, found: Found) -> Tensor | None:
    """With one head. ONNX scales the queries and the keys, each by the root of `scale`."""
    weights, values = found["nn.batch_matmul"].operands
    scores, (queries, keys), mask = found["multiply"], (found["q"], found["k"]), found.get("mask")
    product = next(each for each in scores.operands if each.operands == (queries, keys))
    calls, scale = [found["nn.batch_matmul"].call, product.call], _attribute(found, "scale", 1)
    if [each and transpositions(each) for each in calls] != [(False, False), (False, True)]:
        return None
    fixed = all(is_static(x.shape) and all(x.shape) and x.dtype == "float32" for x in (queries, keys, values))
    if not fixed or len({x.shape[0] for x in (queries, keys, values)}) > 1 or not scale or scale < 0:
        return None
    if not weights.call or weights.call.attrs["axis"] not in (2, -1) or weights.shape != product.shape:
        return None
    if mask and (mask.shape != product.shape[1:] or weights.dtype != "float32"):
        return None
    return W("Attention", queries, keys, values, mask, q_num_heads=1, kv_num_heads=1, scale=scale)


_SQUARES = (_mul("x", "x"), ("power", "x", 2.0))
_CUBES = (("power", "x", 3.0), _mul(_mul("x", "x"), "x"))
_TANH_SCALE, _CUBE_SCALE = math.sqrt(2 / math.pi), 0.044715
_SOFTPLUS = ("log", _add(1.0, ("exp", "x")))
_ELU = ("where", ("greater", "x", 0.0), "x", _mul(("subtract", ("exp", "x"), 1.0), "alpha"))
_SCORES = _mul(("nn.batch_matmul", "q", "k"), "scale")
_MEAN_SQUARES = [_add(("mean", each), "epsilon") for each in _SQUARES]

for _product in (("nn.matmul", "x", "y"), ("nn.dense", "x", "y")):
    _scaled = _mul(_product, "alpha")
    _sums = [_add(each, bias) for each in (_scaled, _product) for bias in (_mul("c", "beta"), "c")]
    _idiom("Gemm", *_sums, ("nn.bias_add", _product, "c"), _scaled, write=_gemm)
for _conv in (("nn.conv2d", "x", "y"), ("nn.conv1d", "x", "y")):
    _idiom("Conv", ("nn.bias_add", _conv, "c"), _add(_conv, "c"), write=_conv_with_bias)
_idiom("Gelu", *_gelus([("erf", _mul("x", 0.5**0.5)), ("erf", ("divide", "x", 2**0.5))]))
_idiom(
    "Gelu",
    *_gelus([("tanh", _mul(_TANH_SCALE, _add("x", _mul(_CUBE_SCALE, each)))) for each in _CUBES]),
    *_gelus([("tanh", _mul(_mul(_TANH_SCALE, "x"), _add(1.0, _mul(_mul(_CUBE_SCALE, "x"), "x"))))]),
    approximate="tanh",
)
_idiom("HardSwish", _mul("x", ("clip", _add(_mul("x", 1 / 6), 0.5))), write=_hard_swish)
_idiom(
    "HardSigmoid",
    ("clip", _add(_mul("x", "alpha"), "beta")),
    ("clip", _mul("x", "alpha")),
    write=_hard_sigmoid,
)
_idiom("Mish", _mul("x", ("tanh", _SOFTPLUS)))
_idiom("Softplus", _SOFTPLUS)
_idiom("Softsign", ("divide", "x", _add(1.0, ("abs", "x"))))
_idiom("Swish", _mul("x", ("sigmoid", "x")))
_idiom("Reciprocal", ("divide", 1.0, "x"))
_idiom(
    "PRelu",
    ("where", ("greater", "x", 0.0), "x", _mul("x", "y")),
    ("where", ("less", "x", 0.0), _mul("x", "y"), "x"),
    write=_prelu,
)
_idiom(
    "RMSNormalization",
    *[_mul(("divide", "x", ("sqrt", each)), "y") for each in _MEAN_SQUARES],
    *[_mul(_mul("x", ("rsqrt", each)), "y") for each in _MEAN_SQUARES],
    write=_rms_norm,
)
_idiom("GlobalLpPool", *[("sqrt", ("sum", each)) for each in _SQUARES], write=_lp_pool)
_reduction("ReduceL2", *[("sqrt", ("sum", each)) for each in _SQUARES])
_reduction("ReduceSumSquare", *[("sum", each) for each in _SQUARES])
_reduction("ReduceL1", ("sum", ("abs", "x")))
_reduction("ReduceLogSumExp", ("log", ("sum", ("exp", "x"))))
_reduction("ReduceLogSum", ("log", ("sum", "x")))
_unit_vectors(1, ("divide", "x", ("sum", ("abs", "x"))))
_unit_vectors(2, *[("divide", "x", ("sqrt", ("sum", each))) for each in _SQUARES])
_with_alpha("Elu", _ELU)
_idiom("Selu", _mul(_ELU, "gamma"), write=_selu)
_idiom("LpPool", *[("sqrt", _mul(("nn.avg_pool2d", each), "count")) for each in _SQUARES], write=_window_norm)
for _scores in (_SCORES, _add(_SCORES, "mask")):
    _idiom("Attention", ("nn.batch_matmul", ("nn.softmax", _scores), "v"), write=_attention)
_with_alpha("ThresholdedRelu", ("where", ("greater", "x", "alpha"), "x", 0.0))
for _softmax in ("nn.softmax", "nn.log_softmax"):
    _idiom("Softmax", ("reshape", (_softmax, ("reshape", "x"))), write=_flat_softmax)
_idiom("MatMul", ("reshape", ("nn.batch_matmul", ("reshape", "x"), ("reshape", "y"))), write=_stacked_product)
# The product is in int32, and is then cast.
for _linear in ("nn.matmul", "nn.conv2d"):
    _idiom("Cast", (_linear, *[("subtract", ("cast", each), f"{each}0") for each in "xy"]), write=_in_bytes)
_idiom("Mean", ("divide", _add("x", "y"), 2.0), _mul(_add("x", "y"), 0.5))
_idiom("Pow", _mul("x", "x"), write=lambda W, found: W("Pow", found["x"], 2))
for _ours, _theirs in (("add", "Sum"), ("maximum", "Max"), ("minimum", "Min")):
    _idiom(_theirs, (_ours, (_ours, "x", "y"), "z"))
