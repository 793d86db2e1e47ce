"""Reduces a file in its own format, where that format can cut it. The result keeps its author's spelling."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ircheck.campaign.examine.files import cases_of, cutting_format, read_source
from ircheck.campaign.examine.replay import Replayer
from ircheck.campaign.findings.reduce_file import command_accepts
from ircheck.ir.errors import InputError
from ircheck.ir.values import Value
from ircheck.targets.kit import Format


@dataclass(frozen=True, slots=True)
class Cut:
    format: Format[Any]
    ir: object


def cut_file(replayer: Replayer, path: Path) -> Cut | None:
    """A smaller program that fails as this one does. None unless its own compiler fails on it as written.

    Each candidate gets generated inputs, as the file that is written in the end will.
    """
    if not (format_ := cutting_format(path)):
        return None
    loaded = replayer.load(path)
    lab, written = loaded.lab, [route for route in loaded.routes if route.written]
    failure = (
        lab.examine(loaded.file.module, loaded.cases, written, loaded.limits).failure if written else None
    )
    if failure is None:
        return None

    def fails(candidate: Path) -> bool:
        try:
            file = read_source(lab, candidate)
            cases = cases_of(file, candidate)
        except InputError:
            return False
        route = replace(failure.suspect.route, written=candidate)
        found = lab.examine(file.module, cases, [route], loaded.limits).failure
        return found is not None and found.suspect.name == failure.suspect.name and failure.is_like(found)

    return _cut(format_, path, [*failure.suspect.inputs[-1:], *[case.args for case in loaded.cases]], fails)


def cut_with_command(replayer: Replayer, path: Path, command: str, timeout: float) -> Cut | None:
    """A smaller program on whose file `command PATH` still exits 0."""
    if not (format_ := cutting_format(path)):
        return None
    cases = cases_of(read_source(replayer.lab, path), path)

    def accepted(candidate: Path) -> bool:
        return command_accepts(replayer.lab, command, candidate, timeout)

    if not accepted(path):
        raise InputError(
            f"{path}: `{command}` must exit 0 on the file to begin with, within {timeout:g} seconds"
        )
    return _cut(format_, path, [case.args for case in cases], accepted)


def _cut(
    format_: Format[Any], path: Path, inputs: Sequence[Sequence[Value]], keeps: Callable[[Path], bool]
) -> Cut:
    with tempfile.TemporaryDirectory(prefix="ircheck-") as folder:
        candidate = Path(folder) / path.name

        def still(ir: object) -> bool:
            format_.write(ir, candidate)
            return keeps(candidate)

        return Cut(format_, format_.cut(format_.read(path), inputs, still))
