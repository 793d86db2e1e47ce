"""How Relax spells each of our operators, and which calls it cannot say. This imports without TVM."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import INTEGER_RANGE
from ircheck.ops.windows import relaid, slides
from ircheck.targets.kit.spelling import Spelling, Spellings, direct, on_floats, reduced_axes, tensor_of
from ircheck.targets.relax.spellings.labels import along, only
from ircheck.targets.relax.spellings.shaping import SHAPING

if TYPE_CHECKING:
    from ircheck.targets.relax.writer import Expr, Writer


def _broadcasting(name: str) -> Spelling:
    return Spelling(lambda R, call, *operands: R(name, *R.broadcast(*operands)))


def _collapse(R: Writer, call: n.OpCall, x: Expr, like: Expr) -> Expr:
    """Only a 1 in `like` stretches."""
    kept = [None if R.is_one(size) else axis for axis, size in enumerate(R.sizes(like), -like.ty.ndim)]
    return R("collapse_sum_like", *R.agreed((x, range(-x.ty.ndim, 0)), (like, kept)))


def _round(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    """Relax sends halves to the even side."""
    if not on_floats(call):
        return R("round", x)
    fraction = R("subtract", x, R("trunc", x))
    is_half = R("equal", R("abs", fraction), R.constant(0.5, R.dtype(x)))
    return R("where", is_half, R("add", x, fraction), R("round", x))


def _clip(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    bounds = [call.attrs["a_min"], call.attrs["a_max"]]
    if not on_floats(call):
        low, high = INTEGER_RANGE[R.dtype(x)]
        bounds = [int(max(low, min(each, high, 2**63 - 1))) for each in bounds]
    return R("clip", x, *bounds)


def _reduction(name: str) -> Spelling:
    return Spelling(lambda R, call, x: R(name, x, reduced_axes(call), call.attrs["keepdims"]), theirs=name)


def _arg_reduction(name: str) -> Spelling:
    def write(R: Writer, call: n.OpCall, x: Expr) -> Expr:
        axes = reduced_axes(call)
        return R("astype", R(name, x, axes and axes[0], call.attrs["keepdims"]), "int32")

    def when(call: n.OpCall) -> bool:
        axes = reduced_axes(call)
        return not call.attrs["select_last_index"] and (axes is None or len(axes) == 1)

    return Spelling(write, when)


def _variance(R: Writer, call: n.OpCall, x: Expr, mean: Expr) -> Expr:
    """Relax's own `variance` takes no mean."""
    squares = R("square", R("subtract", *R.broadcast(x, mean)))
    return R("mean", squares, reduced_axes(call), call.attrs["keepdims"])


def _matmul(R: Writer, call: n.OpCall, x: Expr, y: Expr) -> Expr:
    if x.ty.ndim == 3:
        x, y = R.agreed(only(x, 0), only(y, 0), stretch=True)
    swapped = [0, 2, 1] if x.ty.ndim == 3 else None
    flips = call.attrs.get("transpose_a", False), call.attrs.get("transpose_b", True)
    x, y = R.agreed(only(x, -2 if flips[0] else -1), only(y, -1 if flips[1] else -2))
    x, y = [
        R("permute_dims", each, swapped) if flip else each for each, flip in zip((x, y), flips, strict=True)
    ]
    return R("matmul", x, y, call.attrs["out_dtype"])


def _has_a_window(call: n.OpCall) -> bool:
    layout = call.attrs["data_layout"]
    return all(size != 0 for axis, size in zip(layout, tensor_of(call).shape, strict=True) if axis in "HW")


def _keeps_last_window(call: n.OpCall) -> bool:
    """With `ceil_mode`, Relax drops a last window that starts past the data."""
    attrs = call.attrs
    sizes = relaid(tensor_of(call.args[0]).shape, attrs["layout"], "HW")
    for slide, size, taps in zip(slides(attrs), sizes, attrs["pool_size"], strict=True):
        count = slide.stops(size, taps, ceil_mode=True)
        if isinstance(size, int) and isinstance(count, int):
            drops = (count - 1) * slide.stride >= size + slide.before
        else:
            drops = slide.after + slide.stride - 1 > slide.dilation * (taps - 1)
        if drops and attrs["ceil_mode"]:
            return False
    return True


def _convolution(R: Writer, call: n.OpCall, x: Expr, weight: Expr) -> Expr:
    attrs = {key: value for key, value in call.attrs.items() if key not in ("channels", "kernel_size")}
    channels = R.sizes(weight)[attrs["kernel_layout"].index("I")] * attrs["groups"]
    x = R.claim(x, [channels if axis == "C" else None for axis in attrs["data_layout"]])
    return R(call.op, x, weight, **attrs)


def _bias_add(R: Writer, call: n.OpCall, x: Expr, bias: Expr) -> Expr:
    x, bias = along(R, call, x, bias)
    after = list(range(1, x.ty.ndim - call.attrs["axis"] % x.ty.ndim))
    return R("add", x, R("expand_dims", bias, after) if after else bias)


def _normalization(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
    attrs = dict(call.attrs)
    extra = {"training": False} if call.op == "nn.batch_norm" else {"axes": attrs.pop("axis")}
    return R(call.op, *along(R, call, *operands), **attrs, **extra)


def _quantizing(name: str) -> Spelling:
    def write(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
        # We ignore the axis where there is one scale for all, and Relax checks it even then.
        axis = call.attrs["axis"] if any(each.ty.ndim for each in operands[1:]) else -1
        return R(name, *along(R, call, *operands), **{**call.attrs, "axis": axis})

    return Spelling(write, lambda c: c.attrs["out_dtype"] != "int32", name)


def _unique(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    """Relax leaves out the padding and the count."""
    counted = call.attrs["return_counts"]
    found, count = R("unique", x, call.attrs["sorted"], True, True, counted), R.symbol()

    def padded(index: int, dtype: str) -> Expr:
        entries = R.astype(R.sized(R.field(found, index), [count]), dtype)
        zeros = R("zeros", R.shape([R.sizes(x)[0] - count]), dtype)
        return R.sized(R("concat", [entries, zeros]), R.sizes(x))

    values, first = padded(0, R.dtype(x)), padded(1, "int32")
    inverse = R.astype(R.sized(R.field(found, 2), R.sizes(x)), "int32")
    total = R.astype(R("shape_to_tensor", R.shape([count])), "int32")
    return R.group(values, first, inverse, total, *([padded(3, "int32")] if counted else []))


def _argwhere(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    return R.astype(R("permute_dims", R.sized(R("nonzero", x), [x.ty.ndim, R.symbol()])), "int32")


def _sorting(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    attrs = dict(call.attrs)
    attrs["largest" if call.op == "topk" else "descending"] = not attrs.pop("is_ascend")
    return R(call.op, x, **attrs)


_SAME_UNARY = (
    "abs bitwise_not ceil cos erf exp floor log logical_not negative rsqrt sigmoid sign sin sqrt tan "
    "tanh trunc isfinite isinf isnan nn.relu zeros_like ones_like"
)
_SAME_BINARY = (
    "add bitwise_and bitwise_or bitwise_xor divide equal floor_divide floor_mod greater greater_equal "
    "left_shift less less_equal logical_and logical_or logical_xor maximum minimum mod multiply not_equal "
    "power right_shift subtract"
)
_WINDOW = ("pool_size", "strides", "padding", "dilation", "layout", "ceil_mode")

_SPELLINGS = {
    **SHAPING,
    **{name: direct(name) for name in _SAME_UNARY.split()},
    **{name: _broadcasting(name) for name in _SAME_BINARY.split()},
    **{name: _reduction(name) for name in ("sum", "prod", "max", "min", "mean")},
    **{name: _arg_reduction(name) for name in ("argmax", "argmin")},
    **{name: direct(name, "axis") for name in ("nn.softmax", "nn.log_softmax")},
    **dict.fromkeys(("nn.dense", "nn.matmul", "nn.batch_matmul"), Spelling(_matmul, theirs="matmul")),
    **dict.fromkeys(("nn.conv1d", "nn.conv2d"), Spelling(_convolution, _has_a_window)),
    **dict.fromkeys(("nn.batch_norm", "nn.layer_norm"), Spelling(_normalization)),
    **dict.fromkeys(("sort", "argsort"), Spelling(_sorting)),
    **{f"qnn.{name}": _quantizing(name) for name in ("quantize", "dequantize")},
    **dict.fromkeys(
        ("cast", "cast_like", "copy"),
        Spelling(lambda R, c, x, *_: R("astype", x, tensor_of(c).dtype), theirs="astype"),
    ),
    "all": _reduction("prod"),
    "any": _reduction("sum"),
    "argwhere": Spelling(_argwhere, lambda c: bool(tensor_of(c.args[0]).shape), "nonzero"),
    "clip": Spelling(_clip, lambda c: not math.isnan(c.attrs["a_min"]) and not math.isnan(c.attrs["a_max"])),
    "collapse_sum_like": Spelling(_collapse),
    "cumsum": direct("cumsum", "axis", "dtype", "exclusive"),
    "log2": Spelling(
        lambda R, c, x: R("divide", R("log", x), R.constant(math.log(2), R.dtype(x))),
        lambda c: tensor_of(c).dtype in ("float32", "float64"),
        "log",
    ),
    "nn.avg_pool2d": direct("nn.avg_pool2d", *_WINDOW, "count_include_pad", when=_keeps_last_window),
    "nn.bias_add": Spelling(_bias_add, theirs="add"),
    "nn.dropout": direct("nn.dropout", "rate"),
    "nn.leaky_relu": direct("nn.leakyrelu", "alpha"),
    "nn.max_pool2d": direct("nn.max_pool2d", *_WINDOW, when=_keeps_last_window),
    "round": Spelling(_round),
    "topk": Spelling(_sorting, lambda c: c.attrs["k"] >= 1),
    "unique": Spelling(_unique),
    "variance": Spelling(_variance, lambda c: not c.attrs["unbiased"], "square mean"),
    "where": Spelling(lambda R, c, test, x, y: R("where", *R.broadcast(R.astype(test, "bool"), x, y))),
}
SPELLINGS = Spellings(_SPELLINGS)


def can_say(call: n.OpCall) -> bool:
    """A dialect is pickled, and the table's own method would take its lambdas along."""
    return SPELLINGS.can_say(call)
