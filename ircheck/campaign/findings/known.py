"""The known-findings file, which lets CI fail only on what is new, and lets a hunt steer around the old."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from ircheck.campaign.findings.finding import Finding, signature_of
from ircheck.campaign.findings.ingredients import operators_in, with_families
from ircheck.campaign.schema import conform, read_toml
from ircheck.generators import Profile
from ircheck.ir.errors import InputError
from ircheck.ops import OPERATORS
from ircheck.passes.interface import hazard_set
from ircheck.targets.interface import Support
from ircheck.targets.kit.registry import format_name_of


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
    """With no ingredients it covers every failure with the symptom. A culprit may end in `*`."""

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
        # An entry need not say by which signal.
        return same_culprit and (way == listed_way or listed_way == way.partition(" ")[0] == "abort")

    def covers(self, symptom: str, held: Collection[str], needed: Collection[str]) -> bool:
        """Of a reduced program: it holds all the ingredients, and needs no operator beside them.

        A compiler's own words for what went wrong say more than the operators that led there.
        """
        if not self.lists(symptom) or not set(self.ingredients).issubset(held):
            return False
        culprit, _, way = symptom.partition(": ")
        explained = format_name_of(culprit) and re.match("(crash|ill-formed) .", way)
        others = operators_in(needed) if self.ingredients and not explained else ()
        return all({name, OPERATORS[name].family}.intersection(self.ingredients) for name in others)


def mark_known(findings: list[Finding], known: Sequence[Known]) -> None:
    """For findings that were made with other entries, or none. Only what was reduced can match."""
    listed = {each.signature for each in known}
    for finding in [x for x in findings if x.standing != "compiler" and x.entry not in listed]:
        held = with_families(finding.ingredients)
        entry = next((x for x in known if x.covers(finding.symptom, held, finding.ingredients)), None)
        finding.standing, finding.entry = ("known", entry.signature) if entry else ("new", "")
        if not finding.reductions and any(each.lists(finding.symptom) and each.ingredients for each in known):
            finding.standing = finding.standing if entry else "unexamined"
        elif entry and entry.ingredients and finding.count > finding.reductions:
            rest = finding.count - finding.reductions
            findings.append(replace(finding, standing="unexamined", entry="", count=rest, reductions=0))
            finding.count = finding.reductions


def read_known(paths: Iterable[Path]) -> list[Known]:
    return [known for path in paths for known in _read(path)]


def _read(path: Path) -> list[Known]:
    place, tables, entries = str(path), read_toml(path), []
    lines = [at for at, x in enumerate(path.read_bytes().splitlines(), 1) if re.match(rb"\W*\[\[\s*known", x)]
    try:
        for number, entry in enumerate(conform(_File, tables).known):
            place = f"{path}{''.join(f':{line}' for line in lines[number : number + 1])}: entry {number + 1}"
            entries.append(_known(conform(_Entry, entry, _Avoid.model_fields), place))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return entries


def _known(entry: _Entry, place: str) -> Known:
    if ": " not in entry.signature:
        raise InputError('it needs a signature as a campaign prints it, such as "cse: wrong-result (ref)"')
    avoid = entry.avoid.model_dump()
    hazard_set(avoid["hazards"])
    for key in ("features", "operators", "dtypes"):
        for name in avoid[key]:
            # A profile refuses names that it does not know.
            Profile(support=Support(**{"without" if " " in name else key: frozenset({name})}))
    symptom, _, listed = entry.signature.strip().partition(" (")
    ingredients = tuple(listed.rstrip(")").replace(",", " ").split())
    return Known(symptom, ingredients, avoid, place, Path(str(getattr(entry, "script", ""))).stem)
