"""How Relax spells the operators that make tensors, or move their elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ircheck.ir import nodes as n
from ircheck.targets.kit.spelling import Spelling, constant_in, direct, tensor_of
from ircheck.targets.relax.spellings.labels import all_but

if TYPE_CHECKING:
    from ircheck.targets.relax.writer import Expr, Size, Writer


def _slice(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    begin, end, strides = (list(call.attrs[key]) for key in ("begin", "end", "strides"))
    # An axis with no bounds is taken whole.
    axes = list(range(len(begin)) if call.attrs["axes"] is None else call.attrs["axes"][: len(begin)])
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
    codes = call.attrs["newshape"] if call.op == "reshape" else constant_in(call.args[1])
    if codes is None or min(codes, default=0) < -1 or (0 in codes and call.attrs["allowzero"]):
        return None
    # Beside a 0, Relax has nothing to infer a size from.
    return None if -1 in codes and 0 in tensor_of(call.args[0]).shape else list(codes)


def _reshape(R: Writer, call: n.OpCall, x: Expr, *vector: Expr) -> Expr:
    codes = _new_shape(call)
    if codes is None:
        return R.reshaped(x, tensor_of(call).shape)
    if codes == [-1] or (codes == [0, -1] and x.ty.ndim > 1):
        return R("flatten" if codes == [-1] else "nn.batch_flatten", x)
    old = R.dims(x)
    # Relax infers a size by dividing the whole by the others, and a copied one may be 0.
    if 0 in codes[len(old) :] or not (0 in codes or _static_product(old) == 0):
        return R("reshape", x, codes)
    return R.reshaped(x, _resolved(codes, old))


def _static_product(sizes: Sequence[Size]) -> int:
    return math.prod([size for size in sizes if isinstance(size, int)])


def _resolved(codes: Sequence[int], old: Sequence[Size]) -> list[Size]:
    """A -1 gets what the sizes that are not copied leave over."""
    spare = [size for at, size in enumerate(old) if list(codes[at : at + 1]) != [0]]
    written, factor = math.prod([code for code in codes if code > 0]), _static_product(spare)
    symbols = [size for size in spare if factor and not isinstance(size, int)]
    if factor % written:
        inferred = math.prod(symbols, start=factor) // written
    else:
        inferred = math.prod(symbols, start=factor // written)
    return [inferred if code == -1 else code or old[at] for at, code in enumerate(codes)]


def _can_reshape(call: n.OpCall) -> bool:
    return _new_shape(call) is not None or all(isinstance(dim, int) and dim for dim in tensor_of(call).shape)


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


def _pad(R: Writer, call: n.OpCall, x: Expr, value: Expr) -> Expr:
    mode = {"edge": "replicate"}.get(call.attrs["pad_mode"], call.attrs["pad_mode"])
    widths = [width for pair in call.attrs["pad_width"] for width in pair]
    return R("nn.pad", x, widths, mode, float(constant_in(call.args[1])) if mode == "constant" else 0.0)


def _can_pad(call: n.OpCall) -> bool:
    """Relax does not crop, reflects only once, and holds the value as a float64 attribute."""
    value, same_dtype = constant_in(call.args[1]), tensor_of(call.args[1]).dtype == tensor_of(call).dtype
    fits = value is not None and same_dtype and (float(value) == value or value != value)
    crops = any(width < 0 for pair in call.attrs["pad_width"] for width in pair)
    sizes = [size if isinstance(size, int) else 1 for size in tensor_of(call.args[0]).shape]
    if call.attrs["pad_mode"] == "reflect":
        return not crops and all(
            max(pair) < size for pair, size in zip(call.attrs["pad_width"], sizes, strict=True)
        )
    return not crops and (fits or call.attrs["pad_mode"] != "constant")


def _arange(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
    return R("arange", *map(constant_in, call.args), call.attrs["dtype"])


def _is_fixed_range(call: n.OpCall) -> bool:
    bounds = list(map(constant_in, call.args))
    return None not in bounds and bounds[2] != 0 and all(abs(each) < 1 << 16 for each in bounds)


SHAPING: dict[str, Spelling] = {
    **dict.fromkeys(
        ("reshape", "dyn.reshape"), Spelling(_reshape, _can_reshape, "reshape flatten nn.batch_flatten")
    ),
    **dict.fromkeys(
        ("zeros", "ones"), Spelling(lambda R, c: R(c.op, R.shape(c.attrs["shape"]), c.attrs["dtype"]))
    ),
    "arange": Spelling(_arange, _is_fixed_range),
    "broadcast_to": Spelling(_broadcast_to),
    "concatenate": Spelling(
        lambda R, c, *xs: R("concat", R.agreed(*[all_but(x, c.attrs["axis"]) for x in xs]), c.attrs["axis"]),
        theirs="concat",
    ),
    "dyn.tile": Spelling(
        lambda R, c, x, _: R("tile", x, constant_in(c.args[1])),
        lambda c: bool(constant_in(c.args[1])),
        "tile",
    ),
    "dyn.zeros": Spelling(
        lambda R, c, sizes: R("zeros", R.shape_in(sizes), c.attrs["dtype"]), theirs="zeros tensor_to_shape"
    ),
    "expand_dims": Spelling(_expand_dims),
    "full": Spelling(lambda R, c, value: R("full", R.shape(c.attrs["shape"]), value, c.attrs["dtype"])),
    "full_like": direct("full_like"),
    "gather": Spelling(
        lambda R, c, x, indices: R("gather_elements", x, R.astype(indices, "int64"), c.attrs["axis"]),
        theirs="gather_elements",
    ),
    "ndarray_size": Spelling(lambda R, c, x: R.astype(R("size", x), c.attrs["dtype"]), theirs="size"),
    "nn.pad": Spelling(_pad, _can_pad),
    "repeat": direct("repeat", "repeats", "axis"),
    "reverse": direct("flip", "axis"),
    "shape_of": Spelling(
        lambda R, c, x: R.astype(R("shape_to_tensor", R("shape_of", x)), c.attrs["dtype"]),
        theirs="shape_of shape_to_tensor",
    ),
    "split": Spelling(_split),
    "squeeze": Spelling(_squeeze),
    "stack": Spelling(
        lambda R, c, *xs: R("stack", R.agreed(*[(x, range(x.ty.ndim)) for x in xs]), c.attrs["axis"])
    ),
    "strided_slice": Spelling(_slice, _is_plain_slice),
    "take": Spelling(_take, lambda c: c.attrs["batch_dims"] == 0),
    "tile": direct("tile", repeats="reps"),
    "transpose": direct("permute_dims", "axes"),
}
