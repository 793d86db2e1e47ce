"""Relax's convolutions, pools and resizing, along one to three axes and in any layout."""

from collections.abc import Callable, Sequence

from ircheck.ir import nodes as n
from ircheck.ops.windows import Slide
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import divide
from ircheck.targets.kit.importing.resizing import Sampling, resize_axis
from ircheck.targets.kit.importing.shaping import relaid
from ircheck.targets.kit.importing.sized import merge_axes, move_axis
from ircheck.targets.kit.importing.windows import (
    Windows,
    average_pool,
    convolve,
    convolve_transposed,
    max_pool,
)
from ircheck.targets.relax.importer.layouts import from_plain, to_plain
from ircheck.targets.relax.importer.site import Converter, Site

_SPATIAL = {1: "W", 2: "HW", 3: "DHW"}


def _slides(site: Site) -> list[Slide]:
    strides, dilation, padding = (site.ints(each) or () for each in ("strides", "dilation", "padding"))
    before, after = padding[: len(strides)], padding[len(strides) :]
    return [Slide(*each) for each in zip(strides, dilation, before, after, strict=True)]


def _static(sizes: Sequence[object], what: str) -> list[int]:
    numbers = [each for each in sizes if isinstance(each, int)]
    if len(numbers) < len(sizes):
        raise Unsupported(f"{what} of sizes that only the run knows")
    return numbers


def _channels_first(rank: int, work: Callable[[Site, n.Expr], n.Expr], name: str = "layout") -> Converter:
    """`work` gets the first operand as N, C, ..., and gives its result so."""

    def converter(site: Site) -> n.Expr:
        plain, layout = f"NC{_SPATIAL[rank]}", str(getattr(site.attrs, name))
        result = work(site, site.scope.share(to_plain(site[0], layout, plain)))
        return from_plain(site.block, result, plain, str(getattr(site.attrs, "out_layout", layout)))

    return converter


def _convolution(rank: int, transposed: bool = False) -> Converter:
    def work(site: Site, x: n.Expr) -> n.Expr:
        plain, dtype = ("IO" if transposed else "OI") + _SPATIAL[rank], site.dtype_attr("out_dtype")
        w = to_plain(site[1], str(site.attrs.kernel_layout), plain)
        x, w = (as_dtype(each, dtype or site.dtype) for each in (x, w))
        slides = _slides(site)
        # Our own convolutions read the size of the kernel themselves.
        taps = _static(tensor_type(w).shape[2:], "a kernel") if transposed or rank == 3 else [0] * rank
        if not transposed:
            return convolve(site.block, x, w, Windows(taps, slides), site.attrs.groups)
        pairs = zip(slides, site.ints("output_padding") or (), strict=True)
        slides = [slide._replace(after=slide.after - extra) for slide, extra in pairs]
        return convolve_transposed(site.block, x, w, Windows(taps, slides), site.attrs.groups)

    def converter(site: Site) -> n.Expr:
        layouts = {each: str(getattr(site.attrs, each)) for each in ("data_layout", "kernel_layout")}
        wanted = str(site.attrs.out_layout)
        if transposed or rank == 3 or not "".join([wanted, *layouts.values()]).isalpha():
            return _channels_first(rank, work, "data_layout")(site)
        windows = {each: site.ints(each) for each in ("strides", "padding", "dilation")}
        more = {"groups": site.attrs.groups, "out_dtype": site.dtype_attr("out_dtype")}
        result = op(f"nn.conv{rank}d", *site.operands(), **windows, **layouts, **more)
        return relaid(result, layouts["data_layout"], wanted)

    return converter


def _windows(site: Site, x: n.Expr) -> Windows:
    taps, slides = site.ints("pool_size") or (), _slides(site)
    for at, size in enumerate(tensor_type(x).shape[2:] if site.attrs.ceil_mode else ()):
        if isinstance(size, int):
            # Without the padding that only a dropped window would reach, the call can be exported again.
            stride, dilation, before, after = slides[at]
            reach = (size + before - 1) // stride * stride + dilation * (taps[at] - 1) + 1 - size - before
            slides[at] = slides[at]._replace(after=min(after, max(reach, 0)))
    return Windows(taps, slides, bool(site.attrs.ceil_mode))


def _max_pool(site: Site, x: n.Expr) -> n.Expr:
    return max_pool(site.block, x, _windows(site, x))


def _average_pool(site: Site, x: n.Expr) -> n.Expr:
    return average_pool(site.block, x, _windows(site, x), bool(site.attrs.count_include_pad))


def _adaptive_pool(site: Site, x: n.Expr) -> n.Expr:
    counts = site.ints("output_size") or ()
    if set(counts) == {1}:
        return op("mean", x, axis=list(range(2, 2 + len(counts))), keepdims=True)
    for axis, count in enumerate(counts, 2):
        x = site.scope.share(x)
        [size] = _static([tensor_type(x).shape[axis]], "adaptive pooling")
        ends = [(at * size // count, -(-(at + 1) * size // count)) for at in range(count)]
        parts = [op("strided_slice", x, begin=[a], end=[b], axes=[axis]) for a, b in ends]
        means = [op("mean", each, axis=[axis], keepdims=True) for each in parts]
        x = op("concatenate", n.Tuple(tuple(means)), axis=axis)
    return x


def _resize(site: Site, x: n.Expr) -> n.Expr:
    for axis, length in enumerate(site.sizes(1), 2):
        x = _resized(site, site.scope.share(x), axis, site.scope.share(length))
    return as_dtype(x, site.dtype_attr("out_dtype") or site.dtype)


def _resized(site: Site, x: n.Expr, axis: int, length: n.Expr) -> n.Expr:
    attrs, size = site.attrs, size_of(x, axis)
    placing = str(attrs.coordinate_transformation_mode)
    rounding = str(attrs.rounding_method) or ("round" if placing == "align_corners" else "floor")
    method = str(attrs.method).removesuffix("_neighbor")
    sampling = Sampling(method, placing, rounding, attrs.cubic_alpha, bool(attrs.cubic_exclude))

    def scale(dtype: str) -> n.Expr:
        return divide(as_dtype(length, dtype), as_dtype(size, dtype))

    return resize_axis(site.block, x, axis, length, scale, sampling)


def _pixel_shuffle(site: Site) -> n.Expr:
    x, at, factor = site[0], site.rank - 3, site.attrs.upscale_factor
    parts = [divide(size_of(x, at), factor**2), number(factor), number(factor)]
    woven = move_axis(move_axis(site.block.split_axis(x, at, parts), at + 2, -1), at + 1, at + 2)
    return merge_axes(merge_axes(woven, at + 3, at + 5), at + 1, at + 3)


IMAGES: dict[str, Converter] = {
    **{f"image.resize{rank}d": _channels_first(rank, _resize) for rank in (2, 3)},
    **{f"nn.adaptive_avg_pool{rank}d": _channels_first(rank, _adaptive_pool) for rank in _SPATIAL},
    **{f"nn.avg_pool{rank}d": _channels_first(rank, _average_pool) for rank in _SPATIAL},
    **{f"nn.conv{rank}d": _convolution(rank) for rank in _SPATIAL},
    **{f"nn.conv{rank}d_transpose": _convolution(rank, transposed=True) for rank in _SPATIAL},
    **{f"nn.max_pool{rank}d": _channels_first(rank, _max_pool) for rank in _SPATIAL},
    "nn.pixel_shuffle": _pixel_shuffle,
}
