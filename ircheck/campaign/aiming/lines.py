"""Which statements of a user's pass ran, by coverage.py."""

import ast
import functools
import os
import tokenize
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ircheck.campaign.examine.failure import LIBRARIES
from ircheck.campaign.tally import Tally

if TYPE_CHECKING:
    from coverage import Coverage

# What this worker has told of each line: whether it ran.
_told: dict[str, bool] = {}


@functools.cache
def _coverage() -> "Coverage":
    from coverage import Coverage

    measuring = Coverage(data_file=None, config_file=False, omit=[f"{each}/*" for each in LIBRARIES])
    measuring.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer"])
    return measuring


@contextmanager
def traced() -> Iterator[None]:
    _coverage().start()
    try:
        yield
    finally:
        _coverage().stop()


def statements_run() -> dict[str, bool]:
    """Whether each ran since the last call, by file and line. Only functions that were entered count."""
    with warnings.catch_warnings(action="ignore"):
        data = _coverage().get_data()
    found: dict[str, bool] = {}
    files = sorted(data.measured_files())
    for file in files:
        ran, name = set(data.lines(file) or ()), os.path.relpath(file)
        for statements in _functions(file) if ran else ():
            if any(ran.intersection(lines) for lines in statements):
                found |= {f"{name}:{lines[0]}": not ran.isdisjoint(lines) for lines in statements}
    if files:
        data.purge_files(files)
    return found


def tally_lines(tally: Tally) -> None:
    """Adds 1 for a line that has newly run, and 0 for the other lines of a function that has."""
    for place, has_run in statements_run().items():
        if place not in _told or has_run > _told[place]:
            _told[place] = has_run
            tally.add("lines", place, has_run)


@functools.cache
def _functions(file: str) -> list[list[range]]:
    """For each function, the lines of each statement that is its own."""
    with suppress(OSError, SyntaxError, ValueError), tokenize.open(file) as source:
        tree, counted = ast.parse(source.read()), set(_coverage().analysis2(file)[1])
        functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
        return [[lines for lines in _statements(each) if lines[0] in counted] for each in functions]
    return []


def _statements(node: ast.AST) -> Iterator[range]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            continue
        if isinstance(child, ast.stmt):
            yield range(child.lineno, (child.end_lineno or child.lineno) + 1)
        yield from _statements(child)


def lines_never_run(tally: Tally) -> dict[str, list[int]]:
    unrun: dict[str, list[int]] = {}
    for place in (place for place, ran in tally.table("lines").items() if not ran):
        file, _, line = place.rpartition(":")
        unrun.setdefault(file, []).extend([int(line)] if line.isdecimal() else ())
    return {file: sorted(lines) for file, lines in unrun.items()}
