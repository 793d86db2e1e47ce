"""The files that the user named: case files, folders of them, and programs in other formats."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ircheck.campaign.examine.lab import LOADING_SECONDS, Lab
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.sandbox.worker import Inside
from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, generate_inputs
from ircheck.generators.network_inputs import with_network_inputs
from ircheck.ir.errors import InputError
from ircheck.targets.kit import Entry, Format, registry
from ircheck.text import Case, CaseFile, read_case_file


def case_files(places: Iterable[Path]) -> list[Path]:
    files = []
    for place in places:
        found = sorted(_search(place)) if place.is_dir() else [place]
        if not found:
            raise InputError(f"{place}: there is no .rly file in it")
        files += found
    return files


def _search(top: Path) -> Iterator[Path]:
    """A dangling link is listed, to be refused: it may have led to case files."""

    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"{error.filename}: cannot read the folder: {error.strerror}")

    seen = set()
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        folders.sort()
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if path.suffix.lower() == ".rly" or not path.exists())


def format_of_file(path: Path) -> str | None:
    if (suffix := path.suffix.lower()) == ".rly":
        return None
    return next((name for name, each in registry.registrations().items() if suffix in each.suffixes), None)


def cutting_format(path: Path) -> Format[Any] | None:
    """The file's format, if that can reduce it with no export in the way. Raises InputError."""
    owner = format_of_file(path)
    format_ = registry.load_format(owner) if owner and path.exists() else None
    return format_ if format_ and format_.cuts else None


def read_source(lab: Lab, path: Path, beside: Path | None = None) -> CaseFile:
    """Another format's file may be run as Python, so `path` must never be one that a search has found.

    It is to be compared with the file `beside`.
    """
    if not (owner := format_of_file(path)) or not path.exists():
        return read_case_file(path)
    lab.catalog.formats.add(owner)
    return CaseFile(lab.load(path, _read, path, beside))


def _read(inside: Inside, path: Path, beside: Path | None) -> object:
    inside.allow(LOADING_SECONDS)
    if beside and (owner := format_of_file(beside)) and owner == format_of_file(path):
        return registry.load_format(owner).read_counterpart(path, beside)
    return registry.read_module(path)


def read_entries(lab: Lab, path: Path, only: str | None) -> Sequence[tuple[Entry, CaseFile]]:
    """As `read_source`, for each way into the file, or `only` for the function of that name."""
    if not (owner := format_of_file(path)) or not path.exists():
        if only not in (None, "main"):
            raise InputError(f"{path}: a case file is run from @main, so --entry does not apply")
        file = read_case_file(path)
        return [(Entry(file.module), file)]
    lab.catalog.formats.add(owner)
    return [(each, CaseFile(each.module)) for each in lab.load(path, _entries, path, only)]


def _entries(inside: Inside, path: Path, only: str | None) -> object:
    inside.allow(LOADING_SECONDS)
    format_ = registry.format_for_path(path)
    assert format_
    return format_.entries(path, only)


def takes_as_written(lab: Lab, path: Path, route: Route) -> bool:
    """An import spells some operators with others, and a compiler that looks for those would miss them."""
    return (owner := format_of_file(path)) is not None and {x.format for x in lab.cards(route)} == {owner}


def cases_of(file: CaseFile, path: Path) -> Sequence[Case]:
    """A file with no case gets generated inputs, the same each time."""
    if file.cases:
        return file.cases
    try:
        inputs = generate_inputs(SeededChoices(0), file.module, DEFAULT.inputs)
    except InputError as error:
        raise InputError(f"{path}: it has no case, and {error}") from None
    return [Case(args) for args in with_network_inputs(file.module, inputs)]
