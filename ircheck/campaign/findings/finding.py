"""A failure as it is stored and shown: plain text and numbers, with a case file that replays it."""

import hashlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

# `compiler` fails without the user's pass too. `unexamined` may be known or new: there was no time to tell.
Standing: TypeAlias = Literal["new", "known", "compiler", "unexamined"]


@dataclass(slots=True)
class Example:
    """`after` is the program after the guilty pass. `options` are those that `ircheck check` needs.

    In another compiler, `their_program` and `their_after` are in its syntax, and `script` fails there alone.
    """

    message: str
    nodes: int
    program: str
    after: str | None
    inputs: list[str]
    answers: dict[str, str]
    case_file: str
    options: list[str]
    script: str | None = None
    their_program: str | None = None
    their_after: str | None = None
    advice: str = ""

    @property
    def shown(self) -> tuple[str, str | None]:
        """The program before and after, as the user of its compiler reads them."""
        return (self.their_program, self.their_after) if self.their_program else (self.program, self.after)


@dataclass(slots=True)
class Finding:
    """A group of failures with one symptom, whose reduced programs all need the `ingredients`."""

    culprit: str
    symptom: str
    ingredients: list[str]
    example: Example
    file_name: str
    count: int = 1
    # How many were shown to belong here. The others are counted because their programs hold the ingredients.
    reductions: int = 1
    # When the campaign first met it.
    program_number: int | None = None
    seconds: float = 0.0
    standing: Standing = "new"
    # The signature of the known entry that each of its failures was shown to match.
    entry: str = ""
    # The name of the compiler's bug, if we have reported one with this signature.
    reported_as: str = ""
    # The ingredients of further failures with the symptom, which came when it had as many groups as it may.
    overflow: list[list[str]] = field(default_factory=list)
    # All that each reduced program holds, for entries that ask for more than a signature says.
    held: list[str] = field(default_factory=list)
    # Where the case file was last written.
    path: str = field(default="", compare=False)

    @property
    def signature(self) -> str:
        return signature_of(self.symptom, self.ingredients, *self.overflow)

    @property
    def known(self) -> bool:
        return self.standing == "known"

    @property
    def arguable(self) -> bool:
        return ": arguable " in self.symptom

    @property
    def script_path(self) -> str | None:
        return str(Path(self.path).with_suffix(".py")) if self.example.script else None

    @property
    def command(self) -> str:
        return shlex.join(["ircheck", "check", self.path, *self.example.options])


def signature_of(symptom: str, *causes: Sequence[str]) -> str:
    return f"{symptom} ({'; '.join(map(', '.join, causes))})" if any(causes) else symptom


def file_name_for(symptom: str, origin: str) -> str:
    """The same for the same origin, so that repeating a campaign adds no files."""
    return _file_name(symptom, hashlib.sha256(origin.encode(errors="replace")).hexdigest()[:8])


def own_file_name(finding: Finding) -> str:
    """A stored name is not trusted: only the digits that tell it from its namesakes are taken from it."""
    if digest := re.search(r"-([0-9a-f]{8})\.rly$", finding.file_name):
        return _file_name(finding.symptom, digest[1])
    return file_name_for(finding.symptom, finding.example.case_file)


def _file_name(symptom: str, digest: str) -> str:
    words = "-".join(re.findall("[A-Za-z0-9_]+", symptom))[:80] or "finding"
    # pytest would run a script called test_*.py.
    return f"{re.sub('^test_', 'test-', words)}-{digest}.rly"
