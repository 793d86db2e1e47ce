"""Errors that point at the line of Python that caused them."""

import difflib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from ircheck.ir.errors import CheckError

Found = TypeVar("Found")
_OWN_MODULES = (f"{__package__}.", "ircheck.ir.", "contextlib")


class Place(NamedTuple):
    file: str
    line: int


class BuildError(CheckError):
    """A misuse of the builder, or a type error, at a line of the user's Python."""

    def __init__(self, message: str, hint: str = "", place: Place | None = None) -> None:
        super().__init__(message, hint=hint)
        self.file, self.line = place or user_place()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" + (f"\n    {self.hint}" if self.hint else "")


def user_place() -> Place:
    """The innermost line on the stack that is not the builder's own."""
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_OWN_MODULES):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno)


@contextmanager
def located(places: Mapping[object, Place] | None = None) -> Iterator[None]:
    """Moves a checker's error to the line that made the faulty node, or else to the current one."""
    try:
        yield
    except BuildError:
        raise
    except CheckError as error:
        known = {id(node): place for node, place in (places or {}).items()}
        place = next((known[id(node)] for node in error.trail if id(node) in known), None)
        raise BuildError(error.message, error.hint, place) from None


def suggestion(name: object, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(str(name), list(known), n=3)
    return f"did you mean {' or '.join(near)}?" if near else ""


def look_up(kind: str, name: str, table: Mapping[str, Found]) -> Found:
    if name not in table:
        raise BuildError(f"the module has no {kind} {name}", suggestion(name, table))
    return table[name]


def require_a(kind: type[Found], given: object) -> Found:
    if not isinstance(given, kind):
        raise BuildError(f"an ir.{kind.__name__} is needed, got {given!r:.80}")
    return given


def require_name(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise BuildError(f"a name must be a string that is not empty, got {name!r}")
    return name
