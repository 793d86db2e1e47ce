"""Operators that make tensors, change their shapes, or join and part them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ircheck.ir.dims import Dim, dim_call
from ircheck.ir.nodes import OpCall
from ircheck.targets.kit.spelling import Spelling, tensor_of
from ircheck.targets.onnx.spellings.elementwise import copied
from ircheck.targets.onnx.spellings.sizes import (
    as_read,
    filled,
    is_static,
    reshaped,
    result_sizes,
    shape_of,
    size,
    sizes_of,
    vector,
)
from ircheck.targets.onnx.spellings.tensor import Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

# The ways in which `Resize` by a whole number repeats each element. The last came with opset 19.
_REPEATING = (
    ("half_pixel", "round_prefer_floor"),
    ("asymmetric", "floor"),
    ("asymmetric", "floor"),
    ("half_pixel", "round_prefer_ceil"),
    ("pytorch_half_pixel", "round_prefer_floor"),
    ("half_pixel_symmetric", "round_prefer_floor"),
)


def _fill(W: Writer, call: OpCall, *operands: Tensor) -> Tensor:
    shape = shape_of(W, operands[0]) if call.op.endswith("_like") else vector(W, call.attrs["shape"])
    value = operands[-1] if call.op.startswith("full") else int(call.op.startswith("ones"))
    return filled(W, shape, value, tensor_of(call).dtype)


def flatten_axis(x: Tensor, shape: Any) -> int | None:
    """Where `Flatten` has to cut x to give this shape."""
    old: Any = x.shape
    if len(shape) != 2 or not is_static((*old, *shape)):
        return None
    cuts = range(x.rank + 1)
    return next((at for at in cuts if (math.prod(old[:at]), math.prod(old[at:])) == tuple(shape)), None)


def _to_shape(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    """Any call that only changes the shape, as a `Reshape` or a `Flatten`."""
    dims = result_sizes(W, call, x)
    axis = flatten_axis(x, dims)
    if axis is not None and W.chance("Flatten", 0.4):
        return W("Flatten", x, axis=W.axis(axis, x.rank) if axis < x.rank else axis)
    if is_static(dims) and dims and 0 not in dims and W.chance("with codes", 0.4):
        copies = W.chance("copies sizes")
        codes = [0 if copies and x.shape[at : at + 1] == (each,) else each for at, each in enumerate(dims)]
        codes[W.one_of("inferred", (0, -1))] = -1
        return W("Reshape", x, vector(W, as_read(W, codes, x)))
    if is_static(dims) and 0 not in dims and (read := as_read(W, dims, x)) is not dims:
        return W("Reshape", x, vector(W, read))
    return reshaped(W, x, dims)


def _reshape(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    codes, allowzero = call.attrs["newshape"], call.attrs["allowzero"]
    if tuple(codes) == (0, -1) and not allowzero and W.chance("Flatten", 0.4):
        return W("Flatten", x, axis=1)
    # Beside a copied 0, ONNX has nothing to infer a size from.
    unsure = -1 in codes and any(code == 0 and each == 0 for code, each in zip(codes, x.shape, strict=False))
    if min(codes, default=0) < -1 or unsure or W.chance("spelled out", 0.4):
        return _to_shape(W, call, x)
    return W("Reshape", x, vector(W, codes), allowzero=(allowzero and 0 in codes) or None)


def _dyn_reshape(W: Writer, call: OpCall, x: Tensor, shape: Tensor) -> Tensor:
    return W("Reshape", x, W.cast(shape, "int64"), allowzero=call.attrs["allowzero"] or None)


def _listed_axes(W: Writer, axes: Any, rank: int) -> list[int]:
    listed = [W.axis(each, rank) for each in axes]
    # At opset 10, ONNX's checker takes them to be in order.
    if W.opset == 10:
        return sorted(listed)
    return listed[::-1] if W.chance("reversed axes", 0.2) else listed


def _squeeze(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    ones = [at for at, each in enumerate(x.shape) if each == 1]
    axes = ones if call.attrs["axis"] is None else call.attrs["axis"]
    if is_static(x.shape) and len(axes) == len(ones) and W.chance("absent axes", 0.35):
        return W("Squeeze", x)
    if not axes:
        return copied(W, x)
    if W.chance("Reshape", 0.1):
        return _to_shape(W, call, x)
    return W("Squeeze", x, axes=_listed_axes(W, axes, x.rank))


def _expand_dims(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    axis, count = call.attrs["axis"], call.attrs["num_newaxis"]
    if not count or W.chance("Reshape", 0.1):
        return _to_shape(W, call, x)
    axes = [axis + (at if axis >= 0 else at + 1 - count) for at in range(count)]
    return W("Unsqueeze", x, axes=_listed_axes(W, axes, x.rank + count))


def _transpose(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    reverse = list(range(x.rank))[::-1]
    order = reverse if call.attrs["axes"] is None else [each % x.rank for each in call.attrs["axes"]]
    if order and W.may("Einsum", x.dtype, 0.08):
        letters = [chr(ord("a") + each) for each in order]
        if W.chance("implicit"):
            # With no arrow, the result has its letters in alphabetical order.
            return W("Einsum", x, equation="".join(chr(ord("a") + order.index(at)) for at in range(x.rank)))
        return W("Einsum", x, equation=f"{''.join(sorted(letters))}->{''.join(letters)}")
    absent = not order or (order == reverse and W.chance("absent perm", 0.4))
    return W("Transpose", x, perm=None if absent else order)


def _broadcast_to(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    """`Expand` broadcasts both ways, so its shape may leave out what x has already."""
    shape = list(call.attrs["shape"])
    if W.chance("only the new sizes", 0.35):
        for at, each in enumerate(x.shape, len(shape) - x.rank):
            shape[at] = 1 if each == shape[at] else shape[at]
        while len(shape) <= x.rank and shape[:1] == [1]:
            del shape[0]
    return W("Expand", x, vector(W, as_read(W, shape, x)))


def _tile(W: Writer, call: OpCall, x: Tensor, given: Tensor | None = None) -> Tensor:
    count = len(call.attrs["reps"])
    added, missing = count - x.rank, [1] * (x.rank - count)
    if not count and not x.rank:
        return copied(W, x)
    if given is None and added <= 0 and is_static(x.shape) and all((*x.shape, *call.attrs["reps"])):
        pairs: Any = zip(x.shape, (*missing, *call.attrs["reps"]), strict=True)
        extra = [each * (times - 1) for each, times in pairs]
        if W.opset >= 19 and is_static(extra) and W.may("Pad", x.dtype, 0.15):
            sides = [extra, [0] * x.rank][:: W.one_of("side", (1, -1))]
            return W("Pad", x, [*sides[0], *sides[1]], mode="wrap")
    if given is None:
        reps = vector(W, [*missing, *call.attrs["reps"]])
    else:
        reps = W("Concat", missing, W.cast(given, "int64"), axis=0) if missing else W.cast(given, "int64")
    return W("Tile", W("Unsqueeze", x, axes=list(range(added))) if added > 0 else x, reps)


def _repeat(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    axis = call.attrs["axis"] % x.rank
    if W.opset >= 13 and call.attrs["repeats"] and 0 not in x.shape and W.may("Resize", x.dtype, 0.3):
        scales = [call.attrs["repeats"] if at == axis else 1 for at in range(x.rank)]
        placing, rounding = W.one_of("sampling", _REPEATING[: None if W.opset >= 19 else -1])
        named: dict[str, Any] = {"coordinate_transformation_mode": placing, "nearest_mode": rounding}
        sizes, alone = result_sizes(W, call, x), W.opset >= 18 and W.chance("axes", 0.3)
        kept = slice(axis, axis + 1) if alone else slice(None)
        named["axes"] = [W.axis(axis, x.rank)] if alone else None
        if is_static(sizes) and W.chance("sizes", 0.4):
            return W("Resize", x, sizes=vector(W, sizes[kept]), **named)
        return W("Resize", x, scales=W.constant(scales[kept], "float32"), **named)
    counts = [call.attrs["repeats"] if at == axis + 1 else 1 for at in range(x.rank + 1)]
    stretched = W(W.one_of("stretch", ("Expand", "Tile")), W("Unsqueeze", x, axes=[axis + 1]), counts)
    return reshaped(W, stretched, result_sizes(W, call, x))


def _sequence(W: Writer, parts: Sequence[Tensor]) -> Tensor:
    """At times, one part comes later, or one too many is erased."""
    count, way = len(parts), W.one_of("sequence", ("whole", "SequenceInsert", "SequenceErase"))
    at = W.one_of("place", range(count))
    if way == "SequenceErase":
        return W(way, W("SequenceConstruct", *parts[:at], parts[-1], *parts[at:]), W.axis(at, count + 1))
    if way == "whole" or count == 1:
        return W("SequenceConstruct", *parts)
    last = None if W.chance("absent position") else at
    others = W("SequenceConstruct", *parts[:at], *parts[at + 1 :])
    return W(way, others, parts[at], last if at == count - 1 else W.axis(at, count - 1))


def _join(W: Writer, call: OpCall, *parts: Tensor) -> Tensor:
    stacks, dtype = call.op == "stack", parts[0].dtype
    axis = W.axis(call.attrs["axis"], parts[0].rank + stacks)
    if W.may("SequenceConstruct", dtype, 0.25 if stacks else 0.08):
        return W.typed(dtype, "ConcatFromSequence", _sequence(W, parts), axis=axis, new_axis=stacks)
    return W("Concat", *[W("Unsqueeze", each, axes=[axis]) if stacks else each for each in parts], axis=axis)


def _in_chunks(lengths: Any) -> bool:
    """Whether these are what `num_outputs` gives: equal but for a shorter last one."""
    if not is_static(lengths) or not all(lengths):
        return False
    return set(lengths[:-1]) == {math.ceil(sum(lengths) / len(lengths))}


def _count(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    by_product = x.rank and W.chance("product", 0.3)
    return W.cast(
        W("ReduceProd", W("Shape", x), keepdims=0) if by_product else W("Size", x), call.attrs["dtype"]
    )


def _split(W: Writer, call: OpCall, x: Tensor) -> list[Tensor]:
    cuts, axis = call.attrs["indices_or_sections"], W.axis(call.attrs["axis"], x.rank)
    whole = sizes_of(W, x)[axis]
    even = isinstance(cuts, int)
    part = dim_call("floordiv", whole, cuts) if even else 0
    bounds: list[Dim] = [part * at for at in range(cuts + 1)] if even else [0, *cuts, whole]
    spans = list(itertools.pairwise(bounds))
    lengths = [end - begin for begin, end in spans]
    if W.chance("Slice", 0.15):
        return [W("Slice", x, size(W, begin), size(W, end), [axis]) for begin, end in spans]
    if is_static(lengths) and all(lengths) and W.may("SplitToSequence", x.dtype, 0.15):
        split = lengths[0] if even and W.chance("one length") else lengths
        sequence = W("SplitToSequence", x, split, axis=axis, keepdims=W.ignored(0))
        return [W.typed(x.dtype, "SequenceAt", sequence, W.axis(at, len(spans))) for at in range(len(spans))]
    if even and (W.opset < 18 or (isinstance(whole, int) and whole)) and not W.chance("lengths", 0.4):
        return W.several(cuts, "Split", x, axis=axis, num_outputs=cuts if W.opset >= 18 else None)
    if W.opset >= 18 and _in_chunks(lengths) and not W.chance("lengths", 0.4):
        return W.several(len(spans), "Split", x, axis=axis, num_outputs=len(spans))
    if W.opset >= 13:
        return W.several(len(spans), "Split", x, vector(W, lengths), axis=axis)
    if is_static(lengths):
        return W.several(len(spans), "Split", x, split=lengths, axis=axis)
    return [W("Slice", x, size(W, begin), size(W, end), [axis]) for begin, end in spans]


SHAPING: dict[str, Spelling] = {
    **{
        name + like: Spelling(_fill, theirs="ConstantOfShape")
        for name in ("zeros", "ones", "full")
        for like in ("", "_like")
    },
    **dict.fromkeys(("concatenate", "stack"), Spelling(_join, theirs="Concat")),
    **dict.fromkeys(("tile", "dyn.tile"), Spelling(_tile, theirs="Tile")),
    "arange": Spelling(lambda W, c, *bounds: W("Range", *bounds), theirs="Range"),
    "broadcast_to": Spelling(_broadcast_to, theirs="Expand"),
    "dyn.reshape": Spelling(_dyn_reshape, theirs="Reshape"),
    "dyn.zeros": Spelling(lambda W, c, shape: filled(W, W.cast(shape, "int64"), 0, c.attrs["dtype"])),
    "expand_dims": Spelling(_expand_dims, theirs="Unsqueeze"),
    "ndarray_size": Spelling(_count, theirs="Size"),
    "repeat": Spelling(_repeat),
    "reshape": Spelling(_reshape, theirs="Reshape Flatten"),
    "shape_of": Spelling(lambda W, c, x: W.cast(W("Shape", x), c.attrs["dtype"]), theirs="Shape"),
    "split": Spelling(_split, theirs="Split"),
    "squeeze": Spelling(_squeeze, theirs="Squeeze"),
    "transpose": Spelling(_transpose, theirs="Transpose"),
}
