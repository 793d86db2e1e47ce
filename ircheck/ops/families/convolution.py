"""Convolutions over one or two spatial axes."""

import itertools
import math
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Dim, Shape, dim_call
from ircheck.ir.dtypes import Array
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import Attribute, optional
from ircheck.ops.contraction import contraction, matrix_product
from ircheck.ops.domain import Index, Scalar, Tensor
from ircheck.ops.layout import COUNT, MARGIN, need_rank
from ircheck.ops.seeds import least_size, ranked, room, small_size
from ircheck.ops.shapes import ShapeChecks
from ircheck.ops.windows import (
    as_slice,
    count_for_each,
    layout_attribute,
    pick_layout,
    pick_slides,
    relaid,
    slide_attributes,
    slides,
    window_counts,
    within,
)

# The elements that `_correlate` lays out at once.
_MOST_SEEN = 1 << 23
# The usual layouts of the data and of the kernel, by rank.
_DATA = {3: "NCW", 4: "NCHW"}
_KERNEL = {3: "OIW", 4: "OIHW"}
_CHANNELS_LAST = {3: ("NWC", "WIO"), 4: ("NHWC", "HWIO")}


def _shape(checks: ShapeChecks, x: TensorType, w: TensorType, attrs: Attrs) -> Shape:
    layout, groups = attrs["data_layout"], attrs["groups"]
    rank = len(layout)
    need_rank(x, rank, "x")
    need_rank(w, rank, "w")
    batch, channels, *sizes = relaid(x.shape, layout, _DATA[rank])
    outputs, inputs, *taps = relaid(w.shape, attrs["kernel_layout"], _KERNEL[rank])
    checks.equal(channels, inputs * groups, "the channels of x and groups times the input channels of w")
    if attrs["channels"] is not None:
        outputs = checks.equal(attrs["channels"], outputs, "channels and the output channels of w")
    whole_groups = dim_call("floordiv", outputs, groups) * groups
    checks.equal(outputs, whole_groups, f"the output channels of w and a multiple of groups={groups}")
    if attrs["kernel_size"] is not None:
        pairs = zip(attrs["kernel_size"], taps, strict=True)
        taps = [checks.equal(given, size, "kernel_size and the size of w") for given, size in pairs]
    return relaid((batch, outputs, *window_counts(checks, sizes, taps, attrs)), _DATA[rank], layout)


def _correlate(x: Array, w: Array, attrs: Attrs) -> Array:
    """Lays out what each tap of the kernel sees, and multiplies the kernel by that."""
    axes, groups = range(x.ndim), attrs["groups"]
    x = x.transpose(relaid(axes, attrs["data_layout"], _DATA[x.ndim]))
    w = w.transpose(relaid(axes, attrs["kernel_layout"], _KERNEL[x.ndim]))
    (batch, _, *sizes), (outputs, inputs, *taps) = x.shape, w.shape
    counts: list[Any] = window_counts(ShapeChecks(), sizes, taps, attrs)
    total = np.zeros((batch, outputs, *counts), x.dtype)
    if total.size and inputs:
        x = x.reshape(batch, groups, inputs, *sizes)
        w = w.reshape(groups, outputs // groups, inputs, -1)
        walks = list(zip(slides(attrs), sizes, counts, strict=True))
        every_tap = list(itertools.product(*map(range, taps)))
        at_once = max(_MOST_SEEN // (batch * groups * inputs * math.prod(counts)), 1)
        for start in range(0, len(every_tap), at_once):
            some = every_tap[start : start + at_once]
            seen = np.zeros((batch, groups, inputs, len(some), *counts), x.dtype)
            for number, tap in enumerate(some):
                windows, places = [], []
                for offset, (slide, size, count) in zip(tap, walks, strict=True):
                    first = offset * slide.dilation - slide.before
                    positions = range(first, first + count * slide.stride, slide.stride)
                    windows.append(within(positions, 0, size))
                    places.append(as_slice(positions[windows[-1]]))
                seen[:, :, :, number][:, :, :, *windows] = x[:, :, :, *places]
            weights = w[..., start : start + at_once].reshape(groups, outputs // groups, -1)
            columns = seen.reshape(batch, groups, weights.shape[-1], -1)
            total += matrix_product(weights, columns).reshape(total.shape)
    return total.transpose(relaid(axes, _DATA[total.ndim], attrs["data_layout"]))


def _element(x: Tensor, w: Tensor, attrs: Attrs, index: Index) -> Scalar:
    domain, layout, kernel_layout = x.domain, attrs["data_layout"], attrs["kernel_layout"]
    data, kernel = _DATA[len(index)], _KERNEL[len(index)]
    image, output, *window = relaid(index, layout, data)
    outputs, inputs, *taps = relaid(w.shape, kernel_layout, kernel)
    sizes = relaid(x.shape, layout, data)[2:]
    groups = attrs["groups"]
    first_input = output / (outputs / groups) * inputs if groups > 1 else domain.index(0)

    def term(inner: Index) -> Scalar:
        places, inside = [], domain.constant(True, "bool")
        for slide, stop, tap, size in zip(slides(attrs), window, inner[1:], sizes, strict=True):
            places.append(stop * slide.stride + tap * slide.dilation - slide.before)
            if slide.before or slide.after:
                inside = inside & (places[-1] >= 0) & (places[-1] < size)
        at = relaid((image, first_input + inner[0], *places), data, layout)
        seen = domain.when(inside, lambda: x.at(at), domain.constant(0, x.dtype))
        return seen * w.at(relaid((output, *inner), kernel, kernel_layout))

    return domain.total((inputs, *taps), x.dtype, term)


def _convolution(name: str, summary: str, rank: int) -> None:
    attributes = (
        *slide_attributes(rank - 2),
        Attribute("groups", COUNT, 1),
        Attribute("channels", optional(MARGIN), None),
        Attribute("kernel_size", optional(count_for_each(rank - 2)), None),
        layout_attribute("data_layout", _DATA[rank]),
        layout_attribute("kernel_layout", _KERNEL[rank]),
    )

    def pick(choose: Choices, seed: TensorType) -> tuple[TensorType, Shape, dict[str, Any]]:
        x, attrs = ranked(seed, rank, rank), pick_slides(choose, rank - 2)
        data, kernel = _CHANNELS_LAST[rank]
        attrs["data_layout"] = pick_layout(choose, _DATA[rank], data)
        attrs["kernel_layout"] = kernel if attrs["data_layout"] == data else _KERNEL[rank]
        if choose.chance(0.2):
            attrs["kernel_layout"] = pick_layout(choose, _KERNEL[rank], kernel)
        batch, inputs, *sizes = relaid(x.shape, attrs["data_layout"], _DATA[rank])
        taps, counts = [], list[Dim]()
        for slide, size in zip(slides(attrs), sizes, strict=True):
            widest = slide.widest(least_size(size))
            taps.append(max(min(choose.one_of((2, 3, 1, 3, 2, 1, 4, 5)), widest), 1))
            counts.append(slide.stops(size, taps[-1]))
        outputs = small_size(choose, min(room([batch, *counts]), room([inputs, *taps])))
        groups = 1
        if isinstance(inputs, int) and inputs > 1 and choose.chance(0.35):
            groups = choose.one_of([each for each in (2, 3, 4, inputs) if inputs % each == 0])
            inputs, outputs = inputs // groups, groups * (2 if outputs > 2 else 1)
        attrs["groups"] = groups
        # TVM cannot type a grouped convolution without these.
        if groups > 1 or choose.chance(0.1):
            attrs |= {"channels": outputs, "kernel_size": tuple(taps)}
        return x, relaid((outputs, inputs, *taps), _KERNEL[rank], attrs["kernel_layout"]), attrs

    contraction(
        name,
        family="convolution",
        summary=summary,
        arguments=("x", "w"),
        attributes=attributes,
        shape=_shape,
        contract=_correlate,
        terms=lambda x, w, attrs: math.prod(relaid(w, attrs["kernel_layout"], _KERNEL[rank])[1:]),
        element=_element,
        pick=pick,
    )


_convolution(
    "nn.conv1d",
    "`nn.conv2d` along one axis. `padding` is [both] or [left, right].",
    3,
)
_convolution(
    "nn.conv2d",
    "Slides w over x without flipping it; each of the `groups` has its own share of the channels. `padding` "
    "is [all], [height, width] or [top, left, bottom, right], and adds zeros that are multiplied like any "
    "element. `channels` and `kernel_size`, if given, must describe w.",
    4,
)
