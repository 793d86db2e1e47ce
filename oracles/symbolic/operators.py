"""Applies an operator to symbolic tensors."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import Array, array
from ircheck.ir.runs import DEFAULT_BUDGET, BudgetExhausted, Trap
from ircheck.ir.types import TensorType, TupleType, exposed_tensors
from ircheck.ops.declaration import Operator, tensors_of
from ircheck.ops.evaluate import evaluate
from ircheck.ops.shapes import OperatorError, ShapeChecks
from ircheck.oracles.symbolic.arithmetic import Number
from ircheck.oracles.symbolic.domain import TermDomain, Unsettled
from ircheck.oracles.symbolic.guards import Guards
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import Dense, Symbolic, lift

# Inexact operators whose reference rounds just as their `compute` does. Of the others' float results a proof
# may assume only that equal operands give equal ones.
ROUND_AS_COMPUTED = frozenset({"sum", "prod", "mean", "variance", "nn.batch_norm"})
# A size that depends on data is followed through all its values, if it has no more than these.
_FEW_SIZES = 32

# Each way that a call can end without a trap. None stands for a size beyond the bound.
Endings: TypeAlias = list[tuple[Term, "Symbolic | None"]]


class Signature(NamedTuple):
    """An uninterpreted function: an operator on the elements of operands of these types."""

    operator: Operator
    attrs: Attrs
    operands: tuple[TensorType, ...]

    def calculate(self, elements: Sequence[Number]) -> list[Number]:
        rest = iter(elements)
        arrays: list[Array] = []
        for each in self.operands:
            sizes = _sizes(each)
            arrays.append(array(list(itertools.islice(rest, math.prod(sizes))), each.dtype).reshape(sizes))
        results = tensors_of(evaluate(self.operator, arrays, self.attrs, DEFAULT_BUDGET.memory))
        return [element for result in results for element in result.ravel().tolist()]


class Operators:
    """Remembers each call, since the two sides of a transformation mostly make the same ones."""

    def __init__(self, guards: Guards, size_bound: int) -> None:
        self.guards, self.terms = guards, guards.terms
        self._size_bound = size_bound
        self._known: dict[tuple[Operator, Attrs, tuple[Dense, ...]], Endings] = {}

    def apply(self, operator: Operator, attrs: Attrs, operands: tuple[Dense, ...]) -> Endings:
        key = (operator, attrs, operands)
        endings = self._known.get(key)
        if endings is None:
            endings = self._known[key] = self._endings(operator, attrs, operands)
        return endings

    def _endings(self, operator: Operator, attrs: Attrs, operands: tuple[Dense, ...]) -> Endings:
        if all(operand.is_constant() for operand in operands):
            return self._by_reference(operator, attrs, operands)
        signature = Signature(operator, attrs, tuple([TensorType(x.shape, x.dtype) for x in operands]))
        try:
            result = operator.rule(ShapeChecks(), signature.operands, attrs)
        except OperatorError:
            return []
        if operator.is_inexact(result) and operator.name not in ROUND_AS_COMPUTED:
            return [(self.guards.true, self._uninterpreted(signature, operands, result))]
        return self._by_compute(signature, operands, exposed_tensors(result)[0], {})

    def _by_reference(self, operator: Operator, attrs: Attrs, operands: tuple[Dense, ...]) -> Endings:
        try:
            result = evaluate(operator, [x.to_array() for x in operands], attrs, 8 * self.terms.work.left)
        except Trap:
            return []
        except BudgetExhausted:
            raise Undecided(f"{operator.name} makes a tensor too large for symbolic evaluation") from None
        return [(self.guards.true, lift(result, self.terms))]

    def _by_compute(
        self, signature: Signature, operands: tuple[Dense, ...], first: TensorType, settled: dict[Term, int]
    ) -> Endings:
        guards, domain = self.guards, TermDomain(self.terms, settled)
        try:
            result = self._compute(domain, signature, operands, first)
        except Trap:
            return []
        except Unsettled as unsettled:
            size = unsettled.size
        else:
            return [(guards.of(domain.defined), result)]
        low, high = max(size.range[0], 0), size.range[1]
        sizes = range(low, min(high, low + self._size_bound) + 1 if high - low > _FEW_SIZES else high + 1)
        defined = guards.of(domain.defined)
        *chosen, beyond = guards.first_of([domain.scalar(size).eq(each).raw for each in sizes])
        endings: Endings = [] if len(sizes) > high - size.range[0] else [(guards.both(defined, beyond), None)]
        for guard, each in zip(chosen, sizes, strict=True):
            inner = self._by_compute(signature, operands, first, {**settled, size: each})
            endings += [(guards.both(guard, condition), value) for condition, value in inner]
        return endings

    def _compute(
        self, domain: TermDomain, signature: Signature, operands: tuple[Dense, ...], first: TensorType
    ) -> Symbolic:
        operator, attrs, _ = signature
        shape = _sizes(first)
        if operator.scalar:
            rows = self._broadcast(operands, shape)
            elements = [operator.scalar([domain.scalar(x) for x in row], attrs).raw for row in rows]
            return Dense(shape, first.dtype, tuple(elements))
        static = tuple(map(domain.index, shape)) if len(shape) == len(first.shape) else ()
        result = operator.compute(domain, [domain.tensor(x) for x in operands], attrs, static)
        return tuple(map(domain.dense, result)) if isinstance(result, tuple) else domain.dense(result)

    def _uninterpreted(
        self, signature: Signature, operands: tuple[Dense, ...], result: TensorType | TupleType
    ) -> Symbolic:
        if signature.operator.scalar and isinstance(result, TensorType):
            on_scalars = signature._replace(operands=tuple([TensorType((), x.dtype) for x in operands]))
            rows = self._broadcast(operands, _sizes(result))
            elements = [self._call(on_scalars, row, [result.dtype])[0] for row in rows]
            return Dense(_sizes(result), result.dtype, tuple(elements))
        types = exposed_tensors(result)
        if any(len(_sizes(each)) < len(each.shape) for each in types):
            raise Undecided(f"{signature.operator.name} is inexact, and its shape depends on data")
        counts = [math.prod(_sizes(each)) for each in types]
        self.terms.work.spend(sum(counts))
        dtypes = [each.dtype for each, count in zip(types, counts, strict=True) for _ in range(count)]
        parts = iter(self._call(signature, tuple([x for each in operands for x in each.elements]), dtypes))
        tensors = [
            Dense(_sizes(each), each.dtype, tuple(itertools.islice(parts, count)))
            for each, count in zip(types, counts, strict=True)
        ]
        return tuple(tensors) if isinstance(result, TupleType) else tensors[0]

    def _call(self, signature: Signature, args: tuple[Term, ...], dtypes: Sequence[str]) -> list[Term]:
        terms = self.terms
        if all(arg.op == "constant" for arg in args):
            return list(map(terms.constant, signature.calculate([arg.value for arg in args]), dtypes))
        call = terms.make("call", "uint32", args, signature)
        return [terms.make("part", dtype, (call,), at) for at, dtype in enumerate(dtypes)]

    def _broadcast(self, operands: tuple[Dense, ...], shape: tuple[int, ...]) -> list[tuple[Term, ...]]:
        self.terms.work.spend(math.prod(shape))
        columns: list[Sequence[Term]] = []
        for x in operands:
            if x.shape == shape:
                columns.append(x.elements)
            else:
                places = np.broadcast_to(np.arange(len(x.elements)).reshape(x.shape), shape)
                columns.append([x.elements[at] for at in places.ravel().tolist()])
        return list(zip(*columns, strict=True))


def _sizes(tensor: TensorType) -> tuple[int, ...]:
    """Those that do not depend on data."""
    return tuple([size for size in tensor.shape if isinstance(size, int)])
