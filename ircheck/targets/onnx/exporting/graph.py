"""Graphs as plain data, until the unused nodes are swept away and the rest become protobufs."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ircheck.ir.dtypes import NUMPY_DTYPE, Array

ELEMENT_TYPE = {name: helper.np_dtype_to_tensor_dtype(dtype) for name, dtype in NUMPY_DTYPE.items()}
# Listing the elements of a larger tensor would be slow.
_MOST_LISTED = 4096


@dataclass(slots=True, eq=False)
class Node:
    op: str
    inputs: list[str]
    outputs: list[str]
    # Each attribute's type, and its value: an array stands for a tensor, and a `Graph` for a subgraph.
    attributes: Mapping[str, tuple[int, Any]]
    domain: str = ""


@dataclass(slots=True, eq=False)
class Graph:
    outer: Graph | None = None
    is_function: bool = False
    inputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    outputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    initializers: dict[str, Array] = field(default_factory=dict)
    # The names of the constants that have been written here.
    constants: dict[Hashable, str] = field(default_factory=dict)

    def lineage(self) -> list[Graph]:
        """From this graph out to the main one, or to a function's body."""
        return [self, *self.outer.lineage()] if self.outer else [self]

    def sweep(self, live: set[str]) -> None:
        live.update(each.name for each in self.outputs)
        kept = []
        for node in reversed(self.nodes):
            if not live.isdisjoint(node.outputs):
                kept.append(node)
                live.update(filter(None, node.inputs))
                for _, value in node.attributes.values():
                    if isinstance(value, Graph):
                        value.sweep(live)
        self.nodes = kept[::-1]
        self.initializers = {name: each for name, each in self.initializers.items() if name in live}


@dataclass(slots=True)
class Encoder:
    """With `raw`, tensors hold bytes in place of lists of numbers."""

    raw: bool
    names_nodes: bool
    count: int = 0

    def graph(self, graph: Graph, name: str) -> onnx.GraphProto:
        initializers = [self.tensor(value, each) for each, value in graph.initializers.items()]
        return helper.make_graph(self.nodes(graph), name, graph.inputs, graph.outputs, initializers)

    def nodes(self, graph: Graph) -> list[onnx.NodeProto]:
        return [self._node(each) for each in graph.nodes]

    def tensor(self, value: Array, name: str = "") -> onnx.TensorProto:
        if self.raw or value.size > _MOST_LISTED:
            return numpy_helper.from_array(value, name)
        return helper.make_tensor(
            name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape, value.ravel()
        )

    def _node(self, node: Node) -> onnx.NodeProto:
        self.count += 1
        name = f"{node.op}_{self.count}" if self.names_nodes else None
        made = helper.make_node(node.op, node.inputs, node.outputs, name, domain=node.domain or None)
        for key, (kind, value) in node.attributes.items():
            if isinstance(value, Graph):
                value = self.graph(value, f"{key}_{self.count}")
            elif isinstance(value, np.ndarray):
                value = self.tensor(value)
            made.attribute.append(helper.make_attribute(key, value, attr_type=kind))
        return made


def declared(name: str, dtype: str, sizes: Sequence[int | str | None]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, ELEMENT_TYPE[dtype], sizes)
