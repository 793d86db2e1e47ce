"""The `#[metadata]` table, which holds tensor constants and virtual devices as TVM serializes them."""

import base64
import json
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ircheck.ir.attrs import VirtualDevice
from ircheck.ir.dtypes import ITEM_BYTES, NUMPY_DTYPE, Array, dtype_of
from ircheck.ir.errors import CheckError
from ircheck.text.deep_json import JsonError, load_json
from ircheck.text.literals import check_shape
from ircheck.text.source import Source

CONSTANT = "relay.Constant"
DEVICE = "VirtualDevice"

# What `meta[KIND][INDEX]` stands for: a tensor, a device, an integer, or a dict of a call's attributes.
Metadata: TypeAlias = dict[str, list[Any]]

_MAGIC = 0xDD5E40F096B4A13F
# Magic, reserved, device type, device id, rank, type code, bits, lanes.
_HEADER = struct.Struct("<QQiiiBBH")
_KIND_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "bool": 1}
_CODES = {
    name: (_KIND_CODES[name.rstrip("0123456789")], 1 if name == "bool" else 8 * size)
    for name, size in ITEM_BYTES.items()
}
_DTYPES = {code: name for name, code in _CODES.items()}


def read_metadata(source: Source) -> Metadata:
    if source.metadata_offset is None:
        return {}
    try:
        table = load_json(source.metadata)
        return {kind: [read(table, node) for node in _entries(table, kind)] for kind, read in READERS.items()}
    except JsonError as error:
        offset = len(source.text) - len(source.metadata) + error.offset
        raise source.error(offset, f"the metadata table is not JSON: {error.reason}") from None
    except CheckError as error:
        raise source.error(source.metadata_offset, f"in the metadata table, {error.message}") from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, struct.error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise source.error(source.metadata_offset, f"the metadata table is damaged: {cause}") from None


def _at(items: Any, index: Any) -> Any:
    if not 0 <= int(index) < len(items):
        raise CheckError(f"nothing has the index {index}")
    return items[int(index)]


def _entries(table: Any, key: str) -> list[Any]:
    nodes = table["nodes"]
    root = _at(nodes, table["root"])
    arrays = dict(zip(root.get("keys", []), root.get("data", []), strict=True))
    indices = _at(nodes, arrays[key]).get("data", []) if key in arrays else []
    return [_at(nodes, index) for index in indices]


def _device(table: Any, node: Any) -> VirtualDevice:
    attrs = node["attrs"]
    scope = _at(table["nodes"], attrs.get("memory_scope", 0))
    text = base64.b64decode(scope["repr_b64"]).decode() if "repr_b64" in scope else scope.get("repr_str", "")
    if not isinstance(text, str):
        raise CheckError("a memory scope must be a string")
    return VirtualDevice(int(attrs["device_type_int"]), int(attrs["virtual_device_id"]), text)


def _decode(encoded: str) -> Array:
    blob = base64.b64decode(encoded, validate=True)
    magic, _, _, _, rank, code, bits, lanes = _HEADER.unpack_from(blob)
    if magic != _MAGIC or rank < 0:
        raise CheckError("an array does not start as TVM's arrays do")
    if lanes != 1 or (code, bits) not in _DTYPES:
        raise CheckError(f"an array has an unknown dtype (code {code}, {bits} bits, {lanes} lanes)")
    sizes = struct.Struct(f"<{rank + 1}q")
    *listed, count = sizes.unpack_from(blob, _HEADER.size)
    shape, dtype = check_shape(listed), _DTYPES[code, bits]
    data = blob[_HEADER.size + sizes.size :]
    if not len(data) == count == math.prod(shape) * ITEM_BYTES[dtype]:
        raise CheckError(f"an array of {dtype} with the shape {listed} has {len(data)} bytes")
    # Converting a bool's byte makes it 0 or 1, as the engines assume.
    stored = np.frombuffer(data, NUMPY_DTYPE["uint8" if dtype == "bool" else dtype])
    return stored.astype(NUMPY_DTYPE[dtype]).reshape(shape)


def _scan_attributes(table: Any, node: Any) -> dict[str, object]:
    attrs = node["attrs"]
    boxed = {name: _at(table["nodes"], attrs[name]) for name in ("axis", "exclusive")}
    given = {name: int(each["attrs"]["value"]) for name, each in boxed.items() if each["type_key"]}
    return {**given, "dtype": str(attrs["dtype"]) or None}


# TVM's printer also puts the integers of split, and all attributes of cumsum and unique, in the table.
READERS: dict[str, Callable[[Any, Any], object]] = {
    CONSTANT: lambda table, node: _decode(_at(table["b64ndarrays"], node["attrs"]["data"])),
    DEVICE: _device,
    "runtime.BoxInt": lambda table, node: int(node["repr_str"]),
    "relay.attrs.ScanopAttrs": _scan_attributes,
    "relay.attrs.UniqueAttrs": lambda table, node: {key: int(flag) for key, flag in node["attrs"].items()},
}


def _encode(tensor: Array) -> str:
    header = _HEADER.pack(_MAGIC, 0, 1, 0, tensor.ndim, *_CODES[dtype_of(tensor)], 1)
    sizes = struct.pack(f"<{tensor.ndim + 1}q", *tensor.shape, tensor.nbytes)
    return base64.b64encode(header + sizes + tensor.tobytes()).decode()


def format_metadata(constants: Sequence[Array], devices: Sequence[VirtualDevice]) -> str:
    root: dict[str, Any] = {"type_key": "Map", "keys": [], "data": []}
    nodes: list[dict[str, Any]] = [{"type_key": ""}, root]

    def add(type_key: str, **fields: Any) -> int:
        nodes.append({"type_key": type_key, **fields})
        return len(nodes) - 1

    def add_object(type_key: str, **attrs: int) -> int:
        return add(type_key, attrs={name: str(value) for name, value in attrs.items()})

    def add_device(device: VirtualDevice) -> int:
        scope = add("runtime.String", repr_str=device.memory_scope)
        kind, number = device.device_type, device.device_id
        return add_object(
            DEVICE, device_type_int=kind, memory_scope=scope, target=0, virtual_device_id=number
        )

    anywhere = add_device(VirtualDevice(-1, -1)) if constants else 0
    entries = {
        CONSTANT: [
            add_object(CONSTANT, _checked_type_=0, data=index, span=0, virtual_device_=anywhere)
            for index in range(len(constants))
        ],
        DEVICE: [add_device(device) for device in devices],
    }
    for key, indices in entries.items():
        if indices:
            root["keys"].append(key)
            root["data"].append(add("Array", data=indices))
    arrays = [_encode(tensor) for tensor in constants]
    table = {"root": 1, "nodes": nodes, "b64ndarrays": arrays, "attrs": {"tvm_version": "0.19.0"}}
    return f"#[metadata]\n{json.dumps(table)}"
