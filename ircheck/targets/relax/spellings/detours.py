"""Spellings of calls that are never generated for Relax, but that an imported module may hold."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ircheck.ir import nodes as n
from ircheck.ops.families.reshaping import COPY, COPY_REST, INFER, MERGE, SPLIT
from ircheck.targets.kit.spelling import Spelling, Spellings, constant_in, direct, tensor_of

if TYPE_CHECKING:
    from ircheck.targets.relax.writer import Expr, Writer


def _cropping_pad(R: Writer, call: n.OpCall, x: Expr, _: Expr) -> Expr:
    pairs = call.attrs["pad_width"]
    widths = [max(width, 0) for pair in pairs for width in pair]
    x = R("nn.pad", x, widths, "constant", float(constant_in(call.args[1])))
    ends = [size + min(after, 0) for size, (_, after) in zip(R.sizes(x), pairs, strict=True)]
    return R("strided_slice", x, list(range(len(pairs))), [max(-before, 0) for before, _ in pairs], ends)


def _pads_with_a_constant(call: n.OpCall) -> bool:
    is_exact = constant_in(call.args[1]) is not None and tensor_of(call.args[1]).dtype != "int64"
    return call.attrs["pad_mode"] == "constant" and (is_exact or constant_in(call.args[1]) == 0)


def _coded_reshape(R: Writer, call: n.OpCall, x: Expr) -> Expr:
    """A static shape, or only the codes that merge and split axes, with no plain size or inferred one."""
    if _is_static(call):
        return R.reshaped(x, tensor_of(call).shape)
    old, codes, new = R.sizes(x), list(call.attrs["newshape"]), list[Any]()
    while codes:
        code = codes.pop(0)
        if code == COPY_REST:
            new, old = new + old, []
        elif code == SPLIT:
            size, first, second = old.pop(0), codes.pop(0), codes.pop(0)
            new += [size // second if first == INFER else first, size // first if second == INFER else second]
        else:
            new.append(old.pop(0) * old.pop(0) if code == MERGE else old.pop(0))
    return R.reshaped(x, new)


def _is_static(call: n.OpCall) -> bool:
    return all(isinstance(dim, int) for dim in tensor_of(call).shape)


def _only_regroups(call: n.OpCall) -> bool:
    codes = list(call.attrs["newshape"])
    while SPLIT in codes:
        del codes[codes.index(SPLIT) : codes.index(SPLIT) + 3]
    return not call.attrs["allowzero"] and set(codes) <= {COPY, COPY_REST, MERGE}


def _arange(R: Writer, call: n.OpCall, start: Expr, stop: Expr, step: Expr) -> Expr:
    count = R("negative", R("floor_divide", R("subtract", start, stop), step))
    [length] = R.shape_in(R("reshape", R("maximum", count, R.constant(0, "int64")), [1]))
    return R("add", start, R("multiply", R("arange", 0, length, 1, "int64"), step))


def _scatter(R: Writer, call: n.OpCall, *operands: Expr) -> Expr:
    x, (places, updates) = operands[0], R.broadcast(*operands[1:])
    return R("scatter_elements", x, places, updates, call.attrs["axis"], call.attrs["reduction"])


def _take(R: Writer, call: n.OpCall, x: Expr, places: Expr) -> Expr:
    return R("gather_nd", x, R("expand_dims", R.astype(places, "int64"), -1), call.attrs["axis"])


DETOURS = Spellings({
    **{name: direct(name) for name in ("acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "sinh")},
    "arange": Spelling(_arange, lambda c: {tensor_of(x).dtype for x in (c, *c.args)} == {"int64"}),
    "dyn.reshape": Spelling(
        lambda R, c, x, sizes: R("reshape", x, R.shape_in(sizes)), lambda c: c.attrs["allowzero"]
    ),
    "nn.pad": Spelling(_cropping_pad, _pads_with_a_constant),
    "reshape": Spelling(_coded_reshape, lambda c: _is_static(c) or _only_regroups(c)),
    "scatter_elements": Spelling(_scatter),
    "take": Spelling(_take, lambda c: c.attrs["mode"] == "fast" and c.attrs["axis"] == c.attrs["batch_dims"]),
})  # fmt: skip
