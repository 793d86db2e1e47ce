"""Writes a script that shows a finding with TVM and NumPy alone."""

import re

from ircheck.ir.values import Data, Value
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.kit.scripts import Script, array_code, string_code, tuple_code, value_code
from ircheck.targets.relay.passes import LISTINGS
from ircheck.targets.relay.writing import write_module
from ircheck.text.metadata import CONSTANT, read_metadata
from ircheck.text.source import Source

_IMPORTS = {"tvm": "import tvm", "relay": "from tvm import relay"}
_COMMENT = re.compile(r" /\* .*? \*/")
_DATA = """

def data(type_name, index, *fields):
    constructor = mod[mod.get_global_type_var(type_name)].constructors[index]
    return {}

"""
_MADE = {
    "vm": "tvm.runtime.container.ADT(constructor.tag, fields)",
    "debug": "relay.backend.interpreter.ConstructorValue(constructor.tag, fields, constructor)",
}


class RelayScript(Script):
    def __init__(self, case: Reproducer, version: str) -> None:
        super().__init__(case, f"TVM {version}", _IMPORTS)
        self._kind = "vm" if case.target == "relay-vm" else "debug"
        self._places = {
            each.name: (typedef.name, index)
            for typedef in case.module.types.values()
            for index, each in enumerate(typedef.constructors)
        }
        self.add('os.environ["TOPHUB_LOCATION"] = "NONE"', "")
        self._parse()
        for name in case.passes:
            self.add(f"mod = {self.pass_code(name, LISTINGS)}(mod)")
            if case.kind == "ill-formed":
                self.add("assert all(map(relay.analysis.well_formed, mod.functions.values())), mod")
            self.add("mod = relay.transform.InferType()(mod)")
        if case.target:
            if any("data(" in self._call(args) for args, _ in case.runs):
                self.add(_DATA.format(_MADE[self._kind]))
            self.add(f'main = relay.create_executor("{self._kind}", mod, target="llvm").evaluate()')
            self.run(self._call)

    def expect(self, path: str, expected: Value) -> None:
        if not isinstance(expected, Data):
            return super().expect(path, expected)
        index = self._places[expected.constructor][1]
        self.require(f"assert {path}.tag & 0xFFFFFF == {index}, {f'expected {expected.constructor}'!r}")
        self.expect(path + ".fields" * (self._kind == "debug"), expected.fields)

    def _parse(self) -> None:
        """The constants go in as arrays, which a reader can see through, and not as the encoded table."""
        text = write_module(self.case.module)
        constants = read_metadata(Source(text, None)).get(CONSTANT)
        if constants and not self.case.module.devices:
            text = _COMMENT.sub("", text.partition("#[metadata]")[0]).rstrip() + "\n"
            # With no dtype, `const` narrows 64 bits to 32.
            made = [f'relay.const({array_code(each)}, "{each.dtype}")' for each in constants]
            self.add(f"TEXT = {string_code(text)}", f"constants = [{', '.join(made)}]")
            self.add(f'mod = relay.parse(TEXT, init_meta_table={{"{CONSTANT}": constants}})')
        else:
            self.add(f"TEXT = {string_code(text)}", "mod = relay.parse(TEXT)")

    def _call(self, args: tuple[Value, ...]) -> str:
        return f"main({', '.join([self._value(arg, False) for arg in args])})"

    def _value(self, value: Value, inside_data: bool) -> str:
        if isinstance(value, Data):
            type_name, index = self._places[value.constructor]
            fields = [self._value(each, True) for each in value.fields]
            return f"data({', '.join([repr(type_name), str(index), *fields])})"
        if isinstance(value, tuple):
            listed = tuple_code([self._value(each, inside_data) for each in value])
            return f"tvm.runtime.container.tuple_object({listed})" if inside_data else listed
        return value_code(value, "tvm.nd.array({})" if inside_data else "{}")
