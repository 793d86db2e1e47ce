"""Finds formats and back ends, ours and other packages' alike, through their entry points.

An entry in `ircheck.formats` names a `Registration`. One in `ircheck.targets` names a target or a function;
or it names a `Registration` too, and stands for that format's own back ends `NAME` and `NAME-HOW`.
"""

import functools
import importlib.metadata
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.ir.nodes import Module
from ircheck.targets.dialect import Dialect
from ircheck.targets.interface import Target, Unsupported
from ircheck.targets.kit.interfaces import Fault, Format, FormatPass
from ircheck.targets.kit.ours import OURS


@dataclass(frozen=True, slots=True, eq=False)
class Registration:
    """What is known of a format without importing its compiler."""

    name: str
    dialect: Dialect
    # `MODULE:NAME` of the format's class, or of a function that makes the format. It must start no thread.
    factory: str
    # What to say if one of the `packages` cannot be imported.
    install: str = ""
    suffixes: tuple[str, ...] = ()
    # The compiler's top-level Python packages. The format is offered any object of a class from one.
    packages: tuple[str, ...] = ()
    # Words of the error that the compiler raises when it is given our `Module`, and the advice for each.
    misuses: Mapping[str, str] = field(default_factory=dict)
    # The settings that the factory takes by keyword, when they are set.
    options: tuple[str, ...] = ()
    # Set before the compiler is imported, except for variables that the user has set.
    environment: Mapping[str, str] = field(default_factory=dict)


_loaded: dict[str, Format[Any]] = {}
_options: dict[str, object] = {}
_workers: set[int] = set()


def format_names() -> tuple[str, ...]:
    return tuple(_entries("formats"))


def registrations() -> Mapping[str, Registration]:
    return {name: _registration(name) for name in format_names()}


def dialects() -> Mapping[str, Dialect]:
    return {name: each.dialect for name, each in registrations().items()}


def configure(**options: object) -> None:
    """Gives settings to the formats that take them. None unsets one. A format is loaded anew if it must."""
    changed = {key for key, value in options.items() if _options.get(key) != value}
    _options.update(options)
    for name in [name for name in _loaded if changed.intersection(_registration(name).options)]:
        del _loaded[name]


def options() -> Mapping[str, object]:
    """As `configure` has left them."""
    return dict(_options)


def load_format(name: str) -> Format[Any]:
    """Raises InputError, which says how to install the compiler."""
    if name not in _loaded:
        _loaded[name] = _made(_registration(name))
        if os.getpid() in _workers:
            _loaded[name].prepare_worker()
    return _loaded[name]


def prepare_worker() -> None:
    """To be called in each forked worker. It prepares the formats that are loaded, now or later."""
    _workers.add(os.getpid())
    for format_ in _loaded.values():
        format_.prepare_worker()


def format_name_of(name: str) -> str | None:
    """Whose own pass or back end this is, by its name alone."""
    first, formats = re.split("[-.]", name)[0], _entries("formats")
    if first in formats:
        return first
    place = _entries("targets").get(first)
    return next((each for each in formats if formats[each] == place), None)


def backend_names() -> tuple[str, ...]:
    """Those with an entry point, and the others of the formats that are loaded."""
    own = [name for format_ in _loaded.values() for name in format_.backends]
    return tuple(dict.fromkeys([*_entries("targets"), *own]))


def find_backend(name: str) -> Target | None:
    """Raises InputError if it is registered and cannot be loaded."""
    owner, place = format_name_of(name), _entries("targets").get(name)
    if owner and place in (None, _entries("formats")[owner]):
        return load_format(owner).backends.get(name)
    if place is None:
        return None
    found = _resolved(place)
    if isinstance(found, Target):
        return found if found.name == name else replace(found, name=name)
    if not callable(found):
        raise InputError(f"{name} is not a target: it must be a Target, or a function of (module, args)")
    return Target.from_function(name, found)


def format_for_path(path: Path) -> Format[Any] | None:
    for name, each in registrations().items():
        if path.suffix.lower() in each.suffixes:
            try:
                return load_format(name)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
    return None


def read_module(path: Path) -> Module:
    return (format_for_path(path) or OURS).read_module(path)


def load(path: str | os.PathLike[str]) -> Module:
    """The checked module in a `.rly` file, or in a file of any registered format. Raises InputError.

    Reading a format that is written in Python runs the file.
    """
    return read_module(Path(path))


def format_for_object(obj: object) -> Format[Any] | None:
    """The format whose compiler defines this object's class, or a base of it."""
    packages = {each.__module__.partition(".")[0] for each in type(obj).__mro__}
    owners = (name for name, each in registrations().items() if packages.intersection(each.packages))
    return next(map(load_format, owners), None)


def adopt_pass(obj: object, name: str) -> FormatPass | None:
    format_ = format_for_object(obj)
    return format_.adopt_pass(obj, name) if format_ else None


def adopt_module(obj: object) -> Module | None:
    """Our module for a user's own, or None if the object is no module. Raises InputError."""
    format_ = format_for_object(obj) or OURS
    if (ir := format_.adopt_module(obj)) is None:
        return None
    try:
        return format_.import_(ir)
    except (Unsupported, Fault) as error:
        raise InputError(format_.refusal(error)) from None


def misuse_hint(error: BaseException) -> str | None:
    """What to say after the name of a pass on our modules, if it raised this because it wants another IR."""
    misuses = (pair for each in registrations().values() for pair in each.misuses.items())
    # ONNX's models and FX's modules both have a `graph`.
    return ". Or it ".join([advice for words, advice in misuses if words in str(error)]) or None


@functools.cache
def _packages_named_in(function: Any) -> frozenset[str]:
    names = inspect.getclosurevars(function)
    named = (*names.globals.values(), *names.nonlocals.values())
    homes = (x.__name__ if inspect.ismodule(x) else str(getattr(x, "__module__", "")) for x in named)
    return frozenset(home.partition(".")[0] for home in homes)


def silent_misuse_hint(function: object) -> str | None:
    """The same, for a function that names a compiler and nothing of ours: `isinstance` just finds nothing."""
    if not inspect.isfunction(function) or "ircheck" in (named := _packages_named_in(function)):
        return None
    meant = (each for each in registrations().values() if named.intersection(each.packages))
    return next((advice for each in meant for advice in each.misuses.values()), None)


def _entries(kind: str) -> Mapping[str, str]:
    return _scanned(f"ircheck.{kind}", tuple(sys.path))


@functools.cache
def _scanned(group: str, path: tuple[str, ...]) -> Mapping[str, str]:
    """A scan takes milliseconds, and a campaign asks about each program."""
    return {each.name: each.value for each in importlib.metadata.entry_points(group=group)}


def _resolved(place: str) -> Any:
    try:
        return pkgutil.resolve_name(place)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {place}: {type(error).__name__}: {error}") from error


def _registration(name: str) -> Registration:
    if name not in (places := _entries("formats")):
        raise unknown_name("format", name, places)
    found = _resolved(places[name])
    if not isinstance(found, Registration) or found.name != name:
        raise InputError(f"{places[name]} must be a Registration with the name {name}")
    return found


def _made(registration: Registration) -> Format[Any]:
    for variable, value in registration.environment.items():
        os.environ.setdefault(variable, value)
    given = {key: _options[key] for key in registration.options if _options.get(key) is not None}
    try:
        made: Format[Any] = pkgutil.resolve_name(registration.factory)(**given)
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in registration.packages:
            raise
        raise InputError(f"{error}. {registration.install}") from None
    return made
