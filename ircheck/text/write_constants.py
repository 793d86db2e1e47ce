"""Writes constants and attributes, and collects those that go in the metadata table."""

import json
import math
from collections.abc import Mapping

from ircheck.ir.attrs import VirtualDevice
from ircheck.ir.dtypes import Array
from ircheck.ir.nodes import Function, OpCall
from ircheck.ops import OPERATORS
from ircheck.text.literals import LARGEST, format_element, format_tensor, tvm_reads_literal
from ircheck.text.metadata import CONSTANT, DEVICE, format_metadata
from ircheck.text.names import spell

# A constant in the table with no more elements than this is also shown where it is used.
_SHOWN_ELEMENTS = 16


class ConstantWriter:
    def __init__(self, devices: tuple[VirtualDevice, ...], inline: bool) -> None:
        self.inline = inline
        self.devices = list(dict.fromkeys(devices))
        self.inlined_devices: set[VirtualDevice] = set()
        self.constants: list[Array] = []
        self.numbers: dict[tuple[object, ...], int] = {}

    def table(self) -> list[str]:
        """The metadata section, if the module needs one."""
        devices = [each for each in self.devices if each not in self.inlined_devices]
        return [format_metadata(self.constants, devices)] if self.constants or devices else []

    def constant(self, tensor: Array) -> str:
        if self.inline or tvm_reads_literal(tensor):
            return format_tensor(tensor)
        number = self.numbers.setdefault((tensor.dtype, tensor.shape, tensor.tobytes()), len(self.constants))
        if number == len(self.constants):
            self.constants.append(tensor)
        shown = f" /* {format_tensor(tensor)} */" if tensor.size <= _SHOWN_ELEMENTS else ""
        return f"meta[{CONSTANT}][{number}]{shown}"

    def call_attributes(self, call: OpCall) -> list[str]:
        """Those that differ from their defaults, and those that TVM insists on."""
        declared = OPERATORS[call.op].attributes if call.op in OPERATORS else ()
        # Compared as text, because Python takes -0.0 for 0.0.
        defaults = {each.name: repr(each.default) for each in declared if not each.always_written}
        return self._attributes({k: v for k, v in call.attrs.items() if repr(v) != defaults.get(k)})

    def function_attributes(self, function: Function) -> list[str]:
        flags = ["Pure=True"] * function.pure + ["Private=True"] * function.private
        return flags + self._attributes(function.attrs)

    def _attributes(self, attrs: Mapping[str, object]) -> list[str]:
        return [f"{spell(name, ('Pure', 'Private'))}={self._value(value)}" for name, value in attrs.items()]

    def _value(self, value: object) -> str:
        match value:
            case str():
                return json.dumps(value)
            case float():
                wide = LARGEST["float32"] < abs(value) < math.inf
                return format_element(value, "float64") + ("f64" if wide else "f")
            case tuple() | list():
                return f"[{', '.join([self._value(each) for each in value])}]"
            case VirtualDevice() if value in self.devices and not self.inline:
                return f"meta[{DEVICE}][{self.devices.index(value)}]"
            case VirtualDevice():
                self.inlined_devices.add(value)
                scope = f", memory_scope={json.dumps(value.memory_scope)}" if value.memory_scope else ""
                return (
                    f"{DEVICE}(device_type={value.device_type}, virtual_device_id={value.device_id}{scope})"
                )
            case _:
                return str(value)
