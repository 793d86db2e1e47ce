"""The known-findings file, which lets CI fail only on what is new, and lets a hunt steer around the old."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from ircheck.campaign.findings.finding import Finding, signature_of
from ircheck.campaign.findings.ingredients import accounts_for, implied
from ircheck.campaign.schema import conform, read_toml
from ircheck.generators import Profile
from ircheck.ir.errors import InputError
from ircheck.passes.interface import hazard_set
from ircheck.targets.interface import Support
from ircheck.targets.kit.registry import format_name_of, load_format


class _Avoid(BaseModel, extra="forbid", strict=True):
    features: list[str] = []
    operators: list[str] = []
    dtypes: list[str] = []
    passes: list[str] = []
    hazards: list[str] = []


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)

    signature: str
    avoid: _Avoid = _Avoid()


class _File(BaseModel, extra="forbid"):
    known: list[dict[str, Any]] = []


@dataclass(frozen=True, slots=True)
class Known:
    """With no ingredients it covers every failure with the symptom.

    A culprit may end in `*`, and `* by PART` is any way to fail that needs this part.
    """

    symptom: str
    ingredients: tuple[str, ...]
    avoid: Mapping[str, Sequence[str]] = field(default_factory=dict)
    place: str = ""
    # The bug's name, from the key `script`.
    name: str = ""

    @property
    def signature(self) -> str:
        return signature_of(self.symptom, self.ingredients)

    @property
    def culprit(self) -> str:
        return self.symptom.partition(": ")[0].removesuffix("*")

    def lists(self, symptom: str) -> bool:
        (culprit, _, way), (listed, _, listed_way) = symptom.partition(": "), self.symptom.partition(": ")
        same_culprit = culprit.startswith(self.culprit) if listed.endswith("*") else culprit == listed
        if listed_way.startswith("* by "):
            return same_culprit and way.endswith(listed_way[1:])
        # An entry need not say by which signal.
        return same_culprit and (way == listed_way or listed_way == way.partition(" ")[0] == "abort")

    def covers(self, symptom: str, held: Collection[str], needed: Collection[str]) -> bool:
        """Of a reduced program."""
        return self.lists(symptom) and (
            not self.ingredients or accounts_for(self.ingredients, symptom, held, needed)
        )


def covering(
    known: Iterable[Known], symptom: str, held: Collection[str], needed: Collection[str]
) -> Known | None:
    """The one that asks for most."""
    entries = [each for each in known if each.covers(symptom, held, needed)]
    return max(entries, key=lambda each: len(each.ingredients), default=None)


def reported_as(symptom: str, held: Collection[str], needed: Collection[str]) -> str:
    """The name of the compiler's bug, if we have reported one like it."""
    owner = format_name_of(symptom.partition(": ")[0])
    entry = covering(_reported(owner), symptom, held, needed) if owner else None
    return entry.name if entry else ""


@functools.cache
def _reported(format_name: str) -> list[Known]:
    return read_known(load_format(format_name).known_findings)


def mark_known(findings: list[Finding], known: Sequence[Known]) -> None:
    """For findings that were made with other entries, or none. Only what was reduced can match."""
    listed = {each.signature for each in known}
    for finding in [x for x in findings if x.standing != "compiler" and x.entry not in listed]:
        entries = [each for each in known if each.lists(finding.symptom)]
        entry = next((each for each in entries if not each.ingredients), None)
        if not entry and finding.reductions:
            entry = _covering_all(entries, finding)
            if entry and (rest := finding.count - finding.reductions) > 0:
                unexamined = Finding(finding.culprit, finding.symptom, [], finding.example, finding.file_name)
                findings.append(replace(unexamined, standing="unexamined", count=rest, reductions=0))
                finding.count -= rest
        finding.standing = "known" if entry else "unexamined" if entries and not finding.reductions else "new"
        finding.entry = entry.signature if entry else ""


def _covering_all(entries: Sequence[Known], finding: Finding) -> Known | None:
    found = [
        covering(entries, finding.symptom, implied(cause).union(finding.held), cause)
        for cause in (finding.ingredients, *finding.overflow)
    ]
    return found[0] if all(found) else None


def read_known(paths: Iterable[Path]) -> list[Known]:
    return [known for path in paths for known in _read(path)]


def _read(path: Path) -> list[Known]:
    place, tables, entries = str(path), read_toml(path), []
    lines = [at for at, x in enumerate(path.read_bytes().splitlines(), 1) if re.match(rb"\W*\[\[\s*known", x)]
    try:
        for number, entry in enumerate(conform(_File, tables).known):
            place = f"{path}{''.join(f':{line}' for line in lines[number : number + 1])}: entry {number + 1}"
            entries += _known(conform(_Entry, entry, _Avoid.model_fields), place)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return entries


def _known(entry: _Entry, place: str) -> list[Known]:
    if ": " not in entry.signature:
        raise InputError('it needs a signature as a campaign prints it, such as "cse: wrong-result (ref)"')
    avoid = entry.avoid.model_dump()
    hazard_set(avoid["hazards"])
    for key in ("features", "operators", "dtypes"):
        for name in avoid[key]:
            # A profile refuses names that it does not know.
            Profile(support=Support(**{"without" if " " in name else key: frozenset({name})}))
    symptom, _, listed = entry.signature.strip().partition(" (")
    causes = [tuple(re.findall(r"[^\s,)]+", x)) for x in re.sub(r"\s*\|\s*", "|", listed).split(";")]
    script = Path(str(getattr(entry, "script", ""))).stem
    # A stray semicolon must not make an entry that covers everything.
    return [Known(symptom, each, avoid, place, script) for each in [*filter(None, causes)] or [()]]
