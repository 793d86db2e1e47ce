"""Imports the user's objects by name, and finds the name of an object. Only workers import them."""

import importlib
import importlib.metadata
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.passes import Pass


def load_object(source: str) -> Any:
    """`source` is `FILE.py:NAME` or `MODULE:NAME`."""
    place, _, attribute = source.rpartition(":")
    try:
        return getattr(_import_file(Path(place)) if place.endswith(".py") else _import(place), attribute)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from error


def source_of(given: object) -> str | None:
    """What `load_object` takes, if a module holds the object under a name."""
    function = given.transform if isinstance(given, Pass) else given
    home = inspect.getmodule(function) if inspect.isfunction(function) else None
    # A Pass, or what a factory made, may be held by another module than its function's.
    for module in [*([home] if home else []), *sys.modules.values()]:
        names = [name for name, held in getattr(module, "__dict__", {}).items() if held is given]
        if names and (file := getattr(module, "__file__", None)):
            packaged = Path(file).with_name("__init__.py").exists()
            return f"{module.__name__ if packaged else os.path.relpath(file)}:{names[0]}"
    return None


def installed(group: str) -> dict[str, str]:
    """The source of each entry point of `ircheck.GROUP`."""
    return {each.name: each.value for each in importlib.metadata.entry_points(group=f"ircheck.{group}")}


def _import(name: str, folder: Path = Path()) -> ModuleType:
    # As with `python -m`, the user's own folder can be imported from.
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, entry)
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    path = path.resolve(strict=True)
    module = _import(path.stem, path.parent)
    if not path.samefile(module.__file__ or os.devnull):
        raise ImportError(f"another module is called {path.stem}; rename the file")
    return module
