"""Finds the graph in a module, and the style in which it is written."""

import functools
from dataclasses import dataclass
from typing import TypeAlias

from ircheck.generators.graphs.graph import SIZE_NAMES, Graph
from ircheck.generators.graphs.spelling import Style
from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import children
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type, free_names, substitute
from ircheck.ops import OPERATORS

# A node of the graph, a tuple of values, or None for what holds no tensor.
_Value: TypeAlias = "n.Expr | tuple[_Value, ...] | None"


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """Unless the module is `whole`ly a graph, parameters stand for what its other expressions give."""

    graph: Graph
    style: Style
    whole: bool


@deep_stack()
def read(module: n.Module) -> Reading:
    reader = _Reader()
    results = {name: reader.value(function.body) for name, function in module.functions.items()}
    main = module.main
    whole = reader.whole and len(results) == 1 and not main.attrs
    outputs = _tensors(results["main"]) if whole else []
    if not whole or any(OPERATORS[each.op].effectful for each in reader.calls):
        every = Graph(tuple(reader.results))
        outputs += [each for each in reader.results if not every.users[each]]
    style = Style(reader.nested, reader.dataflow, reader.names_all, reader.whole_tuples)
    return Reading(Graph(tuple(dict.fromkeys(outputs))), style, whole and bool(outputs))


# For the modules that a campaign gives again and again.
read_again = functools.lru_cache(maxsize=1 << 10)(read)


def _tensors(value: _Value) -> list[n.Expr]:
    if isinstance(value, tuple):
        return [each for field in value for each in _tensors(field)]
    return [value] if value else []


class _Reader:
    def __init__(self) -> None:
        self.values: dict[n.Var, _Value] = {}
        self.sizes: dict[DimVar, DimVar] = {}
        self.calls: list[n.OpCall] = []
        self.results: list[n.Expr] = []
        self.whole = True
        self.nested = self.dataflow = self.names_all = self.whole_tuples = False

    def renamed(self, type_: Type) -> Type:
        """The order of a polynomial's terms goes by its names' age, which must not depend on the process."""
        for name in free_names(type_):
            if isinstance(name, DimVar) and name not in self.sizes:
                count = len(self.sizes)
                self.sizes[name] = SIZE_NAMES[count] if count < len(SIZE_NAMES) else DimVar(name.name)
        return substitute(type_, self.sizes)

    def unknown(self, type_: Type) -> _Value:
        if isinstance(type_, TupleType):
            return tuple(map(self.unknown, type_.fields))
        self.whole &= isinstance(type_, TensorType)
        return n.Var("x", self.renamed(type_)) if isinstance(type_, TensorType) else None

    def value(self, expr: n.Expr) -> _Value:
        match expr:
            case n.Var():
                if expr not in self.values:
                    self.values[expr] = self.unknown(expr.type)
                return self.values[expr]
            case n.Constant():
                return expr
            case n.OpCall() if not OPERATORS[expr.op].transparent or isinstance(expr.type, TensorType):
                return self.call(expr)
            case n.Tuple():
                return tuple(map(self.value, expr.fields))
            case n.Projection():
                fields = self.value(expr.value)
                assert isinstance(fields, tuple)
                return fields[expr.index]
            case n.Block():
                for binding in expr.bindings:
                    self.dataflow |= binding.flow is not n.Flow.PLAIN
                    self.names_all |= isinstance(binding.value, n.Constant | n.Tuple)
                    self.values[binding.var] = self.value(binding.value)
                return self.value(expr.result)
        self.whole = False
        for child in children(expr):
            self.value(child)
        return self.unknown(type_of(expr))

    def call(self, call: n.OpCall) -> _Value:
        operands = tuple(_tensors(tuple(map(self.value, call.args))))
        variadic = OPERATORS[call.op].variadic
        written = call.args[0].fields if variadic and isinstance(call.args[0], n.Tuple) else call.args
        self.nested |= any(isinstance(each, n.OpCall | n.Projection) for each in written)
        self.whole_tuples |= variadic and written is call.args and isinstance(operands[0], n.Projection)
        made = n.OpCall(
            call.op, (n.Tuple(operands),) if variadic else operands, call.attrs, self.renamed(call.type)
        )
        self.calls.append(made)
        if isinstance(made.type, TupleType):
            fields = [n.Projection(made, index) for index in range(len(made.type.fields))]
            self.results.append(fields[0])
            return tuple(fields)
        self.results.append(made)
        return made
