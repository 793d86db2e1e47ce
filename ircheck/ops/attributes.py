"""The attributes that an operator takes, and the kinds of value that they hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ircheck.ir.dtypes import DTYPES


@dataclass(frozen=True, slots=True)
class Kind:
    """`convert` gives the normal form of a value that `accepts` takes."""

    description: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value


def one_of(*options: str) -> Kind:
    return Kind("one of " + ", ".join(f'"{option}"' for option in options), lambda value: value in options)


def list_of(item: Kind, description: str) -> Kind:
    return Kind(
        description,
        lambda value: isinstance(value, tuple | list) and all(map(item.accepts, value)),
        lambda value: tuple(map(item.convert, value)),
    )


def optional(kind: Kind) -> Kind:
    return Kind(
        f"{kind.description} or None",
        lambda value: value is None or kind.accepts(value),
        lambda value: None if value is None else kind.convert(value),
    )


INT = Kind("an integer", lambda value: type(value) is int and -(2**63) <= value < 2**63)
FLOAT = Kind("a number", lambda value: isinstance(value, float) or INT.accepts(value), float)
FLAG = Kind("True or False", lambda value: isinstance(value, int) and value in (0, 1), bool)
DTYPE = Kind("a dtype in quotes", lambda value: value in DTYPES)
INTS = list_of(INT, "a list of integers")

REQUIRED: Any = object()


@dataclass(frozen=True, slots=True)
class Attribute:
    """`always_written` marks one that TVM's parser needs even when it has the default value."""

    name: str
    kind: Kind
    default: Any = REQUIRED
    always_written: bool = False
