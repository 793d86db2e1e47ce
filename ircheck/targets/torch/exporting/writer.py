"""Python source in the making: its names, its lines, and the order in which its expressions run."""

import ast
import builtins
import functools
import importlib.resources
import keyword
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ircheck.targets.interface import Unsupported
from ircheck.targets.torch.exporting.style import Style

# `compiled` and `cond` are supplied by whoever runs the source.
_RESERVED = {
    "compiled",
    "cond",
    "run",
    "used",
    "check",
    "np",
    "sys",
    "result",
    *keyword.kwlist,
    *dir(builtins),
}
_LITERAL = re.compile(r"\((-?[\d.e+-]+|True|False|-?torch\.(inf|nan)|)\)")


class Writer:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.lines: list[str] = []
        # Module-level lines that come before the functions.
        self.preamble: list[str] = []
        # Whether something was written that Dynamo cannot keep in one graph.
        self.breaks = False
        self._taken = {*_RESERVED, *_helpers()}
        self._fixed: set[str] = set()

    def name(self, hint: str, rebound: bool = False) -> str:
        """A name that nothing else in the program has."""
        stem = re.sub("[^A-Za-z0-9]+", "_", hint).strip("_")
        stem = name = stem if stem[:1].isalpha() else f"v{stem}"
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}{'_' * stem[-1].isdigit()}{count}"
        self._taken.add(name)
        if not rebound:
            self._fixed.add(name)
        return name

    def is_fixed(self, code: str) -> bool:
        """Whether it may be evaluated at any later time, and any number of times."""
        return code in self._fixed or bool(_LITERAL.fullmatch(code))

    def fixed(self, code: str) -> str:
        if self.is_fixed(code):
            return code
        self.lines.append(f"{(name := self.name('t'))} = {code}")
        return name

    def graph_break(self, after: str) -> None:
        if self.style.break_after == after:
            self.lines.append("torch._dynamo.graph_break()")
            self.breaks = True

    @contextmanager
    def aside(self) -> Iterator[list[str]]:
        """Collects the lines that are written meanwhile."""
        outer, self.lines = self.lines, []
        try:
            yield self.lines
        finally:
            self.lines = outer

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        with self.aside() as body:
            yield
        self.lines += [header, *[f"    {line}" for line in body or ["pass"]]]

    def in_order(self, parts: Sequence[Callable[[], str]]) -> list[str]:
        """The code of each part. What must run before a later part's statements goes into a variable."""
        codes: list[str] = []
        for part in parts:
            with self.aside() as lines:
                code = part()
            if lines:
                codes = list(map(self.fixed, codes))
                self.lines += lines
            codes.append(code)
        return codes

    def filled(self, write: Callable[..., str], operands: Sequence[str]) -> str:
        """What `write` makes of operands that must each run once, in order, whatever it does with them."""
        marks = [code if self.is_fixed(code) else f"\0{at}\0" for at, code in enumerate(operands)]
        wanted = [str(at) for at, mark in enumerate(marks) if mark[0] == "\0"]
        if write(*marks).split("\0")[1::2] != wanted:
            operands = list(map(self.fixed, operands))
        return write(*operands)

    def text(self) -> str:
        try:
            # This drops the brackets that were put around every operation.
            statements = ast.parse("\n".join([*self.preamble, *self.lines])).body
            own = [ast.unparse(each) for each in statements]
        except (SyntaxError, RecursionError, MemoryError) as error:
            if isinstance(error, SyntaxError) and "too many" not in str(error):
                raise
            raise Unsupported("a program that nests too deeply for Python") from None
        text = ""
        for before, part in zip(["", *(parts := [*_helpers_for("\n".join(own)), *own])], parts, strict=False):
            text += "\n\n\n" * ("\n" in before + part) + part if "\n" in before + part else f"\n{part}"
        return text.lstrip() + "\n"


@functools.cache
def _helpers() -> dict[str, str]:
    text = importlib.resources.files(__package__).joinpath("helpers.toml").read_text()
    return {name: source.strip() for name, source in tomllib.loads(text).items()}


def _helpers_for(code: str) -> list[str]:
    needed, pending = {"torch"}, [code]
    while pending:
        named = (
            set(re.findall(r"(?<![\w.])[A-Za-z]\w*(?=[(.[)\n])", pending.pop())) & _helpers().keys() - needed
        )
        needed |= named
        pending += [_helpers()[name] for name in named]
    return [source for name, source in _helpers().items() if name in needed]
