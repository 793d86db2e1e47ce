"""Relax's matrix products, attention, norms and activations, in terms of ours."""

from collections.abc import Sequence

from ircheck.ir import nodes as n
from ircheck.targets.activations import ACTIVATIONS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.arithmetic import einsum, product
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import (
    add,
    divide,
    less,
    maximum,
    minimum,
    multiply,
    subtract,
    where,
)
from ircheck.targets.kit.importing.shaping import expand
from ircheck.targets.kit.importing.sized import merge_axes
from ircheck.targets.relax.importer.site import Converter, Site

# The score of what attention may not look at. An infinity would be a hazard on every input.
_MASKED, _MASKED_HALF = -1e30, -6e4
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _moments(site: Site, x: n.Expr, axes: Sequence[int]) -> tuple[n.Expr, n.Expr]:
    mean = site.scope.share(op("mean", x, axis=axes, keepdims=True))
    return mean, op("variance", x, mean, axis=axes, keepdims=True)


def _over_root(site: Site, x: n.Expr, square: n.Expr) -> n.Expr:
    return op("divide", x, op("sqrt", op("add", square, number(site.attrs.epsilon, site.dtype))))


def _batch_norm(site: Site) -> n.Expr:
    attrs, (x, gamma, beta, *moving) = site.attrs, [site[index] for index in range(5)]
    flags = {each: getattr(attrs, each) for each in ("axis", "epsilon", "center", "scale")}
    if not attrs.training:
        return op("nn.batch_norm", x, gamma, beta, *moving, **flags)
    others = [axis for axis in range(site.rank) if axis != attrs.axis % site.rank]
    own = [site.scope.share(op("reshape", each, newshape=(-1,))) for each in _moments(site, x, others)]
    kept, taken = (number(share, site.dtype) for share in (1 - attrs.momentum, attrs.momentum))
    pairs = zip(moving, own, strict=True)
    moved = [op("add", op("multiply", kept, old), op("multiply", taken, new)) for old, new in pairs]
    return n.Tuple((n.Projection(op("nn.batch_norm", x, gamma, beta, *own, **flags), 0), *moved))


def _along(site: Site, weight: n.Expr, axes: Sequence[int]) -> n.Expr:
    """`weight`, whose axes are these of the first argument, in a shape that broadcasts against it."""
    axes = [axis % site.rank for axis in axes]
    if axes != sorted(axes):
        weight = op("transpose", weight, axes=[axes.index(axis) for axis in sorted(axes)])
    for axis in range(min(axes), site.rank):
        weight = weight if axis in axes else expand(weight, axis - min(axes))
    return weight


def _layer_norm(site: Site) -> n.Expr:
    attrs, axes = site.attrs, site.ints("axes") or ()
    if len(axes) == 1:
        flags = {each: getattr(attrs, each) for each in ("epsilon", "center", "scale")}
        return op("nn.layer_norm", *site.operands(), axis=axes[0], **flags)
    return _scaled(site, _standardized(site, site[0], axes), axes)


def _standardized(site: Site, x: n.Expr, axes: Sequence[int]) -> n.Expr:
    mean, variance = _moments(site, x, axes)
    return _over_root(site, subtract(x, mean), variance)


def _scaled(site: Site, x: n.Expr, axes: Sequence[int]) -> n.Expr:
    x = multiply(x, _along(site, site[1], axes)) if site.attrs.scale else x
    return add(x, _along(site, site[2], axes)) if site.attrs.center else x


def _instance_norm(site: Site) -> n.Expr:
    return _scaled(site, _standardized(site, site[0], site.ints("axes") or ()), [site.attrs.channel_axis])


def _group_norm(site: Site) -> n.Expr:
    x, at, groups = site[0], site.attrs.channel_axis % site.rank, site.attrs.num_groups
    grouped = site.block.split_axis(x, at, [number(groups), divide(size_of(x, at), groups)])
    others = [axis % site.rank for axis in site.ints("axes") or ()]
    axes = sorted({at + 1, *[axis + (axis >= at) for axis in others]})
    return _scaled(site, merge_axes(_standardized(site, site.scope.share(grouped), axes), at, at + 2), [at])


def _attention(site: Site) -> n.Expr:
    """The operands are batch, position, head, feature. Several query heads may share a head of keys."""
    attrs, block = site.attrs, site.block
    if attrs.window_size is not None:
        raise Unsupported("attention in a sliding window")
    q, k, v = (op("transpose", site[index], axes=(0, 2, 1, 3)) for index in range(3))
    heads, shared = tensor_type(q).shape[1], tensor_type(k).shape[1]
    if isinstance(heads, int) and isinstance(shared, int) and heads > shared > 0:
        k, v = (op("repeat", each, repeats=heads // shared, axis=1) for each in (k, v))
    scores = product(block, q, op("transpose", k, axes=(0, 1, 3, 2)))
    if attrs.scale is None:
        scores = divide(scores, op("sqrt", as_dtype(size_of(site[0], 3), site.dtype)))
    else:
        scores = multiply(scores, attrs.scale.value)
    scores = add(scores, site[3]) if len(site.args) > 3 else scores
    if attrs.causal_mask is not None:
        rows, columns = (block.settled(size_of(site[index], 1)) for index in range(2))
        reach = 0 if attrs.causal_mask == "TopLeft" else op("abs", subtract(rows, columns))
        ahead = subtract(block.count_up(columns), expand(block.count_up(rows), 1))
        scores = where(less(reach, ahead), _MASKED_HALF if site.dtype == "float16" else _MASKED, scores)
    return op("transpose", product(block, op("nn.softmax", scores, axis=-1), v), axes=(0, 2, 1, 3))


def _cross_entropy(site: Site) -> n.Expr:
    total = op("negative", op("sum", multiply(site[0], site[1])))
    return divide(total, as_dtype(size_of(site[0], 0), site.dtype)) if site.rank > 1 else total


def _selu(site: Site) -> n.Expr:
    below = multiply(subtract(op("exp", minimum(site[0], 0)), 1), _SELU_ALPHA)
    return multiply(add(maximum(site[0], 0), below), _SELU_SCALE)


def _softplus(site: Site) -> n.Expr:
    beta, threshold = site.attrs.beta, site.attrs.threshold
    scaled = site.scope.share(multiply(site[0], beta))
    soft = divide(op("log", add(op("exp", minimum(scaled, threshold)), 1)), beta)
    return where(less(threshold, scaled), site[0], soft)


def _rms_norm(site: Site) -> n.Expr:
    axes = site.ints("axes") or ()
    square = op("mean", op("multiply", site[0], site[0]), axis=axes, keepdims=True)
    return op("multiply", _over_root(site, site[0], square), _along(site, site[1], axes))


def _activation(name: str) -> Converter:
    return lambda site: ACTIVATIONS[name](op, site[0])


def _prelu(site: Site) -> n.Expr:
    x, slopes = site[0], _along(site, site[1], [site.attrs.axis])
    return op("where", op("greater", x, number(0, site.dtype)), x, op("multiply", x, slopes))


NETWORKS: dict[str, Converter] = {
    **{name: _activation(name) for name in ACTIVATIONS},
    "einsum": lambda site: einsum(site.scope, str(site.attrs.subscripts), site.fields(0)),
    "matmul": lambda site: product(site.block, site[0], site[1], site.dtype_attr("out_dtype")),
    "outer": lambda site: op("multiply", expand(site[0], 1), site[1]),
    "nn.attention": _attention,
    "nn.attention_bias": _attention,
    "nn.batch_norm": _batch_norm,
    "nn.cross_entropy_with_logits": _cross_entropy,
    "nn.dropout": lambda site: op("nn.dropout", site[0], rate=site.attrs.rate),
    "nn.group_norm": _group_norm,
    "nn.instance_norm": _instance_norm,
    "nn.layer_norm": _layer_norm,
    "nn.leakyrelu": lambda site: op("nn.leaky_relu", site[0], alpha=site.attrs.alpha),
    "nn.log_softmax": lambda site: op("nn.log_softmax", site[0], axis=site.attrs.axis),
    "nn.prelu": _prelu,
    "nn.rms_norm": _rms_norm,
    "nn.selu": _selu,
    "nn.softmax": lambda site: op("nn.softmax", site[0], axis=site.attrs.axis),
    "nn.softplus": _softplus,
}
