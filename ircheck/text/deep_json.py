"""JSON of any depth. The `json` module recurses, and a list of 100,000 cells nests twice that deep."""

import json
import re
from typing import Any

from ircheck.ir.errors import InputError

_SPACE = re.compile(r"[ \t\n\r]*")
_ATOMS = r'(?:[^\[\]{}"]++|"(?:[^"\\]++|\\.)*+")'
_FLAT_LIST = rf"\[{_ATOMS}*+\]"
# What `json` can be given whole: a scalar, a flat list, or an object of those.
_SHALLOW = re.compile(rf"[^\[{{]|$|{_FLAT_LIST}|\{{(?:{_ATOMS}|{_FLAT_LIST})*+\}}")


def _put(found: dict[str, Any], key: str, value: Any) -> None:
    if key in found:
        raise InputError(f"the key {key!r:.40} is given twice in one object")
    found[key] = value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        _put(found, key, value)
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


class JsonError(InputError):
    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset

    def __str__(self) -> str:
        return f"this is not JSON: {self.reason} at character {self.offset + 1}"


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0

    def peek(self) -> str:
        space = _SPACE.match(self.text, self.offset)
        assert space
        self.offset = space.end()
        return self.text[self.offset : self.offset + 1]

    def take(self, *options: str) -> str:
        found = self.peek()
        if found not in options:
            raise JsonError(f"expecting {' or '.join(map(repr, options))}", self.offset)
        self.offset += 1
        return found

    def shallow(self) -> Any:
        try:
            value, self.offset = _DECODER.raw_decode(self.text, self.offset)
        except json.JSONDecodeError as error:
            raise JsonError(error.msg.lower().removesuffix(" at"), error.pos) from None
        except ValueError:
            raise JsonError("a number is too long", self.offset) from None
        return value

    def key(self) -> str:
        if self.peek() != '"':
            raise JsonError("expecting a key in double quotes", self.offset)
        key: str = self.shallow()
        self.take(":")
        return key


def load_json(text: str) -> Any:
    """As `json.loads`, but it raises InputError, also for a key that an object has twice."""
    reader = _Reader(text)
    whole: list[Any] = []
    open_: list[Any] = [whole]
    while True:
        parent = open_[-1]
        key = reader.key() if isinstance(parent, dict) else None
        reader.peek()
        shallow = _SHALLOW.match(text, reader.offset)
        value = reader.shallow() if shallow else [] if reader.take("[", "{") == "[" else {}
        if key is None:
            parent.append(value)
        else:
            _put(parent, key, value)
        if not shallow:
            open_.append(value)
            continue
        while len(open_) > 1 and reader.take(",", "}" if isinstance(open_[-1], dict) else "]") != ",":
            open_.pop()
        if len(open_) == 1:
            if reader.peek():
                raise JsonError("there is more after the value", reader.offset)
            return whole[0]


class _Punctuation(str):
    __slots__ = ()


def dump_json(value: object) -> str:
    """As `json.dumps`: one line of ASCII."""
    pieces: list[str] = []
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, _Punctuation):
            pieces.append(item)
        elif isinstance(item, dict) and not all(map(_is_flat, item.values())):
            pending.append(_Punctuation("}"))
            for index, (key, inner) in reversed(list(enumerate(item.items()))):
                pending += [inner, _Punctuation(f"{', ' if index else '{'}{json.dumps(str(key))}: ")]
        elif isinstance(item, list | tuple) and not _is_flat(item):
            pending.append(_Punctuation("]"))
            for index, inner in reversed(list(enumerate(item))):
                pending += [inner, _Punctuation(", " if index else "[")]
        else:
            pieces.append(json.dumps(item))
    return "".join(pieces)


def _is_flat(item: object) -> bool:
    if isinstance(item, list | tuple):
        return not any(isinstance(each, dict | list | tuple) for each in item)
    return not isinstance(item, dict)
