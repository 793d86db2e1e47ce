"""The tensors of both programs on one path. Equal calls, and equal constants, give the very same nodes."""

import hashlib
import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY, Dim, DimVar
from ircheck.ir.dtypes import INTEGERS, Array, dtype_of
from ircheck.ir.runs import BudgetExhausted, Trap
from ircheck.ir.types import TensorType, TupleType, exposed_tensors
from ircheck.ops import OPERATORS
from ircheck.ops.declaration import Operator, tensors_of
from ircheck.ops.evaluate import evaluate
from ircheck.ops.shapes import Condition, OperatorError, ShapeChecks
from ircheck.oracles.indexed import indices
from ircheck.oracles.indexed.domain import IndexDomain, Opaque, Requirement
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.inexact import family_of, rounded
from ircheck.oracles.indexed.polynomials import Poly, Shape
from ircheck.oracles.indexed.rewriting import Rewriter
from ircheck.oracles.indexed.structure import Node
from ircheck.oracles.symbolic.operators import ROUND_AS_COMPUTED
from ircheck.oracles.symbolic.terms import Term

# A call on constants is made if its result has no more bytes than this, or than its operands have.
_FOLDED_BYTES = 1 << 16
_MOST_PERMUTED_AXES = 4


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """Unless it is `understood`, the call may also trap in ways that `requirements` do not say."""

    operator: Operator
    attrs: Attrs
    operands: tuple[Node, ...]
    results: tuple[Node, ...]
    gives_tuple: bool
    requirements: Sequence[Requirement] = ()
    understood: bool = True


class Graph:
    def __init__(self, facts: Facts) -> None:
        # They grow with each call: what follows a call may assume that it did not trap.
        self.facts = facts
        self.calls: dict[tuple[Operator, Attrs, tuple[Node, ...]], Call] = {}
        self._sizes = itertools.count()
        # The arrays are kept, so that no other takes their ids.
        self._lifted: dict[int, tuple[Node, Array]] = {}
        self._by_content: dict[Hashable, Node] = {}
        self._by_elements: dict[Hashable, list[Node]] = {}

    def new_size(self) -> Term:
        return self.facts.terms.make("size", "int64", (), next(self._sizes))

    def lift(self, value: Node | Array) -> Node:
        if isinstance(value, Node):
            return value
        if id(value) not in self._lifted:
            self._lifted[id(value)] = self._constant(value), value
        return self._lifted[id(value)][0]

    def apply(self, operator: Operator, attrs: Attrs, operands: tuple[Node, ...]) -> Call:
        """Raises Trap only for a call on constants. Other traps are requirements."""
        values = self._folded(operator, attrs, operands)
        call = self._by_compute(operator, attrs, operands)
        if values is not None:
            results = tuple(map(self._constant, values, call.results))
            call = replace(call, results=results, requirements=(), understood=True)
        return call

    def _folded(self, operator: Operator, attrs: Attrs, operands: Sequence[Node]) -> Sequence[Array] | None:
        arrays = [node.value for node in operands if node.value is not None]
        if len(arrays) < len(operands):
            return None
        try:
            return tensors_of(
                evaluate(operator, arrays, attrs, _FOLDED_BYTES + 4 * sum(x.nbytes for x in arrays))
            )
        except BudgetExhausted:
            return None

    def _by_compute(self, operator: Operator, attrs: Attrs, operands: tuple[Node, ...]) -> Call:
        shapes = [Rewriter(self.facts).shape(node.shape) for node in operands]
        names: dict[Poly, Dim] = {
            size: DimVar("size") if size.constant is None else size.constant
            for each in shapes
            for size in each
        }
        named = {name: size for size, name in names.items()}
        types = [
            TensorType(tuple([names[size] for size in shape]), node.dtype)
            for node, shape in zip(operands, shapes, strict=True)
        ]
        checks = ShapeChecks()
        try:
            result = operator.rule(checks, types, attrs)
        except OperatorError:
            raise Trap("shape-mismatch") from None
        inexact = operator.is_inexact(result) and operator.name not in ROUND_AS_COMPUTED
        inexact = inexact and not self.facts.session.reals
        domain = IndexDomain(self.facts, family_of(operator, attrs) if inexact else None)
        for condition in checks.conditions:
            domain.need(_holds(domain.facts, condition, named))
        self.facts, requirements = domain.facts, list(domain.requirements)

        tensors, understood = exposed_tensors(result), True
        static = () if ANY in tensors[0].shape else self._shape(tensors[0], named)
        try:
            given = list(map(domain.operand, operands, shapes))
            made = operator.compute(domain, given, attrs, domain.scalars(static))
        except Opaque:
            nodes, understood = [Node(each.dtype, self._shape(each, named)) for each in tensors], False
        else:
            self.facts, requirements = domain.facts, domain.requirements
            nodes = [each.raw for each in (made if isinstance(made, tuple) else (made,))]
            if inexact:
                nodes = [x if x in operands else rounded(self.facts, operator, attrs, x) for x in nodes]
        gives_tuple = isinstance(result, TupleType)
        return Call(operator, attrs, operands, tuple(nodes), gives_tuple, requirements, understood)

    def _shape(self, tensor: TensorType, named: dict[Any, Poly]) -> Shape:
        return tuple(
            [
                Poly.of(self.new_size()) if dim == ANY else indices.size_of(self.facts, dim, named)
                for dim in tensor.shape
            ]
        )

    def _constant(self, value: Array, computed: Node | None = None) -> Node:
        """Never looks at the elements one by one. `computed` says how this follows from other constants."""
        dtype, flat = dtype_of(value), np.ascontiguousarray(value).reshape(-1)
        bits = flat.view(f"uint{8 * value.itemsize}")
        content = (dtype, value.shape, hashlib.sha256(bits.data).digest())
        if content in self._by_content:
            return self._by_content[content]
        node = Node(dtype, tuple(map(Poly.of, value.shape)))
        if value.size and bits.min() == bits.max():
            node.index, node.body = node.shape, self.facts.terms.constant(flat[0].item(), dtype)
        elif computed and computed.body:
            node = replace(computed)
        elif value.size:
            relatives = self._by_elements.setdefault((dtype, value.size, bits.sum(dtype=np.uint64)), [])
            if not (node := next(self._rearranged(value, relatives), node)).body:
                relatives.append(node)
        if value.size and dtype in INTEGERS:
            node.range = int(flat.min()), int(flat.max())
        node.value = value
        return self._by_content.setdefault(content, node)

    def _rearranged(self, value: Array, relatives: Sequence[Node]) -> Iterator[Node]:
        """An optimizer may have reshaped or transposed a constant."""
        wanted = value.tobytes() if relatives else b""
        for other in relatives:
            assert other.value is not None
            rank = other.value.ndim
            orders = itertools.permutations(range(rank))
            for axes in itertools.islice(orders, math.factorial(_MOST_PERMUTED_AXES)):
                if other.value.transpose(axes).tobytes() == wanted:
                    turned = self._by_compute(OPERATORS["transpose"], Attrs(axes=axes), (other,)).results
                    attrs = Attrs(newshape=value.shape, allowzero=True)
                    yield self._by_compute(OPERATORS["reshape"], attrs, turned).results[0]


def _holds(facts: Facts, condition: Condition, named: dict[Any, Poly]) -> Term:
    left, right = [indices.size_of(facts, dim, named) for dim in (condition.left, condition.right)]
    if condition.relation == "at_least":
        return facts.natural(left - right)
    if condition.relation == "equal":
        return facts.zero(left - right)
    return facts.terms.any_of(map(facts.zero, (left - right, left - 1, right - 1)))
