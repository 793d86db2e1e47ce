"""Operators that reduce axes."""

from __future__ import annotations

import string
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ircheck.ir.dims import Dim, dim_product
from ircheck.ir.dtypes import FLOATS, ITEM_BYTES
from ircheck.ir.nodes import OpCall
from ircheck.targets.kit.spelling import Spelling, reduced_axes, tensor_of
from ircheck.targets.onnx.spellings.sizes import flattened, is_static, reshaped, scalar, sizes_of, transposed
from ircheck.targets.onnx.spellings.tensor import Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

_GLOBAL_POOLS = {"ReduceMean": "GlobalAveragePool", "ReduceMax": "GlobalMaxPool"}
_BOOLEAN_EXTREMES = 20


def axes_of(call: OpCall) -> list[int]:
    axes = reduced_axes(call)
    return list(range(len(tensor_of(call.args[0]).shape))) if axes is None else axes


def reduced(W: Writer, op: str, x: Tensor, axes: Sequence[int], rank: int, keepdims: bool) -> Tensor:
    """With no axes, ONNX reduces them all, unless it is told to do nothing."""
    if not axes and rank:
        if not W.has(op, name="noop_with_empty_axes"):
            return W("Identity", x)
        return W(
            op, x, axes=[] if W.chance("empty axes") else None, keepdims=keepdims, noop_with_empty_axes=1
        )
    if keepdims and axes and W.chance("Unsqueeze", 0.1):
        return W(
            "Unsqueeze", reduced(W, op, x, axes, rank, False), axes=[W.axis(each, rank) for each in axes]
        )
    absent = not axes or (len(axes) == rank and W.chance("absent axes", 0.6))
    if absent:
        return W(op, x, keepdims=keepdims)
    noop = W.ignored(1) if W.has(op, name="noop_with_empty_axes") else None
    return W(op, x, axes=[W.axis(each, rank) for each in axes], keepdims=keepdims, noop_with_empty_axes=noop)


def reduced_like(W: Writer, op: str, call: OpCall, x: Tensor) -> Tensor:
    """Over the axes of this call."""
    shape, axes, keepdims = tensor_of(call.args[0]).shape, axes_of(call), call.attrs["keepdims"]
    rank = len(shape)
    spatial = rank > 2 and sorted(each % rank for each in axes) == list(range(2, rank)) and 0 not in shape
    if spatial and op in _GLOBAL_POOLS and keepdims and W.may(_GLOBAL_POOLS[op], x.dtype):
        return W(_GLOBAL_POOLS[op], x)
    if op == "ReduceSum" and axes and not keepdims and W.may("Einsum", x.dtype, 0.08):
        letters = string.ascii_lowercase[:rank]
        kept = "".join(each for at, each in enumerate(letters) if at not in axes and at - rank not in axes)
        return W("Einsum", x, equation=f"{letters}->{kept}")
    return reduced(W, op, x, axes, rank, keepdims)


def _count(W: Writer, call: OpCall, x: Tensor) -> Dim:
    sizes = sizes_of(W, x)
    return dim_product([sizes[each] for each in axes_of(call)])


def _plain(op: str) -> Spelling:
    return Spelling(lambda W, call, x: reduced_like(W, op, call, x), theirs=op)


def _can_multiply(call: OpCall) -> bool:
    """Narrow integers are multiplied as int32, where ONNX does not say that they wrap."""
    x = tensor_of(call.args[0])
    count = dim_product([x.shape[each] for each in axes_of(call)])
    return (
        x.dtype in FLOATS
        or ITEM_BYTES[x.dtype] > 2
        or (isinstance(count, int) and count * ITEM_BYTES[x.dtype] < 4)
    )


def _mean(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    """ONNX does not say how a mean of integers is rounded."""
    if x.dtype in FLOATS:
        return reduced_like(W, "ReduceMean", call, x)
    return W("Div", reduced_like(W, "ReduceSum", call, x), scalar(W, _count(W, call, x), x.dtype))


def _any(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    every = call.op in ("all", "min")
    if W.opset >= _BOOLEAN_EXTREMES:
        return reduced_like(W, "ReduceMin" if every else "ReduceMax", call, x)
    some = reduced_like(W, "ReduceSum", call, W("Not", x) if every else x)
    return W("Not", some) if every else some


def _extreme(op: str) -> Spelling:
    return Spelling(
        lambda W, c, x: _any(W, c, x) if x.dtype == "bool" else reduced_like(W, op, c, x), theirs=op
    )


def squared(W: Writer, x: Tensor) -> Tensor:
    return W("Mul", x, x) if W.chance("square by product", 0.3) else W("Pow", x, 2)


def _variance(W: Writer, call: OpCall, x: Tensor, mean: Tensor) -> Tensor:
    squares = squared(W, W("Sub", x, mean))
    if not call.attrs["unbiased"]:
        return reduced_like(W, "ReduceMean", call, squares)
    return W("Div", reduced_like(W, "ReduceSum", call, squares), scalar(W, _count(W, call, x) - 1, x.dtype))


def _position(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    op, axes, keepdims = "ArgMax" if call.op == "argmax" else "ArgMin", axes_of(call), call.attrs["keepdims"]
    last = call.attrs["select_last_index"] or None
    if len(axes) == 1:
        # An old `Hardmax` works on all the axes from `axis` on.
        alone = W.opset >= 13 or axes[0] % x.rank == x.rank - 1
        if op == "ArgMax" and alone and not last and x.dtype == "float32" and W.chance("Hardmax", 0.15):
            x = replace(W("Hardmax", x, axis=W.axis(axes[0], x.rank)), shape=x.shape)
        return W.cast(
            W(op, x, axis=W.axis(axes[0], x.rank), keepdims=keepdims, select_last_index=last), "int32"
        )
    axes, sizes = sorted(each % x.rank for each in axes), sizes_of(W, x)
    kept = [each for each in range(x.rank) if each not in axes]
    rows = reshaped(W, transposed(W, x, kept + axes), [*[sizes[each] for each in kept], _count(W, call, x)])
    found = W.cast(W(op, rows, axis=len(kept), keepdims=0, select_last_index=last), "int32")
    return W("Unsqueeze", found, axes=axes) if keepdims and axes else found


def scanned_sum(W: Writer, x: Tensor, axis: int, exclusive: bool, backwards: bool = False) -> Tensor | None:
    """At times, a running sum is a `Scan`."""
    if not (is_static(x.shape) and all(x.shape) and W.opset > 10 and W.chance("Scan", 0.3)):
        return None

    def step(total: Tensor, term: Tensor) -> list[Tensor]:
        more = W("Add", total, term)
        return [more, W("Identity", total if exclusive else more)]

    rest: Any = [each for at, each in enumerate(x.shape) if at != axis % x.rank]
    lists = {f"scan_{end}_axes": [W.axis(axis, x.rank)] for end in ("input", "output")}
    lists |= {f"scan_{end}_directions": [1] for end in ("input", "output") if backwards}
    return W.scan(W.constant(np.zeros(rest), x.dtype), x, step, **lists)


def _cumsum(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    axis = call.attrs["axis"]
    terms = W.cast(flattened(W, x) if axis is None else x, tensor_of(call).dtype)
    if axis is not None and terms is x and (sums := scanned_sum(W, x, axis, call.attrs["exclusive"])):
        return sums
    along = W.constant(0 if axis is None else W.axis(axis, x.rank), W.one_of("axis", ("int64", "int32")))
    return W("CumSum", terms, along, exclusive=call.attrs["exclusive"])


def _collapse(W: Writer, call: OpCall, x: Tensor, like: Tensor) -> Tensor:
    added = x.rank - like.rank
    stretched = [at for at, each in enumerate(like.shape, added) if each == 1]
    summed = reduced(W, "ReduceSum", x, stretched, x.rank, True)
    return reduced(W, "ReduceSum", summed, range(added), x.rank, False) if added else summed


def _can_collapse(call: OpCall) -> bool:
    """The axes to sum have to be known."""
    return is_static(tensor_of(call.args[1]).shape)


REDUCTIONS: dict[str, Spelling] = {
    **dict.fromkeys(("all", "any"), Spelling(_any)),
    "argmax": Spelling(_position, theirs="ArgMax"),
    "argmin": Spelling(_position, theirs="ArgMin"),
    "collapse_sum_like": Spelling(_collapse, _can_collapse),
    "cumsum": Spelling(_cumsum, theirs="CumSum"),
    "max": _extreme("ReduceMax"),
    "mean": Spelling(_mean, theirs="ReduceMean GlobalAveragePool"),
    "min": _extreme("ReduceMin"),
    "prod": replace(_plain("ReduceProd"), when=_can_multiply),
    "sum": _plain("ReduceSum"),
    "variance": Spelling(_variance),
}
