"""Options and output that several subcommands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ircheck.campaign.verdict import exit_status

if TYPE_CHECKING:
    from ircheck.campaign.examine.lab import Examination
    from ircheck.campaign.options import Options
    from ircheck.campaign.subjects.catalog import Catalog

_NAME_LISTS = ("passes", "features", "operators", "dtypes", "chain")


def option(description: str, metavar: str, least: float | None = None) -> Any:
    check = _not_empty if least is None else _not_huge
    return typer.Option(help=description, metavar=metavar, min=least, show_default=False, callback=check)


def _not_empty(value: Any) -> Any:
    # An unset shell variable must not turn a test of the user's pass into a test of ours.
    if value == "" or (isinstance(value, list) and value and not names(value)):
        raise typer.BadParameter("it is empty")
    return value


def _not_huge(value: float | None) -> float | None:
    if value is not None and not value < 2**62:
        raise typer.BadParameter("it must be a number below 2^62")
    return value


File = Annotated[Path, typer.Argument(metavar="FILE", help="A .rly file, or a compiler's own.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Validate = Annotated[bool, typer.Option("--validate", help="Also verify each pass with z3.")]
Passes = Annotated[
    list[str] | None, option("Passes, in order: ours by name, yours as pkg.mod:fn or file.py:fn.", "A,B")
]
PassCommand = Annotated[
    str | None, option("A last pass: a shell command that reads a module and prints one.", "CMD")
]
TargetName = Annotated[str | None, option("An engine: ours, a compiler's, or yours as pkg.mod:name.", "NAME")]
RelayPython = Annotated[
    Path | None, option("The Python that has TVM 0.19. Default: $IRCHECK_RELAY_PYTHON.", "PATH")
]
Jobs = Annotated[int | None, option("Worker processes. Default: one for each CPU.", "N", 1)]
Steps = Annotated[int | None, option("The budget of calls for each run. Default: 2,000,000.", "N", 1)]
Timeout = Annotated[float | None, option("CPU-seconds after which a step is a hang. Default: 10.", "S", 0.01)]
ProfileName = Annotated[str | None, option("default, small, large, tensor, control, or a format's.", "NAME")]
Size = Annotated[int | None, option("Roughly the nodes in each program.", "N", 1)]
Operators = Annotated[list[str] | None, option("Generate only these operators.", "A,B")]
Dtypes = Annotated[list[str] | None, option("Generate only these dtypes.", "A,B")]
Features = Annotated[list[str] | None, option("Generate only these language features.", "A,B")]


def names(given: Sequence[str] | None) -> list[str]:
    """A list option may be repeated, hold commas, or both."""
    return [name.strip() for each in given or () for name in each.split(",") if name.strip()]


def workers(jobs: int | None) -> int:
    return jobs or os.cpu_count() or 1


def resolved(campaign: bool = False, **given: Any) -> Options:
    """A flag that is off, and a list that is absent, leave the choice to `[tool.ircheck]`."""
    from ircheck.campaign.options import resolve

    given = {key: value for key, value in given.items() if value is not False and value != []}
    lists = {key: names(given[key]) for key in _NAME_LISTS if given.get(key)}
    return resolve(given | lists, campaign=campaign)


def catalog(**given: Any) -> Catalog:
    from ircheck.campaign.options import catalog_for

    return catalog_for(resolved(**given))


def answer_or_exit(found: Examination, file: Path, json: bool) -> Any:
    """What a walk gave, unless what it ran failed, or declined the file."""
    if found.answer is not None:
        return found.answer
    failure = found.failure
    message = (
        f"{file}: {failure.symptom}: {failure.message}" if failure else f"{file}: declined: {found.reasons}"
    )
    print(message, file=sys.stderr)
    if json:
        print_json({"error": message})
    sys.exit(exit_status(failure, unjudged=True))


def print_json(data: object) -> None:
    from ircheck.text import dump_json

    print(dump_json(data))
