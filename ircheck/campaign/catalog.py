"""Finds passes and targets by name. Code is imported only when the user names it, never for a file."""

import importlib
import importlib.metadata
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from ircheck.campaign.command_pass import command_pass
from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.ir.nodes import Module
from ircheck.passes import PASSES, Pass
from ircheck.targets import TARGETS, Target
from ircheck.targets.kit.registry import format_name_of, format_names, load_format

PassLike: TypeAlias = str | Pass | Callable[[Module], Module]
TargetLike: TypeAlias = str | Target | Callable[..., Any]
Subject = TypeVar("Subject", Pass, Target)

_registered_passes: dict[str, Pass] = {}
_registered_targets: dict[str, Target] = {}


def register(subject: Subject) -> Subject:
    """Lets options and replay lines name a pass or a target, in this process."""
    _refuse_builtin(subject.name)
    if isinstance(subject, Pass):
        _registered_passes[subject.name] = subject
    else:
        _registered_targets[subject.name] = subject
    return subject


@dataclass(slots=True)
class Catalog:
    """Our passes and targets, the registered ones, and those that the user chose for this run."""

    passes: dict[str, Pass] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    # For each chosen name, what to give `--passes` or `--target`. One that no module holds has a placeholder.
    sources: dict[str, str] = field(default_factory=dict)
    # The chosen passes that `--pass-command` gives.
    commands: set[str] = field(default_factory=set)
    _origins: dict[str, object] = field(default_factory=dict)

    def find_pass(self, name: str) -> Pass:
        if name in PASSES:
            return PASSES[name]
        outside = load_format(compiler).passes if (compiler := format_name_of(name)) else {}
        return _find(
            "pass", "passes", name, {**PASSES, **outside, **_registered_passes, **self.passes}, _as_pass
        )

    def find_target(self, name: str) -> Target:
        outside = load_format(compiler).backends if (compiler := format_name_of(name)) else {}
        known = {**TARGETS, **outside, **_registered_targets, **self.targets}
        return _find("target", "targets", name, known, _as_target)

    def choose(
        self, passes: Sequence[PassLike], target: TargetLike | None
    ) -> tuple[tuple[str, ...], str | None]:
        return tuple(map(self.choose_pass, listed(passes))), self.choose_target(target) if target else None

    def choose_pass(self, chosen: PassLike) -> str:
        """Loads what the user named, and gives the name that routes know it by."""
        if isinstance(chosen, str) and ":" not in chosen:
            return self.find_pass(chosen).name
        given = load_object(chosen) if isinstance(chosen, str) else chosen
        if builtin := next((each for each in PASSES.values() if given in (each, each.transform)), None):
            return builtin.name
        source = chosen if isinstance(chosen, str) else _source_of(given)
        return self._adopt(self.passes, _as_pass(given, _name_of(given, source)), given, source)

    def choose_command(self, command: str, timeout: float) -> str:
        name = self._adopt(self.passes, command_pass(command, timeout=timeout), command, command)
        self.commands.add(name)
        return name

    def choose_target(self, chosen: TargetLike) -> str:
        if isinstance(chosen, str) and ":" not in chosen:
            return self.find_target(chosen).name
        given = load_object(chosen) if isinstance(chosen, str) else chosen
        if isinstance(given, Target) and TARGETS.get(given.name) is given:
            return given.name
        source = chosen if isinstance(chosen, str) else _source_of(given)
        return self._adopt(self.targets, _as_target(given, _name_of(given, source)), given, source)

    def _adopt(self, chosen: dict[str, Subject], subject: Subject, given: object, source: str | None) -> str:
        _refuse_builtin(subject.name)
        name = subject.name
        # Two lambdas, say, have one name.
        while self._origins.setdefault(name, given) is not given:
            name += "_"
        chosen[name] = replace(subject, name=name)
        self.sources[name] = source or f"YOUR_FILE.py:{name}"
        return name


def listed(passes: Sequence[PassLike]) -> Sequence[PassLike]:
    if isinstance(passes, str) or not isinstance(passes, Sequence):
        raise InputError("passes must be a list, even of one")
    return passes


def _refuse_builtin(name: str) -> None:
    if name in PASSES or name in TARGETS:
        raise InputError(f"ircheck has its own {name}: give yours another name")
    if compiler := format_name_of(name):
        raise InputError(f"{name} would be taken for a part of {compiler}: give it another name")


def _find(
    kind: str, group: str, name: str, known: Mapping[str, Subject], convert: Callable[[Any, str], Subject]
) -> Subject:
    if name in known:
        return known[name]
    installed: dict[str, str] = _entry_points(group)
    if name not in installed:
        raise unknown_name(kind, name, [*known, *installed, *(format_names() if kind == "target" else ())])
    return register(replace(convert(load_object(installed[name]), name), name=name))


def _entry_points(group: str) -> dict[str, str]:
    return {each.name: each.value for each in importlib.metadata.entry_points(group=f"ircheck.{group}")}


def _as_pass(given: Any, name: str) -> Pass:
    if not callable(given):
        raise InputError(f"{name} is not a pass: it must be a Pass, or a function from Module to Module")
    if isinstance(given, type):
        raise InputError(f"{name} is a class: give an instance of it")
    if type(given).__module__.startswith("tvm."):
        from ircheck.targets.relax import relax_pass

        return relax_pass(given, name=name)
    return given if isinstance(given, Pass) else Pass(name, given)


def _as_target(given: Any, name: str) -> Target:
    if isinstance(given, Target):
        return given
    if not callable(given):
        raise InputError(f"{name} is not a target: it must be a Target, or a function of (module, args)")
    return Target.from_function(name, given)


def _name_of(given: object, source: str | None) -> str:
    """A function's bare name; for a lambda, a partial or an object, the name that its module holds it by."""
    name: str = getattr(given, "__name__", "")
    if not name.isidentifier():
        name = source.rpartition(":")[2] if source else "unnamed"
    return f"user-{name}" if name in PASSES or name in TARGETS or format_name_of(name) else name


def _source_of(given: object) -> str | None:
    """`FILE.py:NAME` or `MODULE:NAME`, if a module holds the object under a name."""
    function = given.transform if isinstance(given, Pass) else given
    home = inspect.getmodule(function) if inspect.isfunction(function) else None
    # A Pass, or what a factory made, may be held by another module than its function's.
    for module in [*([home] if home else []), *sys.modules.values()]:
        names = [name for name, held in getattr(module, "__dict__", {}).items() if held is given]
        if names and (file := getattr(module, "__file__", None)):
            packaged = Path(file).with_name("__init__.py").exists()
            return f"{module.__name__ if packaged else os.path.relpath(file)}:{names[0]}"
    return None


def load_object(source: str) -> Any:
    place, _, attribute = source.rpartition(":")
    try:
        return getattr(_import_file(Path(place)) if place.endswith(".py") else _import(place), attribute)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from error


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
