"""ONNX's operators that make tensors, or give them another shape."""

from collections.abc import Sequence

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, DimVar, dim_product
from ircheck.ir.dtypes import FLOATS, array
from ircheck.ir.types import TensorType
from ircheck.ops.families.reshaping import COPY, INFER
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.contents import exact_quotient, is_size
from ircheck.targets.kit.importing.expressions import as_dtype, known, number, op, size_of
from ircheck.targets.kit.importing.formulas import add, divide, equal, maximum, multiply, subtract, where
from ircheck.targets.kit.importing.shaping import count_up, expand
from ircheck.targets.kit.importing.sized import SizedBlock, merge_axes
from ircheck.targets.kit.importing.types import convert
from ircheck.targets.onnx.importing.site import Converter, Site, length_of
from ircheck.targets.onnx.importing.tensors import read_dtype, read_tensor

_LITERALS = {"value_float": "float32", "value_floats": "float32", "value_int": "int64", "value_ints": "int64"}


def _constant(site: Site) -> n.Expr:
    ((form, value),) = site.attrs.items()
    if form.startswith("value_string"):
        raise Unsupported("the element type STRING")
    return n.Constant(array(value, _LITERALS[form]) if form in _LITERALS else read_tensor(value))


def _constant_of_shape(site: Site) -> n.Expr:
    value = read_tensor(site.attrs["value"]).reshape(()) if "value" in site.attrs else array(0, "float32")
    return site.block.full(n.Constant(value), site.entries(site[0]))


def _with_named_sizes(site: Site) -> n.Expr:
    """The first input. Its unknown sizes get names from here on, so arithmetic on them can be followed."""
    if ANY not in site.shape:
        return site[0]
    shape = tuple([DimVar("size") if dim is ANY else dim for dim in site.shape])
    names = tuple([dim for dim in shape if isinstance(dim, DimVar) and dim not in site.shape])
    named = site.block.bind(n.Cast(site[0], TensorType(shape, site.dtype), names), str(site.node.input[0]))
    site.around.replace(site.node.input[0], named)
    return named


def _shape(site: Site) -> n.Expr:
    whole = op("shape_of", _with_named_sizes(site), dtype="int64")
    axes = range(site.rank)[site.attrs.get("start") : site.attrs.get("end")]
    if len(axes) == site.rank:
        return whole
    return op("strided_slice", whole, begin=[axes.start], end=[axes.start + len(axes)])


def _reshape(site: Site) -> n.Expr:
    wanted, allow_zero = site.dims(site[1]), bool(site.attrs.get("allowzero"))
    own = [*site.shape, *[ANY] * len(wanted)]
    if all(isinstance(dim, int) and dim >= INFER for dim in wanted):
        return op("reshape", site[0], newshape=wanted, allowzero=allow_zero)
    codes = [
        COPY if not isinstance(dim, int) and dim is not ANY and dim == old else dim
        for dim, old in zip(wanted, own, strict=False)
    ]
    if all(isinstance(code, int) and code >= INFER for code in codes) and not (allow_zero and 0 in wanted):
        return op("reshape", site[0], newshape=codes)

    def size(dim: Dim, old: Dim) -> Dim:
        if isinstance(dim, int):
            return ANY if dim < 0 else old if dim == COPY and not allow_zero else dim
        # A size that turns out to be 0 copies the old one, which must then be 0 too.
        return dim if is_size(dim) and (allow_zero or exact_quotient(old, dim) is not ANY) else ANY

    shape = [size(*pair) for pair in zip(wanted, own, strict=False)]
    if INFER in wanted:
        at = wanted.index(INFER)
        shape[at] = exact_quotient(dim_product(site.shape), dim_product(shape[:at] + shape[at + 1 :]))
    result = op(
        "dyn.reshape", site[0], convert(site[1], TensorType((len(wanted),), "int64")), allowzero=allow_zero
    )
    return convert(result, TensorType(tuple(shape), site.dtype))


def _flatten(site: Site) -> n.Expr:
    axis = site.rank if site.attrs["axis"] == site.rank else site.axis
    return merge_axes(merge_axes(site[0], axis, site.rank), 0, axis)


def _squeeze(site: Site) -> n.Expr:
    axes = site.listed("axes", 1)
    if axes is not None and length_of(axes):
        return site.for_axes(axes, site.rank, lambda _, each: op("squeeze", site[0], axis=sorted(set(each))))
    if not all(isinstance(dim, int) for dim in site.shape):
        raise Unsupported("Squeeze with no axes, of sizes that only the run knows")
    if axes is not None and 1 in site.shape:
        raise Unsupported("Squeeze with an empty list of axes, which tools read in two ways")
    return op("squeeze", site[0])


def _unsqueeze(site: Site) -> n.Expr:
    def build(_: SizedBlock, axes: Sequence[int]) -> n.Expr:
        x = site[0]
        for axis in sorted(axes):
            x = expand(x, axis)
        return x

    axes = site.listed("axes", 1) or site[1]
    return site.for_axes(axes, site.rank + length_of(axes), build)


def _tile(site: Site) -> n.Expr:
    x, counts = site[0], site.entries(site[1])
    if (reps := known(counts)) and min(reps) > 0:
        return op("tile", x, reps=reps)
    for axis, count in enumerate(counts):
        if known([count]) != (1,):
            places = site.block.count_up(multiply(size_of(site[0], axis), count))
            x = op("take", x, places, axis=axis, mode="wrap")
    return x


def _range(site: Site) -> n.Expr:
    start, limit, delta = (site.scalar(index) for index in range(3))
    if site.dtype == "float64":
        count = as_dtype(op("ceil", divide(subtract(limit, start), delta)), "int64")
        return add(start, multiply(as_dtype(count_up(maximum(count, 0)), "float64"), delta))
    own = "float32" if site.dtype in FLOATS else "int64"
    ends = [as_dtype(each, own) for each in (start, limit, delta)]
    result = op("arange", *ends, dtype=own)
    if (values := site.block.contents.numbers(result)) is not None:
        result = n.Constant(values)
    elif (
        own == "int64"
        and known([delta]) == (1,)
        and is_size(length := site.block.dim(subtract(ends[1], ends[0])))
    ):
        result = convert(result, TensorType((length,), own))
    return as_dtype(result, site.dtype)


def _diagonals(site: Site) -> n.Expr:
    """How far each element of a matrix is above the main diagonal."""
    rows, columns = (site.block.count_up(size_of(site[0], axis)) for axis in (-2, -1))
    return subtract(columns, expand(rows, 1))


def _eye_like(site: Site) -> n.Expr:
    dtype = read_dtype(site.attrs["dtype"]) if "dtype" in site.attrs else site.dtype
    return as_dtype(equal(_diagonals(site), site.attrs["k"]), dtype)


def _trilu(site: Site) -> n.Expr:
    offset = site.scalar(1) if site.get(1) else number(0)
    return where(
        op("greater_equal" if site.attrs["upper"] else "less_equal", _diagonals(site), offset), site[0], 0
    )


def _depth_to_space(site: Site) -> n.Expr:
    side, channels = number(site.attrs["blocksize"]), size_of(site[0], 1)
    depth = divide(channels, multiply(side, side))
    depth_first = site.attrs.get("mode") == "CRD"
    parts = site.block.split_axis(site[0], 1, [depth, side, side] if depth_first else [side, side, depth])
    moved = op("transpose", parts, axes=[0, 1, 4, 2, 5, 3] if depth_first else [0, 3, 4, 1, 5, 2])
    return merge_axes(merge_axes(moved, 4, 6), 2, 4)


def _space_to_depth(site: Site) -> n.Expr:
    x, side = site[0], number(site.attrs["blocksize"])
    for axis in (3, 2):
        x = site.block.split_axis(x, axis, [divide(size_of(site[0], axis), side), side])
    order = [0, 1, 3, 5, 2, 4] if site.attrs.get("mode") == "CRD" else [0, 3, 5, 1, 2, 4]
    return merge_axes(op("transpose", x, axes=order), 1, 4)


SHAPING: dict[str, Converter] = {
    "Concat": lambda site: op("concatenate", n.Tuple(tuple(site.operands())), axis=site.axis),
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "DepthToSpace": _depth_to_space,
    "Expand": lambda site: site.block.stretch(site[0], site.entries(site[1])),
    "EyeLike": _eye_like,
    "Flatten": _flatten,
    "Range": _range,
    "Reshape": _reshape,
    "Shape": _shape,
    "Size": lambda site: op("ndarray_size", site[0], dtype="int64"),
    "SpaceToDepth": _space_to_depth,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": lambda site: op("transpose", site[0], axes=site.attrs.get("perm")),
    "Trilu": _trilu,
    "Unsqueeze": _unsqueeze,
}
