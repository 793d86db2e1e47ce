"""The symbolic instance of the scalar domain: any operator's `compute` gives a term for each element."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

from ircheck.ir.runs import Trap, TrapKind
from ircheck.ops.domain import Binary, Domain, Index, Relation, Scalar, State, Tensor, Unary
from ircheck.oracles.symbolic.terms import Term, Terms
from ircheck.oracles.symbolic.values import Dense


class Unsettled(Exception):
    """A size depends on data. The `compute` must run again for each value that it may have."""

    def __init__(self, size: Term) -> None:
        self.size = size


class TermDomain(Domain):
    """For one call. `defined` is the condition that it has not trapped; a sure trap is raised."""

    def __init__(self, terms: Terms, settled: Mapping[Term, int]) -> None:
        self.terms = terms
        self.defined = terms.true
        self._settled = settled
        # The conditions of the enclosing `when`s.
        self._active = terms.true

    def scalar(self, term: Term) -> Scalar:
        return Scalar(self, term.dtype, term)

    def tensor(self, dense: Dense) -> Tensor:
        return self._tensor(dense.shape, dense.dtype, dense.elements)

    def dense(self, tensor: Tensor) -> Dense:
        elements = self.tabulate_flat(tensor.shape, tensor.dtype, tensor.load).raw
        return Dense(self._sizes(tensor.shape), tensor.dtype, tuple(elements))

    def constant(self, value: int | float, dtype: str) -> Scalar:
        return Scalar(self, dtype, self.terms.constant(value, dtype))

    def unary(self, name: Unary, x: Scalar) -> Scalar:
        return Scalar(self, x.dtype, self.terms.unary(name, x.raw))

    def binary(self, name: Binary, x: Scalar, y: Scalar) -> Scalar:
        return Scalar(self, x.dtype, self.terms.binary(name, x.raw, y.raw))

    def compare(self, name: Relation, x: Scalar, y: Scalar) -> Scalar:
        return Scalar(self, "bool", self.terms.compare(name, x.raw, y.raw))

    def cast(self, x: Scalar, dtype: str) -> Scalar:
        return Scalar(self, dtype, self.terms.cast(x.raw, dtype))

    def select(self, condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
        return Scalar(self, then.dtype, self.terms.select(condition.raw, then.raw, otherwise.raw))

    def when(self, condition: Scalar, then: Callable[[], Scalar], otherwise: Scalar) -> Scalar:
        if condition.raw is self.terms.false:
            return otherwise
        outer, self._active = self._active, self.terms.both(self._active, condition.raw)
        value = then()
        self._active = outer
        return self.select(condition, value, otherwise)

    def require(self, condition: Scalar, trap: TrapKind) -> None:
        terms = self.terms
        self.defined = terms.both(self.defined, terms.select(self._active, condition.raw, terms.true))
        if self.defined is terms.false:
            raise Trap(trap)

    def fold(self, count: Scalar, start: State, step: Callable[[Scalar, State], State]) -> State:
        for turn in range(self._size(count.raw)):
            self.terms.work.spend()
            start = step(self.index(turn), start)
        return start

    def tabulate(self, shape: Index, dtype: str, element: Callable[[Index], Scalar]) -> Tensor:
        sizes = self._afforded(shape)
        indices = itertools.product(*[[self.index(place) for place in range(size)] for size in sizes])
        return self._tensor(sizes, dtype, [element(index).raw for index in indices])

    def tabulate_flat(self, shape: Index, dtype: str, element: Callable[[Scalar], Scalar]) -> Tensor:
        sizes = self._afforded(shape)
        return self._tensor(sizes, dtype, [element(self.index(at)).raw for at in range(math.prod(sizes))])

    def store(self, tensor: Tensor, position: Scalar, value: Scalar) -> None:
        for at in _places(position.raw, tensor.raw):
            here = self.terms.both(self._active, position.eq(at).raw)
            tensor.raw[at] = self.terms.select(here, value.raw, tensor.raw[at])

    def _tensor(self, sizes: Sequence[int], dtype: str, elements: Sequence[Term]) -> Tensor:
        def load(position: Scalar) -> Scalar:
            places = _places(position.raw, elements)
            # A position is out of range only on paths that have trapped, or that a `when` leaves out.
            found = elements[places[-1]] if places else self.terms.constant(0, dtype)
            for at in places[-2::-1]:
                found = self.terms.select(position.eq(at).raw, elements[at], found)
            return Scalar(self, dtype, found)

        return Tensor(tuple(map(self.index, sizes)), dtype, load, self, elements)

    def _afforded(self, shape: Index) -> tuple[int, ...]:
        sizes = self._sizes(shape)
        self.terms.work.spend(math.prod(max(size, 1) for size in sizes))
        return sizes

    def _sizes(self, shape: Index) -> tuple[int, ...]:
        return tuple([self._size(size.raw) for size in shape])

    def _size(self, size: Term) -> int:
        if size.op == "constant":
            return max(int(size.value), 0)
        # A factor has fewer values than its product, whose range is from 0 up only if it cannot wrap.
        if size.op == "mul" and size.dtype == "int64" and min(x.range[0] for x in (size, *size.args)) >= 0:
            return self._size(size.args[0]) * self._size(size.args[1])
        if size not in self._settled:
            raise Unsettled(size)
        return self._settled[size]


def _places(position: Term, elements: Sequence[Term]) -> range:
    low, high = position.range
    return range(max(low, 0), min(high + 1, len(elements)))
