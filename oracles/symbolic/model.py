"""What terms and symbolic values come to, once each variable has a number."""

from collections.abc import Callable
from typing import Any

from ircheck.ir.dtypes import array
from ircheck.ir.values import Data, Value
from ircheck.oracles.symbolic.arithmetic import Number, calculate
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import Constructed, Dense, OneOf, Symbolic


class Model:
    """Nothing is uninterpreted here, so a model that makes a condition true is a real input."""

    def __init__(self, choose: Callable[[Term], Number]) -> None:
        self._choose = choose
        self._known: dict[Term, Any] = {}

    def number(self, term: Term) -> Any:
        if term.op == "constant":
            return term.value
        if term not in self._known:
            self._known[term] = self._calculate(term)
        return self._known[term]

    def value(self, value: Symbolic) -> Value:
        """For a value with no function or ref, on a path that this model takes."""
        if isinstance(value, OneOf):
            return self.value(next(case for guard, case in value.cases if self.number(guard)))
        if isinstance(value, Dense):
            return array([self.number(x) for x in value.elements], value.dtype).reshape(value.shape)
        if isinstance(value, Constructed):
            return Data(value.constructor, tuple([self.value(field) for field in value.fields]))
        assert isinstance(value, tuple), value
        return tuple([self.value(field) for field in value])

    def _calculate(self, term: Term) -> Any:
        if term.op == "variable":
            return self._choose(term)
        if term.op in ("select", "guard"):
            return self.number(term.args[1 if self.number(term.args[0]) else 2])
        operands = [self.number(arg) for arg in term.args]
        if term.op == "call":
            return term.value.calculate(operands)
        if term.op == "part":
            return operands[0][term.value]
        return calculate(term.op, operands, term.args[0].dtype, term.dtype)
