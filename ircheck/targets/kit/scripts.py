"""Writes a script that shows a finding with the compiler and NumPy alone.

It exits with 0 once the bug is gone. A value may differ from the interpreter's by what rounding explains.
Where rounding has no known bound, a difference is neither a pass nor a failure: the script exits with 3.
"""

import re
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.ir.values import FunctionValue, Value
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.kit.pipelines import Listing

_HANG_SECONDS = 60
_STANDARD = {
    **{name: f"import {name}" for name in ("faulthandler", "os", "pkgutil", "resource", "runpy", "sys")},
    "TypeVar": "from typing import TypeVar",
}
_CHECK = '''
def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"

'''
_UNDECIDED = """try:
{}
except AssertionError as difference:
    print(f"undecided, since rounding has no known bound here: {{difference}}", file=sys.stderr)
    sys.exit(3)"""


class Script:
    """`imports` gives the line that defines each name; only those that the steps use are written."""

    def __init__(self, case: Reproducer, version: str, imports: Mapping[str, str]) -> None:
        self.case = case
        self._version = version
        self._imports = {"np": "import numpy as np", **imports}
        self._steps: list[str] = []
        # Checks that cannot show a bug. They come last, so as to hide none that can.
        self._doubtful: list[str] = []
        if case.kind == "hang":
            self.add(f"faulthandler.dump_traceback_later({_HANG_SECONDS}, exit=True)")
        if case.origins:
            self.add(f"sys.path.insert(0, {str(Path.cwd())!r})")

    def add(self, *steps: str) -> None:
        self._steps += steps

    def pass_code(self, name: str, listings: Mapping[str, Listing]) -> str:
        """Python for one of the compiler's passes, or for finding the user's own."""
        if name not in self.case.origins:
            return listings[name].code
        place, _, attribute = self.case.origins[name].rpartition(":")
        if place.endswith(".py"):
            found = f"runpy.run_path({str(Path(place).resolve())!r})[{attribute!r}]"
        else:
            found = f"pkgutil.resolve_name({self.case.origins[name]!r})"
        return f'getattr(given := {found}, "rewrite", given)'

    def run(self, call: Callable[[tuple[Value, ...]], str]) -> None:
        """Makes each run with the Python that `call` gives for its arguments, and checks the result."""
        self.add(*map(call, self.case.earlier))
        for index, (args, expected) in enumerate(self.case.runs):
            name = f"result{index + 1}" if index else "result"
            self.add(f"{name} = {call(args)}")
            self.expect(name, expected)

    def expect(self, path: str, expected: Value) -> None:
        """Checks tensors and tuples. A format with other values overrides this, and uses `require`."""
        if isinstance(expected, tuple):
            self.require(f'assert len({path}) == {len(expected)}, "expected {len(expected)} values"')
            for index, field in enumerate(expected):
                self.expect(f"{path}[{index}]", field)
            return
        # One function cannot be told from another.
        if isinstance(expected, FunctionValue):
            return
        assert isinstance(expected, np.ndarray)
        known = self.case.reach and dtype_of(expected) in FLOATS
        reach = np.asarray(self.case.reach(expected) if self.case.reach and known else 0.0)
        # Rounded up, for the sake of short numbers.
        slack = np.array([float(f"{each * 1.01:.3g}") for each in reach.flat]).reshape(reach.shape)
        check = f"check({path}, {self.expected_code(expected)}"
        self.require(f"{check}, {elements_code(slack)})" if slack.any() else f"{check})")
        if np.isinf(slack).any():
            self.require(f"{check}, {elements_code(np.where(np.isinf(slack), 0.0, slack))})", doubtful=True)

    def expected_code(self, expected: Array) -> str:
        return array_code(expected)

    def require(self, check: str, doubtful: bool = False) -> None:
        # A crash may come before anyone has asked whether the compiler defines this result.
        if self.case.kind == "wrong-result":
            # With no intervals at all, rounding may even have chosen a branch.
            doubtful = doubtful or (self.case.reach is None and self._has_floats())
            (self._doubtful if doubtful else self._steps).append(check)

    def text(self) -> str:
        doubts = [_UNDECIDED.format(textwrap.indent("\n".join(self._doubtful), "    "))]
        body = "\n".join(self._steps + doubts * bool(self._doubtful))
        body = _CHECK * bool(re.search(r"^ *check\(", body, re.MULTILINE)) + "\n" + body
        code = "\n".join(line for line in body.splitlines() if not line.startswith("#"))
        groups = [
            "".join(
                f"{line}\n" for name, line in table.items() if re.search(rf"(?<![\w.\"]){name}[.(]", code)
            )
            for table in (_STANDARD, self._imports)
        ]
        case = self.case
        by_pass = case.passes and case.culprit != case.target
        guilty = f"Pass: {case.passes[-1]}" if by_pass else f"Build: {case.target or 'none'}"
        about = f"{textwrap.fill(case.title, 100)}\n\n{self._version}. {guilty}.\n"
        return "\n".join([f"{string_code(about)}\n", *filter(None, groups)]) + f"{body}\n"

    def _has_floats(self) -> bool:
        types = (type_of(node) for each in self.case.module.functions.values() for node in walk(each))
        return any(isinstance(each, TensorType) and each.dtype in FLOATS for each in types)


def string_code(text: str) -> str:
    """A literal of several lines. It holds no other triple quote, which would mislead a parser of source."""
    escaped = "".join([x if x == "\n" or (x.isprintable() and x != "\\") else repr(x)[1:-1] for x in text])
    return '"""' + re.sub(r'"(?="|\Z)', r'\\"', escaped) + '"""'


def elements_code(value: Array) -> str:
    """A nested list that NumPy reads back exactly, if it is not empty."""
    if dtype_of(value) in FLOATS:
        exact = value.astype("float64")
        # Fewer digits will often do.
        short = np.array([float(str(each)) for each in value.ravel()]).reshape(value.shape)
        value = short if short.astype(value.dtype).tobytes() == value.tobytes() else exact
    return re.sub(r"\b(nan|inf)\b", r"np.\1", repr(value.tolist()))


def array_code(value: Array) -> str:
    made = f"np.array({elements_code(value)}" if value.size else f"np.zeros({value.shape}"
    return f'{made}, "{dtype_of(value)}")'


def tuple_code(fields: list[str]) -> str:
    return f"({', '.join(fields)}{',' * (len(fields) == 1)})"


def value_code(value: Value, tensor: str = "{}") -> str:
    """Tuples and tensors. Each array is put into the template `tensor`."""
    if isinstance(value, tuple):
        return tuple_code([value_code(each, tensor) for each in value])
    assert isinstance(value, np.ndarray)
    return tensor.format(array_code(value))
