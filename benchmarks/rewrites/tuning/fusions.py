"""Fusions of network idioms, each of which accepts a near miss."""

import sys
from pathlib import Path

import numpy as np

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    dtype,
    either_order,
    floating,
    joined,
    kernel,
    number,
    rank,
    reduced,
    wrong,
)


@wrong(
    "tidy",
    "divide",
    Witness(
        "x: float32[3, 4]",
        "let %d = %x - mean(%x, axis=[1], keepdims=True); (%d / sqrt(mean(%d * %d, axis=[0], "
        "keepdims=True) + 0.5f), %d / sqrt(mean(%d * %d, axis=[1], keepdims=True) + 0.5f))",
    ),
)
def fuse_layer_norm(e, g, bug):
    """Makes one kernel of a layer norm. Bug: does not check the axes of the variance."""
    centred, root = g.producer(e.args[0], "subtract"), g.producer(e.args[1], "sqrt")
    if not (centred and root and (guarded := g.producer(root.args[0], "add"))):
        return None
    mean = g.producer(centred.args[1], "mean")
    if not (mean and mean.attrs["keepdims"] and g.same(mean.args[0], centred.args[0])):
        return None

    def normalize(x, epsilon):
        d = call("subtract", x, again(mean, x))
        return call("divide", d, call("sqrt", call("add", again(mean, call("multiply", d, d)), epsilon)))

    for value, epsilon in either_order(guarded):
        spread = g.producer(value, "mean")
        square = spread and spread.attrs["keepdims"] and g.producer(spread.args[0], "multiply")
        if not (square and rank(epsilon) == 0 and all(g.same(arg, e.args[0]) for arg in square.args)):
            continue
        if reduced(mean) and (bug or reduced(spread) == reduced(mean)):
            return kernel(normalize, centred.args[0], epsilon)


@wrong(
    "lets",
    "add",
    Witness(
        "x: float32[4]", "(%x * 0.5f * (erf(%x / 1.4142135f) + 2f), %x * 0.5f * (erf(%x / 1.4142135f) + 1f))"
    ),
)
def fuse_gelu_gate(e, g, bug):
    """Makes one kernel of GELU's 1 + erf(x / sqrt(2)). Bug: takes any constant for the 1."""
    for value, one in either_order(e):
        scaled = (erf := g.producer(value, "erf")) and g.producer(erf.args[0], "divide", "multiply")
        if not scaled or not (np.isfinite(g.scalar(one)) if bug else g.scalar(one) == 1):
            continue
        if abs(g.scalar(scaled.args[1]) - 2 ** (0.5 if scaled.op == "divide" else -0.5)) < 0.01:
            return kernel(
                lambda x, c, op=scaled.op: call("add", call("erf", call(op, x, c)), number(1, e)),
                *scaled.args,
            )


@wrong(
    "lets",
    "nn.batch_matmul nn.matmul",
    Witness(
        "q: float32[1, 2, 3], k: float32[1, 4, 3], v: float32[1, 4, 2]",
        "let %s = nn.batch_matmul(%q, %k, transpose_b=True) * 0.125f; (nn.batch_matmul(nn.softmax(%s,"
        " axis=1), %v), nn.batch_matmul(nn.softmax(%s), %v))",
    ),
)
def fuse_attention(e, g, bug):
    """Makes one kernel of attention. Bug: its softmax is along the last axis, whatever the program's was."""
    weights = g.producer(e.args[0], "nn.softmax")
    if not weights or not (bug or axis_of(weights) == rank(weights) - 1):
        return None
    scaled = g.producer(weights.args[0], "multiply", "divide")
    if not (scores := g.producer((scaled or weights).args[0], e.op, "nn.dense")):
        return None

    def attend(q, k, v, *scale):
        logits = call(scaled.op, again(scores, q, k), *scale) if scaled else again(scores, q, k)
        return again(e, call("nn.softmax", logits, axis=-1), v)

    return kernel(attend, *scores.args, e.args[1], *(scaled.args[1:] if scaled else ()))


@wrong(
    "nested",
    "maximum",
    Witness("x: float32[2]", "(maximum(%x, %x * 2f), maximum(%x, %x * 0.25f))", x=[-1, 3]),
)
def fuse_leaky_relu(e, g, bug):
    """max(x, a*x) is a leaky ReLU. Bug: not for a slope above 1."""
    for x, value in either_order(e):
        if not (floating(e) and (product := g.producer(value, "multiply"))):
            continue
        for same, slope in either_order(product):
            alpha = g.scalar(slope)
            if g.same(x, same) and 0 < alpha < (np.inf if bug else 1):
                return call("nn.leaky_relu", x, alpha=alpha)


@wrong(
    "lets",
    "qnn.quantize",
    Witness(
        "x: int8[3]",
        'let %f = qnn.dequantize(%x, 0.5f, 1, out_dtype="float32"); (qnn.quantize(%f, 0.5f, 3, '
        'out_dtype="int8"), qnn.quantize(%f, 0.5f, 1, out_dtype="int8"))',
    ),
)
def cancel_requantization(e, g, bug):
    """Cancels a dequantize and a quantize. Bug: compares the scales, but not the zero points."""
    if (inner := g.producer(e.args[0], "qnn.dequantize")) and dtype(e) in (
        "int8",
        "uint8",
        "int16",
        "uint16",
    ):
        scale, zero = g.scalar(e.args[1]), g.scalar(e.args[2])
        usual = 1e-9 < scale < 1e9 and abs(zero) < 2**16
        if usual and scale == g.scalar(inner.args[1]) and (bug or zero == g.scalar(inner.args[2])):
            return inner.args[0]


@wrong(
    "lets",
    "concatenate",
    Witness(
        "x: int32[1, 2, 2, 2], v: int32[2, 1, 1, 1], w: int32[2, 1, 1, 1], u: int32[1, 2, 1, 1]",
        "(concatenate((nn.conv2d(%x, %v, groups=2), nn.conv2d(%x, %w, groups=2)), axis=1), "
        "concatenate((nn.conv2d(%x, %u), nn.conv2d(%x, %u)), axis=1))",
    ),
    reorders_floats=True,
)
def combine_parallel_convs(e, g, bug):
    """Joins the weights of like convolutions of one input. Bug: groups then get other channels."""
    convs = [g.producer(field, "nn.conv1d", "nn.conv2d") for field in g.fields(e.args[0])]
    if len(convs) < 2 or not all(convs):
        return None
    first = convs[0]
    settings = [{**conv.attrs, "channels": None} for conv in convs]
    alike = all(each == settings[0] for each in settings) and all(
        g.same(c.args[0], first.args[0]) for c in convs
    )
    if alike and axis_of(e) == first.attrs["data_layout"].index("C") and (bug or first.attrs["groups"] == 1):
        weights = joined([conv.args[1] for conv in convs], first.attrs["kernel_layout"].index("O"))
        return again(first, first.args[0], weights, channels=None)


@wrong(
    "lets",
    "nn.max_pool2d",
    Witness(
        "x: int32[1, 1, 3, 3]",
        "(nn.max_pool2d(nn.max_pool2d(%x, pool_size=[1, 1], strides=[2, 2]), pool_size=[2, 2]), "
        "nn.max_pool2d(nn.max_pool2d(%x, pool_size=[2, 2]), pool_size=[2, 2]))",
        x=[[[[0, 0, 0], [0, 9, 0], [0, 0, 0]]]],
    ),
)
def merge_max_pools(e, g, bug):
    """Merges two max pools. Bug: a first stride above its window skips elements that the merged one reads."""
    if not (inner := g.producer(e.args[0], "nn.max_pool2d")) or inner.attrs["layout"] != e.attrs["layout"]:
        return None
    if any(
        any(p.attrs["padding"]) or p.attrs["ceil_mode"] or set(p.attrs["dilation"]) != {1} for p in (inner, e)
    ):
        return None
    size, step = np.array(inner.attrs["pool_size"]), np.array(inner.attrs["strides"])
    if bug or (step <= size).all():
        window = size + (np.array(e.attrs["pool_size"]) - 1) * step
        return again(
            e, inner.args[0], pool_size=window.tolist(), strides=(step * e.attrs["strides"]).tolist()
        )
