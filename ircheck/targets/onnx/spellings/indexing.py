"""Operators that slice, pad, gather and sort."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ircheck.ir.dims import Dim, dim_product
from ircheck.ir.nodes import OpCall
from ircheck.ops.families.index import slices_of
from ircheck.ops.layout import BEYOND_ANY_SIZE
from ircheck.targets.kit.spelling import Spelling, tensor_of
from ircheck.targets.onnx.spellings.elementwise import copied
from ircheck.targets.onnx.spellings.reductions import scanned_sum
from ircheck.targets.onnx.spellings.sizes import (
    FAR,
    fits_attribute,
    flattened,
    is_static,
    scalar,
    size,
    sizes_of,
)
from ircheck.targets.onnx.spellings.tensor import NeedsNewerOpset, Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer


class _Cut(NamedTuple):
    begin: int
    end: int
    axis: int
    step: int = 1


def _sliced(W: Writer, x: Tensor, cuts: list[_Cut], rank: int) -> Tensor:
    """Leaves out the axes and the steps at times, where they are the defaults."""
    if not cuts:
        return x
    cuts = cuts[::-1] if W.chance("reversed axes", 0.15) else cuts
    begins, ends, axes, steps = map(list, zip(*cuts, strict=True))
    no_axes = axes == list(range(rank)) and W.chance("absent axes", 0.4)
    no_steps = set(steps) == {1} and W.chance("absent steps", 0.4)
    lists = [
        begins,
        ends,
        None if no_axes else [W.axis(at, rank) for at in axes],
        None if no_steps else steps,
    ]
    narrow = all(abs(each) < 2**31 for each in (*begins, *ends, *steps)) and W.chance("int32", 0.15)
    return W("Slice", x, *[each and W.constant(each, "int32" if narrow else "int64") for each in lists])


def _bound(W: Writer, bound: int, length: Dim, question: str) -> int:
    if abs(bound) == BEYOND_ANY_SIZE:
        return FAR if bound > 0 else -FAR
    if isinstance(length, int) and -length <= bound < length and W.chance(question, 0.2):
        return bound + length if bound < 0 else bound - length
    return bound


def _slice(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    cuts, trims = [], []
    for axis, (begin, end, step, most) in slices_of(call.attrs, x.rank).items():
        length = x.shape[axis]
        if most is not None and begin >= 0:
            end = min(begin + most, end)
        elif most is not None:
            trims.append(_Cut(0, most, axis))
        # ONNX would move such a start onto the first element.
        if step < 0 and isinstance(length, int) and begin < -length:
            begin = end = 0
        if step > 0 and begin == -BEYOND_ANY_SIZE:
            begin = 0
        if step > 0 and isinstance(length, int) and end > length and W.chance("exact end", 0.3):
            end = length
        cuts.append(_Cut(_bound(W, begin, length, "begin"), _bound(W, end, length, "end"), axis, step))
    of_shape = x.call and x.call.op == "shape_of" and not trims and [each.step for each in cuts] == [1]
    if of_shape and W.has("Shape", name="start") and W.chance("Shape"):
        stop = None if cuts[0].end >= x.operands[0].rank and not W.chance("far end", 0.1) else cuts[0].end
        return W.cast(W("Shape", x.operands[0], start=cuts[0].begin, end=stop), x.dtype)
    if len(cuts) == 1 and not trims and (picked := _picked(W, x, cuts[0])):
        return picked
    return _sliced(W, _sliced(W, x, cuts, x.rank), trims, x.rank) if cuts else copied(W, x)


def _picked(W: Writer, x: Tensor, cut: _Cut) -> Tensor | None:
    """At times, a slice of a fixed size is left to another operator."""
    length, axis = x.shape[cut.axis], W.axis(cut.axis, x.rank)
    if not isinstance(length, int) or not (kept := range(length)[cut.begin : cut.end : cut.step]):
        return None
    if W.chance("Gather", 0.06):
        shift = length * (W.opset > 10 and W.chance("from the end", 0.3))
        start = W.constant(kept.start - shift, "int64")
        return W("Gather", x, W("Range", start, kept.stop - shift, kept.step), axis=axis)
    if cut.step > 0 and W.may("Compress", x.dtype, 0.03):
        last = length if W.chance("whole mask") else kept[-1] + 1
        return W("Compress", x, W.constant([at in kept for at in range(last)], "bool"), axis=axis)
    centred = cut.step == 1 and kept.start == (length - len(kept)) // 2
    if centred and W.may("CenterCropPad", x.dtype, 0.15):
        return W("CenterCropPad", x, [len(kept)], axes=[axis])
    if (kept.start, len(kept) * cut.step) == (0, length) and cut.step in (1, 2, 4) and _may_resize(W, x):
        scales = [1 / cut.step if at == cut.axis % x.rank else 1 for at in range(x.rank)]
        named = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return W("Resize", x, scales=W.constant(scales, "float32"), **named)
    if cut.step == 1 and W.may("Pad", x.dtype, 0.04):
        crop = (-kept.start, kept.stop - length)
        return padded(W, x, [crop if at == cut.axis else (0, 0) for at in range(x.rank)])
    return None


def _may_resize(W: Writer, x: Tensor) -> bool:
    return W.opset >= 13 and is_static(x.shape) and all(x.shape) and W.may("Resize", x.dtype, 0.15)


def _can_slice(call: OpCall) -> bool:
    shape = tensor_of(call.args[0]).shape
    cuts = slices_of(call.attrs, len(shape)).items()
    return all(step > 0 or begin >= -1 or isinstance(shape[axis], int) for axis, (begin, _, step, _) in cuts)


def _reverse(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    axis = call.attrs["axis"] % x.rank
    if x.call and x.call.op == "cumsum" and (summed := _summed_backwards(W, x, axis)):
        return summed
    if axis < 2 <= x.rank and is_static(x.shape) and all(x.shape) and W.may("ReverseSequence", x.dtype, 0.1):
        lengths = W("Expand", size(W, x.shape[axis]), size(W, x.shape[1 - axis]))
        return W("ReverseSequence", x, lengths, time_axis=axis, batch_axis=1 - axis)
    cut = _Cut(-1, -FAR, axis, -1)
    return _picked(W, x, cut) or _sliced(W, x, [cut], x.rank)


def _summed_backwards(W: Writer, sums: Tensor, axis: int) -> Tensor | None:
    """For a running sum between two reversals."""
    [terms], call = sums.operands, sums.call
    if not (call and terms.call and terms.call.op == "reverse" and terms.dtype == sums.dtype):
        return None
    if any(each.attrs["axis"] not in (axis, axis - sums.rank) for each in (call, terms.call)):
        return None
    if scanned := scanned_sum(W, terms.operands[0], axis, call.attrs["exclusive"], backwards=True):
        return scanned
    along = W.constant(W.axis(axis, sums.rank), "int64")
    return W("CumSum", terms.operands[0], along, exclusive=call.attrs["exclusive"], reverse=1)


def _indices(W: Writer, indices: Tensor, length: Dim) -> Tensor:
    """ONNX counts a negative index from the end."""
    indices = indices if indices.dtype == "int32" else W.cast(indices, "int64")
    known = indices.constant
    if known is not None and isinstance(length, int) and W.opset > 10 and W.chance("from the end", 0.3):
        return W.constant(np.asarray(np.where(known < length, known - length, known)), indices.dtype)
    return indices


def _take(W: Writer, call: OpCall, x: Tensor, indices: Tensor) -> Tensor:
    axis, mode, shared = (call.attrs[key] for key in ("axis", "mode", "batch_dims"))
    length = dim_product(sizes_of(W, x)) if axis is None else sizes_of(W, x)[axis]
    if mode != "fast":
        indices = W.cast(indices, "int64")
        if indices.constant is not None and isinstance(length, int) and length:
            known = indices.constant
            indices = W.constant(
                np.asarray(known % length if mode == "wrap" else known.clip(0, length - 1)), "int64"
            )
        elif mode == "wrap":
            indices = W("Mod", indices, scalar(W, length, "int64"))
        else:
            indices = W("Min", W("Max", indices, 0), scalar(W, length - 1, "int64"))
    indices = _indices(W, indices, length)
    if shared or (axis in (0, -x.rank) and W.may("GatherND", x.dtype, 0.15)):
        places = W("Unsqueeze", W.cast(indices, "int64"), axes=[-1])
        return W("GatherND", x, places, batch_dims=shared or None)
    if axis is None:
        return W("Gather", flattened(W, x), indices)
    return W("Gather", x, indices, axis=W.axis(axis, x.rank))


def _can_take(call: OpCall) -> bool:
    shared, axis = call.attrs["batch_dims"], call.attrs["axis"]
    return not shared or (axis is not None and axis % len(tensor_of(call.args[0]).shape) == shared)


def _gather(W: Writer, call: OpCall, x: Tensor, indices: Tensor) -> Tensor:
    axis = call.attrs["axis"]
    return W("GatherElements", x, _indices(W, indices, x.shape[axis]), axis=W.axis(axis, x.rank))


def _scatter(W: Writer, call: OpCall, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    axis, reduction = call.attrs["axis"], call.attrs["reduction"]
    if reduction in ("min", "max") and W.opset < 18:
        raise NeedsNewerOpset(f"ScatterElements with {reduction}")
    named = {"reduction": None if reduction == "update" else reduction}
    places = _indices(W, indices, x.shape[axis])
    if W.opset == 10 and reduction == "update":
        return W("Scatter", x, places, updates, axis=W.axis(axis, x.rank))
    if x.rank == 1 and W.chance("ScatterND"):
        return W("ScatterND", x, W("Unsqueeze", W.cast(places, "int64"), axes=[1]), updates, **named)
    return W("ScatterElements", x, places, updates, axis=W.axis(axis, x.rank), **named)


def padded(W: Writer, x: Tensor, widths: Any, value: Tensor | None = None, mode: str = "constant") -> Tensor:
    """With no `value`, it pads with zeros."""
    axes = [axis for axis, pair in enumerate(widths) if any(pair)]
    if W.chance("every axis", 0.3):
        axes = list(range(len(widths)))
    if W.chance("last axes swapped", 0.5):
        axes[-2:] = axes[:-3:-1]
    listed = (
        [W.axis(each, len(widths)) for each in axes]
        if axes and W.opset >= 18 and W.chance("axes", 0.4)
        else None
    )
    pads = [widths[axis][side] for side in (0, 1) for axis in (axes if listed else range(len(widths)))]
    if (
        value
        and value.constant is not None
        and not any(value.constant.tobytes())
        and W.chance("absent value")
    ):
        value = None
    if W.opset > 10:
        return W("Pad", x, pads, value, mode=mode, axes=listed)
    if value and (value.number is None or not fits_attribute(value.number)):
        raise NeedsNewerOpset("Pad with a computed value")
    return W("Pad", x, pads=pads, value=value and value.number, mode=mode)


def _pad(W: Writer, call: OpCall, x: Tensor, value: Tensor) -> Tensor:
    widths, mode = call.attrs["pad_width"], call.attrs["pad_mode"]
    if not widths:
        return copied(W, x)
    fill = W.cast(value, x.dtype) if mode == "constant" else W.ignored(W.constant(1, x.dtype))
    cropped = [-sum(min(each, 0) for each in pair) for pair in widths]
    pairs = zip(cropped, x.shape, strict=True)
    if mode == "constant" and all(
        not crop or (isinstance(each, int) and crop <= each) for crop, each in pairs
    ):
        return padded(W, x, widths, fill)
    # ONNX does not say whether it crops before it pads.
    grown = padded(W, x, [[max(each, 0) for each in pair] for pair in widths], fill, mode)
    cuts = [
        _Cut(max(-b, 0), a if a < 0 else FAR, axis) for axis, (b, a) in enumerate(widths) if cropped[axis]
    ]
    return _sliced(W, grown, cuts, x.rank)


def _can_pad(call: OpCall) -> bool:
    """ONNX does not say what it means to reflect more than the whole axis."""
    pairs = zip(call.attrs["pad_width"], tensor_of(call.args[0]).shape, strict=True)
    return call.attrs["pad_mode"] != "reflect" or all(
        max(pair) < (each if isinstance(each, int) else 1) for pair, each in pairs
    )


def _sort(W: Writer, call: OpCall, x: Tensor) -> Tensor | list[Tensor]:
    attrs, axis = call.attrs, call.attrs["axis"]
    count = attrs["k"] if attrs.get("k", 0) > 0 else sizes_of(W, x)[axis]
    largest = not attrs["is_ascend"] if W.opset > 10 or attrs["is_ascend"] else None
    values, places = W.several(2, "TopK", x, size(W, count), axis=W.axis(axis, x.rank), largest=largest)
    wanted = attrs.get("ret_type", "values" if call.op == "sort" else "indices")
    if wanted == "values":
        return values
    places = W.cast(places, attrs["dtype"])
    return places if wanted == "indices" else [values, places]


def _can_sort(call: OpCall) -> bool:
    """`TopK` takes at least one element."""
    return tensor_of(call.args[0]).shape[int(call.attrs["axis"])] != 0


def _argwhere(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    return W.cast(W("Transpose", W("NonZero", x), perm=[1, 0]), "int32")


def _unique(W: Writer, call: OpCall, x: Tensor) -> list[Tensor]:
    values, firsts, inverse, counts = W.several(4, "Unique", x, sorted=call.attrs["sorted"])
    found = W("Shape", values)
    pads = W("Concat", [0], W("Sub", W("Shape", x), found), axis=0)
    numbers = [W("Pad", firsts, pads), inverse, found, W("Pad", counts, pads)]
    return [W("Pad", values, pads), *[W.cast(each, "int32") for each in numbers]]


INDEXING: dict[str, Spelling] = {
    **dict.fromkeys(("sort", "argsort", "topk"), Spelling(_sort, _can_sort, "TopK")),
    "argwhere": Spelling(_argwhere, theirs="NonZero"),
    "gather": Spelling(_gather, theirs="GatherElements"),
    "nn.pad": Spelling(_pad, _can_pad, "Pad"),
    "reverse": Spelling(_reverse, theirs="Slice"),
    "scatter_elements": Spelling(_scatter, theirs="ScatterElements ScatterND"),
    "strided_slice": Spelling(_slice, _can_slice, "Slice"),
    "take": Spelling(_take, _can_take, "Gather"),
    "unique": Spelling(_unique, theirs="Unique"),
}
