"""Writes a graph as a program. A pass often matches only one of the ways to do that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ircheck.choices import Choices
from ircheck.generators.graphs.graph import Graph, operands_of, tensor_type, with_operands
from ircheck.generators.graphs.vocabulary import Vocabulary
from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, free_names
from ircheck.ops import OPERATORS


@dataclass(frozen=True, slots=True)
class Style:
    # A result that is used once stands in its user's arguments, and has no `let`.
    nested: bool = False
    dataflow: bool = False
    # Constants, and the tuples that operators take, have a `let`.
    names_all: bool = False
    # All the fields of a tuple in order are written as that tuple.
    whole_tuples: bool = False


def draw_style(choose: Choices, vocabulary: Vocabulary) -> Style:
    # An optimizer of graphs looks only in dataflow blocks, if its format has them.
    dataflow = "dataflow" in vocabulary.features and choose.chance(
        0.85 if vocabulary.dialect.graph_patterns else 0.4
    )
    nested = choose.chance(0.5)
    return Style(nested, dataflow, not nested and choose.chance(0.1), choose.chance(0.4))


class Speller:
    """Spells a graph in one piece or several. `params` says which node each parameter is like."""

    def __init__(self, graph: Graph, style: Style) -> None:
        self.graph = graph
        self.style = style
        self.params: dict[n.Var, n.Expr | None] = {}
        self.names: dict[n.Expr, n.Expr] = {}
        self._count = 0
        self._dataflow = style.dataflow and not any(OPERATORS[each.op].effectful for each in graph.calls)
        for leaf in graph.leaves:
            if isinstance(leaf, n.Var):
                self.names[leaf] = self.parameter(leaf)

    def parameter(self, model: n.Expr | TensorType) -> n.Var:
        type_, node = (model, None) if isinstance(model, TensorType) else (tensor_type(model), model)
        var = n.Var(f"x{len(self.params)}", type_)
        self.params[var] = node
        return var

    def keep_out_of_dataflow(self) -> None:
        self._dataflow = False

    def new_var(self, value: n.Expr, stem: str = "v") -> n.Var:
        self._count += 1
        return n.Var(f"{stem}{self._count}", type_of(value))

    def statements(
        self, wanted: Sequence[n.Expr], names: dict[n.Expr, n.Expr], named: bool = False
    ) -> tuple[list[n.Binding], list[n.Expr]]:
        """Computes what `names` lacks of the `wanted`, and adds what it binds. All are bound if `named`."""
        style, users, bindings = self.style, self.graph.users, []
        outputs = set(wanted)
        inner, outer = (n.Flow.LOCAL, n.Flow.OUTPUT) if self._dataflow else (n.Flow.PLAIN, n.Flow.PLAIN)

        def bind(value: n.Expr, flow: n.Flow) -> n.Var:
            bindings.append(n.Binding(self.new_var(value), value, flow))
            return bindings[-1].var

        def spell(node: n.Expr) -> n.Expr:
            if node in names:
                return names[node]
            if type(node) is n.Constant:
                return names.setdefault(node, bind(node, outer)) if style.names_all else node
            whole = _whole_tuple(node) if style.whole_tuples else None
            if whole:
                assert isinstance(node, n.OpCall)
                made: n.Expr = n.OpCall(node.op, (spell(whole),), node.attrs, node.type)
            else:
                made = with_operands(node, [spell(each) for each in operands_of(node)])
            if style.names_all and isinstance(made, n.OpCall) and made.args and type(made.args[0]) is n.Tuple:
                made = n.OpCall(made.op, (bind(made.args[0], inner),), made.attrs, made.type)
            is_output = node in outputs
            if (
                style.nested
                and len(users[node]) + is_output <= 1
                and not (is_output and (named or self._dataflow))
            ):
                return made
            names[node] = bind(made, outer if is_output else inner)
            return names[node]

        return bindings, [spell(each) for each in wanted]

    def block(self, names: dict[n.Expr, n.Expr]) -> n.Expr:
        """All that is left of the graph, and its outputs."""
        bindings, results = self.statements(self.graph.outputs, dict(names))
        return n.block(bindings, results[0] if len(results) == 1 else n.Tuple(tuple(results)))

    def module(self, body: n.Expr, functions: Mapping[str, n.Function] | None = None) -> n.Module:
        types = [tensor_type(each) for each in self.params]
        sizes = list(
            dict.fromkeys(name for each in types for name in free_names(each) if isinstance(name, DimVar))
        )
        for size in sizes:
            if not any(size in each.shape for each in types):
                # A name must stand alone in some parameter.
                self.parameter(TensorType((size,), types[0].dtype))
        main = n.Function(tuple(self.params), body, type_of(body), dim_params=tuple(sizes))
        devices = [each.attrs["virtual_device"] for each in self.graph.calls if each.op == "on_device"]
        return n.Module({**(functions or {}), "main": main}, devices=tuple(dict.fromkeys(devices)))


def _whole_tuple(node: n.Expr) -> n.Expr | None:
    if not isinstance(node, n.OpCall) or not OPERATORS[node.op].variadic:
        return None
    parts = [
        (each.value, each.index) if isinstance(each, n.Projection) else None for each in operands_of(node)
    ]
    whole = parts[0][0] if parts[0] else None
    type_ = whole and type_of(whole)
    return (
        whole
        if isinstance(type_, TupleType) and parts == [(whole, at) for at in range(len(type_.fields))]
        else None
    )


def spell(graph: Graph, style: Style) -> n.Module:
    speller = Speller(graph, style)
    return speller.module(speller.block(speller.names))
