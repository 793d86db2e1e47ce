"""Fusions of network idioms, each of which accepts a near miss."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    dtype,
    either_order,
    floating,
    integer,
    kernel,
    number,
    permutation,
    ranges,
    rank,
    reduced,
    shape,
    wrong,
)


def _plus_constant(expr, g):
    """The other operand and the number, if this adds a constant of rank 0."""
    if total := g.producer(expr, "add"):
        for x, constant in either_order(total):
            if np.isfinite(g.scalar(constant)):
                return x, g.scalar(constant)
    return None, None


@wrong(
    "lets",
    "divide multiply",
    Witness(
        "x: float32[2, 3]",
        "let %m = mean(%x * %x, axis=[1], keepdims=True); (%x / (sqrt(%m) + 0.001f), %x / sqrt(%m + 0.001f))",
    ),
)
def fuse_rms_norm(e, g, bug):
    """Makes one kernel of an RMS norm. Bug: also takes an epsilon that is added after the root."""
    x, name = e.args[0], "sqrt" if e.op == "divide" else "rsqrt"
    if root := g.producer(e.args[1], name):
        power, epsilon = _plus_constant(root.args[0], g)
    else:
        outside, epsilon = _plus_constant(e.args[1], g)
        power = root.args[0] if bug and (root := g.producer(outside, name)) else None
    if not ((mean := g.producer(power, "mean")) and (square := g.producer(mean.args[0], "multiply"))):
        return None

    def norm(v):
        return call(e.op, v, call(name, call("add", again(mean, call("multiply", v, v)), number(epsilon, e))))

    if all(g.same(x, arg) for arg in square.args):
        return kernel(norm, x)


@wrong(
    "tidy",
    "multiply",
    Witness(
        "x: float32[3]",
        "(%x * clip(%x + 3f, a_min=0f, a_max=5f) / 6f, %x * (clip(%x + 3f, a_min=0f, a_max=6f) / 6f))",
        x=[-1, 1, 4],
    ),
)
def fuse_hard_swish(e, g, bug):
    """Makes one kernel of x * relu6(x + 3), over 6 or not. Bug: does not check the upper bound."""

    def swish(v, clip, scaled):
        gate = again(clip, call("add", v, number(3, e)), a_max=6.0)
        return call("multiply", v, call("divide", gate, number(6, e)) if scaled else gate)

    for x, value in either_order(e) if floating(e) else ():
        scaled = g.producer(value, "divide")
        clip = g.producer(scaled.args[0] if scaled and g.scalar(scaled.args[1]) == 6 else value, "clip")
        if clip and clip.attrs["a_min"] == 0 and (bug or clip.attrs["a_max"] == 6):
            source, shift = _plus_constant(clip.args[0], g)
            if shift == 3 and g.same(source, x):
                return kernel(partial(swish, clip=clip, scaled=scaled), x)


@wrong(
    "lets",
    "multiply",
    Witness(
        "x: float32[2, 3], w: float32[3], b: float32[3]",
        "(nn.layer_norm(%x, %w, %b, scale=False) * %w, "
        "nn.layer_norm(%x, %w, %b, scale=False, center=False) * %w)",
        w=[2, 3, 4],
        b=[1, 1, 1],
    ),
    reorders_floats=True,
)
def scale_into_layer_norm(e, g, bug):
    """Makes gamma of a vector that scales a norm without one. Bug: it should scale beta too."""
    for value, gamma in either_order(e) if dtype(e) in ("float32", "float64") else ():
        norm = g.producer(value, "nn.layer_norm")
        if not norm or norm.attrs["scale"] or axis_of(norm) != rank(norm) - 1:
            continue
        if shape(gamma) == shape(norm)[-1:] and (bug or not norm.attrs["center"]):
            return again(norm, norm.args[0], gamma, norm.args[2], scale=True)


@wrong(
    "lets",
    "add subtract",
    Witness(
        "x: int8[1, 2], v: int8[1, 2], w: int8[1, 2]",
        '(nn.dense(%x, %v, out_dtype="int32") + nn.dense(%x, %w, out_dtype="int32"), '
        "nn.dense(%x, %v) + nn.dense(%x, %w))",
        x=[[1, 2]],
        v=[[100, 1]],
        w=[[100, 1]],
    ),
)
def merge_branch_weights(e, g, bug):
    """Adds the weights of two integer layers on one input. Bug: they wrap before `out_dtype` widens them."""
    a, b = (g.producer(arg, "nn.dense", "nn.matmul", "nn.conv1d", "nn.conv2d") for arg in e.args)
    if not (a and b and integer(e) and g.same(a.args[0], b.args[0])):
        return None
    v, w = a.args[1], b.args[1]
    alike = (a.op, dict(a.attrs), ir.type_of(v)) == (b.op, dict(b.attrs), ir.type_of(w))
    if alike and (bug or dtype(w) == dtype(e)):
        return again(a, a.args[0], call(e.op, v, w))


@wrong(
    "nested",
    "strided_slice",
    Witness(
        "x: int32[1, 1, 5], w: int32[1, 1, 2]",
        "("
        + ", ".join(
            f"strided_slice(nn.conv1d(%x, %w), begin=[{at}], end=[4], strides=[2], axes=[2])" for at in (0, 1)
        )
        + ")",
    ),
    reorders_floats=True,
)
def subsample_into_strides(e, g, bug):
    """Folds a subsampling into a convolution's strides. Bug: it may keep the odd places, not the even."""
    if not ((conv := g.producer(e.args[0], "nn.conv1d", "nn.conv2d")) and (spans := ranges(e))):
        return None
    layout, letters = conv.attrs["data_layout"], "W" if conv.op == "nn.conv1d" else "HW"
    if len(layout) != len(letters) + 2 or len(conv.attrs["strides"]) != len(letters):
        return None
    spatial = [spans[layout.index(letter)] for letter in letters]
    whole = all(len(spans[axis]) == shape(conv)[axis] for axis in map(layout.index, "NC"))
    if whole and all(span.start < (span.step if bug else 1) for span in spatial):
        strides = [stride * span.step for stride, span in zip(conv.attrs["strides"], spatial, strict=True)]
        return again(conv, *conv.args, strides=strides)


@wrong(
    "nested",
    "max",
    Witness(
        "x: int32[1, 1, 1, 3]",
        "("
        + ", ".join(
            f"max(nn.max_pool2d(%x, pool_size=[1, 2], strides=[1, {step}]), axis=[2, 3])" for step in (1, 2)
        )
        + ")",
        x=[[[[1, 2, 3]]]],
    ),
)
def pool_into_global_max(e, g, bug):
    """Drops a max pool before a global one. Bug: its last window may stop short of the edge."""
    pool = g.producer(e.args[0], "nn.max_pool2d")
    if not pool or rank(pool) != 4 or any(pool.attrs["padding"]) or set(pool.attrs["dilation"]) != {1}:
        return None
    x, axes = pool.args[0], [pool.attrs["layout"].index(letter) for letter in "HW"]
    for axis, window, stride in zip(axes, pool.attrs["pool_size"], pool.attrs["strides"], strict=True):
        covered = (shape(pool)[axis] - 1) * stride + window >= shape(x)[axis]
        if axis not in reduced(e) or stride > window or not (bug or covered):
            return None
    return again(e, x)


@wrong(
    "tidy",
    "transpose",
    Witness(
        "q: int8[2, 2], s: float32[2]",
        'transpose(qnn.dequantize(%q, %s, 0, out_dtype="float32", axis=0))',
        q=[[1, 2], [3, 4]],
        s=[0.5, 2],
    ),
)
def transpose_quantized_weights(e, g, bug):
    """Transposes weights while they are still quantized. Bug: scales by channel keep their old axis."""
    if rank(e) and (inner := g.producer(e.args[0], "qnn.dequantize")):
        axis = axis_of(inner) if bug else permutation(e).index(axis_of(inner))
        return again(inner, again(e, inner.args[0]), *inner.args[1:], axis=axis)
