"""The known-findings file, which lets CI fail only on what is new."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ircheck.campaign.finding import Finding
from ircheck.campaign.triage import same_cause
from ircheck.ir.errors import InputError


@dataclass(frozen=True, slots=True)
class Known:
    """With no ingredients it covers every finding with the symptom."""

    symptom: str
    ingredients: tuple[str, ...]

    def covers(self, finding: Finding) -> bool:
        if self.symptom != finding.symptom or (self.ingredients and not finding.ingredients):
            return False
        return same_cause(self.ingredients, finding.ingredients)


def mark_known(findings: Sequence[Finding], known: Sequence[Known]) -> None:
    for finding in findings:
        finding.known = any(each.covers(finding) for each in known)


def read_known(path: Path | None) -> Sequence[Known]:
    if path is None:
        return ()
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
    if not isinstance(signature, str) or ": " not in signature:
        raise InputError(
            f'{place} needs a signature as a campaign prints it, such as "cse: wrong-result (ref)"'
        )
    symptom, _, listed = signature.strip().partition(" (")
    return Known(symptom, tuple(listed.rstrip(")").replace(",", " ").split()))
