"""Reads what comes back from TVM: printed modules, and values."""

import math
import re
from typing import Any

import numpy as np

from ircheck.ir.nodes import Module
from ircheck.ir.types import DataType, Type, inner_types
from ircheck.ir.values import Data, Value
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.text import SourceError, parse

# The far side puts each float's exact value in a comment after the six digits that TVM prints.
_SCALAR = re.compile(r"-?(?:[\d.]+(?:e[-+]\d+)?|inf|nan)(f(?:16|32|64)?)/\*=(.*?)\*/")
_ATTRIBUTE = re.compile(r"\b(\w+)=[^,()]+([^()]*\)(?:/\*\w+=[^*]*\*/)*?)/\*\1=([^*]*)\*/")
# The top byte of a constructor's tag is a hash of its type's name.
_INDEX_MASK = 0xFFFFFF


def read_module(printed: str) -> Module:
    text, count = _SCALAR.sub(r"\2\1", printed), 1
    while count:
        text, count = _ATTRIBUTE.subn(lambda found: f"{found[1]}={_spell(found[3])}{found[2]}", text)
    try:
        return parse(text)
    except SourceError as error:
        raise Unsupported("what TVM printed cannot be read back") from error


def _spell(number: str) -> str:
    wide = float(np.finfo(np.float32).max) < abs(float(number)) < math.inf
    return number + ("f64" if wide else "f")


def read_value(given: Any, type_: Type, module: Module) -> Value:
    """The type tells a tuple from a data value, which are the same to the virtual machine."""
    if "dtype" in given:
        return np.array(given["data"], given["dtype"]).reshape(given["shape"])
    name, types = None, inner_types(type_)
    if "opaque" in given:
        raise Unsupported("a function or a ref cannot leave TVM's process")
    if isinstance(type_, DataType):
        constructors, index = module.types[type_.name].constructors, given["tag"] & _INDEX_MASK
        if index >= len(constructors):
            raise Fault("wrong-result", "", f"{type_.name} has no constructor number {index}")
        name, types = constructors[index].name, constructors[index].field_types(type_.args)
    if len(types) != len(given["fields"]):
        raise Fault("wrong-result", "", f"a value of type {type_} has {len(given['fields'])} field(s)")
    fields = tuple([read_value(*pair, module) for pair in zip(given["fields"], types, strict=True)])
    return fields if name is None else Data(name, fields)
