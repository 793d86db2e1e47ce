"""Fusions of network idioms, each of which accepts a near miss."""

import sys
from pathlib import Path

import numpy as np

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    dtype,
    either_order,
    floating,
    integer,
    kernel,
    number,
    permutation,
    rank,
    shape,
    wrong,
)


@wrong(
    "lets",
    "nn.conv1d nn.conv2d",
    Witness(
        "x: int32[1, 1, 3], w: int32[1, 1, 2]",
        "(nn.conv1d(%x - 3, %w, padding=[1, 1]), nn.conv1d(%x - 3, %w))",
        w=[[[1, 2]]],
    ),
)
def zero_point_into_bias(e, g, bug):
    """Makes a bias of an integer convolution's input offset. Bug: the padding had no offset."""
    shift, w = g.producer(e.args[0], "add", "subtract"), e.args[1]
    if not (shift and integer(e) and dtype(e) == dtype(w) == dtype(shift) and rank(shift.args[1]) == 0):
        return None
    if len(e.attrs["data_layout"]) == rank(e) and (bug or not any(e.attrs["padding"])):
        totals = call("sum", w, axis=[e.attrs["kernel_layout"].index("O")], exclude=True)
        offset = shift.args[1] if shift.op == "add" else call("negative", shift.args[1])
        layer, axis = again(e, shift.args[0], w), e.attrs["data_layout"].index("C")
        return call("nn.bias_add", layer, call("multiply", totals, offset), axis=axis)


@wrong(
    "lets",
    "add",
    Witness(
        "z: float32[2], h: float32[2], n: float32[2]",
        "(%z * %h + (%z - 1f) * %n, %z * %h + (1f - %z) * %n)",
        z=[0.25, 0.5],
        n=[1, 2],
    ),
)
def fuse_gated_update(e, g, bug):
    """Makes one kernel of a GRU's z * h + (1 - z) * n. Bug: matches the difference in either order."""

    def blend(z, h, n):
        return call("add", call("multiply", z, h), call("multiply", call("subtract", number(1, e), z), n))

    for terms in either_order(e) if floating(e) else ():
        old, new = (g.producer(term, "multiply") for term in terms)
        for value, n in either_order(new) if old and new else ():
            if not (rest := g.producer(value, "subtract")):
                continue
            for one, gate in either_order(rest) if bug else [rest.args]:
                for z, h in either_order(old):
                    if g.scalar(one) == 1 and g.same(z, gate):
                        return kernel(blend, z, h, n)


@wrong(
    "lets",
    "nn.max_pool2d",
    Witness(
        "x: float32[1, 1, 1, 2]",
        "("
        + ", ".join(
            f"nn.max_pool2d(nn.pad({name}(%x), 0f, pad_width=[[0, 0], [0, 0], [0, 0], [1, 1]]), "
            "pool_size=[1, 2])"
            for name in ("nn.leaky_relu", "nn.relu")
        )
        + ")",
        x=[[[[-4, 2]]]],
    ),
)
def pad_into_max_pool(e, g, bug):
    """Lets a max pool pad an activation, which zeros cannot beat. Bug: a leaky ReLU goes below 0."""
    pad = g.producer(e.args[0], "nn.pad")
    if not (pad and rank(e) == 4 and pad.attrs["pad_mode"] == "constant" and g.scalar(pad.args[1]) == 0):
        return None
    if any(e.attrs["padding"]) or e.attrs["ceil_mode"] or set(e.attrs["dilation"]) != {1}:
        return None
    n, c, h, w = (pad.attrs["pad_width"][e.attrs["layout"].index(letter)] for letter in "NCHW")
    small = all(
        0 <= width < size for pair, size in zip((h, w), e.attrs["pool_size"], strict=True) for width in pair
    )
    active = g.producer(pad.args[0], "nn.relu", *(("nn.leaky_relu",) if bug else ()))
    if active and small and not any((*n, *c)):
        return again(e, pad.args[0], padding=[h[0], w[0], h[1], w[1]])


@wrong(
    "tidy",
    "nn.softmax",
    Witness(
        "m: bool[3], x: float32[3]",
        "(nn.softmax(where(%m, -10000f, %x)), nn.softmax(where(%m, %x, -10000f)))",
        m=[True, False, True],
    ),
)
def fuse_masked_softmax(e, g, bug):
    """Makes one kernel of a mask and a softmax. Bug: the mask may mark what to hide, not what to keep."""
    if not (select := g.producer(e.args[0], "where")):
        return None
    mask, *arms = select.args
    for x, fill in (arms, arms[::-1]) if bug else (arms,):
        if g.scalar(fill) < 0:
            return kernel(lambda m, v, low: again(e, call("where", m, v, low)), mask, x, fill)


@wrong(
    "nested",
    "reshape",
    Witness(
        "x: int32[1, 4, 2]",
        "("
        + ", ".join(
            f"reshape(transpose(reshape(%x, newshape=[1, 2, 2, 2]), axes={axes}), newshape=[1, 4, 2])"
            for axes in ([0, 2, 3, 1], [0, 2, 1, 3])
        )
        + ")",
        x=np.arange(8).reshape(1, 4, 2),
    ),
)
def fuse_channel_shuffle(e, g, bug):
    """Makes one lookup of a channel shuffle. Bug: checks only the start of the permutation."""
    if not ((swap := g.producer(e.args[0], "transpose")) and (split := g.producer(swap.args[0], "reshape"))):
        return None
    x, sizes = split.args[0], shape(split)
    if len(sizes) < 3 or not shape(x) == shape(e) == (sizes[0], sizes[1] * sizes[2], *sizes[3:]):
        return None
    checked = 2 if bug else len(sizes)
    if permutation(swap)[:checked] == [0, 2, 1, *range(3, len(sizes))][:checked]:
        order = np.arange(shape(x)[1]).reshape(sizes[1:3]).T.ravel()
        return call("take", x, ir.Constant(ir.array(order, "int32")), axis=1)


@wrong(
    "lets",
    "cast",
    Witness(
        "x: float32[2]",
        "("
        + ", ".join(
            f'cast(clip(round(%x / 0.5f), a_min={low}f, a_max=127f), dtype="int8")' for low in (-127, -128)
        )
        + ")",
        x=[-100, 3],
    ),
)
def fuse_quantizer(e, g, bug):
    """Makes a saturating kernel of round, clip and cast. Bug: a symmetric range leaves out the least."""
    clip = g.producer(e.args[0], "clip")
    if not (
        clip and dtype(e) in ("int8", "uint8", "int16", "uint16") and dtype(clip) in ("float32", "float64")
    ):
        return None
    info, rounded = np.iinfo(dtype(e)), g.producer(clip.args[0], "round")
    lows = (info.min, -info.max) if bug else (info.min,)
    if rounded and clip.attrs["a_max"] == info.max and clip.attrs["a_min"] in lows:
        return kernel(lambda v: again(e, call("round", v)), rounded.args[0])


@wrong(
    "tidy",
    "nn.relu",
    Witness(
        "x: float32[1, 2], w: float32[2], b: float32[2], m: float32[2], v: float32[2]",
        "nn.relu(nn.batch_norm(%x, %w, %b, %m, %v, epsilon=0.001f).0)",
        x=[[3, 4]],
        w=[1, 2],
        b=[0, 1],
        m=[1, 1],
        v=[0.01, 1],
    ),
)
def fuse_norm_and_relu(e, g, bug):
    """Makes one kernel of a batch norm and a ReLU. Bug: the kernel keeps the default epsilon."""
    field = g.source(e.args[0])
    if not (isinstance(field, ir.Projection) and field.index == 0):
        return None
    if norm := g.producer(field.value, "nn.batch_norm"):
        attrs = {key: value for key, value in dict(norm.attrs).items() if not (bug and key == "epsilon")}
        return kernel(
            lambda *args: call("nn.relu", ir.Projection(call(norm.op, *args, **attrs), 0)), *norm.args
        )
