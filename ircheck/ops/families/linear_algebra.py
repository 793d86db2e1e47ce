"""Products of matrices."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Shape
from ircheck.ir.dtypes import Array
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import FLAG, Attribute, optional
from ircheck.ops.contraction import contraction, matrix_product
from ircheck.ops.domain import Index, Scalar, Tensor
from ircheck.ops.layout import MARGIN, need_rank
from ircheck.ops.seeds import ranked, room, small_size
from ircheck.ops.shapes import ShapeChecks

T = TypeVar("T")

_UNITS = Attribute("units", optional(MARGIN), None, always_written=True)
_TRANSPOSES = (Attribute("transpose_a", FLAG, False), Attribute("transpose_b", FLAG, False))


def _swapped(items: Sequence[T], transposed: bool) -> tuple[T, ...]:
    return (*items[:-2], items[-1], items[-2]) if transposed else tuple(items)


def _matrix_product(
    name: str,
    summary: str,
    attributes: tuple[Attribute, ...],
    *,
    rank: int = 2,
    arguments: tuple[str, str] = ("x", "y"),
    transposes: Callable[[Mapping[str, Any]], tuple[bool, bool]] = lambda attrs: (
        attrs["transpose_a"],
        attrs["transpose_b"],
    ),
) -> None:
    def shape(checks: ShapeChecks, x: TensorType, y: TensorType, attrs: Attrs) -> Shape:
        need_rank(x, rank, arguments[0])
        need_rank(y, rank, arguments[1])
        left, right = map(_swapped, (x.shape, y.shape), transposes(attrs))
        checks.equal(left[-1], right[-2], "the sizes of the two axes that it sums over")
        columns = right[-1]
        if attrs.get("units") is not None:
            columns = checks.equal(attrs["units"], columns, "units and the number of columns of the result")
        return (*checks.broadcast([left[:-2], right[:-2]]), left[-2], columns)

    def contract(x: Array, y: Array, attrs: Attrs) -> Array:
        flip_x, flip_y = transposes(attrs)
        return matrix_product(x.swapaxes(-1, -2) if flip_x else x, y.swapaxes(-1, -2) if flip_y else y)

    def element(x: Tensor, y: Tensor, attrs: Attrs, index: Index) -> Scalar:
        flip_x, flip_y = transposes(attrs)
        *batch, row, column = index

        def read(matrices: Tensor, place: Index) -> Scalar:
            stretched = [size.ne(1).select(i, 0) for size, i in zip(matrices.shape, batch, strict=False)]
            return matrices.at((*stretched, *place))

        def term(k: Index) -> Scalar:
            return read(x, _swapped((row, *k), flip_x)) * read(y, _swapped((*k, column), flip_y))

        return x.domain.total((_swapped(x.shape, flip_x)[-1],), x.dtype, term)

    def pick(choose: Choices, seed: TensorType) -> tuple[TensorType, Shape, dict[str, Any]]:
        x = ranked(seed, rank, rank)
        attrs: dict[str, Any] = {each.name: choose.chance(0.3) for each in attributes if each.kind is FLAG}
        flip_x, flip_y = transposes(attrs)
        *batch, rows, inner = _swapped(x.shape, flip_x)
        columns = small_size(choose, min(room([*batch, rows]), room([*batch, inner])))
        if batch and choose.chance(0.3):
            batch = [2 if batch == [1] else 1]
        if _UNITS in attributes and choose.chance(0.15):
            attrs["units"] = columns
        return x, _swapped((*batch, inner, columns), flip_y), attrs

    contraction(
        name,
        family="linear_algebra",
        summary=summary,
        arguments=arguments,
        attributes=attributes,
        shape=shape,
        contract=contract,
        terms=lambda x, y, attrs: _swapped(x, transposes(attrs)[0])[-1],
        along_rows=lambda attrs: transposes(attrs) == (False, True),
        element=element,
        pick=pick,
        broadcast_axes=slice(-2),
    )


_matrix_product(
    "nn.dense",
    "x of shape (m, k) times the transpose of w, of shape (n, k). `units`, if given, is n.",
    (_UNITS,),
    arguments=("x", "w"),
    transposes=lambda attrs: (False, True),
)
_matrix_product(
    "nn.matmul",
    "The product of two matrices, either of which may be transposed. `units`, if given, is its width.",
    (_UNITS, *_TRANSPOSES),
)
_matrix_product(
    "nn.batch_matmul",
    "`nn.matmul` for each entry of the first axis, where a batch of 1 broadcasts.",
    _TRANSPOSES,
    rank=3,
)
