"""Relax's operators that make, move or pick elements, in terms of ours."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import (
    as_dtype,
    known,
    number,
    op,
    size_of,
    tensor_type,
    vector_of,
)
from ircheck.targets.kit.importing.formulas import less, where
from ircheck.targets.kit.importing.indexing import gather_nd, scatter_elements, scatter_nd
from ircheck.targets.kit.importing.shaping import (
    LARGEST_CONSTANT,
    count_up,
    expand,
    flatten,
    reshape,
    sliced,
    stretch,
)
from ircheck.targets.kit.importing.sized import along
from ircheck.targets.relax.importer.layouts import layout_transform
from ircheck.targets.relax.importer.site import Converter, Site

_TO_THE_END = 2**63 - 1
_OUT_OF_RANGE = 2**31


def _full(site: Site, value: n.Expr) -> n.Expr:
    dtype, sizes = site.dtype_attr() or tensor_type(value).dtype, site.sizes(0)
    if (shape := known(sizes)) is not None:
        return op("full", value, shape=shape, dtype=dtype)
    return op("full_like", op("dyn.zeros", vector_of(sizes), dtype=dtype), value)


def _filled(name: str, value: int) -> Converter:
    def converter(site: Site) -> n.Expr:
        if (shape := known(site.sizes(0))) is not None:
            return op(name, shape=shape, dtype=site.dtype_attr())
        return _full(site, number(value))

    return converter


def _like(name: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        x, *value = site.operands()
        dtype = site.dtype_attr()
        return op(
            name, as_dtype(op("zeros_like", x), dtype) if dtype not in (None, site.dtype) else x, *value
        )

    return converter


def _arange(site: Site) -> n.Expr:
    dtype, ends = site.dtype_attr() or "int64", [site.constant(index) for index in range(3)]
    if None not in ends and ends[2] and (ends[1] - ends[0]) / ends[2] <= LARGEST_CONSTANT:
        return n.Constant(np.arange(*ends).astype(NUMPY_DTYPE[dtype]))
    bounds = site.operands()
    own = "float32" if any("float" in tensor_type(each).dtype for each in bounds) else "int64"
    return as_dtype(op("arange", *[as_dtype(each, own) for each in bounds], dtype=own), dtype)


def _concat(site: Site) -> n.Expr:
    axis = site.attrs.axis
    if axis is None:
        return op("concatenate", n.Tuple(tuple(map(flatten, site.fields(0)))))
    return op("concatenate", *site.operands(), axis=int(axis))


def _expand_dims(site: Site) -> n.Expr:
    x, axes = site[0], site.ints("axis") or ()
    for axis in sorted(axis % (site.rank + len(axes)) for axis in axes):
        x = expand(x, axis)
    return x


def _squeeze(site: Site) -> n.Expr:
    x, axes = site[0], site.ints("axis")
    if axes is None:
        return op("squeeze", x)
    shape = tensor_type(x).shape
    dropped = [axis for axis in axes if shape[axis] == 1 or not isinstance(shape[axis], int)]
    return op("squeeze", x, axis=dropped) if dropped else x


def _strided_slice(site: Site) -> n.Expr:
    x, axes, begin, end = site[0], known(site.sizes(1)), site.sizes(2), site.sizes(3)
    if axes is None:
        raise Unsupported("strided_slice along axes that only the run knows")
    strides = site.sizes(4) if len(site.args) > 4 else [number(1) for _ in axes]
    if known([*begin, *end, *strides]) is not None and axes:
        return op("strided_slice", x, begin=known(begin), end=known(end), strides=known(strides), axes=axes)
    for axis, *bounds in zip(axes, begin, end, strides, strict=True):
        x = sliced(site.scope, x, axis, *bounds)
    return x


def _dynamic_strided_slice(site: Site) -> n.Expr:
    x = site[0]
    for axis, bounds in enumerate(zip(site.sizes(1), site.sizes(2), site.sizes(3), strict=True)):
        x = sliced(site.scope, x, axis, *[as_dtype(bound, "int64") for bound in bounds])
    return x


def _split(site: Site) -> n.Expr:
    """Sections are as long as the first needs to be, and a single part is no tuple."""
    x, axis, how = site[0], site.attrs.axis, site.attrs.indices_or_sections
    size = tensor_type(x).shape[axis]
    if isinstance(how, Sequence):
        cuts = [max(int(cut), 0) for cut in how]
    elif isinstance(size, int) or int(how) == 1:
        cuts = [index * math.ceil(size / int(how)) for index in range(1, int(how)) if isinstance(size, int)]
    else:
        step = site.scope.share(
            op("divide", op("add", size_of(x, axis), number(int(how) - 1)), number(int(how)))
        )
        ends = [site.scope.share(op("multiply", step, number(index))) for index in range(int(how) + 1)]
        return n.Tuple(tuple([sliced(site.scope, x, axis, *pair, number(1)) for pair in pairwise(ends)]))
    if not cuts:
        return x
    if isinstance(size, int) and all(low < high for low, high in pairwise([0, *cuts, size])):
        return op("split", x, indices_or_sections=cuts, axis=axis)
    bounds = pairwise([0, *cuts, _TO_THE_END])
    return n.Tuple(
        tuple([op("strided_slice", x, begin=[a], end=[max(a, b)], axes=[axis]) for a, b in bounds])
    )


def _repeat(site: Site) -> n.Expr:
    axis = site.attrs.axis
    x = flatten(site[0]) if axis is None else site[0]
    return op("repeat", x, repeats=site.attrs.repeats, axis=axis or 0)


def _collapse_sum_to(site: Site) -> n.Expr:
    return op("collapse_sum_like", site[0], stretch(site.scope, number(0, site.dtype), site.sizes(1)))


def _triangle(comparison: str) -> Converter:
    def converter(site: Site) -> n.Expr:
        x = site[0]
        offsets = op("subtract", count_up(size_of(x, -1)), expand(count_up(size_of(x, -2)), 1))
        return op("where", op(comparison, offsets, as_dtype(site[1], "int64")), x, number(0, site.dtype))

    return converter


def _one_hot(site: Site) -> n.Expr:
    axis = site.attrs.axis % (site.rank + 1)
    places = expand(count_up(number(site.attrs.depth)), 1, site.rank - axis)
    return op("where", op("equal", expand(as_dtype(site[0], "int64"), axis), places), site[1], site[2])


def _pad(site: Site) -> n.Expr:
    x, widths, mode = site[0], site.ints("pad_width") or (), site.attrs.pad_mode
    pairs = list(zip(widths[::2], widths[1::2], strict=False))
    if mode != "circular":
        value = n.Constant(np.array(site.attrs.pad_value).astype(NUMPY_DTYPE[site.dtype]))
        return op("nn.pad", x, value, pad_width=pairs, pad_mode="edge" if mode == "replicate" else mode)
    for axis, (before, after) in enumerate(pairs):
        places = count_up(op("add", size_of(site[0], axis), number(before + after)))
        x = op("take", x, op("subtract", places, number(before)), axis=axis, mode="wrap")
    return x


def _coordinates(site: Site) -> n.Expr:
    """Relax gives a negative one no meaning, so it traps."""
    given = site.scope.share(as_dtype(site[1], "int64"))
    return where(less(given, 0), _OUT_OF_RANGE, given)


def _eye(site: Site, rows: n.Expr, columns: n.Expr, diagonal: n.Expr) -> n.Expr:
    rows, columns, diagonal = (as_dtype(each, "int64") for each in (rows, columns, diagonal))
    offsets = op("subtract", count_up(columns), expand(count_up(rows), 1))
    return as_dtype(op("equal", offsets, diagonal), site.dtype_attr() or site.dtype)


def _meshgrid(site: Site) -> n.Expr:
    vectors = [site.scope.share(flatten(each)) for each in site.fields(0)]
    axes = list(range(len(vectors)))
    axes[:2] = axes[1::-1] if site.attrs.indexing == "xy" else axes[:2]
    sizes = [size_of(vectors[axis], 0) for axis in axes]
    pairs = zip(vectors, axes, strict=True)
    return n.Tuple(tuple([site.block.stretch(along(x, axis, len(axes)), sizes) for x, axis in pairs]))


def _with_attrs(name: str, attrs: Callable[[Site], dict[str, object]]) -> Converter:
    return lambda site: op(name, *site.operands(), **attrs(site))


SHAPING: dict[str, Converter] = {
    "arange": _arange,
    "broadcast_to": lambda site: stretch(site.scope, site[0], site.sizes(1)),
    "collapse_sum_to": _collapse_sum_to,
    "concat": _concat,
    "dynamic_strided_slice": _dynamic_strided_slice,
    "expand_dims": _expand_dims,
    "eye": lambda site: _eye(site, *[site.scope.scalar(each) for each in site.args]),
    "eye_like": lambda site: _eye(site, size_of(site[0], 0), size_of(site[0], 1), site[1]),
    "flatten": lambda site: flatten(site[0]),
    "flip": _with_attrs("reverse", lambda site: {"axis": int(site.attrs.axis)}),
    "full": lambda site: _full(site, site[1]),
    "full_like": _like("full_like"),
    "gather_elements": _with_attrs("gather", lambda site: {"axis": int(site.attrs.axis)}),
    "gather_nd": lambda site: gather_nd(site.block, site[0], _coordinates(site), int(site.attrs.batch_dims)),
    "layout_transform": layout_transform,
    "meshgrid": _meshgrid,
    "nn.batch_flatten": _with_attrs("reshape", lambda site: {"newshape": (0, -1)}),
    "nn.pad": _pad,
    "one_hot": _one_hot,
    "ones": _filled("ones", 1),
    "ones_like": _like("ones_like"),
    "permute_dims": _with_attrs("transpose", lambda site: {"axes": site.ints("axes")}),
    "repeat": _repeat,
    "reshape": lambda site: reshape(site[0], site.sizes(1)),
    "scatter_elements": lambda site: scatter_elements(
        site.block, site[0], site[1], site[2], int(site.attrs.axis) % site.rank, str(site.attrs.reduction)
    ),
    "scatter_nd": lambda site: scatter_nd(
        site.block, site[0], _coordinates(site), site[2], str(site.attrs.reduction)
    ),
    "shape_of": _with_attrs("shape_of", lambda site: {"dtype": "int64"}),
    "size": _with_attrs("ndarray_size", lambda site: {"dtype": "int64"}),
    "split": _split,
    "squeeze": _squeeze,
    "stack": _with_attrs("stack", lambda site: {"axis": int(site.attrs.axis or 0)}),
    "strided_slice": _strided_slice,
    "take": _with_attrs("take", lambda site: {"axis": site.attrs.axis, "mode": str(site.attrs.mode)}),
    "tensor_to_shape": lambda site: as_dtype(site[0], "int64"),
    "tile": _with_attrs("tile", lambda site: {"reps": site.ints("repeats")}),
    "tril": _triangle("less_equal"),
    "triu": _triangle("greater_equal"),
    "zeros": _filled("zeros", 0),
    "zeros_like": _like("zeros_like"),
}
