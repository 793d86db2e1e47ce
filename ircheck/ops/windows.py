"""What convolution and pooling share: layouts, and a window that slides along each spatial axis."""

import bisect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ircheck.choices import Choices
from ircheck.ir.dims import Dim, dim_call
from ircheck.ops.attributes import Attribute, Kind
from ircheck.ops.layout import COUNT, MARGIN
from ircheck.ops.shapes import ShapeChecks

T = TypeVar("T")


class Slide(NamedTuple):
    """How a window moves along one axis, which has padding `before` and `after` it."""

    stride: int
    dilation: int
    before: int
    after: int

    def stops(self, size: Dim, taps: Dim, ceil_mode: bool = False) -> Dim:
        """How many windows there are. It is negative if the axis is far too short."""
        slack = size + self.before + self.after - self.dilation * (taps - 1) - 1
        return dim_call("floordiv", slack + (self.stride - 1) * ceil_mode, self.stride) + 1

    def widest(self, size: int) -> int:
        """The most taps that fit."""
        return (size + self.before + self.after - 1) // self.dilation + 1


def slides(attrs: Mapping[str, Any]) -> list[Slide]:
    count = len(attrs["strides"])
    padding = attrs["padding"] * (2 * count // len(attrs["padding"]))
    return list(map(Slide, attrs["strides"], attrs["dilation"], padding[:count], padding[count:]))


def window_counts(
    checks: ShapeChecks, sizes: Sequence[Dim], taps: Sequence[Dim], attrs: Mapping[str, Any]
) -> list[Dim]:
    counts = []
    for slide, size, width in zip(slides(attrs), sizes, taps, strict=True):
        checks.at_least(width, 1, "the size of the window")
        counts.append(slide.stops(size, width, attrs.get("ceil_mode", False)))
        checks.at_least(counts[-1], 0, f"the number of windows of {width} along an axis of {size}")
    return counts


def within(positions: range, low: int, high: int) -> slice:
    """The part of a rising range that lies from `low` up to `high`."""
    return slice(bisect.bisect_left(positions, low), bisect.bisect_left(positions, high))


def as_slice(positions: range) -> slice:
    return slice(positions.start, positions.stop, positions.step) if positions else slice(0)


def relaid(items: Sequence[T], source: str, target: str) -> tuple[T, ...]:
    """Something for each axis of one layout, in the order of another."""
    return tuple([items[source.index(letter)] for letter in target])


def layout_attribute(name: str, usual: str) -> Attribute:
    def accepts(value: Any) -> bool:
        return isinstance(value, str) and sorted(value) == sorted(usual)

    return Attribute(name, Kind(f'the letters of "{usual}" in any order', accepts), usual)


def _list_of(item: Kind, lengths: Sequence[int]) -> Kind:
    def accepts(value: Any) -> bool:
        return isinstance(value, tuple | list) and len(value) in lengths and all(map(item.accepts, value))

    return Kind(f"a list of length {' or '.join(map(str, lengths))}, each {item.description}", accepts, tuple)


def count_for_each(axes: int) -> Kind:
    return _list_of(COUNT, [axes])


def slide_attributes(axes: int) -> tuple[Attribute, ...]:
    return (
        Attribute("strides", count_for_each(axes), (1,) * axes),
        Attribute("padding", _list_of(MARGIN, sorted({1, axes, 2 * axes})), (0, 0)),
        Attribute("dilation", count_for_each(axes), (1,) * axes),
    )


def pick_layout(choose: Choices, usual: str, other: str) -> str:
    return "".join(choose.shuffled(usual)) if choose.chance(0.06) else other if choose.chance(0.25) else usual


def pick_slides(choose: Choices, axes: int) -> dict[str, Any]:
    """Values for `slide_attributes`. Each is mostly its default, so that a call has one oddity at a time."""

    def drawn(share: float, default: int, options: Sequence[int], count: int) -> tuple[int, ...]:
        if not choose.chance(share):
            return (default,) * count
        if choose.chance(0.35):
            return (choose.one_of([each for each in options if each != default]),) * count
        return tuple([choose.one_of(options) for _ in range(count)])

    return {
        "strides": drawn(0.35, 1, (2, 1, 2, 3), axes),
        "padding": drawn(0.5, 0, (1, 0, 1, 2), choose.one_of((2 * axes, 2, 2 * axes, 1))),
        "dilation": drawn(0.2, 1, (2, 1, 2, 3), axes),
    }
