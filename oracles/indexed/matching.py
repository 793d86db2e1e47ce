"""Guesses which tensor of the source a tensor of the result stands for, by running both on one input.

A guess only says what to try to prove.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from ircheck.ir.dtypes import FLOATS, Array
from ircheck.ir.runs import DEFAULT_BUDGET, BudgetExhausted, Trap
from ircheck.ops.accuracy import FORMATS
from ircheck.ops.declaration import tensors_of
from ircheck.ops.evaluate import evaluate
from ircheck.oracles.indexed.graph import Call
from ircheck.oracles.indexed.structure import Node

_MOST_TWINS = 3
# So many elements of two tensors are compared, and so many different ones rule out a coincidence.
_COMPARED, _VARIED = 512, 8


class Matching:
    def __init__(self, inputs: Mapping[Node, Array], source: Iterable[Call]) -> None:
        self._values = dict(inputs)
        self._source: dict[object, dict[Node, None]] = {}
        # Whether the source got through all its calls on this input.
        self.complete = True
        nodes = list(inputs)
        for call in source:
            self.complete &= self.run(call)
            nodes += call.results
        for node in nodes:
            if (value := self.value(node)) is not None:
                self._source.setdefault((value.shape, value.dtype), {})[node] = None

    def run(self, call: Call) -> bool:
        if all(self.value(node) is not None for node in call.results):
            return True
        operands = [value for value in map(self.value, call.operands) if value is not None]
        if len(operands) < len(call.operands):
            return False
        try:
            results = evaluate(call.operator, operands, call.attrs, DEFAULT_BUDGET.memory)
        except (Trap, BudgetExhausted):
            return False
        self._values.update(zip(call.results, tensors_of(results), strict=True))
        return True

    def twins(self, node: Node) -> list[Node]:
        """The latest first, since that is the one that the rest of the source uses."""
        value = self.value(node)
        alike = {} if value is None else self._source.get((value.shape, value.dtype), {})
        return [each for each in alike if not self.differ(node, each)][::-1][:_MOST_TWINS]

    def differ(self, a: Node, b: Node) -> bool:
        """Whether the input shows a difference that is well beyond rounding."""
        x, y = self.value(a), self.value(b)
        if x is None or y is None:
            return False
        if x.shape != y.shape or a.dtype != b.dtype:
            return True
        x, y = _some(x), _some(y)
        if a.dtype not in FLOATS:
            return not np.array_equal(x, y)
        x, y, slack = x.astype(np.float64), y.astype(np.float64), FORMATS[a.dtype].epsilon ** 0.5
        scale = np.abs(x[np.isfinite(x)])
        typical = np.median(scale) if scale.size else 0
        return not np.allclose(x, y, slack, slack * typical, equal_nan=True)

    def is_telling(self, node: Node) -> bool:
        """Whether it is unlikely to have a twin by chance."""
        value = self.value(node)
        return value is not None and node.dtype in FLOATS and np.unique(_some(value)).size >= _VARIED

    def value(self, node: Node) -> Array | None:
        return self._values.get(node, node.value)


def _some(value: Array) -> Array:
    # An odd step does not stay in one column.
    return value.reshape(-1)[:: value.size // _COMPARED | 1]
