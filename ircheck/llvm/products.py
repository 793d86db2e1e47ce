"""Kernels for large sums of products, which are worth compiling for their very sizes."""

import math
from collections.abc import Callable, Sequence

from ircheck.ir.attrs import Attrs
from ircheck.ir.types import TensorType
from ircheck.llvm.domain import NativeDomain
from ircheck.ops.declaration import Operator
from ircheck.ops.domain import Index, Scalar, State, Tensor

_LARGE_WORK = 1 << 22
_LARGE_OPERAND = 1 << 12
_GUESSED_SIZE = 64


def is_large(operator: Operator, attrs: Attrs, types: Sequence[TensorType], result: TensorType) -> bool:
    if operator.products is None:
        return False
    known = max(math.prod(dim for dim in each.shape if isinstance(dim, int)) for each in (*types, result))
    x, y, made = (
        tuple([dim if isinstance(dim, int) else _GUESSED_SIZE for dim in each.shape])
        for each in (*types, result)
    )
    return known >= _LARGE_OPERAND and math.prod(made) * operator.products.terms(x, y, attrs) >= _LARGE_WORK


class RowDomain(NativeDomain):
    """For a `compute` whose every element is one `total`: it adds each term to a whole row of the result.

    Each sum keeps its order, and the innermost loop walks the result, so that it vectorizes.
    """

    # The term that `total` is to give, or None while its extents are being asked for.
    _term: Index | None = None
    _extents: Index = ()

    def total(self, extents: Index, dtype: str, term: Callable[[Index], Scalar]) -> Scalar:
        self._extents = extents
        return self.constant(0, dtype) if self._term is None else term(self._term)

    def tabulate(self, shape: Index, dtype: str, element: Callable[[Index], Scalar]) -> Tensor:
        sums = self.tabulate_flat(shape, dtype, lambda position: self.constant(0, dtype))

        def row(outer: Index, unused: State) -> State:
            element((*outer, self.index(0)))

            def add(inner: Index, unused: State) -> State:
                self._term, index = inner[:-1], (*outer, inner[-1])
                at = self.position(shape, index)
                self.store(sums, at, sums.load(at) + element(index))
                return ()

            return self.fold_over((*self._extents, shape[-1]), (), add)

        self.fold_over(shape[:-1], (), row)
        return sums
