"""Reads the list of mutants."""

import functools
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from ircheck.ir.names import unknown_name


@dataclass(frozen=True, slots=True)
class Mutant:
    """Replaces `old`, which stands once inside a function of `module`, with `new`.

    A finding should name one of `culprits`. It `needs` those language features together in order to show.
    """

    name: str
    mistake: str
    module: str
    old: str
    new: str
    culprits: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    shown_by: tuple[str, ...] = ()
    # Random inputs miss it, so it is hunted with validation.
    solver_only: bool = False
    # Others that are planted with it.
    beside: tuple["Mutant", ...] = ()


@functools.cache
def all_mutants() -> dict[str, Mutant]:
    mutants = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        for entry in tomllib.loads(path.read_text(encoding="utf-8"))["mutant"]:
            culprit = entry.pop("culprit")
            entry["culprits"] = [culprit] if isinstance(culprit, str) else culprit
            fields = {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}
            mutants[entry["name"]] = Mutant(**fields)  # type: ignore[arg-type]
    return mutants


@functools.cache
def find_mutant(name: str) -> Mutant:
    """Several names with commas between them are planted together."""
    if "," in name:
        first, *others = [find_mutant(each.strip()) for each in name.split(",")]
        return replace(first, name=name, beside=tuple(others))
    if name not in all_mutants():
        raise unknown_name("mutant", name, all_mutants())
    return all_mutants()[name]
