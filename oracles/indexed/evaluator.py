"""The interpreter, on nodes in place of arrays. It follows one path through a program's branches."""

from collections.abc import Sequence
from typing import Any, Protocol

from ircheck.interpreter.environment import Environment
from ircheck.interpreter.machine import Closure, Machine
from ircheck.ir import nodes as n
from ircheck.ir.dims import AnyDim, Dim, DimVar
from ircheck.ir.runs import NO_HOOKS, Budget, BudgetExhausted
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.ops import OPERATORS
from ircheck.oracles.indexed import indices
from ircheck.oracles.indexed.graph import Call, Graph
from ircheck.oracles.indexed.polynomials import Poly
from ircheck.oracles.indexed.rewriting import Rewriter
from ircheck.oracles.indexed.structure import Node
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.terms import Term

_BUDGET = Budget(steps=1_000)


class Side(Protocol):
    """One of the two programs, on one path."""

    graph: Graph

    def call(self, expr: n.OpCall, operands: tuple[Node, ...]) -> Call: ...

    def takes_branch(self, condition: Node) -> bool: ...

    def needs(self, condition: Term) -> None:
        """The run traps unless this holds of its sizes."""


def run_on_nodes(module: n.Module, args: Sequence[Any], side: Side) -> tuple[Any, ...]:
    """The result, and then what each `debug` call got. Raises Trap or Undecided."""
    machine, main = _NodeMachine(module, side), module.main
    if not main.dim_params:
        machine.check_shapes(args, main.type.params, (), Environment())
    try:
        return machine.call(Closure(main, None, "@main", machine), args), *machine.debugged
    except BudgetExhausted:
        raise Undecided("the program makes too many calls") from None


class _NodeMachine(Machine):
    def __init__(self, module: n.Module, side: Side) -> None:
        super().__init__(module, _BUDGET, NO_HOOKS, None)
        self._side, self._graph = side, side.graph

    def holds(self, condition: Any) -> bool:
        return self._side.takes_branch(self._graph.lift(condition))

    def apply(self, call: n.OpCall, args: list[Any]) -> Any:
        operator = OPERATORS[call.op]
        if operator.transparent:
            return super().apply(call, args)
        made = self._side.call(call, tuple(map(self._graph.lift, args[0] if operator.variadic else args)))
        return made.results if made.gives_tuple else made.results[0]

    def check_shapes(
        self, values: Sequence[Any], types: Sequence[Type], binds: Sequence[DimVar], env: Environment
    ) -> None:
        axes = self._axes(values, types)
        for size, dim in reversed(axes):
            if dim in binds:
                env[dim] = size
        for size, dim in axes:
            if not isinstance(dim, AnyDim):
                facts = self._graph.facts
                self._side.needs(facts.zero(Rewriter(facts).poly(size - indices.size_of(facts, dim, env))))

    def _axes(self, values: Sequence[Any], types: Sequence[Type]) -> list[tuple[Poly, Dim]]:
        axes: list[tuple[Poly, Dim]] = []
        for value, type_ in zip(values, types, strict=True):
            if isinstance(type_, TensorType):
                axes += zip(self._graph.lift(value).shape, type_.shape, strict=True)
            elif isinstance(type_, TupleType):
                axes += self._axes(value, type_.fields)
        return axes
