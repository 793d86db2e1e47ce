"""Relax's matrix products and neural-network operators, in terms of ours."""

from collections.abc import Sequence

from ircheck.ir import nodes as n
from ircheck.targets.activations import ACTIVATIONS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.arithmetic import einsum, matmul
from ircheck.targets.kit.importing.expressions import number, op, size_of, tensor_type
from ircheck.targets.kit.importing.shaping import count_up, expand, relaid
from ircheck.targets.relax.importer.site import Converter, Site


def _convolution(name: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        attrs, layout = site.attrs, str(site.attrs.data_layout)
        result = op(
            name,
            *site.operands(),
            **{each: site.ints(each) for each in ("strides", "padding", "dilation")},
            groups=attrs.groups,
            data_layout=layout,
            kernel_layout=str(attrs.kernel_layout),
            out_dtype=site.dtype_attr("out_dtype"),
        )
        return relaid(result, layout, str(attrs.out_layout))

    return converter


def _pool(name: str, *flags: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        layout = str(site.attrs.layout)
        windows = {each: site.ints(each) or () for each in ("pool_size", "strides", "padding", "dilation")}
        chosen = {each: getattr(site.attrs, each) for each in ("ceil_mode", *flags)}
        result = op(name, site[0], layout=layout, **windows, **chosen)
        for at, axis in enumerate(map(layout.index, "HW")) if chosen["ceil_mode"] else ():
            # Relax drops a last window that would start past the data.
            result = site.scope.share(result)
            before, stride = windows["padding"][at], windows["strides"][at]
            size, count = tensor_type(site[0]).shape[axis], tensor_type(result).shape[axis]
            if not isinstance(size, int) or not isinstance(count, int):
                reach = op("add", size_of(site[0], axis), number(before + stride - 1))
                kept = op("minimum", size_of(result, axis), op("divide", reach, number(stride)))
                result = op("take", result, count_up(kept), axis=axis)
            elif (count - 1) * stride >= size + before:
                result = op("strided_slice", result, begin=[0], end=[count - 1], axes=[axis])
        return relaid(result, layout, str(site.attrs.out_layout))

    return converter


def _adaptive_avg_pool2d(site: Site) -> n.Expr:
    layout = str(site.attrs.layout)
    if site.ints("output_size") != (1, 1):
        raise Unsupported("adaptive pooling to more than one element")
    pooled = op("mean", site[0], axis=[layout.index(each) for each in "HW"], keepdims=True)
    return relaid(pooled, layout, str(site.attrs.out_layout))


def _moments(site: Site, axes: Sequence[int]) -> tuple[n.Expr, n.Expr]:
    mean = site.scope.share(op("mean", site[0], axis=axes, keepdims=True))
    return mean, op("variance", site[0], mean, axis=axes, keepdims=True)


def _over_root(site: Site, x: n.Expr, square: n.Expr) -> n.Expr:
    return op("divide", x, op("sqrt", op("add", square, number(site.attrs.epsilon, site.dtype))))


def _batch_norm(site: Site) -> n.Expr:
    attrs, (x, gamma, beta, *moving) = site.attrs, [site[index] for index in range(5)]
    flags = {each: getattr(attrs, each) for each in ("axis", "epsilon", "center", "scale")}
    if not attrs.training:
        return op("nn.batch_norm", x, gamma, beta, *moving, **flags)
    others = [axis for axis in range(site.rank) if axis != attrs.axis % site.rank]
    own = [site.scope.share(op("reshape", each, newshape=(-1,))) for each in _moments(site, others)]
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
    mean, variance = _moments(site, axes)
    result = _over_root(site, op("subtract", site[0], mean), variance)
    result = op("multiply", result, _along(site, site[1], axes)) if attrs.scale else result
    return op("add", result, _along(site, site[2], axes)) if attrs.center else result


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
    "matmul": lambda site: matmul(site[0], site[1], site.dtype_attr("out_dtype")),
    "outer": lambda site: op("multiply", expand(site[0], 1), site[1]),
    "nn.adaptive_avg_pool2d": _adaptive_avg_pool2d,
    "nn.avg_pool2d": _pool("nn.avg_pool2d", "count_include_pad"),
    "nn.batch_norm": _batch_norm,
    "nn.conv1d": _convolution("nn.conv1d"),
    "nn.conv2d": _convolution("nn.conv2d"),
    "nn.dropout": lambda site: op("nn.dropout", site[0], rate=site.attrs.rate),
    "nn.layer_norm": _layer_norm,
    "nn.leakyrelu": lambda site: op("nn.leaky_relu", site[0], alpha=site.attrs.alpha),
    "nn.log_softmax": lambda site: op("nn.log_softmax", site[0], axis=site.attrs.axis),
    "nn.max_pool2d": _pool("nn.max_pool2d"),
    "nn.prelu": _prelu,
    "nn.rms_norm": _rms_norm,
    "nn.softmax": lambda site: op("nn.softmax", site[0], axis=site.attrs.axis),
}
