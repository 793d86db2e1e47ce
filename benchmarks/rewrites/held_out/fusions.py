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
    axis_of,
    cut,
    dtype,
    either_order,
    integer,
    joined,
    kernel,
    number,
    permutation,
    ranges,
    rank,
    reduced,
    shape,
    wrong,
)


def _piece(expr, axis, g):
    """The tensor that a slice or a split cuts along this axis alone, and the indices that it keeps."""
    found = g.source(expr)
    if isinstance(found, ir.Projection) and (split := g.producer(found.value, "split")):
        x, start = split.args[0], sum(each.shape[axis] for each in split.type.fields[: found.index])
        span = range(start, start + shape(expr)[axis])
    elif (part := g.producer(expr, "strided_slice")) and ranges(part):
        x, span = part.args[0], ranges(part)[axis]
    else:
        return None, None
    whole = all(size == shape(x)[each] for each, size in enumerate(shape(expr)) if each != axis)
    return (x, span) if whole else (None, None)


@wrong(
    "lets",
    "where",
    Witness(
        "x: float32[3]",
        "(where(%x > 1f, %x, exp(%x) - 1f), where(%x > 0f, %x, 1.5f * expm1(%x)))",
        x=[-1, 0.5, 2],
    ),
)
def fuse_elu(e, g, bug):
    """Makes one kernel of an ELU, with or without a slope. Bug: takes any constant for the threshold."""
    test, x = g.producer(e.args[0], "greater", "greater_equal"), e.args[1]
    if not (test and g.same(test.args[0], x)):
        return None
    if not (np.isfinite(g.scalar(test.args[1])) if bug else g.scalar(test.args[1]) == 0):
        return None

    def elu(v, *slope):
        low = call("subtract", call("exp", v), number(1, e)) if less else call("expm1", v)
        return call(
            "where", call(test.op, v, number(0, e)), v, call("multiply", low, *slope) if slope else low
        )

    scaled = g.producer(e.args[2], "multiply")
    for tail, *slope in either_order(scaled) if scaled else [e.args[2:]]:
        less = g.producer(tail, "subtract")
        power = g.producer(less.args[0], "exp") if less else g.producer(tail, "expm1")
        if power and g.same(power.args[0], x) and (not less or g.scalar(less.args[1]) == 1):
            return kernel(elu, x, *slope)


@wrong(
    "tidy",
    "mean",
    Witness(
        "x: float32[2, 3], y: float32[2, 3]",
        "let %d = %x - mean(%x, axis=[1], keepdims=True); "
        "(mean(%d * (%y - mean(%y, axis=[1], keepdims=True)), axis=[1]), mean(%d * %d, axis=[1]))",
    ),
)
def fuse_variance(e, g, bug):
    """Makes one kernel of a variance. Bug: also takes a covariance, whose factors centre two tensors."""

    def centre(factor):
        centred = g.producer(factor, "subtract")
        mean = centred and g.producer(centred.args[1], "mean")
        alike = mean and mean.attrs["keepdims"] and reduced(mean) == reduced(e)
        return mean if alike and g.same(mean.args[0], centred.args[0]) else None

    def variance(x):
        d = call("subtract", x, again(a, x))
        return again(e, call("multiply", d, d))

    if not (reduced(e) and (product := g.producer(e.args[0], "multiply"))):
        return None
    a, b = map(centre, product.args)
    if a and b and (shape(a.args[0]) == shape(b.args[0]) if bug else g.same(a.args[0], b.args[0])):
        return kernel(variance, a.args[0])


@wrong(
    "nested",
    "nn.max_pool2d",
    Witness(
        "x: float32[1, 1, 3, 3]",
        "("
        + ", ".join(
            f"nn.max_pool2d(nn.relu(%x), pool_size=[2, 2], strides=[2, 2], padding=[1, 1], ceil_mode={up})"
            for up in (True, False)
        )
        + ")",
    ),
)
def relu_after_pool(e, g, bug):
    """Pools first, to rectify less. Bug: with `ceil_mode` a last window may hold no element."""
    relu = g.producer(e.args[0], "nn.relu")
    if not relu or set(e.attrs["dilation"]) != {1} or max(e.attrs["padding"]) >= min(e.attrs["pool_size"]):
        return None
    if bug or not e.attrs["ceil_mode"]:
        return call("nn.relu", again(e, relu.args[0]))


@wrong(
    "lets",
    "nn.relu",
    Witness("q: int8[3]", 'nn.relu(qnn.dequantize(%q, 0.5f, 3, out_dtype="float32"))', q=[-4, 1, 7]),
)
def relu_while_quantized(e, g, bug):
    """Rectifies the integers, and then dequantizes. Bug: zero is at the zero point, not at 0."""
    if inner := g.producer(e.args[0], "qnn.dequantize"):
        q, scale, zero = inner.args
        info = np.iinfo(dtype(q))
        if 0 < g.scalar(scale) < np.inf and info.min <= g.scalar(zero) <= info.max:
            return again(inner, call("maximum", q, number(0 if bug else g.scalar(zero), q)), scale, zero)


@wrong(
    "lets",
    "concatenate",
    Witness(
        "x: float32[4]",
        "let %a = strided_slice(%x, begin=[0], end=[2]); let %b = split(%x, indices_or_sections=2).1; "
        "(concatenate((%b, negative(%a))), concatenate((negative(%b), %a)))",
        x=[1, 2, 3, 4],
    ),
)
def fuse_rotate_half(e, g, bug):
    """Makes one kernel of a rotary embedding's (-x2, x1). Bug: takes the negation on either half."""
    if len(parts := g.fields(e.args[0])) != 2:
        return None
    axis = axis_of(e)
    n = shape(e)[axis]

    def rotate(v):
        return joined([call("negative", cut(v, axis, n // 2, n)), cut(v, axis, 0, n // 2)], axis)

    for side in (0, 1) if bug else (0,):
        if minus := g.producer(parts[side], "negative"):
            halves = (*parts[:side], minus.args[0], *parts[side + 1 :])
            (x, upper), (y, lower) = (_piece(half, axis, g) for half in halves)
            if n % 2 == 0 and (lower, upper) == (range(n // 2), range(n // 2, n)) and g.same(x, y):
                return kernel(rotate, x)


@wrong(
    "tidy",
    "add",
    Witness(
        "x: int32[1, 1, 4], w: int32[1, 1, 3]", "nn.conv1d(%x, %w, padding=[2, 0]) + %x", x=[[[1, 2, 3, 4]]]
    ),
)
def shortcut_into_weights(e, g, bug):
    """Folds a skip connection into integer weights. Bug: with uneven padding its tap is not the middle."""
    for value, x in either_order(e) if integer(e) else ():
        conv = g.producer(value, "nn.conv1d", "nn.conv2d")
        if not (conv and g.same(conv.args[0], x) and shape(conv) == shape(x)):
            continue
        w, layout, letters = conv.args[1], conv.attrs["kernel_layout"], "HW"[4 - rank(conv) :]
        if set(conv.attrs["strides"]) != {1} or dtype(w) != dtype(e):
            continue
        sizes = dict(zip(layout, shape(w), strict=True))
        place = {"O": np.arange(sizes["O"]), "I": np.arange(sizes["O"]) % sizes["I"]}
        befores = list(conv.attrs["padding"]) * 2
        for letter, before, gap in zip(letters, befores, conv.attrs["dilation"], strict=False):
            if before % gap:
                return None
            place[letter] = sizes[letter] // 2 if bug else before // gap
        identity = np.zeros(shape(w), dtype(w))
        identity[tuple(place[letter] for letter in layout)] = 1
        return again(conv, x, call("add", w, number(identity, w)))


@wrong(
    "nested",
    "transpose",
    Witness("q: int32[2, 2], k: int32[2, 2]", "transpose(nn.matmul(%q, %k, transpose_b=True))"),
    reorders_floats=True,
)
def transpose_of_product(e, g, bug):
    """Swaps the factors of a transposed product. Bug: flips their flags, but does not swap those too."""
    product = g.producer(e.args[0], "nn.matmul", "nn.batch_matmul")
    if product and permutation(e) == ([1, 0] if product.op == "nn.matmul" else [0, 2, 1]):
        flags = [not product.attrs[flag] for flag in ("transpose_a", "transpose_b")]
        a, b = flags if bug else flags[::-1]
        wide = product.attrs["out_dtype"]
        return call(product.op, *product.args[::-1], transpose_a=a, transpose_b=b, out_dtype=wide)
