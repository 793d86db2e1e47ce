"""Reads a user's Python file that holds a Relax module in TVMScript. That runs the file."""

import linecache
import re
import runpy
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

import tvm
from tvm import relax
from tvm.script import ir, tirx
from tvm.script import relax as relax_script

from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.relax.importer import from_relax
from ircheck.text import SourceError

# TVM prints a module with its imports commented out.
_PREDEFINED = {"I": ir, "R": relax_script, "T": tirx, "tvm": tvm, "TypeVar": TypeVar}
_DIAGNOSTIC = re.compile(
    r"(?:error: )?(?P<message>.*?)\n --> (?P<file>.*?):(?P<line>\d+):(?P<column>\d+)", re.S
)


def load_tvmscript(path: Path) -> Any:
    """The file's module as it is written, with a `main` that calls its entry if it has none."""
    mod, entry = _module_and_entry(path)
    if entry == "main":
        return mod
    params = list(relax.utils.copy_with_new_vars(mod[entry]).params)
    builder = relax.BlockBuilder(mod)
    with builder.function("main", params, pure=mod[entry].is_pure):
        builder.emit_func_output(builder.emit(relax.Call(mod.get_global_var(entry), params)))
    return builder.get()


def read_tvmscript(path: Path, refusal: Callable[[Unsupported | Fault], str]) -> Module:
    """The file's one module, run from `main` or from its one public function. Raises InputError."""
    mod, entry = _module_and_entry(path)
    try:
        return from_relax(mod, entry)
    except (Unsupported, Fault) as error:
        message = refusal(error)
        for place in getattr(error, "trail", ()):
            # A function has no span, and nor has a binding, but the values in them have.
            span = (place.body if isinstance(place, relax.Function) else place.value).span
            if span is not None and not isinstance(span, tvm.ir.SequentialSpan):
                raise _located(message, path, span.line, span.column) from None
        raise InputError(f"{path}: {message}") from None


def _run(path: Path) -> dict[str, Any]:
    try:
        if "ir_module" not in path.read_text(encoding="utf-8-sig"):
            raise InputError(f"{path}: a .py file must hold an @I.ir_module, so this one is not run")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', 'this is not UTF-8 text')}") from None
    try:
        with redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), _PREDEFINED)
    except SyntaxError as error:
        if error.filename != str(path):
            raise InputError(f"{path}: {error}") from None
        raise _located(error.msg, path, error.lineno or 1, error.offset or 1) from None
    except (Exception, SystemExit) as error:
        if (found := _DIAGNOSTIC.match(str(error))) and Path(found["file"]).name == path.name:
            raise _located(found["message"], path, int(found["line"]), int(found["column"])) from None
        own = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)]
        line, column = (own[-1].lineno or 1, (own[-1].colno or 0) + 1) if own else (1, 1)
        raise _located(f"{type(error).__name__}: {error}", path, line, column) from None


def _module_and_entry(path: Path) -> tuple[Any, str]:
    modules = {id(each): each for each in _run(path).values() if isinstance(each, tvm.IRModule)}
    if len(modules) != 1:
        raise InputError(f"{path}: it must define one @I.ir_module, and defines {len(modules)}")
    [mod] = modules.values()
    functions = {var.name_hint: f for var, f in mod.functions_items() if isinstance(f, relax.Function)}
    public = [name for name, function in functions.items() if "global_symbol" in function.attrs]
    if "main" not in functions and len(public) != 1:
        raise InputError(f"{path}: the module needs a Relax function called main, or just one public one")
    return mod, "main" if "main" in functions else str(public[0])


def _located(message: str, path: Path, line: int, column: int) -> SourceError:
    linecache.checkcache(str(path))
    caret = f"    {linecache.getline(str(path), line).rstrip()}\n    {' ' * (column - 1)}^"
    return SourceError(message, str(path), line, column, caret)
