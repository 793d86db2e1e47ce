"""The known-findings file, which lets CI fail only on what is new, and lets a hunt steer around the old."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ircheck.campaign.causes import same_cause
from ircheck.campaign.finding import Finding
from ircheck.generators import Profile
from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.ops.hazards import HAZARDS
from ircheck.targets.interface import Support

_AVOIDABLE = ("features", "operators", "dtypes", "passes", "hazards")


@dataclass(frozen=True, slots=True)
class Known:
    """With no ingredients it covers every finding with the symptom. A culprit may end in `*`."""

    symptom: str
    ingredients: tuple[str, ...]
    avoid: Mapping[str, Sequence[str]] = field(default_factory=dict)
    place: str = ""

    @property
    def culprit(self) -> str:
        return self.symptom.partition(": ")[0].removesuffix("*")

    def lists(self, symptom: str) -> bool:
        start, star, rest = self.symptom.partition("*: ")
        if star and start == self.culprit:
            return symptom.startswith(start) and symptom.partition(": ")[2] == rest
        return symptom == self.symptom

    def settles(self, symptom: str) -> bool:
        return not self.ingredients and self.lists(symptom)

    def covers(self, finding: Finding) -> bool:
        if not self.lists(finding.symptom) or (self.ingredients and not finding.ingredients):
            return False
        return same_cause(finding.symptom, self.ingredients, finding.ingredients)


def mark_known(findings: Sequence[Finding], known: Sequence[Known]) -> None:
    for finding in findings:
        finding.known = any(each.covers(finding) for each in known)


def read_known(paths: Path | Iterable[Path] | None) -> Sequence[Known]:
    return [known for path in ([paths] if isinstance(paths, Path) else paths or ()) for known in _read(path)]


def _read(path: Path) -> list[Known]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the known findings: {error}") from None
    entries = tables.pop("known", [])
    if tables or not isinstance(entries, list):
        raise InputError(f"{path}: it may hold only [[known]] tables")
    return [_known(entry, f"{path}: entry {number}") for number, entry in enumerate(entries, 1)]


def _known(entry: object, place: str) -> Known:
    signature = entry.get("signature") if isinstance(entry, dict) else None
    if not isinstance(entry, dict) or not isinstance(signature, str) or ": " not in signature:
        raise InputError(
            f'{place} needs a signature as a campaign prints it, such as "cse: wrong-result (ref)"'
        )
    try:
        avoid = _avoided(entry.get("avoid", {}))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    symptom, _, listed = signature.strip().partition(" (")
    return Known(symptom, tuple(listed.rstrip(")").replace(",", " ").split()), avoid, place)


def _avoided(table: object) -> Mapping[str, Sequence[str]]:
    if not isinstance(table, dict):
        raise InputError('avoid must be a table, such as { operators = ["sort"] }')
    for key, names in table.items():
        if key not in _AVOIDABLE:
            raise unknown_name("thing to avoid", key, _AVOIDABLE)
        if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
            raise InputError(f"avoid.{key} must be a list of names")
        if key == "hazards" and (unknown := set(names) - HAZARDS.keys()):
            raise unknown_name("hazard", min(unknown), HAZARDS)
        for name in names if key not in ("passes", "hazards") else ():
            # A profile refuses names that it does not know.
            Profile(support=Support(**{"without" if " " in name else key: frozenset({name})}))
    return table
