"""The table of operators, which takes in those of installed packages when it is first consulted."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ircheck.ir.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUP = "ircheck.operators"


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=_Named)


class Registry(dict[str, Entry]):
    """A dict, so that the engines' lookup of a known name runs no Python code."""

    def __init__(self, kind: type[Entry]) -> None:
        self._kind = kind
        self._complete = False

    def add(self, entry: Entry) -> None:
        if super().__contains__(entry.name):
            raise ValueError(f"the operator {entry.name} is declared twice")
        self[entry.name] = entry

    def __missing__(self, name: str) -> Entry:
        if name not in self:
            raise KeyError(name)
        return self[name]

    def __contains__(self, name: object) -> bool:
        self._load()
        return super().__contains__(name)

    def __iter__(self) -> Iterator[str]:
        self._load()
        return super().__iter__()

    def __len__(self) -> int:
        self._load()
        return super().__len__()

    def get(self, name: str, default: Any = None, /) -> Any:
        self._load()
        return super().get(name, default)

    def keys(self) -> Any:
        self._load()
        return super().keys()

    def values(self) -> Any:
        self._load()
        return super().values()

    def items(self) -> Any:
        self._load()
        return super().items()

    def _load(self) -> None:
        if self._complete:
            return
        # A plugin may import any part of ircheck, and may itself be imported first. So loading waits while
        # either is half imported.
        importing = _modules_being_imported()
        if any(name.startswith("ircheck.") for name in importing):
            return
        from importlib.metadata import entry_points

        points = sorted(entry_points(group=_GROUP), key=lambda each: (each.name, each.value))
        homes = [each.value.partition(":")[0].strip() + "." for each in points]
        if any(home.startswith(f"{name}.") for home in homes for name in importing):
            return
        self._complete = True
        for point in points:
            before = super().__len__()
            try:
                self._adopt(point.load())
            except (Exception, SystemExit) as error:
                # The next use tries again, and must not trip over what this attempt declared.
                while super().__len__() > before:
                    self.popitem()
                self._complete = False
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"cannot load {_describe(point)}: {cause}") from error

    def _adopt(self, loaded: object) -> None:
        if isinstance(loaded, self._kind):
            if super().get(loaded.name) is not loaded:
                self.add(loaded)
        elif not isinstance(loaded, ModuleType):
            raise TypeError("it must be an Operator, or a module that declares operators")


def _modules_being_imported() -> list[str]:
    frames = [frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "<module>"]
    return [str(frame.f_globals.get("__name__")) for frame in frames]


def _describe(point: EntryPoint) -> str:
    package = f" of the package {point.dist.name}" if point.dist else ""
    return f"the {_GROUP} entry point {point.name} = {point.value}{package}"
