"""Rewrites of the kinds that the simplifiers of XLA, TVM and ONNX tools hold, and wrong neighbours.

Try `ircheck rules examples/tensor_rules.py:LAYOUT`, and `--reals` for REGROUPED. A model wrote them.
"""

import itertools
import math

from ircheck.builder import op
from ircheck.passes import Rule

INT, FLOAT, BOOL = ("int32",), ("float32",), ("bool",)
END = 2**63 - 1
ANY = (...,)
LAST = (..., "n")
TWO_PARTS = {"x": (..., "n"), "y": (..., "m")}
PRODUCT = {"x": ("m", "k"), "y": ("k", "n")}
PRODUCTS = PRODUCT | {"z": ("k", "n")}
IMAGE = ("b", "c", "h", "v")
CONVOLUTION = {"x": IMAGE, "w": ("o", "c", "r", "s")}
AXIS = {"axis": lambda rank: range(rank)}
ORDER = {"order": lambda rank: itertools.permutations(range(rank))}
TWO_AXES = {"axes": lambda rank: itertools.combinations(range(rank), 2)}


def rule(name, before, after, dtypes=FLOAT, shape=ANY, **more):
    return Rule(name, before, after, dtypes, shape, **more)


def rank_of(x):
    return len(x.type.shape)


def inverse(order):
    return [order.index(axis) for axis in range(len(order))]


def turn(x, order=None):
    return op.transpose(x, axes=order)


def cut(x, begin, end=END, stride=1, axis=-1):
    return op.strided_slice(x, begin=[begin], end=[end], strides=[stride], axes=[axis % rank_of(x)])


def pad(x, before, after, value=0, axis=-1, mode="constant"):
    widths = [(before, after) if each == axis % rank_of(x) else (0, 0) for each in range(rank_of(x))]
    return op.nn.pad(x, value, pad_width=widths, pad_mode=mode)


def pad_image(x, width, value=0):
    return op.nn.pad(x, value, pad_width=[(0, 0), (0, 0), (width, width), (width, width)])


def join(*parts, axis=-1):
    return op.concatenate(parts, axis=axis)


def flat(x):
    return op.reshape(x, newshape=[-1])


def flip(x, axis=-1):
    return op.reverse(x, axis=axis)


def size(x, dtype):
    return op.ndarray_size(x, dtype=dtype)


LAYOUT = [
    rule(
        "transpose-inverse",
        lambda x, order: turn(turn(x, order), inverse(order)),
        lambda x: x,
        attributes=ORDER,
    ),
    rule("transpose-identity", lambda x, rank: turn(x, list(range(rank))), lambda x: x),
    rule(
        "transpose-transpose",
        lambda x, order: turn(turn(x, order)),
        lambda x, order: turn(x, order[::-1]),
        attributes=ORDER,
    ),
    rule("transpose-unary", lambda x: op.exp(turn(x)), lambda x: turn(op.exp(x))),
    rule("transpose-binary", lambda x, y: turn(x) + turn(y), lambda x, y: turn(x + y)),
    rule(
        "transpose-cast", lambda x: op.cast(turn(x), dtype="int8"), lambda x: turn(op.cast(x, dtype="int8"))
    ),
    rule(
        "transpose-join",
        lambda x, y: join(turn(x), turn(y), axis=0),
        lambda x, y: turn(join(x, y)),
        shape=TWO_PARTS,
    ),
    rule("transpose-slice", lambda x: cut(turn(x), 1, 5, axis=0), lambda x: turn(cut(x, 1, 5)), shape=LAST),
    rule("transpose-pad", lambda x: pad(turn(x), 1, 2, axis=0), lambda x: turn(pad(x, 1, 2)), shape=LAST),
    rule("transpose-reverse", lambda x: flip(turn(x), 0), lambda x: turn(flip(x)), shape=LAST),
    rule(
        "transpose-of-a-unit-axis",
        lambda x, rank: turn(x, [rank - 1, *range(rank - 1)]),
        lambda x: op.expand_dims(op.squeeze(x, axis=[-1]), axis=0),
        shape=(..., 1),
    ),
    rule("reshape-reshape", lambda x: flat(op.reshape(x, newshape=[0, -1])), flat, shape=LAST),
    rule("reshape-identity", lambda x, rank: op.reshape(x, newshape=[0] * rank), lambda x: x),
    rule(
        "reshape-there-and-back",
        lambda x: op.reshape(op.reshape(x, newshape=[-4, -1, 4, -2]), newshape=[-3, -2]),
        lambda x: x,
        shape=("n", ...),
    ),
    rule("reshape-unary", lambda x: op.tanh(flat(x)), lambda x: flat(op.tanh(x))),
    rule("reshape-binary", lambda x, y: flat(x) * flat(y), lambda x, y: flat(x * y)),
    rule(
        "reshape-around-unary",
        lambda x: flat(op.nn.relu(op.reshape(x, newshape=[-1, 6]))),
        lambda x: op.nn.relu(flat(x)),
        shape=(..., 4),
    ),
    rule(
        "reshape-to-own-shape",
        lambda x: op.dyn.reshape(flat(x), op.shape_of(x, dtype="int64"), allowzero=True),
        lambda x: x,
    ),
    rule(
        "reshape-join",
        lambda x, y: flat(join(x, y, axis=0)),
        lambda x, y: join(flat(x), flat(y)),
        shape={"x": ("n", ...), "y": ("m", ...)},
    ),
    rule(
        "squeeze-expand",
        lambda x, axis: op.squeeze(op.expand_dims(x, axis=axis), axis=[axis]),
        lambda x: x,
        attributes={"axis": lambda rank: range(rank + 1)},
    ),
    rule(
        "expand-expand",
        lambda x: op.expand_dims(op.expand_dims(x, axis=0), axis=1),
        lambda x: op.expand_dims(x, axis=0, num_newaxis=2),
    ),
    rule(
        "expand-as-reshape", lambda x: op.expand_dims(x, axis=-1), lambda x: op.reshape(x, newshape=[-2, 1])
    ),
    rule("slice-everything", lambda x, axis: cut(x, 0, axis=axis), lambda x: x, attributes=AXIS),
    rule(
        "slice-slice",
        lambda x, a, b: cut(cut(x, a, 40), b, 7),
        lambda x, a, b: cut(x, a + b, a + 7),
        shape=LAST,
        attributes={"a": (0, 3), "b": (0, 2)},
    ),
    rule(
        "slice-strides",
        lambda x: cut(cut(x, 0, stride=2), 0, stride=3),
        lambda x: cut(x, 0, stride=6),
        shape=LAST,
    ),
    rule(
        "slice-two-axes",
        lambda x, axes: cut(cut(x, 1, axis=axes[0]), 0, 3, axis=axes[1]),
        lambda x, axes: op.strided_slice(x, begin=[1, 0], end=[END, 3], axes=axes),
        attributes=TWO_AXES,
    ),
    rule("slice-from-the-end", lambda x: cut(cut(x, -5), -2), lambda x: cut(x, -2), shape=LAST),
    rule("slice-unary", lambda x: cut(op.sigmoid(x), 2, 9), lambda x: op.sigmoid(cut(x, 2, 9)), shape=LAST),
    rule(
        "slice-binary", lambda x, y: cut(x - y, 1, -1), lambda x, y: cut(x, 1, -1) - cut(y, 1, -1), shape=LAST
    ),
    rule("slice-of-a-short-axis", lambda x: cut(x, 0, 8), lambda x: x, shape=LAST, requires=lambda n: n <= 8),
    rule("slice-backward", lambda x: cut(x, -1, -END, -1), flip, shape=LAST),
    rule(
        "slice-join-first",
        lambda x, y: cut(join(x, y), 0, 3),
        lambda x, y: x,
        shape={"x": (..., 3), "y": LAST},
    ),
    rule(
        "slice-join-last", lambda x, y: cut(join(x, y), 3), lambda x, y: y, shape={"x": (..., 3), "y": LAST}
    ),
    rule("slice-pad", lambda x: cut(pad(x, 2, 3), 2, -3), lambda x: x, shape=LAST),
    rule("slice-reverse", lambda x: cut(flip(x), 0, 4), lambda x: flip(cut(x, -4)), shape=LAST),
    rule("slice-tile", lambda x: cut(op.tile(x, reps=[3]), 0, 5), lambda x: x, shape=(..., 5)),
    rule(
        "slice-repeat", lambda x: cut(op.repeat(x, repeats=3, axis=-1), 0, stride=3), lambda x: x, shape=LAST
    ),
    rule("join-one", lambda x, axis: join(x, axis=axis), lambda x: x, attributes=AXIS),
    rule("join-empty", lambda x, y: join(x, y), lambda x, y: x, shape={"x": LAST, "y": (..., 0)}),
    rule(
        "join-join",
        lambda x, y, z: join(join(x, y), z),
        lambda x, y, z: join(x, y, z),
        shape=TWO_PARTS | {"z": (..., "k")},
    ),
    rule(
        "join-split",
        lambda x, axis, parts: join(*op.split(x, indices_or_sections=parts, axis=axis), axis=axis),
        lambda x: x,
        attributes=AXIS | {"parts": (3, (2, 5))},
    ),
    rule("join-slices", lambda x: join(cut(x, 0, 3), cut(x, 3)), lambda x: x, shape=LAST),
    rule(
        "join-neighbouring-slices",
        lambda x: join(cut(x, 1, 4), cut(x, 4, 9)),
        lambda x: cut(x, 1, 9),
        shape=LAST,
    ),
    rule(
        "join-unary",
        lambda x, y: join(op.abs(x), op.abs(y)),
        lambda x, y: op.abs(join(x, y)),
        shape=TWO_PARTS,
    ),
    rule("join-self", lambda x: join(x, x), lambda x: op.tile(x, reps=[2]), shape=LAST),
    rule("join-reverse", lambda x, y: flip(join(x, y)), lambda x, y: join(flip(y), flip(x)), shape=TWO_PARTS),
    rule(
        "join-zeros",
        lambda x, y: join(x, op.zeros_like(y)),
        lambda x, y: pad(x, 0, 2),
        shape={"x": LAST, "y": (..., 2)},
    ),
    rule(
        "split-join",
        lambda x, y: op.split(join(x, y), indices_or_sections=2, axis=-1)[1],
        lambda x, y: y,
        shape=LAST,
    ),
    rule(
        "split-as-slice",
        lambda x: op.split(x, indices_or_sections=[2], axis=-1)[1],
        lambda x: cut(x, 2),
        shape=LAST,
    ),
    rule(
        "stack-as-join",
        lambda x, y: op.stack((x, y), axis=0),
        lambda x, y: join(op.expand_dims(x, axis=0), op.expand_dims(y, axis=0), axis=0),
    ),
    rule("take-stack", lambda x, y: op.take(op.stack((x, y), axis=0), 1, axis=0), lambda x, y: y),
    rule("pad-nothing", lambda x, rank: op.nn.pad(x, 1.0, pad_width=[(0, 0)] * rank), lambda x: x),
    rule(
        "pad-pad",
        lambda x, axis: pad(pad(x, 1, 2, axis=axis), 3, 0, axis=axis),
        lambda x, axis: pad(x, 4, 2, axis=axis),
        attributes=AXIS,
    ),
    rule(
        "pad-edges-twice",
        lambda x: pad(pad(x, 1, 1, mode="edge"), 2, 0, mode="edge"),
        lambda x: pad(x, 3, 1, mode="edge"),
        shape=LAST,
    ),
    rule("pad-negative", lambda x: pad(x, -1, -2), lambda x: cut(x, 1, -2), shape=LAST),
    rule("pad-relu", lambda x: op.nn.relu(pad(x, 1, 1)), lambda x: pad(op.nn.relu(x), 1, 1), shape=LAST),
    rule("pad-reverse", lambda x: flip(pad(x, 1, 3)), lambda x: pad(flip(x), 3, 1), shape=LAST),
    rule("reverse-reverse", lambda x, axis: flip(flip(x, axis), axis), lambda x: x, attributes=AXIS),
    rule("reverse-a-unit-axis", flip, lambda x: x, shape=(..., 1)),
    rule("tile-once", lambda x, rank: op.tile(x, reps=[1] * rank), lambda x: x),
    rule(
        "tile-tile",
        lambda x: op.tile(op.tile(x, reps=[2]), reps=[3]),
        lambda x: op.tile(x, reps=[6]),
        shape=LAST,
    ),
    rule(
        "repeat-repeat",
        lambda x: op.repeat(op.repeat(x, repeats=2, axis=0), repeats=3, axis=0),
        lambda x: op.repeat(x, repeats=6, axis=0),
        shape=LAST,
    ),
    rule(
        "tile-as-broadcast",
        lambda x, y: op.tile(x, reps=[7]) + y,
        lambda x, y: x + y,
        shape={"x": (..., 1), "y": (..., 7)},
    ),
    rule(
        "broadcast-into-binary",
        lambda x, y: x * op.broadcast_to(y, shape=[5]),
        lambda x, y: x * y,
        shape={"x": (..., 5), "y": (1,)},
    ),
    rule(
        "full-into-binary", lambda x, y: x + op.full_like(x, y), lambda x, y: x + y, shape={"x": ANY, "y": ()}
    ),
    rule(
        "bias-add-as-add",
        lambda x, y: op.nn.bias_add(x, y, axis=-1),
        lambda x, y: x + y,
        shape={"x": LAST, "y": ("n",)},
    ),
    rule(
        "take-one-as-slice",
        lambda x: op.take(x, 2, axis=-1, mode="fast"),
        lambda x: op.squeeze(cut(x, 2, 3), axis=[-1]),
        shape=LAST,
        requires=lambda n: n > 2,
    ),
    rule(
        "take-unary",
        lambda x, i: op.take(op.exp(x), i, axis=0, mode="fast"),
        lambda x, i: op.exp(op.take(x, i, axis=0, mode="fast")),
        shape={"x": LAST, "i": ("k",)},
        fixed_dtypes={"i": "int64"},
    ),
    rule(
        "take-transpose",
        lambda x, i: op.take(turn(x), i, axis=0),
        lambda x, i: turn(op.take(x, i, axis=-1)),
        shape={"x": LAST, "i": ("k",)},
        fixed_dtypes={"i": "int32"},
    ),
    rule(
        "take-take",
        lambda x, i, j: op.take(op.take(x, i, axis=0), j, axis=0),
        lambda x, i, j: op.take(x, op.take(i, j, axis=0), axis=0),
        shape={"x": ("n", ...), "i": ("k",), "j": ("m",)},
        fixed_dtypes={"i": "int32", "j": "int32"},
        requires=lambda n, k: op.logical_and(n > 0, k > 0),
    ),
    rule(
        "gather-cast",
        lambda x, i: op.gather(op.cast(x, dtype="float64"), i, axis=-1),
        lambda x, i: op.cast(op.gather(x, i, axis=-1), dtype="float64"),
        shape={"x": LAST, "i": (..., "k")},
        fixed_dtypes={"i": "int64"},
    ),
    rule(
        "shape-of-unary",
        lambda x: op.shape_of(op.exp(x), dtype="int64"),
        lambda x: op.shape_of(x, dtype="int64"),
    ),
    rule("size-of-transpose", lambda x: size(turn(x), "int32"), lambda x: size(x, "int32")),
    rule(
        "shape-of-transpose",
        lambda x: op.shape_of(turn(x), dtype="int64"),
        lambda x: flip(op.shape_of(x, dtype="int64")),
    ),
    rule(
        "softmax-transpose",
        lambda x: turn(op.nn.softmax(turn(x), axis=0)),
        lambda x: op.nn.softmax(x),
        shape=LAST,
    ),
]

REDUCTIONS = [
    rule(
        "sum-sum",
        lambda x, axes: op.sum(op.sum(x, axis=[axes[1]]), axis=[axes[0]]),
        lambda x, axes: op.sum(x, axis=axes),
        INT,
        attributes=TWO_AXES,
    ),
    rule("max-max", lambda x, axis: op.max(op.max(x, axis=[axis])), lambda x: op.max(x), attributes=AXIS),
    rule("prod-prod", lambda x: op.prod(op.prod(x, axis=[0])), lambda x: op.prod(x), INT, LAST),
    rule("all-all", lambda x: op.all(op.all(x, axis=[0])), lambda x: op.all(x), BOOL, LAST),
    rule("sum-transpose", lambda x: op.sum(turn(x)), lambda x: op.sum(x), INT),
    rule(
        "sum-transposed-axis",
        lambda x: op.sum(turn(x), axis=[0]),
        lambda x: turn(op.sum(x, axis=[-1])),
        shape=LAST,
    ),
    rule("sum-reshape", lambda x: op.sum(flat(x)), lambda x: op.sum(x), shape=LAST),
    rule("min-reshape", lambda x: op.min(flat(x)), lambda x: op.min(x)),
    rule(
        "sum-reverse",
        lambda x, axis: op.sum(flip(x, axis), axis=[axis]),
        lambda x, axis: op.sum(x, axis=[axis]),
        INT,
        attributes=AXIS,
    ),
    rule("sum-join", lambda x, y: op.sum(join(x, y)), lambda x, y: op.sum(x) + op.sum(y), INT, TWO_PARTS),
    rule(
        "max-join",
        lambda x, y: op.max(join(x, y), axis=[-1]),
        lambda x, y: op.maximum(op.max(x, axis=[-1]), op.max(y, axis=[-1])),
        shape=TWO_PARTS,
    ),
    rule("sum-slices", lambda x: op.sum(cut(x, 0, 8)) + op.sum(cut(x, 8)), lambda x: op.sum(x), INT, LAST),
    rule("sum-pad", lambda x: op.sum(pad(x, 2, 1)), lambda x: op.sum(x), INT, LAST),
    rule(
        "max-pad",
        lambda x: op.max(pad(x, 1, 1, -math.inf), axis=[-1]),
        lambda x: op.max(x, axis=[-1]),
        shape=LAST,
    ),
    rule("sum-add", lambda x, y: op.sum(x + y), lambda x, y: op.sum(x) + op.sum(y), INT),
    rule("sum-scaled", lambda x, y: op.sum(x * y), lambda x, y: y * op.sum(x), INT, {"x": ANY, "y": ()}),
    rule("sum-negative", lambda x: op.sum(-x), lambda x: -op.sum(x), INT),
    rule("sum-of-ones", lambda x: op.sum(op.ones_like(x)), lambda x, dtype: size(x, dtype), INT),
    rule("sum-stack", lambda x, y: op.sum(op.stack((x, y), axis=0), axis=[0]), lambda x, y: x + y, INT),
    rule("sum-tile", lambda x: op.sum(op.tile(x, reps=[2])), lambda x: op.sum(x) * 2, INT, LAST),
    rule(
        "sum-a-unit-axis", lambda x: op.sum(x, axis=[-1]), lambda x: op.squeeze(x, axis=[-1]), INT, (..., 1)
    ),
    rule(
        "sum-keepdims",
        lambda x, axis: op.expand_dims(op.sum(x, axis=[axis]), axis=axis),
        lambda x, axis: op.sum(x, axis=[axis], keepdims=True),
        attributes=AXIS,
    ),
    rule(
        "sum-slice-other-axis",
        lambda x: cut(op.sum(x, axis=[0]), 1, 6),
        lambda x: op.sum(cut(x, 1, 6), axis=[0]),
        shape=("m", ..., "n"),
    ),
    rule("mean-as-sum", lambda x: op.mean(x), lambda x, dtype: op.sum(x) / size(x, dtype)),
    rule("max-negative", lambda x: op.max(-x), lambda x: -op.min(x)),
    rule("any-not", lambda x: op.any(op.logical_not(x)), lambda x: op.logical_not(op.all(x)), BOOL),
    rule("max-maximum", lambda x, y: op.max(op.maximum(x, y)), lambda x, y: op.maximum(op.max(x), op.max(y))),
    rule(
        "argmax-transpose",
        lambda x: op.argmax(turn(x), axis=[0]),
        lambda x: turn(op.argmax(x, axis=[-1])),
        shape=LAST,
    ),
    rule(
        "matmul-transposed-right",
        lambda x, y: op.nn.matmul(x, turn(y)),
        lambda x, y: op.nn.dense(x, y),
        shape={"x": ("m", "k"), "y": ("n", "k")},
    ),
    rule(
        "matmul-transposed-left",
        lambda x, y: op.nn.matmul(turn(x), y),
        lambda x, y: op.nn.matmul(x, y, transpose_a=True),
        shape={"x": ("k", "m"), "y": ("k", "n")},
    ),
    rule(
        "transpose-matmul",
        lambda x, y: turn(op.nn.matmul(x, y)),
        lambda x, y: op.nn.matmul(turn(y), turn(x)),
        INT,
        PRODUCT,
    ),
    rule(
        "matmul-over-add",
        lambda x, y, z: op.nn.matmul(x, y) + op.nn.matmul(x, z),
        lambda x, y, z: op.nn.matmul(x, y + z),
        INT,
        PRODUCTS,
    ),
    rule(
        "matmul-matmul",
        lambda x, y, z: op.nn.matmul(op.nn.matmul(x, y), z),
        lambda x, y, z: op.nn.matmul(x, op.nn.matmul(y, z)),
        INT,
        PRODUCTS | {"z": ("n", "p")},
    ),
    rule(
        "parallel-matmuls",
        lambda x, y, z: join(op.nn.matmul(x, y), op.nn.matmul(x, z)),
        lambda x, y, z: op.nn.matmul(x, join(y, z)),
        INT,
        PRODUCTS,
    ),
    rule(
        "matmul-of-joins",
        lambda x, y, z: op.nn.matmul(join(x, x), join(y, z, axis=0)),
        lambda x, y, z: op.nn.matmul(x, y) + op.nn.matmul(x, z),
        INT,
        PRODUCTS,
    ),
    rule(
        "slice-matmul",
        lambda x, y: cut(op.nn.matmul(x, y), 2, 6),
        lambda x, y: op.nn.matmul(x, cut(y, 2, 6)),
        INT,
        PRODUCT,
    ),
    rule(
        "matmul-as-sum",
        lambda x, y: op.nn.matmul(x, y),
        lambda x, y: op.sum(op.expand_dims(x, axis=-1) * y, axis=[1]),
        INT,
        PRODUCT,
    ),
    rule(
        "batch-of-one",
        lambda x, y: op.nn.batch_matmul(x, y),
        lambda x, y: op.expand_dims(op.nn.matmul(op.squeeze(x, axis=[0]), op.squeeze(y, axis=[0])), axis=0),
        shape={"x": (1, "m", "k"), "y": (1, "k", "n")},
    ),
    rule(
        "pad-into-convolution",
        lambda x, w, width, stride: op.nn.conv2d(pad_image(x, width), w, strides=[stride] * 2),
        lambda x, w, width, stride: op.nn.conv2d(x, w, padding=[width], strides=[stride] * 2),
        INT + FLOAT,
        CONVOLUTION,
        attributes={"width": (1, 3), "stride": (1, 2)},
    ),
    rule(
        "convolution-layout",
        lambda x, w: op.nn.conv2d(x, w, padding=[1]),
        lambda x, w: turn(
            op.nn.conv2d(turn(x, [0, 2, 3, 1]), w, padding=[1], data_layout="NHWC"), [0, 3, 1, 2]
        ),
        shape=CONVOLUTION,
    ),
    rule(
        "scale-into-convolution",
        lambda x, w, y: op.nn.conv2d(x, w) * y,
        lambda x, w, y: op.nn.conv2d(x, w * op.expand_dims(y, axis=-1)),
        INT,
        CONVOLUTION | {"y": ("o", 1, 1)},
    ),
    rule(
        "strided-convolution",
        lambda x, w: cut(op.nn.conv2d(x, w), 0, stride=2),
        lambda x, w: op.nn.conv2d(x, w, strides=[1, 2]),
        INT,
        CONVOLUTION,
    ),
    rule("pool-of-one", lambda x: op.nn.max_pool2d(x, pool_size=[1, 1]), lambda x: x, shape=IMAGE),
    rule(
        "pad-into-max-pool",
        lambda x: op.nn.max_pool2d(pad_image(x, 1, -math.inf), pool_size=[3, 3]),
        lambda x: op.nn.max_pool2d(x, pool_size=[3, 3], padding=[1]),
        shape=IMAGE,
    ),
    rule(
        "pool-layout",
        lambda x: op.nn.max_pool2d(x, pool_size=[2, 2], strides=[2, 2]),
        lambda x: turn(
            op.nn.max_pool2d(turn(x, [0, 2, 3, 1]), pool_size=[2, 2], strides=[2, 2], layout="NHWC"),
            [0, 3, 1, 2],
        ),
        shape=IMAGE,
    ),
    rule(
        "global-pool",
        lambda x: op.nn.max_pool2d(x, pool_size=[7, 7]),
        lambda x: op.max(x, axis=[2, 3], keepdims=True),
        shape=("b", "c", 7, 7),
    ),
    rule(
        "relu-after-pool",
        lambda x: op.nn.max_pool2d(op.nn.relu(x), pool_size=[2, 2]),
        lambda x: op.nn.relu(op.nn.max_pool2d(x, pool_size=[2, 2])),
        shape=IMAGE,
    ),
]

ELEMENTWISE = [
    rule("add-zeros", lambda x: x + op.zeros_like(x), lambda x: x, INT),
    rule("multiply-ones", lambda x: x * op.ones_like(x), lambda x: x),
    rule("multiply-zeros", lambda x: x * 0, lambda x: op.zeros_like(x), INT),
    rule("subtract-self", lambda x: x - x, lambda x: op.zeros_like(x), INT),
    rule("factor-out", lambda x, y, z: x * y + x * z, lambda x, y, z: x * (y + z), INT),
    rule("add-constants", lambda x: x + 3 + 4, lambda x: x + 7, INT),
    rule("commute", lambda x, y: x * y + x, lambda x, y: x + y * x),
    rule("divide-self", lambda x: x / x, lambda x: op.ones_like(x), INT),
    rule("halve-natural", lambda x: x / 2, lambda x: op.right_shift(x, 1), INT, requires=lambda x: x >= 0),
    rule("negate-twice", lambda x: op.negative(-x), lambda x: x),
    rule("relu-twice", lambda x: op.nn.relu(op.nn.relu(x)), lambda x: op.nn.relu(x)),
    rule("relu-as-maximum", lambda x: op.maximum(x, 0), lambda x: op.nn.relu(x)),
    rule(
        "clip-clip",
        lambda x: op.clip(op.clip(x, a_min=-2, a_max=6), a_min=0, a_max=9),
        lambda x: op.clip(x, a_min=0, a_max=6),
    ),
    rule("rsqrt", lambda x: 1 / op.sqrt(x), lambda x: op.rsqrt(x)),
    rule(
        "cast-there-and-back", lambda x: op.cast(op.cast(x, dtype="int64"), dtype="int32"), lambda x: x, INT
    ),
    rule("where-same", lambda c, x: op.where(c, x, x), lambda c, x: x, fixed_dtypes={"c": "bool"}),
    rule(
        "where-not",
        lambda c, x, y: op.where(op.logical_not(c), x, y),
        lambda c, x, y: op.where(c, y, x),
        fixed_dtypes={"c": "bool"},
    ),
    rule("dropout", lambda x: op.nn.dropout(x)[0], lambda x: x),
]

RIGHT = [*LAYOUT, *REDUCTIONS, *ELEMENTWISE]

# These may round differently, so they hold only over the real numbers.
REGROUPED = [
    rule(
        "float-slice-matmul",
        lambda x, y: cut(op.nn.matmul(x, y), 2, 6),
        lambda x, y: op.nn.matmul(x, cut(y, 2, 6)),
        shape=PRODUCT,
    ),
    rule("float-sum-sum", lambda x: op.sum(op.sum(x, axis=[0])), lambda x: op.sum(x), shape=LAST),
    rule("mean-mean", lambda x: op.mean(op.mean(x, axis=[0])), lambda x: op.mean(x), shape=LAST),
    rule(
        "scale-out-of-matmul",
        lambda x, y: op.nn.matmul(x / 8, y),
        lambda x, y: op.nn.matmul(x, y) * 0.125,
        shape=PRODUCT,
    ),
    rule(
        "batch-norm-as-scale-and-shift",
        lambda x, g, b, mean, var: op.nn.batch_norm(x, g, b, mean, var, axis=-1)[0],
        lambda x, g, b, mean, var: x * (g * op.rsqrt(var + 1e-5)) + (b - mean * g * op.rsqrt(var + 1e-5)),
        shape={"x": LAST} | dict.fromkeys(["g", "b", "mean", "var"], ("n",)),
    ),
    rule(
        "softmax-in-steps",
        lambda x: op.nn.softmax(x),
        lambda x: (
            (e := op.exp(x - op.max(x, axis=[-1], keepdims=True))) / op.sum(e, axis=[-1], keepdims=True)
        ),
        shape=LAST,
    ),
    rule(
        "layer-norm-in-steps",
        lambda x, g, b: op.nn.layer_norm(x, g, b),
        lambda x, g, b: (
            (d := x - op.mean(x, axis=[-1], keepdims=True))
            * op.rsqrt(op.mean(d * d, axis=[-1], keepdims=True) + 1e-5)
            * g
            + b
        ),
        shape={"x": LAST, "g": ("n",), "b": ("n",)},
    ),
]

# Each of these is right for every size up to 1,000.
WRONG_WHEN_LARGE = [
    rule("slice-past-any-axis", lambda x: cut(x, 0, 1024), lambda x: x, shape=LAST),
    rule("sum-of-a-long-slice", lambda x: op.sum(cut(x, 0, 4096)), lambda x: op.sum(x), INT, LAST),
    rule("max-of-a-long-tail", lambda x: op.max(cut(x, -2000)), lambda x: op.max(x), shape=LAST),
    rule(
        "size-in-int16",
        lambda x: size(x, "int64"),
        lambda x: op.cast(size(x, "int16"), dtype="int64"),
        shape=LAST,
    ),
    rule("join-with-a-gap", lambda x: join(cut(x, 0, 1500), cut(x, 1501)), lambda x: x, shape=LAST),
    rule(
        "take-far-as-last",
        lambda x: op.take(x, 5000, axis=-1),
        lambda x: op.take(x, -1, axis=-1, mode="wrap"),
        shape=LAST,
    ),
    rule("far-stride-as-first", lambda x: cut(x, 0, stride=3000), lambda x: cut(x, 0, 1), shape=LAST),
    rule(
        "precondition-off-by-one",
        lambda x: cut(x, 0, 2048),
        lambda x: x,
        shape=LAST,
        requires=lambda n: n <= 2049,
    ),
]

WRONG = [
    *WRONG_WHEN_LARGE,
    rule(
        "transpose-twice-alike", lambda x, order: turn(turn(x, order), order), lambda x: x, attributes=ORDER
    ),
    rule("transpose-as-identity", turn, lambda x: x, shape=("n", "n")),
    rule("transpose-one-operand", lambda x, y: turn(x) + y, lambda x, y: turn(x + y), shape=("n", "n")),
    rule("transpose-under-reshape", lambda x: flat(turn(x)), flat),
    rule(
        "transpose-join-same-axis",
        lambda x, y: join(turn(x), turn(y)),
        lambda x, y: turn(join(x, y)),
        shape=LAST,
    ),
    rule("transpose-pad-same-axis", lambda x: pad(turn(x), 1, 2), lambda x: turn(pad(x, 1, 2)), shape=LAST),
    rule(
        "reshape-join-inner-axis",
        lambda x, y: flat(join(x, y)),
        lambda x, y: join(flat(x), flat(y)),
        shape=TWO_PARTS,
    ),
    rule("reshape-as-transpose", lambda x: op.reshape(x, newshape=[-1, 2]), turn, shape=(2, "n")),
    rule(
        "slice-slice-forgets-the-end", lambda x: cut(cut(x, 3, 9), 2, 7), lambda x: cut(x, 5, 10), shape=LAST
    ),
    rule(
        "slice-slice-ignores-stride",
        lambda x: cut(cut(x, 0, stride=2), 3),
        lambda x: cut(x, 3, stride=2),
        shape=LAST,
    ),
    rule(
        "slice-strides-added",
        lambda x: cut(cut(x, 0, stride=2), 0, stride=3),
        lambda x: cut(x, 0, stride=5),
        shape=LAST,
    ),
    rule("slice-of-eight", lambda x: op.sum(cut(x, 0, 8)), lambda x: op.sum(x), INT, LAST),
    rule("slice-to-minus-one", lambda x: cut(x, 0, -1), lambda x: x, shape=LAST),
    rule(
        "slice-binary-broadcast", lambda x, y: cut(x + y, 1), lambda x, y: cut(x, 1) + cut(y, 1), shape=("?",)
    ),
    rule("slice-pad-uneven", lambda x: cut(pad(x, 2, 3), 3, -2), lambda x: x, shape=LAST),
    rule("slice-reverse-in-place", lambda x: cut(flip(x), 0, 6), lambda x: flip(cut(x, 0, 6)), shape=LAST),
    rule(
        "slice-softmax",
        lambda x: cut(op.nn.softmax(x), 0, 16),
        lambda x: op.nn.softmax(cut(x, 0, 16)),
        shape=LAST,
    ),
    rule("join-commutes", lambda x, y: join(x, y), lambda x, y: join(y, x), shape=TWO_PARTS),
    rule(
        "join-split-other-axis",
        lambda x: join(*op.split(x, indices_or_sections=2, axis=0)),
        lambda x: x,
        shape=LAST,
    ),
    rule("join-overlapping-slices", lambda x: join(cut(x, 0, 20), cut(x, 19)), lambda x: x, shape=LAST),
    rule("join-self-as-repeat", lambda x: join(x, x), lambda x: op.repeat(x, repeats=2, axis=-1), shape=LAST),
    rule(
        "join-reverse-in-order",
        lambda x, y: flip(join(x, y)),
        lambda x, y: join(flip(x), flip(y)),
        shape=TWO_PARTS,
    ),
    rule(
        "split-join-unequal",
        lambda x, y: op.split(join(x, y), indices_or_sections=2, axis=-1)[1],
        lambda x, y: y,
        shape=TWO_PARTS,
    ),
    rule("pad-pad-two-values", lambda x: pad(pad(x, 1, 1, 5), 1, 1), lambda x: pad(x, 2, 2), shape=LAST),
    rule(
        "pad-reflect-twice",
        lambda x: pad(pad(x, 1, 1, mode="reflect"), 1, 1, mode="reflect"),
        lambda x: pad(x, 2, 2, mode="reflect"),
        shape=LAST,
    ),
    rule("pad-after-crop", lambda x: pad(pad(x, -1, 0), 1, 0), lambda x: x, shape=LAST),
    rule("pad-exp", lambda x: op.exp(pad(x, 1, 1)), lambda x: pad(op.exp(x), 1, 1), shape=LAST),
    rule("pad-negate", lambda x: -pad(x, 1, 1), lambda x: pad(-x, 1, 1), shape=LAST),
    rule(
        "tile-tile-added",
        lambda x: op.tile(op.tile(x, reps=[2]), reps=[3]),
        lambda x: op.tile(x, reps=[5]),
        shape=LAST,
    ),
    rule(
        "take-clipped-as-slice",
        lambda x: op.take(x, 2, axis=-1),
        lambda x: op.squeeze(cut(x, 2, 3), axis=[-1]),
        shape=LAST,
    ),
    rule(
        "take-unchecked",
        lambda x, i: op.take(x, i, axis=0),
        lambda x, i: op.take(x, i, axis=0, mode="fast"),
        shape={"x": LAST, "i": ("k",)},
        fixed_dtypes={"i": "int32"},
    ),
    rule(
        "bias-add-first-axis",
        lambda x, y: op.nn.bias_add(x, y, axis=0),
        lambda x, y: x + y,
        shape={"x": ("n", "n"), "y": ("n",)},
    ),
    rule(
        "softmax-transpose-same-axis",
        lambda x: turn(op.nn.softmax(turn(x))),
        lambda x: op.nn.softmax(x),
        shape=LAST,
    ),
    rule(
        "sum-sum-stale-axis",
        lambda x: op.sum(op.sum(x, axis=[0]), axis=[1]),
        lambda x: op.sum(x, axis=[0, 1]),
        INT,
        ("n", "n", "n"),
    ),
    rule("float-sum-transpose", lambda x: op.sum(turn(x)), lambda x: op.sum(x)),
    rule(
        "float-sum-a-unit-axis",
        lambda x: op.sum(x, axis=[-1]),
        lambda x: op.squeeze(x, axis=[-1]),
        shape=(..., 1),
    ),
    rule("sum-of-a-product", lambda x, y: op.sum(x * y), lambda x, y: op.sum(x) * op.sum(y), INT),
    rule(
        "sum-broadcast-add", lambda x, y: op.sum(x + y), lambda x, y: op.sum(x) + y, INT, {"x": ANY, "y": ()}
    ),
    rule("sum-pad-ones", lambda x: op.sum(pad(x, 1, 0, 1)), lambda x: op.sum(x), INT, LAST),
    rule("max-pad-zeros", lambda x: op.max(pad(x, 1, 1)), lambda x: op.max(x), shape=LAST),
    rule(
        "max-of-nothing",
        lambda x, y: op.max(op.maximum(x, y)),
        lambda x, y: op.maximum(op.max(x), y),
        INT,
        {"x": LAST, "y": ()},
    ),
    rule("max-negative-integers", lambda x: op.max(-x), lambda x: -op.min(x), INT),
    rule("mean-mean-integers", lambda x: op.mean(op.mean(x, axis=[0])), lambda x: op.mean(x), INT, LAST),
    rule(
        "argmax-reverse",
        lambda x: op.argmax(flip(x)),
        lambda x: size(x, "int32") - 1 - op.argmax(x),
        INT,
        ("n",),
    ),
    rule(
        "matmul-commutes", lambda x, y: op.nn.matmul(x, y), lambda x, y: op.nn.matmul(y, x), INT, ("n", "n")
    ),
    rule(
        "matmul-as-dense", lambda x, y: op.nn.matmul(x, y), lambda x, y: op.nn.dense(x, y), shape=("n", "n")
    ),
    rule(
        "float-matmul-over-add",
        lambda x, y, z: op.nn.matmul(x, y) + op.nn.matmul(x, z),
        lambda x, y, z: op.nn.matmul(x, y + z),
        shape=PRODUCTS,
    ),
    rule(
        "pad-ones-into-convolution",
        lambda x, w: op.nn.conv2d(pad_image(x, 1, 1), w),
        lambda x, w: op.nn.conv2d(x, w, padding=[1]),
        INT,
        CONVOLUTION,
    ),
    rule(
        "pad-one-side-into-convolution",
        lambda x, w: op.nn.conv2d(pad(x, 2, 0), w),
        lambda x, w: op.nn.conv2d(x, w, padding=[0, 1]),
        INT,
        CONVOLUTION,
    ),
    rule(
        "pad-zeros-into-max-pool",
        lambda x: op.nn.max_pool2d(pad_image(x, 1), pool_size=[3, 3]),
        lambda x: op.nn.max_pool2d(x, pool_size=[3, 3], padding=[1]),
        shape=IMAGE,
    ),
    rule(
        "pad-into-average-pool",
        lambda x: op.nn.avg_pool2d(pad_image(x, 1), pool_size=[3, 3]),
        lambda x: op.nn.avg_pool2d(x, pool_size=[3, 3], padding=[1]),
        shape=IMAGE,
    ),
    rule("add-float-zeros", lambda x: x + op.zeros_like(x), lambda x: x),
    rule("drop-a-broadcast", lambda x, y: x + op.zeros_like(y), lambda x, y: x, INT, ("?", "?")),
    rule("halve-any", lambda x: x / 2, lambda x: op.right_shift(x, 1), INT),
    rule("one-element-is-special", lambda x: op.where(x == 1234567, 0, x), lambda x: x, INT, (64, 56, 56)),
    rule("bring-in-a-division", lambda x: op.ones_like(x), lambda x: x / x, INT),
    rule(
        "size-divided-toward-zero",
        lambda x, n: (n - 9) / 4,
        lambda x, n: op.floor_divide(n - 9, 4),
        shape=("n",),
    ),
    rule("sum-tile-once", lambda x: op.sum(op.tile(x, reps=[2])), lambda x: op.sum(x), INT, LAST),
    rule("prod-twice", lambda x: op.prod(join(x, x)), lambda x: op.prod(x), INT, LAST),
    rule("argmax-to-argmin", lambda x: op.argmax(x), lambda x: op.argmin(x), INT, LAST),
    rule("sort-another-tensor", lambda x: op.sort(x), lambda x: op.sort(-x), INT, LAST),
    rule(
        "matmul-as-float-sum",
        lambda x, y: op.nn.matmul(x, y),
        lambda x, y: op.sum(op.expand_dims(x, axis=-1) * y, axis=[1]),
        shape=PRODUCT,
    ),
    rule(
        "precondition-on-a-part",
        lambda x: x / 2,
        lambda x: op.right_shift(x, 1),
        INT,
        ("n",),
        requires=lambda x: cut(x, 0, 6) >= 0,
    ),
    rule(
        "bring-in-an-unused-split",
        lambda x: x,
        lambda x: (op.split(x, indices_or_sections=2, axis=-1), x)[1],
        shape=LAST,
    ),
    rule("sum-without-the-last", lambda x: op.sum(cut(x, 0, -1)), lambda x: op.sum(x), shape=("n",)),
    rule("subtract-commutes", lambda x, y: x - y, lambda x, y: y - x),
]
