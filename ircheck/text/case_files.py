"""Case files: a program, with its inputs and expected results in comments."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.ir.fit import require_fit
from ircheck.ir.nodes import Module
from ircheck.ir.runs import TRAP_KINDS, TrapKind
from ircheck.ir.values import Value
from ircheck.text.deep_json import JsonError, dump_json, load_json
from ircheck.text.directives import as_prose, sort_comments
from ircheck.text.parser import parse_source
from ircheck.text.printer import to_text
from ircheck.text.source import Comment, FilePath, Source
from ircheck.text.values import value_from_json, value_to_json

FORMAT_VERSION = 1
_RTOL, _ATOL = 1e-5, 1e-6
_CASE_KEYS = ("args", "expect", "trap", "rtol", "atol")


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """With neither `expect` nor `trap`, the engines only have to agree."""

    args: tuple[Value, ...]
    expect: Value | None = None
    trap: TrapKind | None = None
    rtol: float = _RTOL
    atol: float = _ATOL
    line: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class CaseFile:
    """`comments` are the lines of prose above the program."""

    module: Module
    cases: tuple[Case, ...] = ()
    replay: dict[str, Any] = field(default_factory=dict)
    comments: tuple[str, ...] = ()


def read_case_file(path: FilePath) -> CaseFile:
    return _case_file(Source.read(path))


def parse_case_file(text: str, path: FilePath | None = None) -> CaseFile:
    return _case_file(Source(text, path))


def _case_file(source: Source) -> CaseFile:
    directives, prose = sort_comments(source)
    # A newer file may hold syntax that this version cannot parse, so its version comes first.
    for each in directives["format"]:
        if (version := each.text.strip()) != str(FORMAT_VERSION):
            message = f"this file has format {version:.20}, but this ircheck reads format {FORMAT_VERSION}"
            raise source.error(each.offset, message, "upgrade ircheck")
    module = parse_source(source)
    if not module.functions:
        raise source.error(len(source.code.rstrip()), "this file defines no function", "add a def @main")
    cases = []
    line, counted = 1, 0
    for each in directives["case"]:
        line, counted = line + source.text.count("\n", counted, each.offset), each.offset
        with _reading(source, each, "case"):
            cases.append(_case(_json_object(each), module, line))
    replay: dict[str, Any] = {}
    for index, each in enumerate(directives["replay"]):
        with _reading(source, each, "replay"):
            if index:
                raise InputError("a file has at most one")
            replay = _json_object(each)
    return CaseFile(module, tuple(cases), replay, tuple(prose))


@contextmanager
def _reading(source: Source, line: Comment, kind: str) -> Iterator[None]:
    try:
        yield
    except JsonError as error:
        message = f"this {kind} line is not JSON: {error.reason}"
        hint = "it must end on the line where it starts" if error.offset == len(line.text) else ""
        raise source.error(line.offset + error.offset, message, hint) from None
    except InputError as error:
        raise source.error(line.offset, f"bad {kind} line: {error}") from None


def _json_object(line: Comment) -> dict[str, Any]:
    found = load_json(line.text)
    if not isinstance(found, dict):
        raise InputError("it must hold one JSON object")
    return found


def _case(fields: dict[str, Any], module: Module, line: int) -> Case:
    for key in fields:
        if key not in _CASE_KEYS:
            raise InputError(f"the key {key!r} is none of {', '.join(_CASE_KEYS)}")
    if not isinstance(fields.get("args"), list):
        raise InputError('it needs "args", a list of values')
    if "expect" in fields and "trap" in fields:
        raise InputError('it cannot have both "expect" and "trap"')
    if "trap" in fields and fields["trap"] not in TRAP_KINDS:
        raise InputError(f'"trap" must be one of {", ".join(TRAP_KINDS)}')
    if "main" not in module.functions:
        raise InputError("the program has no @main to run")
    tolerances = [fields.get("rtol", _RTOL), fields.get("atol", _ATOL)]
    if not all(type(each) in (int, float) and 0 <= each <= sys.float_info.max for each in tolerances):
        raise InputError('"rtol" and "atol" must be finite numbers, and not negative')
    args = tuple([value_from_json(each, module) for each in fields["args"]])
    require_fit(args, module.main.type.params, module, "@main")
    expect = value_from_json(fields["expect"], module) if "expect" in fields else None
    return Case(args, expect, fields.get("trap"), float(tolerances[0]), float(tolerances[1]), line)


def format_case_file(case_file: CaseFile, inline_constants: bool = False) -> str:
    lines = [as_prose(line) for comment in case_file.comments for line in comment.splitlines() or [""]]
    lines.append(f"// format: {FORMAT_VERSION}")
    if case_file.replay:
        lines.append(f"// replay: {dump_json(case_file.replay)}")
    lines += [f"// case: {_format_case(case)}" for case in case_file.cases]
    return "\n".join([*lines, to_text(case_file.module, inline_constants)])


def _format_case(case: Case) -> str:
    fields = {"args": dump_json([value_to_json(each) for each in case.args])}
    if case.trap is not None:
        fields["trap"] = dump_json(case.trap)
    # A result that holds a function or a reference cannot be written down.
    elif case.expect is not None and '{"opaque": ' not in (expect := dump_json(value_to_json(case.expect))):
        fields["expect"] = expect
    if (case.rtol, case.atol) != (_RTOL, _ATOL):
        fields.update(rtol=dump_json(float(case.rtol)), atol=dump_json(float(case.atol)))
    return "{" + ", ".join(f'"{key}": {text}' for key, text in fields.items()) + "}"
