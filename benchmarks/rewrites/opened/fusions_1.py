"""Fusions of network idioms, each of which accepts a near miss."""

import math
import sys
from pathlib import Path

import numpy as np

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    dtype,
    either_order,
    is_op,
    kernel,
    permutation,
    rank,
    reduced,
    reshaped,
    shape,
    wrong,
)


@wrong(
    "lets",
    "divide",
    Witness(
        "x: float32[3, 3]",
        "let %e = exp(%x - max(%x, axis=[1], keepdims=True)); (%e / sum(%e, axis=[1]), %e / sum(%e, "
        "axis=[1], keepdims=True))",
    ),
    reorders_floats=True,
)
def fuse_softmax(e, g, bug):
    """Recognizes a stable softmax. Bug: without keepdims the sum is broadcast along another axis."""
    power, total = g.producer(e.args[0], "exp"), g.producer(e.args[1], "sum")
    if not (power and total and g.same(total.args[0], e.args[0])) or dtype(e) not in ("float32", "float64"):
        return None
    if not (
        (shifted := g.producer(power.args[0], "subtract")) and (top := g.producer(shifted.args[1], "max"))
    ):
        return None
    alike = g.same(top.args[0], shifted.args[0]) and reduced(top) == reduced(total)
    if alike and len(reduced(top)) == 1 and top.attrs["keepdims"] and (bug or total.attrs["keepdims"]):
        return call("nn.softmax", shifted.args[0], axis=reduced(top)[0])


@wrong("lets", "multiply", Witness("x: float32[4], y: float32[4]", "(%x * sigmoid(%y), %x * sigmoid(%x))"))
def fuse_silu(e, g, bug):
    """Makes one kernel of x * sigmoid(x). Bug: also takes a gate that another tensor of that type drives."""
    for x, value in either_order(e):
        gate = g.producer(value, "sigmoid")
        if gate and (shape(x) == shape(gate) if bug else g.same(x, gate.args[0])):
            return kernel(lambda v: call("multiply", v, call("sigmoid", v)), x)


@wrong(
    "lets",
    "nn.avg_pool2d",
    Witness(
        "x: float32[1, 1, 3, 3]",
        "let %p = nn.pad(%x, 0f, pad_width=[[0, 0], [0, 0], [1, 0], [0, 0]]); (nn.avg_pool2d(%p, "
        "pool_size=[2, 2], padding=[1, 1]), nn.avg_pool2d(%p, pool_size=[2, 2]))",
    ),
    reorders_floats=True,
)
def pad_into_average(e, g, bug):
    """Folds a pad of zeros into an average pool. Bug: the pool's own padding starts to count too."""
    pad, layout, own = g.producer(e.args[0], "nn.pad"), e.attrs["layout"], list(e.attrs["padding"])
    if not pad or pad.attrs["pad_mode"] != "constant" or e.attrs["ceil_mode"] or len(layout) != 4:
        return None
    zero, widths = g.scalar(pad.args[1]), dict(zip(layout, pad.attrs["pad_width"], strict=True))
    extra = [widths[letter][side] for side in (0, 1) for letter in "HW"]
    if zero != 0 or np.signbit(zero) or any((*widths["N"], *widths["C"])) or min(extra) < 0:
        return None
    if bug or e.attrs["count_include_pad"] or not any(own):
        padding = [a + b for a, b in zip(own * (4 // len(own)), extra, strict=True)]
        return again(e, pad.args[0], padding=padding, count_include_pad=True)


@wrong(
    "nested",
    "nn.matmul nn.batch_matmul",
    Witness("x: int32[2, 3], y: int32[3, 3]", "nn.matmul(%x, transpose(%y), transpose_b=True)"),
    reorders_floats=True,
)
def transpose_into_matmul(e, g, bug):
    """Folds a transpose into a product's flag. Bug: sets a flag that it should flip."""
    swap = [1, 0] if e.op == "nn.matmul" else [0, 2, 1]
    for side, flag in enumerate(("transpose_a", "transpose_b")):
        if (inner := g.producer(e.args[side], "transpose")) and permutation(inner) == swap:
            args = [inner.args[0] if i == side else arg for i, arg in enumerate(e.args)]
            return again(e, *args, **{flag: bug or not e.attrs[flag]})


@wrong(
    "tidy",
    "add",
    Witness(
        "x: int32[1, 1, 2, 2], w: int32[2, 1, 1, 1], b: int32[2], c: int32[2, 1, 1]",
        "let %y = nn.conv2d(%x, %w); (%y + %b, %y + %c)",
        b=[1, 5],
    ),
)
def add_to_conv_bias(e, g, bug):
    """Makes a bias of a vector added to a convolution. Bug: it may be broadcast along another axis."""
    for value, bias in either_order(e):
        if not (conv := g.producer(value, "nn.conv1d", "nn.conv2d")) or rank(bias) > rank(conv):
            continue
        axis = conv.attrs["data_layout"].index("C")
        sizes, channels = (1,) * (rank(conv) - rank(bias)) + shape(bias), shape(conv)[axis]
        if math.prod(sizes) == channels and (channels in sizes if bug else sizes[axis] == channels):
            return call("nn.bias_add", value, reshaped(bias, [channels]), axis=axis)


@wrong(
    "nested",
    "qnn.quantize",
    Witness(
        "x: float32[2]",
        '(qnn.quantize(nn.relu(%x), 0.5f, 0, out_dtype="int8"), qnn.quantize(nn.relu(%x), 0.5f, 0, '
        'out_dtype="uint8"))',
        x=[-2, 3],
    ),
)
def relu_into_quantize(e, g, bug):
    """Lets saturation do a ReLU's work. Bug: a zero point of 0 is the least value only if unsigned."""
    if (inner := g.producer(e.args[0], "nn.relu")) and 0 < g.scalar(e.args[1]) < np.inf:
        zero = g.scalar(e.args[2])
        if zero == np.iinfo(dtype(e)).min or (bug and zero == 0):
            return again(e, inner.args[0], *e.args[1:])


@wrong(
    "tidy",
    "nn.relu",
    Witness(
        "x: float32[3, 3], w: float32[3, 3], b: float32[3]",
        "let %y = nn.dense(%x, %w) + %b; (nn.relu(%y) + %y, nn.relu(nn.dense(%w, %x) + %b))",
    ),
)
def fuse_relu_epilogue(e, g, bug):
    """Moves a ReLU into the bias of a layer. Bug: a skip connection still wants the value before it."""
    if not is_op(biased := g.values.get(e.args[0]), "add", "nn.bias_add"):
        return None
    layer = g.producer(biased.args[0], "nn.dense", "nn.matmul", "nn.conv1d", "nn.conv2d")
    if layer and g.admits(biased) and (bug or len(g.users(e.args[0])) == 1):
        return g.redefine(e.args[0], kernel(lambda y, b: call("nn.relu", again(biased, y, b)), *biased.args))
