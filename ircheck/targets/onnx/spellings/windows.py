"""Convolutions and pools."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ircheck.ir.dims import Dim
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.nodes import OpCall
from ircheck.ops.windows import Slide, relaid, slides
from ircheck.targets.kit.spelling import Spelling, tensor_of
from ircheck.targets.onnx.spellings.indexing import padded
from ircheck.targets.onnx.spellings.networks import BYTES
from ircheck.targets.onnx.spellings.sizes import is_static, transposed
from ircheck.targets.onnx.spellings.tensor import Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

# `MaxPool` takes only floats and bytes. These hold every value of the other dtypes that it can serve.
_POOLED_AS = {"int16": "float32", "uint16": "float32", "int32": "float64", "uint32": "float64"}
_STILL = Slide(stride=1, dilation=1, before=0, after=0)


def _relaid(W: Writer, x: Tensor, source: str, target: str) -> Tensor:
    return transposed(W, x, [source.index(letter) for letter in target])


def _same_padding(slide: Slide, size: Dim, taps: Dim, upper: bool) -> bool:
    """Whether `auto_pad` gives this padding."""
    if not isinstance(taps, int) or not (isinstance(size, int) or slide.stride == 1):
        return False
    last = (size - 1) % slide.stride if isinstance(size, int) else 0
    total = (taps - 1) * slide.dilation - last
    less, more = (slide.before, slide.after) if upper else (slide.after, slide.before)
    return total >= 0 and (less, more) == (total // 2, total - total // 2)


def _placement(
    W: Writer, moves: Sequence[Slide], sizes: Sequence[Dim], taps: Sequence[Dim], auto: bool
) -> Any:
    """The attributes that say where the windows lie."""
    pads = [each.before for each in moves] + [each.after for each in moves]
    lists = {"strides": [each.stride for each in moves], "dilations": [each.dilation for each in moves]}
    attrs: dict[str, Any] = {key: each for key, each in lists.items() if set(each) != {1} or W.chance(key)}
    if auto and W.chance("auto_pad", 0.35):
        modes = ["VALID"] * (not any(pads))
        for mode in ("SAME_UPPER", "SAME_LOWER"):
            axes = zip(moves, sizes, taps, strict=True)
            modes += [mode] * all(_same_padding(*each, mode == "SAME_UPPER") for each in axes)
        if modes:
            return attrs | {"auto_pad": W.one_of("mode", modes)}
    return attrs | {"pads": pads if any(pads) or W.chance("pads") else None}


def _padded_first(W: Writer, x: Tensor, moves: Sequence[Slide]) -> tuple[Tensor, list[Slide]]:
    widths = [(0, 0), (0, 0), *[(each.before, each.after) for each in moves]]
    return padded(W, x, widths, W.constant(0, x.dtype)), [each._replace(before=0, after=0) for each in moves]


def _by_transposed(
    W: Writer, x: Tensor, w: Tensor, bias: Tensor | None, moves: Sequence[Slide], groups: int
) -> Tensor | None:
    """With strides of 1, a convolution is the transposed one of its mirrored kernel."""
    if w.constant is None or not w.constant.size or any(each.stride != 1 for each in moves):
        return None
    outputs, inputs, *taps = w.constant.shape
    reaches = [(count - 1) * each.dilation for count, each in zip(taps, moves, strict=True)]
    cropped = [
        each._replace(before=reach - each.before, after=reach - each.after)
        for reach, each in zip(reaches, moves, strict=True)
    ]
    if any(min(each.before, each.after) < 0 for each in cropped):
        return None
    grouped = w.constant.reshape(groups, outputs // groups, inputs, -1).swapaxes(1, 2)[..., ::-1]
    kernel = W.constant(grouped.reshape(groups * inputs, -1, *taps).copy(), w.dtype)
    halves = all(each.before + each.after == reach for each, reach in zip(cropped, reaches, strict=True))
    named = _placement(W, cropped, [1] * len(taps), taps, halves and any(reaches))
    return W("ConvTranspose", x, kernel, bias, group=groups, **named)


def convolved(
    W: Writer, call: OpCall, x: Tensor, w: Tensor, bias: Tensor | None = None, zeros: Sequence[Any] = ()
) -> Tensor:
    """With `zeros`, x and w are bytes, and those are their zero points."""
    attrs, dtype, moves = call.attrs, tensor_of(call).dtype, slides(call.attrs)
    spatial = "HW"[-len(moves) :]
    sizes, taps = (
        relaid(x.shape, attrs["data_layout"], spatial),
        relaid(w.shape, attrs["kernel_layout"], spatial),
    )
    x, w = (
        _relaid(W, x, attrs["data_layout"], f"NC{spatial}"),
        _relaid(W, w, attrs["kernel_layout"], f"OI{spatial}"),
    )
    in_floats = dtype in FLOATS and not zeros
    if in_floats:
        x, w = W.cast(x, dtype), W.cast(w, dtype)
        if W.chance("ConvTranspose", 0.2) and (made := _by_transposed(W, x, w, bias, moves, attrs["groups"])):
            return _relaid(W, made, f"NC{spatial}", attrs["data_layout"])
    pads_first = in_floats and W.chance("Pad", 0.12)
    if pads_first:
        x, moves = _padded_first(W, x, moves)
    named = _placement(W, moves, sizes, taps, not pads_first) | {"group": attrs["groups"]}
    named["kernel_shape"] = (
        list(taps) if is_static(taps) and not W.chance("absent kernel_shape", 0.3) else None
    )
    made = (
        W("Conv", x, w, bias, **named)
        if in_floats
        else W.cast(W("ConvInteger", x, w, *zeros, **named), dtype)
    )
    return _relaid(W, made, f"NC{spatial}", attrs["data_layout"])


def _can_convolve(call: OpCall) -> bool:
    """ONNX does not say what comes of an axis that no window fits."""
    dtype, operands = tensor_of(call).dtype, {tensor_of(each).dtype for each in call.args}
    if 0 in relaid(tensor_of(call).shape, call.attrs["data_layout"], "HW"[-len(slides(call.attrs)) :]):
        return False
    return dtype in FLOATS or (operands.issubset(BYTES) and dtype not in ("int64", "uint64"))


def _pool(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    attrs, moves, dtype = call.attrs, slides(call.attrs), x.dtype
    op, taps = "MaxPool" if call.op == "nn.max_pool2d" else "AveragePool", attrs["pool_size"]
    sizes, ceil_mode = relaid(x.shape, attrs["layout"], "HW"), attrs["ceil_mode"]
    x = W.cast(_relaid(W, x, attrs["layout"], "NCHW"), _POOLED_AS.get(dtype, dtype))
    counts_padding = attrs.get("count_include_pad")
    pads_first = counts_padding and not ceil_mode and W.chance("Pad", 0.2)
    if pads_first:
        (x, moves), counts_padding = _padded_first(W, x, moves), W.chance("count_include_pad")
    # The same windows, with one axis fewer or more, meet other kernels.
    flat = (sizes[0], taps[0], moves[0].before, moves[0].after) == (1, 1, 0, 0) and W.chance("one axis")
    deep = not flat and W.chance("three axes", 0.12)
    if flat:
        x, moves, sizes, taps = W("Squeeze", x, axes=[2]), moves[1:], sizes[1:], taps[1:]
    if deep:
        x, moves, sizes, taps = W("Unsqueeze", x, axes=[2]), [_STILL, *moves], (1, *sizes), (1, *taps)
    named = _placement(W, moves, sizes, taps, not (pads_first or ceil_mode))
    if all(each.dilation == 1 for each in moves) and not W.has(op, name="dilations"):
        named.pop("dilations", None)
    named |= {"kernel_shape": list(taps), "ceil_mode": ceil_mode, "count_include_pad": counts_padding}
    if op == "MaxPool" and W.chance("indices", 0.2):
        made, places = W.several(2, op, x, **named)
        made = W("Gather", W("Reshape", x, [-1]), places) if W.chance("by indices", 0.7) else made
    else:
        made = W(op, x, **named)
    if flat or deep:
        made = W("Unsqueeze" if flat else "Squeeze", made, axes=[2])
    return _relaid(W, W.cast(made, dtype), "NCHW", attrs["layout"])


def pooled_norm(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    """The root of the sum of squares in each of this pool's windows."""
    taps, moves = call.attrs["pool_size"], slides(call.attrs)
    named = _placement(W, moves, x.shape[2:], taps, True)
    if all(each.dilation == 1 for each in moves):
        named.pop("dilations", None)
    return W("LpPool", x, kernel_shape=list(taps), p=2, **named)


def _can_pool(call: OpCall) -> bool:
    """ONNX drops a window that starts in the padding, and does not say what one of nothing gives."""
    x, attrs = tensor_of(call.args[0]), call.attrs
    if x.dtype not in FLOATS and (call.op != "nn.max_pool2d" or x.dtype not in (*BYTES, *_POOLED_AS)):
        return False
    for slide, size, taps in zip(
        slides(attrs), relaid(x.shape, attrs["layout"], "HW"), attrs["pool_size"], strict=True
    ):
        if max(slide.before, slide.after) >= taps:
            return False
        count = slide.stops(size, taps, attrs["ceil_mode"])
        if isinstance(size, int) and isinstance(count, int):
            firsts = [at * slide.stride - slide.before for at in range(count)]
            # A dilated window may step over a short axis.
            inside = [at if at >= 0 else at % slide.dilation for at in firsts]
            if count < 1 or max(inside) >= size:
                return False
        elif _may_hold_nothing(slide, taps, attrs["ceil_mode"]):
            return False
    return True


def _may_hold_nothing(slide: Slide, taps: int, ceil_mode: bool) -> bool:
    """Whether some size would give a window of padding alone."""
    steps_over = slide.dilation > 1 and slide.before > 0 and (slide.after > 0 or ceil_mode)
    return steps_over or (ceil_mode and slide.after + slide.stride > (taps - 1) * slide.dilation + 1)


WINDOWS: dict[str, Spelling] = {
    **dict.fromkeys(("nn.conv1d", "nn.conv2d"), Spelling(convolved, _can_convolve, "Conv")),
    "nn.avg_pool2d": Spelling(_pool, _can_pool, "AveragePool"),
    "nn.max_pool2d": Spelling(_pool, _can_pool, "MaxPool"),
}
