"""Options and output that several subcommands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ircheck.campaign.catalog import Catalog
    from ircheck.generators import Profile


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


def _name_relay_python(path: Path | None) -> Path | None:
    if path:
        os.environ["IRCHECK_RELAY_PYTHON"] = os.path.abspath(path)
    return path


File = Annotated[Path, typer.Argument(metavar="FILE", help="A .rly file, or TVMScript.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Validate = Annotated[bool, typer.Option("--validate", help="Also verify each pass with z3.")]
Passes = Annotated[
    list[str] | None, option("Passes, in order: ours by name, yours as pkg.mod:fn or file.py:fn.", "A,B")
]
PassCommand = Annotated[
    str | None, option("A last pass: a shell command that reads a module and prints one.", "CMD")
]
TargetName = Annotated[str | None, option("An engine: ours, relax, relay, or yours as pkg.mod:name.", "NAME")]
RelayPython = Annotated[
    Path | None,
    typer.Option(
        help="The Python that has TVM 0.19. Default: $IRCHECK_RELAY_PYTHON.",
        metavar="PATH",
        callback=_name_relay_python,
    ),
]
Jobs = Annotated[int | None, option("Worker processes. Default: one for each CPU.", "N", 1)]
Steps = Annotated[int | None, option("The budget of calls for each run. Default: 2,000,000.", "N", 1)]
Timeout = Annotated[float | None, option("CPU-seconds after which a step is a hang. Default: 10.", "S", 0.01)]
ProfileName = Annotated[str, option("default, small, large, tensor, control, relax or relay.", "NAME")]
Size = Annotated[int | None, option("Roughly the nodes in each program.", "N", 1)]
Operators = Annotated[list[str] | None, option("Generate only these operators.", "A,B")]
Dtypes = Annotated[list[str] | None, option("Generate only these dtypes.", "A,B")]
Features = Annotated[list[str] | None, option("Generate only these language features.", "A,B")]


def names(given: Sequence[str] | None) -> list[str]:
    """A list option may be repeated, hold commas, or both."""
    return [name.strip() for each in given or () for name in each.split(",") if name.strip()]


def workers(jobs: int | None) -> int:
    return jobs or os.cpu_count() or 1


def choose(
    passes: Sequence[str] | None, target: str | None, command: str | None = None, timeout: float | None = None
) -> tuple[Catalog, tuple[str, ...], str | None]:
    from ircheck.campaign.catalog import Catalog
    from ircheck.campaign.lab import DEFAULT_TIMEOUT

    catalog = Catalog()
    # What the user's code prints as it loads must not end up in the JSON.
    with redirect_stdout(sys.stderr):
        chosen_passes, chosen_target = catalog.choose(names(passes), target)
    if command:
        chosen_passes += (catalog.choose_command(command, timeout or DEFAULT_TIMEOUT),)
    return catalog, chosen_passes, chosen_target


def shaped_profile(
    name: str,
    size: int | None,
    features: Sequence[str] | None,
    operators: Sequence[str] | None,
    dtypes: Sequence[str] | None,
) -> Profile:
    from ircheck.campaign.settings import choose_profile

    return choose_profile(
        name, size, *[None if x is None else names(x) for x in (features, operators, dtypes)]
    )


def print_json(data: object) -> None:
    from ircheck.text import dump_json

    print(dump_json(data))
