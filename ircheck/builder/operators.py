"""Every operator as a Python function: `op.add(x, y)`, `op.nn.relu(x)`, `op["nn.relu"](x)`."""

from typing import Any

from ircheck.builder.errors import BuildError, located
from ircheck.builder.terms import Operand, Term, apply_operator
from ircheck.ops import OPERATORS, lookup


class NoSuchOperator(BuildError, AttributeError):
    """Also an AttributeError, which `hasattr` and Python's own introspection expect."""


class Operators:
    """An operator, or a dotted prefix of some."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._prefix = f"{name}." if name else ""

    def __getattr__(self, part: str) -> "Operators":
        if part.startswith("_"):
            raise AttributeError(part)
        return self[part]

    def __getitem__(self, part: str) -> "Operators":
        name = self._prefix + part
        if name not in OPERATORS and not any(other.startswith(f"{name}.") for other in OPERATORS):
            try:
                with located():
                    lookup(name)
            except BuildError as error:
                raise NoSuchOperator(error.message, error.hint) from None
        return Operators(name)

    def __dir__(self) -> list[str]:
        names = [name.removeprefix(self._prefix) for name in OPERATORS if name.startswith(self._prefix)]
        return sorted({name.partition(".")[0] for name in names})

    def __call__(self, *args: Operand, **attrs: Any) -> Term:
        return apply_operator(self._name, args, attrs)

    def __repr__(self) -> str:
        return f"op.{self._name}" if self._name else "op"


op = Operators()
