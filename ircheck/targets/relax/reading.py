"""Reads a user's Relax module from what `save_json` wrote, or from TVMScript, which runs the file."""

import json
import linecache
import re
import runpy
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import tvm
from tvm import relax
from tvm.script import ir, tirx
from tvm.script import relax as relax_script

from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.ir.nodes import Module
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Entry, Fault
from ircheck.targets.relax.entries import (
    entries_of,
    functions_of,
    misdeclared,
    opaque_entry,
    public_names,
    with_an_entry,
    with_true_results,
)
from ircheck.targets.relax.importer import from_relax, named_entry
from ircheck.text import SourceError

Refusal = Callable[[Unsupported | Fault], str]
Problem = Callable[[Any], Fault | None]

# TVM prints a module with its imports commented out.
_PREDEFINED = {"I": ir, "R": relax_script, "T": tirx, "tvm": tvm, "TypeVar": TypeVar}
_LONGEST_LINE = 400
_TVMSCRIPT = r"ir_module|@(R|relax)\.function"
# TVM's errors spell out an operator's whole registration.
_OPERATOR = re.compile(r'ir\.Op\(.*?name="([\w.]+)".*?support_level=\d+\)')
_DIAGNOSTIC = re.compile(
    r"(?:error: )?(?P<message>.*?)\n --> (?P<file>.*?):(?P<line>\d+):(?P<column>\d+)", re.S
)


def load_file(path: Path) -> Any:
    """The file's module as it is written, but for what no check could do without. Raises InputError."""
    return with_true_results(_as_written(path))


def _as_written(path: Path) -> Any:
    mod = _from_json(path) if path.suffix.lower() == ".json" else _only_module(path)
    if not functions_of(mod):
        raise _at_text("the module has no Relax function", path, _TVMSCRIPT)
    return with_an_entry(mod)


def read_main(path: Path, refusal: Refusal) -> Module:
    """The file's module, run from `main` or from its one public function. Raises InputError."""
    mod = load_file(path)
    names = public_names(mod)
    if len(names) > 1 and "main" not in names:
        message = f"it has no main, and only `check` takes several public functions: {', '.join(names)}"
        raise _at_function(message, path, names[1])
    try:
        module = from_relax(mod, names[0])
    except (Unsupported, Fault) as error:
        raise _placed(refusal(error), error, path, names[0]) from None
    return module if names[0] == "main" else named_entry(module, names[0])


def read_entries(path: Path, only: str | None, refusal: Refusal, problem: Problem) -> list[Entry]:
    written = _as_written(path)
    notes = {
        name: f"the result of {name} cannot have its declared type, so that is ignored"
        for name in misdeclared(written)
    }
    found = _entries(with_true_results(written), path, only, refusal, problem)
    return [replace(each, note=notes.get(each.name, "")) for each in found]


def _entries(mod: Any, path: Path, only: str | None, refusal: Refusal, problem: Problem) -> list[Entry]:
    entries: list[Entry] = []
    names = public_names(mod)
    if only is not None and only not in names:
        raise InputError(f"{path}: {unknown_name('public function', only, names)}")
    if fault := problem(mod):
        # `Normalize` and its like are there to repair a module, so it may yet have a meaning.
        entries = [each for name in names if only in (None, name) for each in _if_any(mod, name)]
        flaw = str(_at_text(f"TVM's own checker refuses it: {fault}", path, _TVMSCRIPT))
        if not entries:
            raise InputError(flaw)
        return [replace(each, flaw=flaw) for each in entries]
    for name in [only] if only else names:
        try:
            entries += entries_of(mod, name)
        except (Unsupported, Fault) as error:
            refused = _placed(refusal(error), error, path, name)
            try:
                entries.append(opaque_entry(mod, name, str(refused)))
            except Unsupported:
                raise refused from None
    return entries


def _if_any(mod: Any, name: str) -> list[Entry]:
    try:
        return entries_of(mod, name)
    except (Unsupported, Fault):
        return []


def _placed(message: str, error: Exception, path: Path, entry: str) -> InputError:
    trail = getattr(error, "trail", ())
    bindings = [each for each in trail if not isinstance(each, relax.Function)]
    if path.suffix.lower() == ".json":
        return _at_function(f"{message}, at {bindings[0].var.name}" if bindings else message, path, entry)
    # A binding has no span, but its value has, unless the file made it with a builder.
    for span in [each.value.span for each in bindings]:
        span = span.spans[0] if isinstance(span, tvm.ir.SequentialSpan) else span
        if span is not None and Path(span.source_name.name).name == path.name:
            return _located(message, path, span.line, span.column)
    return _at_function(message, path, entry)


def _at_function(message: str, path: Path, name: str) -> InputError:
    return _at_text(message, path, rf'(?<=def ){re.escape(name)}\b|"{re.escape(name)}"')


def _at_text(message: str, path: Path, pattern: str) -> InputError:
    lines = enumerate(_text(path).splitlines(), 1)
    places = ((line, found.start() + 1) for line, text in lines if (found := re.search(pattern, text)))
    return _located(message, path, *next(places, (1, 1)))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', 'this is not UTF-8 text')}") from None


def _from_json(path: Path) -> Any:
    text = _text(path)
    try:
        json.loads(text)
        mod = tvm.ir.load_json(text)
    except json.JSONDecodeError as error:
        raise _located(error.msg, path, error.lineno, error.colno) from None
    except Exception as error:
        why = str(error).partition("\n")[0]
        raise _located(f"this is not what this TVM's save_json writes: {why}", path, 1, 1) from None
    if not isinstance(mod, tvm.IRModule | relax.Function):
        raise _located(f"it holds a {type(mod).__name__}, not an IRModule", path, 1, 1)
    return tvm.IRModule.from_expr(mod) if isinstance(mod, relax.Function) else mod


def _run(path: Path) -> dict[str, Any]:
    if not re.search(_TVMSCRIPT, _text(path)):
        raise InputError(
            f"{path}:1: a .py file must hold an @I.ir_module or an @R.function, so this one is not run"
        )
    try:
        with redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), _PREDEFINED)
    except SyntaxError as error:
        if error.filename != str(path):
            raise InputError(f"{path}: {error}") from None
        raise _located(error.msg, path, error.lineno or 1, error.offset or 1) from None
    except (Exception, SystemExit) as error:
        if (found := _DIAGNOSTIC.match(str(error))) and Path(found["file"]).name == path.name:
            raise _located(
                _plainly(found["message"]), path, int(found["line"]), int(found["column"])
            ) from None
        own = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)]
        line, column = (own[-1].lineno or 1, (own[-1].colno or 0) + 1) if own else (1, 1)
        raise _located(f"{type(error).__name__}: {error}", path, line, column) from None


def _plainly(message: str) -> str:
    if message == "Undefined variable: metadata":
        return "its constants are missing: print the module with mod.script(show_meta=True)"
    return _OPERATOR.sub(r"\1", message)


def _only_module(path: Path) -> Any:
    """With no module, the file's functions make one."""
    defined = _run(path)
    modules = {id(each): name for name, each in defined.items() if isinstance(each, tvm.IRModule)}
    functions = {name: each for name, each in defined.items() if isinstance(each, relax.Function)}
    if functions and not modules:
        return tvm.IRModule(functions)
    if len(modules) != 1:
        names = " and ".join(modules.values()) or "none"
        raise _at_text(f"it must define one @I.ir_module, and defines {names}", path, _TVMSCRIPT)
    return defined[next(iter(modules.values()))]


def _located(message: str, path: Path, line: int, column: int) -> SourceError:
    linecache.checkcache(str(path))
    text = linecache.getline(str(path), line).rstrip()
    caret = f"    {text}\n    {' ' * (column - 1)}^" if len(text) <= _LONGEST_LINE else ""
    return SourceError(message, str(path), line, column, caret)
