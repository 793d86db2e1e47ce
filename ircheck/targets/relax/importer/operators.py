"""Every Relax operator that can be imported, with the meaning that Relax gives it."""

import math

from tvm import relax

from ircheck.ir import nodes as n
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.arithmetic import round_to_even
from ircheck.targets.kit.importing.expressions import as_dtype, entry, number, op, tensor_type
from ircheck.targets.kit.importing.formulas import add, divide, equal, less, multiply, where
from ircheck.targets.kit.importing.shaping import count_up, expand, flatten
from ircheck.targets.relax.importer.images import IMAGES
from ircheck.targets.relax.importer.networks import NETWORKS
from ircheck.targets.relax.importer.shaping import SHAPING
from ircheck.targets.relax.importer.site import Converter, Site

_SAME = (
    "abs", "add", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "ceil", "collapse_sum_like",
    "cos", "divide", "equal", "erf", "exp", "floor", "floor_divide", "floor_mod", "greater", "greater_equal",
    "isfinite", "isinf", "isnan", "left_shift", "less", "less_equal", "log", "logical_and", "logical_not",
    "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply", "negative", "nn.relu", "not_equal",
    "power", "right_shift", "rsqrt", "sigmoid", "sign", "sin", "sqrt", "subtract", "tan", "tanh", "trunc",
    "where", "acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "sinh",
)  # fmt: skip
_IDENTITIES = (
    "builtin.stop_lift_params", "grad.end_checkpoint", "grad.no_grad", "grad.start_checkpoint",
    "hint_on_device", "shape_to_tensor", "to_vdevice",
)  # fmt: skip
_ON_BOOL = {"sum": "any", "prod": "all"}


def _same(name: str) -> Converter:
    return lambda site: op(name, *site.operands())


def _clip(site: Site) -> n.Expr:
    low, high = site.constant(1), site.constant(2)
    if low is not None and high is not None:
        return op("clip", site[0], a_min=low, a_max=high)
    return op("maximum", op("minimum", site[0], as_dtype(site[2], site.dtype)), as_dtype(site[1], site.dtype))


def _atan2(site: Site) -> n.Expr:
    """A zero's sign chooses the side. Its reciprocal shows that, and is a hazard only then."""
    y, x = site[0], site[1]
    left, below = (less(divide(1, each), 0) for each in (x, y))
    angle = op("atan", where(equal(y, 0), y, divide(y, x)))
    return where(left, add(angle, multiply(where(below, number(-1, site.dtype), 1), math.pi)), angle)


def _reduction(name: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        own = _ON_BOOL.get(name, name) if site.dtype == "bool" else name
        return op(own, site[0], axis=site.ints("axis"), keepdims=site.attrs.keepdims)

    return converter


def _variance(site: Site) -> n.Expr:
    axes = site.ints("axis")
    mean = op("mean", site[0], axis=axes, keepdims=True)
    return op("variance", site[0], mean, axis=axes, keepdims=site.attrs.keepdims)


def _position(name: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        axes = None if site.attrs.axis is None else [int(site.attrs.axis)]
        return as_dtype(op(name, site[0], axis=axes, keepdims=site.attrs.keepdims), "int64")

    return converter


def _cumsum(site: Site) -> n.Expr:
    return op(
        "cumsum", site[0], axis=site.attrs.axis, dtype=site.dtype_attr(), exclusive=site.attrs.exclusive
    )


def _argsort(site: Site) -> n.Expr:
    order = op("argsort", site[0], axis=site.attrs.axis, is_ascend=not site.attrs.descending, dtype="int32")
    return as_dtype(order, site.dtype_attr() or "int32")


def _topk(site: Site) -> n.Expr:
    attrs, dtype = site.attrs, site.dtype_attr() or "int32"
    how = {"k": attrs.k, "axis": attrs.axis, "ret_type": str(attrs.ret_type), "is_ascend": not attrs.largest}
    return op("topk", site[0], dtype=dtype, **how)


def _unique(site: Site) -> n.Expr:
    """Ours pads its results to the operand's length, and says how many entries count."""
    flags = [site.constant(index) for index in range(1, 5)]
    if None in flags or (len(site.args) > 5 and site.rank != 1):
        raise Unsupported("unique along an axis, or with flags that only the run knows")
    found = site.scope.share(op("unique", flatten(site[0]), sorted=flags[0], return_counts=True))
    entries = site.scope.share(count_up(as_dtype(entry(n.Projection(found, 3), 0), "int64")))
    values, first, counts = [op("take", n.Projection(found, at), entries, axis=0) for at in (0, 1, 4)]
    extras = zip((first, n.Projection(found, 2), counts), flags[1:], strict=True)
    asked = [as_dtype(each, "int64") for each, wanted in extras if wanted]
    return n.Tuple((values, *asked)) if asked else values


def _per_channel(site: Site, index: int, dtype: str) -> n.Expr:
    value = as_dtype(site[index], dtype)
    return (
        expand(value, 1, site.rank - 1 - site.attrs.axis % site.rank) if tensor_type(value).shape else value
    )


def _quantize(site: Site) -> n.Expr:
    scaled = round_to_even(site.scope, op("divide", site[0], _per_channel(site, 1, site.dtype)))
    return op(
        "cast", op("add", scaled, _per_channel(site, 2, site.dtype)), dtype=site.dtype_attr("out_dtype")
    )


def _dequantize(site: Site) -> n.Expr:
    scale, zero_point = as_dtype(site[1], "float32"), as_dtype(site[2], "int32")
    dtype = site.dtype_attr("out_dtype")
    return op("qnn.dequantize", site[0], scale, zero_point, out_dtype=dtype, axis=site.attrs.axis)


def _print(site: Site) -> n.Expr:
    """The first argument is the format."""
    shown = site.operands()[1:]
    site.scope.bind(op("debug", shown[0] if len(shown) == 1 else n.Tuple(tuple(shown))), "_")
    return n.Tuple(())


def _assert(site: Site) -> n.Expr:
    site.scope.require(site[0])
    return n.Tuple(())


def _call_pure_packed(site: Site) -> n.Expr:
    callee = site.args[0]
    if not isinstance(callee, relax.ExternFunc) or callee.global_symbol != "vm.builtin.tensor_to_shape":
        raise Unsupported("a call of an external function")
    return as_dtype(site[1], "int64")


CONVERTERS: dict[str, Converter] = {
    **{name: _same(name) for name in _SAME},
    **dict.fromkeys(_IDENTITIES, lambda site: site[0]),
    **{name: _reduction(name) for name in ("max", "mean", "min", "prod", "sum")},
    **SHAPING,
    **NETWORKS,
    **IMAGES,
    "argmax": _position("argmax"),
    "argmin": _position("argmin"),
    "argsort": _argsort,
    "assert_op": _assert,
    "astype": lambda site: op("cast", site[0], dtype=site.dtype_attr()),
    "atan2": _atan2,
    "call_pure_packed": _call_pure_packed,
    "clip": _clip,
    "cumsum": _cumsum,
    "dequantize": _dequantize,
    "ewise_fma": lambda site: op("add", op("multiply", site[0], site[1]), site[2]),
    "log_add_exp": lambda site: op("log", add(op("exp", site[0]), op("exp", site[1]))),
    "nonzero": lambda site: as_dtype(op("transpose", op("argwhere", site[0])), "int64"),
    "null_value": lambda site: n.Tuple(()),
    "print": _print,
    "quantize": _quantize,
    "round": lambda site: round_to_even(site.scope, site[0]),
    "sort": lambda site: op("sort", site[0], axis=site.attrs.axis, is_ascend=not site.attrs.descending),
    "square": lambda site: op("multiply", site[0], site[0]),
    "std": lambda site: op("sqrt", _variance(site)),
    "topk": _topk,
    "unique": _unique,
    "variance": _variance,
    "wrap_param": lambda site: as_dtype(site[0], site.dtype_attr() or site.dtype),
}
