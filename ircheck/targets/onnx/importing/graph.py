"""Walks the nodes of a graph. Subgraphs become inner blocks, and functions are expanded in place."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import onnx

from ircheck.ir import nodes as n
from ircheck.ir.typeof import type_of
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Fault
from ircheck.targets.kit.importing.sized import SizedBlock
from ircheck.targets.onnx.importing.converters import CONVERTERS
from ircheck.targets.onnx.importing.schemas import (
    Schema,
    attribute_value,
    body_of,
    default_attributes,
    schema_of,
)
from ircheck.targets.onnx.importing.site import Site
from ircheck.targets.onnx.importing.tensors import ill_formed, read_tensor

# Functions that call one another can expand without bound.
MOST_NODES = 200_000

Refused = TypeVar("Refused", bound=Exception)
_Stored = onnx.TensorProto | onnx.SparseTensorProto


def blamed_on(error: Refused, place: str) -> Refused:
    """The place is a note, since a campaign counts refusals by their message."""
    error.add_note(place)
    return error


def refusal(error: Unsupported | Fault) -> str:
    """What to tell a user whose model cannot be imported."""
    places = [f"{place}: " for place in reversed(getattr(error, "__notes__", ()))]
    return "".join(places) + (
        f"ircheck cannot import {error}" if isinstance(error, Unsupported) else str(error)
    )


@dataclass(slots=True, eq=False)
class _Model:
    functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    expanding: set[tuple[str, str, str]] = field(default_factory=set)
    nodes: int = 0


@dataclass(slots=True, eq=False)
class Scope:
    """What the names of one graph or function body stand for. An initializer is read at its first use."""

    model: _Model
    block: SizedBlock
    opsets: Mapping[str, int]
    # Those of the function call that is being expanded.
    attributes: Mapping[str, onnx.AttributeProto] = field(default_factory=dict)
    outer: "Scope | None" = None
    values: dict[str, n.Expr | _Stored | Unsupported | None] = field(default_factory=dict)

    @staticmethod
    def of(model: onnx.ModelProto) -> "Scope":
        functions = {(each.domain, each.name, each.overload): each for each in model.functions}
        return Scope(_Model(functions), SizedBlock.new(), _opsets(model.opset_import))

    def run(self, graph: onnx.GraphProto, args: Mapping[str, n.Expr]) -> list[n.Expr]:
        self.values.update({each.name: each for each in graph.initializer})
        self.values.update({each.values.name: each for each in graph.sparse_initializer})
        self.values.update(args)
        self._nodes(graph.node)
        results = [self._read(each.name) for each in graph.output]
        if None in results:
            raise ill_formed("an output of a graph has no name")
        return [each for each in results if each is not None]

    def subgraph(self, graph: onnx.GraphProto, block: SizedBlock, args: Sequence[n.Expr]) -> list[n.Expr]:
        named = {info.name: block.share(arg) for info, arg in zip(graph.input, args, strict=True)}
        return replace(self, block=block, outer=self, values={}).run(graph, named)

    def replace(self, name: str, value: n.Expr) -> None:
        self.values[name] = value

    def _read(self, name: str) -> n.Expr | None:
        if not name:
            return None
        if name not in self.values:
            if self.outer is None:
                raise ill_formed("a value is used before it is defined", repr(name))
            return self.outer._read(name)
        value = self.values[name]
        if isinstance(value, _Stored):
            value = self.values[name] = n.Constant(read_tensor(value))
        elif isinstance(value, Unsupported):
            raise value
        return value

    def _nodes(self, nodes: Sequence[onnx.NodeProto]) -> None:
        self.model.nodes += len(nodes)
        if self.model.nodes > MOST_NODES:
            raise Unsupported(f"a model of more than {MOST_NODES:,} nodes, with its functions expanded")
        for node in nodes:
            try:
                results = self._results(node)
            except (Unsupported, Fault) as error:
                raise blamed_on(error, _place(node)) from None
            except (LookupError, ValueError, TypeError, ArithmeticError, AttributeError) as error:
                unfit = Unsupported(f"{node.op_type} with these inputs or attributes")
                raise blamed_on(unfit, _place(node)) from error
            for index, name in enumerate(node.output):
                result = results[index] if index < len(results) else None
                if result is None:
                    self.values[name] = Unsupported(f"output {index + 1} of {node.op_type}")
                elif name:
                    is_atom = isinstance(result, n.Var | n.Constant)
                    self.values[name] = result if is_atom else self.block.bind(result, str(name))

    def _results(self, node: onnx.NodeProto) -> Sequence[n.Expr | None]:
        domain, name = _domain(node.domain), node.op_type
        inputs = [self._read(each) for each in node.input]
        given = self._attributes(node)
        if self.model.functions and (key := (node.domain, name, node.overload)) in self.model.functions:
            return self._call(key, inputs, given)
        if domain not in self.opsets:
            raise ill_formed("a node's domain has no opset", repr(domain))
        schema = schema_of(domain, name, self.opsets[domain])
        if schema.declared and (unknown := given.keys() - schema.attributes):
            raise Unsupported(f"{name} with the attribute {min(unknown)}")
        converter = CONVERTERS.get(f"{domain}.{name}" if domain else name)
        if converter is None:
            return self._defined(node, schema, inputs, given)
        attrs = {**schema.defaults, **{key: attribute_value(each) for key, each in given.items()}}
        results = converter(Site(self.block, inputs, attrs, schema.since, node, self))
        return results if isinstance(results, Sequence) else [results]

    def _attributes(self, node: onnx.NodeProto) -> dict[str, onnx.AttributeProto]:
        given = {}
        for each in node.attribute:
            if not each.ref_attr_name:
                given[each.name] = each
            elif each.ref_attr_name in self.attributes:
                given[each.name] = self.attributes[each.ref_attr_name]
        return given

    def _call(
        self, key: tuple[str, str, str], inputs: list[n.Expr | None], given: dict[str, onnx.AttributeProto]
    ) -> list[n.Expr | None]:
        if key in self.model.expanding:
            raise ill_formed("a function calls itself", key[1])
        function = self.model.functions[key]
        self.model.expanding.add(key)
        results = self._expand(
            function, inputs, {each.name: each for each in function.attribute_proto} | given
        )
        self.model.expanding.remove(key)
        return results

    def _defined(
        self,
        node: onnx.NodeProto,
        schema: Schema,
        inputs: list[n.Expr | None],
        given: dict[str, onnx.AttributeProto],
    ) -> list[n.Expr | None]:
        """Expands the body that ONNX gives for an operator."""
        if schema.declared:
            attributes = default_attributes(schema.declared) | given
            resolved = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output)
            for name, attribute in attributes.items():
                resolved.attribute.append(attribute)
                resolved.attribute[-1].name = name
            types = [type_of(each) if each else None for each in inputs]
            if body := body_of(schema.declared, resolved, self.opsets[_domain(node.domain)], types):
                return self._expand(body, inputs, attributes)
        raise Unsupported(f"the operator {node.domain + '.' if _domain(node.domain) else ''}{node.op_type}")

    def _expand(
        self, function: onnx.FunctionProto, inputs: list[n.Expr | None], given: dict[str, onnx.AttributeProto]
    ) -> list[n.Expr | None]:
        body = Scope(self.model, self.block, {**self.opsets, **_opsets(function.opset_import)}, given)
        body.values.update(dict.fromkeys([*function.output, *function.input]))
        body.values.update(zip(function.input, inputs, strict=False))
        body._nodes(function.node)
        return [body._read(name) for name in function.output]


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in imports}


def _place(node: onnx.NodeProto) -> str:
    made = next(filter(None, node.output), "")
    return (
        f"node {node.name!r} ({node.op_type})"
        if node.name
        else f"the {node.op_type} node that makes {made!r}"
    )
