"""Writes a script that shows a finding with TVM and NumPy alone."""

import re
import textwrap
from collections.abc import Iterator

import numpy as np

from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.values import Data, Value
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.relay.passes import TRANSFORMS
from ircheck.targets.relay.writing import write_module
from ircheck.text.metadata import CONSTANT, read_metadata
from ircheck.text.source import Source

_IMPORTS = {"np.": "import numpy as np", "tvm.": "import tvm", "relay.": "from tvm import relay"}
_COMMENT = re.compile(r" /\* .*? \*/")
_CHECK = """
def check(actual, expected, rounding=0):
    actual = actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | np.isinf(rounding)
    close = np.abs(actual.astype("float64") - expected) < rounding
    assert np.all(same | close), f"expected {expected.tolist()}, got {actual.tolist()}"

"""
_DATA = """
def data(type_name, index, *fields):
    constructor = mod[mod.get_global_type_var(type_name)].constructors[index]
    return {}

"""
_MADE = {
    "vm": "tvm.runtime.container.ADT(constructor.tag, fields)",
    "debug": "relay.backend.interpreter.ConstructorValue(constructor.tag, fields, constructor)",
}


def write_script(reproducer: Reproducer, version: str) -> str:
    body = "\n".join(_Writer(reproducer).lines())
    imports = "\n".join([line for use, line in _IMPORTS.items() if use in body])
    engine = "virtual machine" if reproducer.target == "relay-vm" else "interpreter"
    by_pass = reproducer.passes and reproducer.culprit != reproducer.target
    guilty = reproducer.passes[-1] if by_pass else f"the {engine}" if reproducer.target else "parsing"
    about = f"{textwrap.fill(reproducer.title, 100)}\n\nTVM {version}. At fault: {guilty}.\n"
    standard = "import os" + "\nimport signal" * (reproducer.kind == "hang")
    return (
        f'{_quoted(about)}\n\n{standard}\n\n{imports}\n\nos.environ["TOPHUB_LOCATION"] = "NONE"\n\n{body}\n'
    )


def _quoted(text: str) -> str:
    plain = '"""' not in text and "\\" not in text and text.replace("\n", "").isprintable()
    return f'"""{text}"""' if plain and text.endswith("\n") else repr(text)


def _numbers(array: Array) -> str:
    return re.sub(r"\b(inf|nan)\b", r"np.\1", repr(array.tolist()))


def _array(array: Array) -> str:
    if not array.size:
        return f'np.zeros({array.shape}, "{array.dtype}")'
    return f'np.array({_numbers(array)}, "{array.dtype}")'


class _Writer:
    def __init__(self, reproducer: Reproducer) -> None:
        self._reproducer = reproducer
        self._kind = "vm" if reproducer.target == "relay-vm" else "debug"
        self._places = {
            each.name: (typedef.name, index)
            for typedef in reproducer.module.types.values()
            for index, each in enumerate(typedef.constructors)
        }

    def lines(self) -> list[str]:
        steps = [*self._parse(), *self._passes(), *self._runs()]
        helpers = {"check(": _CHECK, "data(": _DATA.format(_MADE[self._kind])}
        used = "".join([text for call, text in helpers.items() if any(call in step for step in steps)])
        return [used, *steps] if used else steps

    def _parse(self) -> Iterator[str]:
        """The constants go in as arrays, which a reader can see through, and not as the encoded table."""
        text = write_module(self._reproducer.module)
        constants = read_metadata(Source(text, None)).get(CONSTANT)
        if constants and not self._reproducer.module.devices:
            yield f"TEXT = {_quoted(_COMMENT.sub('', text.partition('#[metadata]')[0]).rstrip() + chr(10))}"
            # With no dtype, `const` narrows 64 bits to 32.
            made = [f'relay.const({_array(each)}, "{each.dtype}")' for each in constants]
            yield f"constants = [{', '.join(made)}]"
            yield f'mod = relay.parse(TEXT, init_meta_table={{"{CONSTANT}": constants}})'
        else:
            yield f"TEXT = {_quoted(text)}"
            yield "mod = relay.parse(TEXT)"

    def _passes(self) -> Iterator[str]:
        if self._reproducer.kind == "hang":
            yield "signal.alarm(60)"
        for name in self._reproducer.passes:
            transform = TRANSFORMS[name]
            options = ", ".join([f"{key}={value}" for key, value in transform.options.items()])
            yield f"mod = relay.transform.{transform.name}({options})(mod)"
            if self._reproducer.kind == "ill-formed":
                yield "assert all(map(relay.analysis.well_formed, mod.functions.values())), mod"
            yield "mod = relay.transform.InferType()(mod)"

    def _runs(self) -> Iterator[str]:
        if self._reproducer.target:
            yield f'main = relay.create_executor("{self._kind}", mod, target="llvm").evaluate()'
            for args, expected in self._reproducer.runs:
                yield f"result = main({', '.join([self._value(arg, False) for arg in args])})"
                # A crash may come before anyone has asked whether TVM defines this result.
                if self._reproducer.kind == "wrong-result":
                    yield from self._checks("result", expected)

    def _value(self, value: Value, inside_data: bool) -> str:
        if isinstance(value, Data):
            type_name, index = self._places[value.constructor]
            fields = [self._value(each, True) for each in value.fields]
            return f"data({', '.join([repr(type_name), str(index), *fields])})"
        if isinstance(value, tuple):
            listed = (
                f"({', '.join([self._value(each, inside_data) for each in value])}{',' * (len(value) == 1)})"
            )
            return f"tvm.runtime.container.tuple_object({listed})" if inside_data else listed
        assert isinstance(value, np.ndarray)
        return f"tvm.nd.array({_array(value)})" if inside_data else _array(value)

    def _checks(self, path: str, expected: Value) -> Iterator[str]:
        if isinstance(expected, np.ndarray):
            yield f"check({path}, {_array(expected)}{self._rounding(expected)})"
        elif isinstance(expected, Data):
            index = self._places[expected.constructor][1]
            yield f"assert {path}.tag & 0xFFFFFF == {index}, {f'expected {expected.constructor}'!r}"
            yield from self._checks(path + ".fields" * (self._kind == "debug"), expected.fields)
        elif isinstance(expected, tuple):
            for index, field in enumerate(expected):
                yield from self._checks(f"{path}[{index}]", field)

    def _rounding(self, expected: Array) -> str:
        if dtype_of(expected) not in FLOATS:
            return ""
        # Where rounding has no known bound, any float will do.
        reach = self._reproducer.reach(expected) if self._reproducer.reach else np.array(np.inf)
        # Three digits, rounded up.
        shown = np.array([float(f"{each * 1.01:.3g}") for each in reach.flat]).reshape(reach.shape)
        return f", rounding={_numbers(shown)}" if shown.any() else ""
