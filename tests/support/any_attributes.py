"""Calls with attributes drawn freely, far beyond the few spellings that an operator's `pick` keeps to.

Each function gives the operands' shapes and the attributes. Some of the calls are invalid.
"""

from ircheck.ops.windows import relaid


def _some(choose, count, low, high):
    return tuple(choose.between(low, high) for _ in range(count))


def _shape(choose, rank=None):
    rank = choose.between(1, 3) if rank is None else rank
    return tuple(choose.one_of((2, 3, 1, 4, 5, 6, 2, 3, 4, 7, 0)) for _ in range(rank))


def _axis(choose, shape):
    return choose.between(-len(shape), len(shape) - 1)


def _flags(choose, *names):
    return {name: choose.chance(0.5) for name in names}


def _layout(choose, usual):
    return "".join(choose.shuffled(usual)) if choose.chance(0.3) else usual


def _slides(choose, axes):
    padding = _some(choose, choose.one_of((2 * axes, 2 * axes, 2, 1)), 0, 3)
    return {"strides": _some(choose, axes, 1, 3), "dilation": _some(choose, axes, 1, 2), "padding": padding}


def _convolution(choose, data, kernel):
    groups, inputs, outputs = _some(choose, 3, 1, 3)
    axes, layouts = (
        len(data) - 2,
        {"data_layout": _layout(choose, data), "kernel_layout": _layout(choose, kernel)},
    )
    x = relaid((choose.between(1, 2), groups * inputs, *_shape(choose, axes)), data, layouts["data_layout"])
    w = relaid((groups * outputs, inputs, *_some(choose, axes, 1, 3)), kernel, layouts["kernel_layout"])
    return [x, w], {**_slides(choose, axes), **layouts, "groups": groups}


def _pool(choose, *flags):
    attrs = {**_slides(choose, 2), **_flags(choose, "ceil_mode", *flags), "layout": _layout(choose, "NCHW")}
    x = relaid((*_some(choose, 2, 1, 2), *_shape(choose, 2)), "NCHW", attrs["layout"])
    return [x], {**attrs, "pool_size": _some(choose, 2, 1, 3)}


def _pad(choose):
    x = _shape(choose)
    widths = tuple(_some(choose, 2, -3, 5) for _ in x)
    return [x, ()], {"pad_width": widths, "pad_mode": choose.one_of(("constant", "edge", "reflect"))}


def _slice(choose):
    x = _shape(choose)
    count = choose.between(1, len(x))
    axes = tuple(choose.shuffled(range(len(x)))[:count]) if choose.chance(0.5) else None
    bounds = {"begin": _some(choose, count, -6, 6), "end": _some(choose, count, -8, 8)}
    strides = tuple(choose.one_of((1, -1, 2, -2, 3)) for _ in range(count))
    return [x], {
        **bounds,
        "strides": strides,
        "axes": axes,
        "slice_mode": choose.one_of(("end", "end", "size")),
    }


def _reshape(choose):
    codes = [choose.one_of((-1, 0, -2, -3, -4, 1, 2, 3, -1)) for _ in range(choose.between(1, 4))]
    return [_shape(choose)], {"newshape": tuple(codes), "allowzero": choose.chance(0.15)}


def _topk(choose):
    x = (*_shape(choose, 1), choose.between(0, 40))
    return [x], {
        "k": choose.between(-1, 5),
        "axis": _axis(choose, x),
        "dtype": "int32",
        **_flags(choose, "is_ascend"),
    }


def _split(choose):
    x = _shape(choose)
    cuts = (
        choose.between(1, 3)
        if choose.chance(0.5)
        else tuple(sorted(_some(choose, choose.between(1, 2), 1, 4)))
    )
    return [x], {"indices_or_sections": cuts, "axis": _axis(choose, x)}


DRAW = {
    "nn.conv1d": lambda choose: _convolution(choose, "NCW", "OIW"),
    "nn.conv2d": lambda choose: _convolution(choose, "NCHW", "OIHW"),
    "nn.max_pool2d": _pool,
    "nn.avg_pool2d": lambda choose: _pool(choose, "count_include_pad"),
    "nn.pad": _pad,
    "strided_slice": _slice,
    "reshape": _reshape,
    "split": _split,
    "topk": _topk,
    "unique": lambda choose: ([(choose.between(0, 40),)], _flags(choose, "sorted", "return_counts")),
    "tile": lambda choose: ([_shape(choose)], {"reps": _some(choose, choose.between(1, 4), 1, 2)}),
}
