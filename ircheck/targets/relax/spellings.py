"""How Relax spells each of our operators, and which calls it cannot say. This imports without TVM."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, exposed_tensors

if TYPE_CHECKING:
    from ircheck.targets.relax.writer import Expr, Writer


@dataclass(frozen=True, slots=True)
class Spelling:
    """`write` gets the writer, our call, and its operands in Relax, each with all its sizes spelled out."""

    write: Callable[..., Expr]
    when: Callable[[n.OpCall], bool] = lambda call: True


def can_say(call: n.OpCall) -> bool:
    return call.op in SPELLINGS and SPELLINGS[call.op].when(call)


def _tensor(expr: n.Expr) -> TensorType:
    return exposed_tensors(type_of(expr))[0]


def _constant(expr: n.Expr) -> Any:
    return expr.value.tolist() if isinstance(expr, n.Constant) else None


def _on_floats(call: n.OpCall) -> bool:
    return _tensor(call.args[0]).dtype in FLOATS


def _direct(
    name: str, *same: str, when: Callable[[n.OpCall], bool] = lambda call: True, **renamed: str
) -> Spelling:
    """Relax's operator takes our operands, the `same` attributes, and ours under other names."""

    def write(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
        names = {**{each: each for each in same}, **renamed}
        return R(name, *operands, **{theirs: call.attrs[ours] for theirs, ours in names.items()})

    return Spelling(write, when)


def _broadcasting(name: str) -> Spelling:
    return Spelling(lambda R, call, *operands: R(name, *R.broadcast(*operands)))


def _only(x: Expr, axis: int, label: object = "shared") -> tuple[Expr, list[object]]:
    """Labels one axis for `Writer.agreed`."""
    return x, [label if each == axis % x.ty.ndim else None for each in range(x.ty.ndim)]


def _all_but(x: Expr, axis: int) -> tuple[Expr, list[object]]:
    return x, [None if each == axis % x.ty.ndim else each for each in range(x.ty.ndim)]


def _along(R: Writer, call: n.OpCall, x: Expr, *vectors: Expr) -> list[Expr]:
    """Each vector is as long as x's `axis`, unless it has rank 0."""
    if not any(each.ty.ndim for each in vectors):
        return [x, *vectors]
    return R.agreed(_only(x, call.attrs["axis"]), *[_only(each, 0) for each in vectors])


def _round(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    """Relax sends halves to the even side."""
    if not _on_floats(call):
        return R("round", x)
    fraction = R("subtract", x, R("trunc", x))
    is_half = R("equal", R("abs", fraction), R.constant(0.5, R.dtype(x)))
    return R("where", is_half, R("add", x, fraction), R("round", x))


def _clip(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    bounds = [call.attrs["a_min"], call.attrs["a_max"]]
    if not _on_floats(call):
        low, high = INTEGER_RANGE[R.dtype(x)]
        bounds = [int(max(low, min(each, high, 2**63 - 1))) for each in bounds]
    return R("clip", x, *bounds)


def _reduced_axes(call: n.OpCall) -> list[int] | None:
    axes, rank = call.attrs["axis"], len(_tensor(call.args[0]).shape)
    if axes is None:
        return None
    return (
        [each for each in range(rank) if {each, each - rank}.isdisjoint(axes)]
        if call.attrs["exclude"]
        else [*axes]
    )


def _reduction(name: str) -> Spelling:
    return Spelling(lambda R, call, x: R(name, x, _reduced_axes(call), call.attrs["keepdims"]))


def _arg_reduction(name: str) -> Spelling:
    def write(R: Writer, call: n.OpCall, x: Expr) -> Expr:
        axes = _reduced_axes(call)
        return R("astype", R(name, x, axes and axes[0], call.attrs["keepdims"]), "int32")

    def when(call: n.OpCall) -> bool:
        axes = _reduced_axes(call)
        return not call.attrs["select_last_index"] and (axes is None or len(axes) == 1)

    return Spelling(write, when)


def _variance(R: Writer, call: n.OpCall, x: Expr, mean: Expr) -> Expr:
    """Relax's own `variance` takes no mean."""
    squares = R("square", R("subtract", *R.broadcast(x, mean)))
    return R("mean", squares, _reduced_axes(call), call.attrs["keepdims"])


def _matmul(R: Writer, call: n.OpCall, x: Expr, y: Expr) -> Expr:
    if x.ty.ndim == 3:
        x, y = R.agreed(_only(x, 0), _only(y, 0), stretch=True)
    swapped = [0, 2, 1] if x.ty.ndim == 3 else None
    flips = call.attrs.get("transpose_a", False), call.attrs.get("transpose_b", True)
    x, y = R.agreed(_only(x, -2 if flips[0] else -1), _only(y, -1 if flips[1] else -2))
    x, y = [
        R("permute_dims", each, swapped) if flip else each for each, flip in zip((x, y), flips, strict=True)
    ]
    return R("matmul", x, y, call.attrs["out_dtype"])


def _convolution(R: Writer, call: n.OpCall, x: Expr, weight: Expr) -> Expr:
    attrs = {key: value for key, value in call.attrs.items() if key not in ("channels", "kernel_size")}
    channels = R.sizes(weight)[attrs["kernel_layout"].index("I")] * attrs["groups"]
    x = R.claim(x, [channels if axis == "C" else None for axis in attrs["data_layout"]])
    return R(call.op, x, weight, **attrs)


def _slice(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    begin, end, strides = (list(call.attrs[key]) for key in ("begin", "end", "strides"))
    axes = list(range(len(begin)) if call.attrs["axes"] is None else call.attrs["axes"])
    return R(
        "strided_slice", x, axes, begin, end, strides + [1] * (len(axes) - len(strides)) if strides else None
    )


def _is_plain_slice(call: n.OpCall) -> bool:
    attrs = call.attrs
    return attrs["slice_mode"] == "end" and len(attrs["strides"]) <= len(attrs["begin"]) == len(attrs["end"])


def _take(R: Writer, call: n.OpCall, x: Expr, indices: Expr) -> Expr:
    flat = R("flatten", x) if call.attrs["axis"] is None and x.ty.ndim != 1 else x
    return R("take", flat, indices, call.attrs["axis"], call.attrs["mode"])


def _new_shape(call: n.OpCall) -> list[Any] | None:
    """Relax reads 0 and -1 as we do, and has no other code."""
    codes = call.attrs["newshape"] if call.op == "reshape" else _constant(call.args[1])
    if codes is None or min(codes, default=0) < -1 or (0 in codes and call.attrs["allowzero"]):
        return None
    return list(codes)


def _reshape(R: Writer, call: n.OpCall, x: Expr, *vector: Expr) -> Expr:
    codes = _new_shape(call)
    if codes is None:
        return R("reshape", x, R.shape(_tensor(call).shape))
    if codes == [-1] or (codes == [0, -1] and x.ty.ndim > 1):
        return R("flatten" if codes == [-1] else "nn.batch_flatten", x)
    return R("reshape", x, codes)


def _can_reshape(call: n.OpCall) -> bool:
    return _new_shape(call) is not None or all(isinstance(dim, int) and dim for dim in _tensor(call).shape)


def _split(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    cuts = call.attrs["indices_or_sections"]
    parts = R("split", x, cuts, call.attrs["axis"])
    return R.group(parts) if cuts in (1, ()) else parts


def _squeeze(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    axes, rank = call.attrs["axis"], x.ty.ndim
    if axes is not None:
        x = R.claim(x, [None if {each, each - rank}.isdisjoint(axes) else 1 for each in range(rank)])
    return R("squeeze", x, axes)


def _expand_dims(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    axis = call.attrs["axis"]
    return R("expand_dims", x, [axis + (i if axis >= 0 else -i) for i in range(call.attrs["num_newaxis"])])


def _broadcast_to(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    shape = call.attrs["shape"]
    tail = zip(R.sizes(x), shape[len(shape) - x.ty.ndim :], strict=True)
    return R(
        "broadcast_to", R.claim(x, [None if R.is_one(old) else new for old, new in tail]), R.shape(shape)
    )


def _bias_add(R: Writer, call: n.OpCall, x: Expr, bias: Expr) -> Expr:
    x, bias = _along(R, call, x, bias)
    after = list(range(1, x.ty.ndim - call.attrs["axis"] % x.ty.ndim))
    return R("add", x, R("expand_dims", bias, after) if after else bias)


def _normalization(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
    attrs = dict(call.attrs)
    extra = {"training": False} if call.op == "nn.batch_norm" else {"axes": attrs.pop("axis")}
    return R(call.op, *_along(R, call, *operands), **attrs, **extra)


def _pad(R: Writer, call: n.OpCall, x: Expr, value: Expr) -> Expr:
    mode = {"edge": "replicate"}.get(call.attrs["pad_mode"], call.attrs["pad_mode"])
    widths = [width for pair in call.attrs["pad_width"] for width in pair]
    return R("nn.pad", x, widths, mode, float(_constant(call.args[1])) if mode == "constant" else 0.0)


def _can_pad(call: n.OpCall) -> bool:
    """Relax does not crop, reflects only once, and holds the value as a float64 attribute."""
    value, same_dtype = _constant(call.args[1]), _tensor(call.args[1]).dtype == _tensor(call).dtype
    fits = value is not None and same_dtype and (float(value) == value or value != value)
    crops = any(width < 0 for pair in call.attrs["pad_width"] for width in pair)
    sizes = [size if isinstance(size, int) else 1 for size in _tensor(call.args[0]).shape]
    if call.attrs["pad_mode"] == "reflect":
        return not crops and all(
            max(pair) < size for pair, size in zip(call.attrs["pad_width"], sizes, strict=True)
        )
    return not crops and (fits or call.attrs["pad_mode"] != "constant")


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


def _arange(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
    return R("arange", *map(_constant, call.args), call.attrs["dtype"])


def _is_fixed_range(call: n.OpCall) -> bool:
    bounds = list(map(_constant, call.args))
    return None not in bounds and bounds[2] != 0 and all(abs(each) < 1 << 16 for each in bounds)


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

SPELLINGS: dict[str, Spelling] = {
    **{name: _direct(name) for name in _SAME_UNARY.split()},
    **{name: _broadcasting(name) for name in _SAME_BINARY.split()},
    **{name: _reduction(name) for name in ("sum", "prod", "max", "min", "mean")},
    **{name: _arg_reduction(name) for name in ("argmax", "argmin")},
    **{name: _direct(name, "axis") for name in ("nn.softmax", "nn.log_softmax")},
    **dict.fromkeys(("nn.dense", "nn.matmul", "nn.batch_matmul"), Spelling(_matmul)),
    **dict.fromkeys(("nn.conv1d", "nn.conv2d"), Spelling(_convolution)),
    **dict.fromkeys(("nn.batch_norm", "nn.layer_norm"), Spelling(_normalization)),
    **dict.fromkeys(("reshape", "dyn.reshape"), Spelling(_reshape, _can_reshape)),
    **dict.fromkeys(("sort", "argsort"), Spelling(_sorting)),
    **dict.fromkeys(
        ("zeros", "ones"), Spelling(lambda R, c: R(c.op, R.shape(c.attrs["shape"]), c.attrs["dtype"]))
    ),
    **dict.fromkeys(
        ("qnn.quantize", "qnn.dequantize"),
        Spelling(
            lambda R, c, *operands: R(c.op.removeprefix("qnn."), *_along(R, c, *operands), **c.attrs),
            lambda c: c.attrs["out_dtype"] != "int32",
        ),
    ),
    **dict.fromkeys(
        ("cast", "cast_like", "copy"), Spelling(lambda R, c, x, *_: R("astype", x, _tensor(c).dtype))
    ),
    "all": _reduction("prod"),
    "any": _reduction("sum"),
    "arange": Spelling(_arange, _is_fixed_range),
    "argwhere": Spelling(_argwhere, lambda c: bool(_tensor(c.args[0]).shape)),
    "broadcast_to": Spelling(_broadcast_to),
    "clip": Spelling(_clip, lambda c: not math.isnan(c.attrs["a_min"]) and not math.isnan(c.attrs["a_max"])),
    "collapse_sum_like": _broadcasting("collapse_sum_like"),
    "concatenate": Spelling(
        lambda R, c, *xs: R("concat", R.agreed(*[_all_but(x, c.attrs["axis"]) for x in xs]), c.attrs["axis"])
    ),
    "cumsum": _direct("cumsum", "axis", "dtype", "exclusive"),
    "dyn.tile": Spelling(
        lambda R, c, x, _: R("tile", x, _constant(c.args[1])), lambda c: bool(_constant(c.args[1]))
    ),
    "dyn.zeros": Spelling(lambda R, c, sizes: R("zeros", R.shape_in(sizes), c.attrs["dtype"])),
    "expand_dims": Spelling(_expand_dims),
    "full": Spelling(lambda R, c, value: R("full", R.shape(c.attrs["shape"]), value, c.attrs["dtype"])),
    "full_like": _direct("full_like"),
    "gather": Spelling(
        lambda R, c, x, indices: R("gather_elements", x, R.astype(indices, "int64"), c.attrs["axis"])
    ),
    "log2": Spelling(
        lambda R, c, x: R("divide", R("log", x), R.constant(math.log(2), R.dtype(x))),
        lambda c: _tensor(c).dtype in ("float32", "float64"),
    ),
    "ndarray_size": Spelling(lambda R, c, x: R.astype(R("size", x), c.attrs["dtype"])),
    "nn.avg_pool2d": _direct("nn.avg_pool2d", *_WINDOW, "count_include_pad"),
    "nn.bias_add": Spelling(_bias_add),
    "nn.dropout": _direct("nn.dropout", "rate"),
    "nn.leaky_relu": _direct("nn.leakyrelu", "alpha"),
    "nn.max_pool2d": _direct("nn.max_pool2d", *_WINDOW),
    "nn.pad": Spelling(_pad, _can_pad),
    "repeat": _direct("repeat", "repeats", "axis"),
    "reverse": _direct("flip", "axis"),
    "round": Spelling(_round),
    "shape_of": Spelling(lambda R, c, x: R.astype(R("shape_to_tensor", R("shape_of", x)), c.attrs["dtype"])),
    "split": Spelling(_split),
    "squeeze": Spelling(_squeeze),
    "stack": Spelling(
        lambda R, c, *xs: R("stack", R.agreed(*[(x, range(x.ty.ndim)) for x in xs]), c.attrs["axis"])
    ),
    "strided_slice": Spelling(_slice, _is_plain_slice),
    "take": Spelling(_take, lambda c: c.attrs["batch_dims"] == 0),
    "tile": _direct("tile", repeats="reps"),
    "topk": Spelling(_sorting, lambda c: c.attrs["k"] >= 1),
    "transpose": _direct("permute_dims", "axes"),
    "unique": Spelling(_unique),
    "variance": Spelling(_variance, lambda c: not c.attrs["unbiased"]),
    "where": Spelling(lambda R, c, test, x, y: R("where", *R.broadcast(R.astype(test, "bool"), x, y))),
}
