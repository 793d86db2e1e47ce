"""Reads literals, `meta[...]` references and attributes."""

import json
from typing import Any

import numpy as np
from lark import Token

from ircheck.ir.attrs import VirtualDevice
from ircheck.ir.dtypes import Array
from ircheck.ir.errors import CheckError
from ircheck.text.literals import make_tensor, read_number, scalar
from ircheck.text.metadata import DEVICE, READERS
from ircheck.text.names import DTYPE_SPELLINGS, unspell
from ircheck.text.reading import Reading
from ircheck.text.syntax import Syntax, first_token

_DEVICE_FIELDS = {"device_type": -1, "virtual_device_id": -1, "memory_scope": ""}


def read_constant(reading: Reading, syntax: Syntax) -> Array:
    try:
        if syntax.data == "number":
            return scalar(*_number(syntax))
        if syntax.data == "tensor":
            return _tensor(reading, syntax)
    except CheckError as error:
        raise reading.source.error(first_token(syntax), error.message, error.hint) from None
    found = _meta(reading, syntax)
    if not isinstance(found, np.ndarray):
        raise reading.source.error(first_token(syntax), "this can only be the value of an attribute")
    return found


def read_attributes(reading: Reading, attributes: list[Syntax]) -> dict[str, Any]:
    values = {}
    for attribute in attributes:
        if not _is_attribute(attribute):
            raise reading.source.error(first_token(attribute), "this must come before the attributes")
        if attribute.data == "meta":
            stored = _meta(reading, attribute)
            assert isinstance(stored, dict)
            values.update(stored)
            continue
        token, value = attribute.children
        if (name := unspell(token)) in values:
            raise reading.source.error(token, f"the attribute {name} is given twice")
        found = read_value(reading, value)
        values[name] = DTYPE_SPELLINGS.get(found, found) if name in ("dtype", "out_dtype") else found
    return values


def split_attributes(items: list[Syntax]) -> tuple[list[Syntax], list[Syntax]]:
    for index, item in enumerate(items):
        if _is_attribute(item):
            return items[:index], items[index:]
    return items, []


def _is_attribute(item: Syntax) -> bool:
    if isinstance(item, Token):
        return False
    return bool(item.data == "attribute" or (item.data == "meta" and item.children[1].endswith("Attrs")))


def read_value(reading: Reading, syntax: Syntax) -> Any:
    if isinstance(syntax, Token):
        return _word(reading, syntax)
    if syntax.data == "number":
        try:
            return _number(syntax)[0]
        except CheckError as error:
            raise reading.source.error(syntax.children[-1], error.message, error.hint) from None
    if syntax.data == "meta":
        found = _meta(reading, syntax)
        # TVM's printer repeats some constant arguments, such as those of arange, as attributes.
        return found if isinstance(found, VirtualDevice | int) else None
    head, *items = syntax.children
    reading.descend(syntax)
    if syntax.data == "values":
        value: object = tuple([read_value(reading, each) for each in items])
    else:
        value = _device(reading, head, read_attributes(reading, items))
    reading.depth -= 1
    return value


def _word(reading: Reading, token: Token) -> Any:
    if token.type == "BOOLEAN":
        return token == "True"
    if token.type == "STRING":
        try:
            return json.loads(token, strict=False)
        except ValueError:
            raise reading.source.error(token, "this string has an escape that JSON does not") from None
    if token != "None":
        raise reading.source.error(token, f"{token} is not a value", f'a string needs quotes: "{token}"')
    return None


def _number(syntax: Syntax) -> tuple[int | float, str | None]:
    *signs, digits = syntax.children
    return read_number(digits, negative=len(signs) % 2 == 1)


def _meta(reading: Reading, syntax: Syntax) -> object:
    _, kind, index = syntax.children
    if kind not in READERS:
        raise reading.source.error(kind, f"meta[{kind}] cannot be read", f"known are {', '.join(READERS)}")
    entries = reading.metadata.get(kind, [])
    if not (index.isdigit() and len(index) < 10 and int(index) < len(entries)):
        missing = reading.source.metadata_offset is None
        hint = "print the module with astext(show_meta_data=True)" if missing else ""
        raise reading.source.error(index, f"the #[metadata] table has no {kind} number {index}", hint)
    return entries[int(index)]


def _device(reading: Reading, name: Token, given: dict[str, Any]) -> VirtualDevice:
    if name != DEVICE or any(type(given[key]) is not type(_DEVICE_FIELDS.get(key, ...)) for key in given):
        form = 'VirtualDevice(device_type=1, virtual_device_id=0, memory_scope="global")'
        raise reading.source.error(name, "this is not a virtual device", f"write {form}")
    fields: dict[str, Any] = _DEVICE_FIELDS | given
    device = VirtualDevice(*fields.values())
    reading.definitions.devices[device] = None
    return device


def _tensor(reading: Reading, syntax: Syntax) -> Array:
    _, data, *attributes = syntax.children
    given = read_attributes(reading, attributes)
    if "dtype" not in given or not given.keys() <= {"dtype", "shape"}:
        raise CheckError("tensor needs a dtype, and may have a shape", hint='tensor([1, 2], dtype="int8")')
    elements, shape = [read_value(reading, data)], []
    while elements and isinstance(elements[0], tuple):
        shape.append(len(elements[0]))
        if not all(isinstance(row, tuple) and len(row) == shape[-1] for row in elements):
            raise CheckError("the rows of this tensor differ in length")
        elements = [each for row in elements for each in row]
    return make_tensor(elements, given.get("shape", shape), given["dtype"])
