"""ONNX's operators that reduce, accumulate or order along axes."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE
from ircheck.ops import OPERATORS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, entry, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import add, divide, equal, multiply, power, subtract, where
from ircheck.targets.kit.importing.shaping import count_up, flatten, sizes_of
from ircheck.targets.kit.importing.sized import SizedBlock, along, merge_axes
from ircheck.targets.matmul import rank_of
from ircheck.targets.onnx.importing.networks import widened
from ircheck.targets.onnx.importing.site import Converter, Site, fields, length_of

# Reduces x, which may be used many times, along some axes, and keeps them or not.
Reduction: TypeAlias = Callable[[SizedBlock, n.Expr, Sequence[int], bool], n.Expr]


def _plain(name: str) -> Reduction:
    return lambda block, x, axes, keep: op(name, x, axis=axes, keepdims=keep) if axes else x


_sum = _plain("sum")


def _in_floats(x: n.Expr) -> n.Expr:
    return x if tensor_type(x).dtype in FLOATS else as_dtype(x, "float64")


def _norm(order: int) -> Reduction:
    def reduce(block: SizedBlock, x: n.Expr, axes: Sequence[int], keep: bool) -> n.Expr:
        if order == 1:
            return _sum(block, op("abs", x), axes, keep)
        x = block.share(_in_floats(x))
        if order == 2:
            return op("sqrt", _sum(block, multiply(x, x), axes, keep))
        return power(_sum(block, power(op("abs", x), order), axes, keep), 1 / order)

    return reduce


def _log_sum_exp(block: SizedBlock, x: n.Expr, axes: Sequence[int], keep: bool) -> n.Expr:
    x = widened(block, x)
    top = block.share(_plain("max")(block, x, axes, True))
    top = block.share(where(op("isfinite", top), top, 0))
    result = add(op("log", _sum(block, op("exp", subtract(x, top)), axes, True)), top)
    return result if keep else op("squeeze", result, axis=axes)


_REDUCTIONS: dict[str, Reduction] = {
    "ReduceL1": _norm(1),
    "ReduceL2": _norm(2),
    "ReduceLogSum": lambda block, x, axes, keep: op("log", _in_floats(_sum(block, x, axes, keep))),
    "ReduceLogSumExp": _log_sum_exp,
    "ReduceMax": _plain("max"),
    "ReduceMean": _plain("mean"),
    "ReduceMin": _plain("min"),
    "ReduceProd": _plain("prod"),
    "ReduceSum": _sum,
    "ReduceSumSquare": lambda block, x, axes, keep: _sum(block, multiply(x, x), axes, keep),
}


def _reduction(reduce: Reduction) -> Converter:
    def converter(site: Site) -> n.Expr:
        def build(block: SizedBlock, axes: Sequence[int]) -> n.Expr:
            return as_dtype(
                reduce(block, site[0], sorted(set(axes)), bool(site.attrs["keepdims"])), site.dtype
            )

        axes = site.listed("axes", 1)
        if axes is not None and length_of(axes):
            return site.for_axes(axes, site.rank, build)
        return build(site.block, () if site.attrs.get("noop_with_empty_axes") else range(site.rank))

    return converter


def _over_space(site: Site, reduce: Reduction) -> n.Expr:
    return reduce(site.block, site[0], list(range(2, site.rank)), True)


def _lp_normalization(site: Site) -> n.Expr:
    norm = site.block.share(_norm(site.attrs["p"])(site.block, site[0], [site.axis], True))
    return divide(site[0], where(equal(norm, 0), 1, norm))


def _position(name: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        keep, last = bool(site.attrs["keepdims"]), bool(site.attrs.get("select_last_index"))
        return as_dtype(op(name, site[0], axis=[site.axis], keepdims=keep, select_last_index=last), "int64")

    return converter


def _cumsum(site: Site) -> n.Expr:
    def build(block: SizedBlock, axes: Sequence[int]) -> n.Expr:
        def turned(x: n.Expr) -> n.Expr:
            return op("reverse", x, axis=axes[0]) if site.attrs["reverse"] else x

        return turned(op("cumsum", turned(site[0]), axis=axes[0], exclusive=bool(site.attrs["exclusive"])))

    return site.for_axes(site[1], site.rank, build)


def _hardmax(block: SizedBlock, x: n.Expr, axis: int) -> n.Expr:
    x = block.share(x)
    places = along(block.count_up(size_of(x, axis)), axis, rank_of(x))
    first = as_dtype(op("argmax", x, axis=[axis], keepdims=True), "int64")
    return as_dtype(equal(places, first), tensor_type(x).dtype)


def _in_lanes(apply: Callable[[SizedBlock, n.Expr, int], n.Expr]) -> Converter:
    """Before opset 13, a lane is all the axes from `axis` on."""

    def converter(site: Site) -> n.Expr:
        block, axis = site.block, site.axis
        if site.since >= 13:
            return apply(block, site[0], axis)
        lanes = apply(block, merge_axes(site[0], axis, site.rank), axis)
        return block.split_axis(lanes, axis, sizes_of(site[0])[axis:])

    return converter


def _sortable(x: n.Expr, operator: str) -> n.Expr:
    """x, or int64s in the same order."""
    dtype = tensor_type(x).dtype
    if dtype in OPERATORS[operator].dtypes:
        return x
    if dtype == "uint64":
        x = op("bitwise_xor", x, number(-INTEGER_RANGE["int64"][0], dtype))
    return as_dtype(x, "int64")


def _top_k(site: Site) -> list[n.Expr]:
    x, axis, rising = site[0], site.axis, not site.attrs.get("largest", 1)
    count = number(site.attrs["k"]) if "k" in site.attrs else site.scalar(1)
    k = int(count.value) if isinstance(count, n.Constant) else 0
    if not site.attrs.get("sorted", 1) and k != 1:
        raise Unsupported("TopK whose order is left open")
    if k > 0 and site.dtype in OPERATORS["topk"].dtypes:
        return fields(site.block, op("topk", x, k=k, axis=axis, is_ascend=rising, dtype="int64"), 2)
    order = op("argsort", _sortable(x, "argsort"), axis=axis, is_ascend=rising, dtype="int64")
    indices = site.block.share(op("take", order, site.block.count_up(count), axis=axis, mode="fast"))
    return [op("gather", x, indices, axis=axis), indices]


def _unique(site: Site) -> list[n.Expr]:
    """Ours pads its results to the operand's length, and says how many entries count."""
    if "axis" in site.attrs and site.rank != 1:
        raise Unsupported("Unique along an axis")
    x = site.block.share(flatten(site[0]))
    found = op("unique", _sortable(x, "unique"), sorted=bool(site.attrs["sorted"]), return_counts=True)
    _, first, inverse, count, counts = fields(site.block, found, 5)
    entries = site.block.share(count_up(as_dtype(entry(count, 0), "int64")))
    first, counts = (site.block.share(op("take", each, entries, axis=0)) for each in (first, counts))
    return [op("take", x, first, axis=0), *[as_dtype(each, "int64") for each in (first, inverse, counts)]]


REDUCTIONS: dict[str, Converter] = {
    **{name: _reduction(reduce) for name, reduce in _REDUCTIONS.items()},
    "ArgMax": _position("argmax"),
    "ArgMin": _position("argmin"),
    "CumSum": _cumsum,
    "GlobalAveragePool": lambda site: _over_space(site, _plain("mean")),
    "GlobalLpPool": lambda site: _over_space(site, _norm(site.attrs["p"])),
    "GlobalMaxPool": lambda site: _over_space(site, _plain("max")),
    "Hardmax": _in_lanes(_hardmax),
    "LogSoftmax": _in_lanes(lambda block, x, axis: op("nn.log_softmax", x, axis=axis)),
    "LpNormalization": _lp_normalization,
    "Softmax": _in_lanes(lambda block, x, axis: op("nn.softmax", x, axis=axis)),
    "TopK": _top_k,
    "Unique": _unique,
}
