"""Operators that reduce, scan or sort."""

from ircheck.ir import nodes as n
from ircheck.targets.kit.spelling import Spelling, on_floats, reduced_axes, tensor_of
from ircheck.targets.torch.spellings.code import Picker, converted, dtype_code, rank_of, template


def _axes(call: n.OpCall) -> list[int]:
    axes = reduced_axes(call)
    return list(range(rank_of(call.args[0]))) if axes is None else axes


def _over(call: n.OpCall, x: str, method: str, options: str = "") -> str:
    """To PyTorch an empty list of axes is all of them."""
    axes, keeps = _axes(call), call.attrs["keepdims"]
    if not axes:
        return f"{x}[None].{method}(0{options})"
    if call.attrs["axis"] is None and not keeps:
        return f"{x}.{method}({options.removeprefix(', ')})"
    return f"{x}.{method}({axes[0] if len(axes) == 1 else tuple(axes)}{', keepdim=True' * keeps}{options})"


def _over_one(call: n.OpCall, x: str, reduce: str) -> str:
    """For what takes a single axis: `reduce` is a template on the tensor and that axis."""
    axes, rank = _axes(call), rank_of(call.args[0])
    if len(axes) == 1:
        reduced = reduce.format(x, axes[0])
    else:
        reduced = reduce.format(f"merged({x}, {sorted(each % rank for each in axes)})", -1)
    kept = sorted(each % rank for each in axes) if call.attrs["keepdims"] else []
    return reduced + "".join(f".unsqueeze({each})" for each in kept)


def _own_dtype(call: n.OpCall) -> str:
    """Integers would widen to int64."""
    return "" if on_floats(call) else f", dtype={dtype_code(call)}"


def _count(call: n.OpCall, x: str) -> str:
    return f"({' * '.join(f'{x}.shape[{axis}]' for axis in _axes(call)) or 1})"


def _sum(picker: Picker, call: n.OpCall, x: str) -> str:
    if on_floats(call) or picker.pick("sum", True, False):
        return _over(call, x, "sum", _own_dtype(call))
    return f"{_over(call, x, 'sum')}.to({dtype_code(call)})"


def _mean(picker: Picker, call: n.OpCall, x: str) -> str:
    if on_floats(call):
        return _over(call, x, "mean")
    total = _over(call, x, "sum", _own_dtype(call))
    return f"torch.div({total}.long(), {_count(call, x)}, rounding_mode='trunc').to({dtype_code(call)})"


def _extreme(name: str) -> Spelling:
    def write(picker: Picker, call: n.OpCall, x: str) -> str:
        way = picker.pick(
            name,
            *[""] * 3,
            f"{{}}.{name}({{}}).values",
            f"{{}}.aminmax(dim={{}}).{name}",
            f"{{0}}.cum{name}({{1}}).values.select({{1}}, -1)",
        )
        return _over_one(call, x, way) if way else _over(call, x, f"a{name}")

    return Spelling(write, theirs=f"{name} a{name}")


def _quantifier(picker: Picker, call: n.OpCall, x: str) -> str:
    if call.op == "any":
        counted = (_over(call, x, "sum", ", dtype=torch.bool"), f"({_over(call, x, 'sum')} > 0)")
    else:
        counted = (
            _over_one(call, x, "{}.prod({}).bool()"),
            _over_one(call, x, "((~{}).count_nonzero({}) == 0)"),
        )
    return picker.pick(call.op, *[_over(call, x, call.op)] * 2, *counted)


def _position(name: str) -> Spelling:
    def write(picker: Picker, call: n.OpCall, x: str) -> str:
        x += ".byte()" * (tensor_of(call.args[0]).dtype == "bool")
        is_whole = len(_axes(call)) == rank_of(call.args[0]) and not call.attrs["select_last_index"]
        if is_whole and picker.pick("whole", False, True, True):
            return f"{x}.{name}(keepdim={call.attrs['keepdims']}).int()"
        first = picker.pick(name, f"{{0}}.{name}({{1}})", f"{{0}}.{name[3:]}({{1}}).indices")
        last = f"({{0}}.shape[{{1}}] - 1 - {{0}}.flip({{1}}).{name}({{1}}))"
        return _over_one(call, x, last if call.attrs["select_last_index"] else first) + ".int()"

    return Spelling(write)


def _variance(picker: Picker, call: n.OpCall, x: str, mean: str) -> str:
    squares = picker.pick("variance", f"({x} - {mean}).square()", f"(({x} - {mean}) ** 2)")
    if call.attrs["unbiased"]:
        return f"({_over(call, squares, 'sum')} / ({_count(call, x)} - 1))"
    return _over(call, squares, "mean")


def _cumsum(picker: Picker, call: n.OpCall, x: str) -> str:
    x, axis = converted(x, call.args[0], call), call.attrs["axis"]
    x, axis = (f"{x}.flatten()", 0) if axis is None else (x, axis)
    dtype = dtype_code(call)
    sums = x + picker.pick(
        "cumsum",
        f".cumsum({axis}, dtype={dtype})",
        f".cumsum({axis}).to({dtype})",
        f".clone().cumsum_({axis})",
    )
    return f"shifted({sums}, {axis})" if call.attrs["exclusive"] else sums


def _order(call: n.OpCall) -> str:
    return f"dim={call.attrs['axis']}, descending={not call.attrs['is_ascend']}, stable=True"


def _topk(picker: Picker, call: n.OpCall, x: str) -> str:
    """PyTorch's own may give any of the indices that tie."""
    axis, k, wanted = call.attrs["axis"], call.attrs["k"], call.attrs["ret_type"]
    count = k if k > 0 else f"{x}.shape[{axis}]"
    values = f"torch.topk({x}, {count}, {axis}, largest={not call.attrs['is_ascend']}).values"
    indices = f"torch.argsort({x}, {_order(call)}).narrow({axis}, 0, {count}).to(torch.{call.attrs['dtype']})"
    return {"values": values, "indices": indices, "both": f"({values}, {indices})"}[wanted]


REDUCTIONS: dict[str, Spelling] = {
    **{name: Spelling(_quantifier) for name in ("all", "any")},
    **{name: _extreme(name) for name in ("max", "min")},
    **{name: _position(name) for name in ("argmax", "argmin")},
    "sum": Spelling(_sum),
    "prod": Spelling(lambda picker, c, x: _over_one(c, x, f"{{}}.prod({{}}{_own_dtype(c)})")),
    "mean": Spelling(_mean),
    "variance": Spelling(_variance, theirs="square"),
    "collapse_sum_like": template("{0}.sum_to_size({1}.shape).to({T})", theirs="sum_to_size"),
    "cumsum": Spelling(_cumsum, lambda c: tensor_of(c).dtype != "bool"),
    "sort": Spelling(lambda picker, c, x: f"torch.sort({x}, {_order(c)}).values"),
    "argsort": Spelling(lambda picker, c, x: f"torch.argsort({x}, {_order(c)}).to({dtype_code(c)})"),
    "topk": Spelling(_topk),
    "argwhere": template("torch.argwhere({0}).int()", "{0}.nonzero().int()", theirs="argwhere nonzero"),
    # PyTorch keeps NaNs apart, and always sorts.
    "unique": Spelling(
        lambda picker, c, x: f"unique({x})" + "[:4]" * (not c.attrs["return_counts"]),
        lambda c: c.attrs["sorted"] and not on_floats(c),
    ),
}
