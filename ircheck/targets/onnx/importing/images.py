"""ONNX's convolutions, pools and resizing."""

import functools
from collections.abc import Sequence

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim
from ircheck.ops.windows import Slide
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, entry, known, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import add, divide, maximum, minimum, multiply, power
from ircheck.targets.kit.importing.resizing import InFloats, Sampling, resize_axis, whole_number
from ircheck.targets.kit.importing.shaping import expand
from ircheck.targets.kit.importing.windows import (
    Windows,
    average_pool,
    convolve,
    convolve_transposed,
    max_pool,
    max_pool_positions,
    positions_in,
    sum_pool,
)
from ircheck.targets.onnx.importing.networks import widened
from ircheck.targets.onnx.importing.site import Converter, Site, from_front, length_of


def _static(size: Dim, what: str) -> int:
    if not isinstance(size, int):
        raise Unsupported(f"{what} that only the run knows")
    return size


def _written_windows(site: Site, weights: n.Expr | None = None) -> Windows:
    attrs, count = site.attrs, site.rank - 2
    taps = attrs.get("kernel_shape") or tensor_type(weights or site[0]).shape[2:]
    strides, dilations = (attrs.get(name) or [1] * count for name in ("strides", "dilations"))
    is_written = attrs.get("auto_pad", "NOTSET") in ("", "NOTSET")
    pads = (is_written and attrs.get("pads")) or [0] * 2 * count
    slides = [Slide(*each) for each in zip(strides, dilations, pads[:count], pads[count:], strict=True)]
    return Windows([_static(each, "a kernel size") for each in taps], slides, bool(attrs.get("ceil_mode")))


def _halved(slide: Slide, total: int, more_after: bool) -> Slide:
    before = total // 2 if more_after else total - total // 2
    return slide._replace(before=before, after=total - before)


def _windows(site: Site, weights: n.Expr | None = None) -> Windows:
    windows, padding = _written_windows(site, weights), site.attrs.get("auto_pad", "")
    if not padding.startswith("SAME"):
        return windows
    slides = []
    for size, taps, slide in zip(site.shape[2:], windows.taps, windows.slides, strict=True):
        spare = (
            (_static(size, "SAME padding with a stride, of a size") - 1) % slide.stride
            if slide.stride > 1
            else 0
        )
        slides.append(_halved(slide, max(slide.dilation * (taps - 1) - spare, 0), padding == "SAME_UPPER"))
    return Windows(windows.taps, slides)


def with_bias(x: n.Expr, bias: n.Expr | None) -> n.Expr:
    return op("nn.bias_add", x, bias, axis=1) if bias else x


def convolution(site: Site, x: n.Expr, weights: n.Expr) -> n.Expr:
    return convolve(site.block, x, weights, _windows(site, weights), site.attrs.get("group", 1))


def _conv_transpose(site: Site) -> n.Expr:
    attrs, windows = site.attrs, _written_windows(site, site[1])
    extras, wanted = attrs.get("output_padding") or [0] * len(windows.taps), attrs.get("output_shape")
    slides = []
    for at, (taps, slide, extra) in enumerate(zip(windows.taps, windows.slides, extras, strict=True)):
        # How much longer than size * stride the result is before it is cut.
        surplus = slide.dilation * (taps - 1) + 1 + extra - slide.stride
        if wanted:
            surplus += _static(site.shape[2 + at], "output_shape for a size") * slide.stride
            surplus -= wanted[at - len(extras)]
        if wanted or attrs["auto_pad"].startswith("SAME"):
            halved = _halved(slide, max(surplus, 0), attrs["auto_pad"] == "SAME_UPPER")
            extra, slide = extra - min(surplus, 0), halved
        slides.append(slide._replace(after=slide.after - extra))
    result = convolve_transposed(site.block, site[0], site[1], Windows(windows.taps, slides), attrs["group"])
    return with_bias(result, site.get(2))


def _max_pool(site: Site) -> list[n.Expr]:
    block, x, windows = site.block, site[0], _windows(site)
    if not site.wants(1):
        return [max_pool(block, x, windows)]
    positions = max_pool_positions(block, x, windows)
    if site.attrs["storage_order"]:
        turn = [0, 1, *reversed(range(2, site.rank))]
        by_column = op(
            "transpose", positions_in(block, block.share(op("transpose", x, axes=turn))), axes=turn
        )
        positions = op("take", by_column, positions)
    return [max_pool(block, x, windows), positions]


def _average_pool(site: Site) -> n.Expr:
    windows, count_padding = _windows(site), bool(site.attrs["count_include_pad"])
    if count_padding and windows.ceil_mode:
        # ONNX's reference counts an overhang as padding, and ONNX Runtime does not.
        for at, slide in enumerate(windows.slides):
            inside = slide.stops(site.shape[2 + at], windows.taps[at])
            if slide.stride > 1 and (inside is ANY or inside != site.block.dim(windows.count(site[0], at))):
                raise Unsupported("AveragePool that counts padding in a window that may overhang it")
    return average_pool(site.block, site[0], windows, count_padding)


def _lp_pool(site: Site) -> n.Expr:
    order = site.attrs["p"]
    return power(sum_pool(site.block, power(op("abs", site[0]), order), _windows(site)), 1 / order)


def _lrn(site: Site) -> n.Expr:
    attrs, x, size = site.attrs, widened(site.block, site[0]), site.attrs["size"]
    across = Windows([size], [Slide(1, 1, (size - 1) // 2, size // 2)])
    total = op("squeeze", sum_pool(site.block, expand(multiply(x, x), 1), across), axis=[1])
    damping = power(add(multiply(total, attrs["alpha"] / size), attrs["bias"]), attrs["beta"])
    return as_dtype(divide(x, damping), site.dtype)


def _sampling(site: Site) -> Sampling:
    attrs = site.attrs
    if attrs.get("antialias") and attrs["mode"] != "nearest":
        raise Unsupported("Resize with antialias")
    if site.since < 11:
        return Sampling(attrs["mode"], "asymmetric")
    return Sampling(
        attrs["mode"],
        attrs["coordinate_transformation_mode"],
        attrs["nearest_mode"],
        attrs["cubic_coeff_a"],
        bool(attrs["exclude_outside"]),
        attrs["extrapolation_value"],
    )


def _by_scales(site: Site, axes: Sequence[int], scales: n.Expr) -> list[tuple[n.Expr, InFloats]]:
    def plan(at: int) -> tuple[n.Expr, InFloats]:
        size, factor = size_of(site[0], axes[at]), site.block.settled(entry(scales, at))
        scale = functools.partial(as_dtype, factor)
        if isinstance(factor, n.Constant) and factor.value % 1 == 0:
            return site.block.settled(multiply(size, int(factor.value))), scale
        return whole_number(site.block, lambda dtype: multiply(as_dtype(size, dtype), scale(dtype))), scale

    return [plan(at) for at in range(len(axes))]


def _by_sizes(site: Site, axes: Sequence[int], sizes: Sequence[n.Expr]) -> list[tuple[n.Expr, InFloats]]:
    olds = [size_of(site[0], axis) for axis in axes]

    def ratio(new: n.Expr, old: n.Expr) -> InFloats:
        return lambda dtype: divide(as_dtype(new, dtype), as_dtype(old, dtype))

    ratios = [ratio(*pair) for pair in zip(sizes, olds, strict=True)]
    policy = site.attrs.get("keep_aspect_ratio_policy", "stretch")
    if policy == "stretch":
        return list(zip(sizes, ratios, strict=True))

    def common(dtype: str) -> n.Expr:
        return functools.reduce(
            {"not_larger": minimum, "not_smaller": maximum}[policy], [each(dtype) for each in ratios]
        )

    def length(old: n.Expr) -> n.Expr:
        return whole_number(site.block, lambda dtype: add(multiply(as_dtype(old, dtype), common(dtype)), 0.5))

    return [(length(old), common) for old in olds]


def _resize(site: Site) -> n.Expr:
    block, x, sampling = site.block, site[0], _sampling(site)
    axes = [from_front(axis, site.rank) for axis in site.attrs.get("axes") or range(site.rank)]
    scales = site.get(1 if site.since < 11 else 2)
    if "scales" in site.attrs:
        scales = number(site.attrs["scales"], "float32")
    if scales and length_of(scales):
        plans = _by_scales(site, axes, scales)
    else:
        plans = _by_sizes(site, axes, site.entries(site[3]))
    if site.since == 10 and sampling.method == "nearest" and site.node.op_type == "Resize":
        factors = site.constant(1)
        if factors is None or (factors < 1).any():
            raise Unsupported("Resize of opset 10 that may shrink by nearest, whose rounding is left open")
    for at, (axis, (length, scale)) in enumerate(zip(axes, plans, strict=True)):
        if sampling.placing == "tf_crop_and_resize":
            region = (entry(site[1], at), entry(site[1], len(axes) + at))
            x = resize_axis(block, x, axis, length, scale, sampling, region)
        elif not _keeps(site, axis, length, scale):
            x = resize_axis(block, x, axis, length, scale, sampling)
    return x


def _keeps(site: Site, axis: int, length: n.Expr, scale: InFloats) -> bool:
    """Whether the axis is known to stay as it is."""
    factor = site.block.contents.numbers(scale("float32"))
    if factor is not None:
        return bool(factor == 1)
    is_stretched = site.attrs.get("keep_aspect_ratio_policy", "stretch") == "stretch"
    return is_stretched and known([site.block.settled(op("equal", length, size_of(site[0], axis)))]) == (1,)


IMAGES: dict[str, Converter] = {
    "AveragePool": _average_pool,
    "Conv": lambda site: with_bias(convolution(site, site[0], site[1]), site.get(2)),
    "ConvTranspose": _conv_transpose,
    "LpPool": _lp_pool,
    "LRN": _lrn,
    "MaxPool": _max_pool,
    "Resize": _resize,
    "Upsample": _resize,
}
