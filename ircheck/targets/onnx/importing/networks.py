"""ONNX's matrix products and normalizations."""

import string
from collections.abc import Sequence

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.arithmetic import einsum, product
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, tensor_type
from ircheck.targets.kit.importing.formulas import add, divide, multiply, subtract
from ircheck.targets.kit.importing.shaping import flatten, sizes_of
from ircheck.targets.kit.importing.sized import SizedBlock, along, move_axis
from ircheck.targets.matmul import rank_of
from ircheck.targets.onnx.importing.site import Converter, Site, from_front
from ircheck.targets.onnx.importing.tensors import read_dtype

_EPSILON = 1e-5


def scaled(x: n.Expr, factor: float) -> n.Expr:
    if tensor_type(x).dtype not in FLOATS:
        if factor % 1:
            raise Unsupported("a product of integers with a fractional factor")
        return x if factor == 1 else multiply(x, as_dtype(number(int(factor)), tensor_type(x).dtype))
    return x if factor == 1 else multiply(x, factor)


def transposed(x: n.Expr, wanted: bool) -> n.Expr:
    return move_axis(x, -1, -2) if wanted and rank_of(x) > 1 else x


def gemm(site: Site) -> n.Expr:
    attrs, bias = site.attrs, site.get(2)
    turns = {"transpose_a": bool(attrs.get("transA")), "transpose_b": bool(attrs.get("transB"))}
    if site.rank == 2:
        result = op("nn.matmul", site[0], site[1], **turns)
    else:
        x, y = map(transposed, (site[0], site[1]), turns.values())
        result = product(site.block, x, y)
    result = scaled(result, attrs.get("alpha", 1))
    return add(result, scaled(bias, attrs.get("beta", 1))) if bias and attrs.get("beta", 1) else result


def _einsum(site: Site) -> n.Expr:
    """Letters that the equation does not use stand in for an ellipsis."""
    given, arrow, result = site.attrs["equation"].replace(" ", "").partition("->")
    spare = "".join(sorted(set(string.ascii_letters) - set(given)))
    terms = given.split(",")
    counts = [
        rank_of(x) - len(term.replace("...", "")) for x, term in zip(site.operands(), terms, strict=True)
    ]
    hidden = spare[: max(counts)]
    if not arrow:
        result = "..." + "".join(sorted(each for each in given if each.isalpha() and given.count(each) == 1))
    spelled = [
        term.replace("...", hidden[len(hidden) - count :]) for term, count in zip(terms, counts, strict=True)
    ]
    return einsum(site.block, f"{','.join(spelled)}->{result.replace('...', hidden)}", site.operands())


def widened(block: SizedBlock, x: n.Expr) -> n.Expr:
    """Statistics of 16-bit floats are taken in float32, and those of integers in float64."""
    is_narrow = tensor_type(x).dtype in ("float16", "bfloat16", "float32")
    return block.share(as_dtype(x, "float32" if is_narrow else "float64"))


def _moments(block: SizedBlock, x: n.Expr, axes: Sequence[int]) -> tuple[n.Expr, n.Expr]:
    mean = block.share(op("mean", x, axis=axes, keepdims=True))
    return mean, block.share(op("variance", x, mean, axis=axes, keepdims=True))


def _affine(x: n.Expr, dtype: str, scale: n.Expr, bias: n.Expr | None) -> n.Expr:
    result = multiply(as_dtype(x, dtype), as_dtype(scale, dtype))
    return add(result, as_dtype(bias, dtype)) if bias else result


def layer_norm(
    block: SizedBlock, x: n.Expr, scale: n.Expr, bias: n.Expr | None, axis: int, epsilon: float
) -> n.Expr:
    """Over all the axes from `axis` on."""
    found = tensor_type(x)
    lane = (found.shape[axis:], found.dtype)
    weights = [scale, bias or scale]
    if axis == rank_of(x) - 1 and all((each.shape, each.dtype) == lane for each in map(tensor_type, weights)):
        return op("nn.layer_norm", x, *weights, axis=-1, epsilon=epsilon, center=bias is not None)
    x = widened(block, x)
    mean, variance = _moments(block, x, list(range(axis, rank_of(x))))
    return _affine(divide(subtract(x, mean), op("sqrt", add(variance, epsilon))), found.dtype, scale, bias)


def rms_norm(block: SizedBlock, x: n.Expr, scale: n.Expr, axis: int, epsilon: float) -> n.Expr:
    x = widened(block, x)
    square = op("mean", multiply(x, x), axis=list(range(axis, rank_of(x))), keepdims=True)
    return _affine(divide(x, op("sqrt", add(square, epsilon))), tensor_type(scale).dtype, scale, None)


def lane_settings(site: Site) -> tuple[int, float]:
    """ONNX Runtime writes these operators in opsets that have no defaults for them."""
    return from_front(site.attrs.get("axis", -1), site.rank), site.attrs.get("epsilon", _EPSILON)


def _layer_normalization(site: Site) -> list[n.Expr]:
    axis, epsilon = lane_settings(site)
    result = layer_norm(site.block, site[0], site[1], site.get(2), axis, epsilon)
    if not (site.wants(1) or site.wants(2)):
        return [result]
    mean, variance = _moments(site.block, widened(site.block, site[0]), list(range(axis, site.rank)))
    stash = read_dtype(site.attrs.get("stash_type", 1))
    return [result, as_dtype(mean, stash), as_dtype(op("rsqrt", add(variance, epsilon)), stash)]


def _instance_normalization(site: Site) -> n.Expr:
    scale, bias = (along(site[index], 1, site.rank) for index in (1, 2))
    return layer_norm(site.block, site[0], scale, bias, 2, site.attrs["epsilon"])


def _batch_normalization(site: Site) -> list[n.Expr]:
    attrs, x = site.attrs, widened(site.block, site[0])
    if not attrs.get("spatial", 1) or (site.since < 14 and len(site.node.output) > 1):
        raise Unsupported("BatchNormalization that is not spatial, or that trains before opset 14")
    scale, bias, *stored = (as_dtype(site[index], tensor_type(x).dtype) for index in range(1, 5))
    used, moved = stored, []
    if attrs.get("training_mode"):
        used = [
            site.block.share(flatten(each)) for each in _moments(site.block, x, [0, *range(2, site.rank)])
        ]
        for old, new in zip(stored, used, strict=True):
            blend = add(multiply(old, attrs["momentum"]), multiply(new, 1 - attrs["momentum"]))
            moved.append(as_dtype(blend, tensor_type(site[3]).dtype))
    result = op("nn.batch_norm", x, scale, bias, *used, axis=1, epsilon=attrs["epsilon"])
    return [as_dtype(n.Projection(result, 0), site.dtype), *moved]


def _dropout(site: Site) -> list[n.Expr]:
    def is_zero(index: int) -> bool:
        value = site.constant(index)
        return value is not None and not value.any()

    if site.get(2) and not is_zero(2) and not (site.get(1) and is_zero(1)):
        raise Unsupported("Dropout that may be training, which is random")
    # Before opset 12 the mask of inference is left open.
    has_mask = site.since >= 12 and site.wants(1)
    return [site[0], *[site.block.full(number(True, "bool"), sizes_of(site[0])) for _ in range(has_mask)]]


NETWORKS: dict[str, Converter] = {
    "BatchNormalization": _batch_normalization,
    "Dropout": _dropout,
    "Einsum": _einsum,
    "Gemm": gemm,
    "InstanceNormalization": _instance_normalization,
    "LayerNormalization": _layer_normalization,
    "MatMul": lambda site: product(site.block, site[0], site[1]),
    "RMSNormalization": lambda site: rms_norm(site.block, site[0], site[1], *lane_settings(site)),
}
