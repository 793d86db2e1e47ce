"""Writes modules and values for TVM. It declines a module that uses our extensions to Relay."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dims import AnyDim
from ircheck.ir.traverse import rewrite, walk, written_types
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, TensorType, walk_type
from ircheck.ir.values import Data, Value
from ircheck.targets.interface import Unsupported
from ircheck.text import to_text

# What the printer leaves in comments for our own parser.
_HINT = re.compile(r" /\*: .*? \*/")


def write_module(module: n.Module) -> str:
    if lacking := next(_extensions(module), None):
        raise Unsupported(f"TVM 0.19 cannot be given {lacking}")
    text = to_text(module)
    if "/*: [" in text:
        text = to_text(rewrite(module, _name_subject))
    return _HINT.sub("", text)


def write_value(value: Value) -> dict[str, Any]:
    """A tensor goes as its bytes: a network's weights take a hundred times longer as numbers in JSON."""
    if isinstance(value, tuple):
        return {"tuple": list(map(write_value, value))}
    if isinstance(value, Data):
        return {"ctor": value.constructor, "fields": list(map(write_value, value.fields))}
    tensor = np.asarray(value)
    data = base64.b64encode(tensor.tobytes()).decode()
    return {"dtype": tensor.dtype.name, "shape": list(tensor.shape), "bytes": data}


def _name_subject(expr: n.Expr) -> n.Expr:
    """TVM infers no type argument from a pattern, and only a let can spell one out."""
    if not isinstance(expr, n.Match) or isinstance(expr.subject, n.Var):
        return expr
    subject = n.Var("subject", type_of(expr.subject))
    return replace(expr, subject=n.block([n.Binding(subject, expr.subject)], subject))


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
