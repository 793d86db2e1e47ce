"""Writes a module as text for TVM, or declines one that uses our extensions to Relay."""

import re
from collections.abc import Iterator

from ircheck.ir import nodes as n
from ircheck.ir.dims import AnyDim
from ircheck.ir.traverse import walk, written_types
from ircheck.ir.types import RefType, TensorType, walk_type
from ircheck.targets.interface import Unsupported
from ircheck.text import to_text

# What the printer leaves in comments for our own parser.
_HINT = re.compile(r" /\*: .*? \*/")


def write_module(module: n.Module) -> str:
    if lacking := next(_extensions(module), None):
        raise Unsupported(f"TVM 0.19 cannot be given {lacking}")
    return _HINT.sub("", to_text(module))


def _extensions(module: n.Module) -> Iterator[str]:
    declared = [field for each in module.constructors().values() for field in each.fields]
    declared += [each.type for each in module.functions.values()]
    if any(isinstance(part, RefType) for type_ in declared for part in walk_type(type_)):
        yield "a ref in a global's signature or a data type"
    for node in (node for function in module.functions.values() for node in walk(function)):
        if isinstance(node, n.Block) and any(each.flow is not n.Flow.PLAIN for each in node.bindings):
            yield "dataflow blocks"
        if isinstance(node, n.Function) and (node.pure or node.private):
            yield "pure or private functions"
        if isinstance(node, n.OpCall) and node.op == "debug":
            yield "the debug hook"
        for part in (part for type_ in written_types(node) for part in walk_type(type_)):
            if isinstance(part, TensorType) and not all(isinstance(dim, int | AnyDim) for dim in part.shape):
                yield "named dimensions"
            if isinstance(part, TensorType) and part.dtype == "bfloat16":
                yield "bfloat16"
