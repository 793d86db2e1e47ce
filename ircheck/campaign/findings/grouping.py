"""Puts findings with one likely cause into one group."""

from collections.abc import Sequence

from ircheck.campaign.findings.finding import Finding
from ircheck.campaign.findings.ingredients import common_cause, says_where
from ircheck.targets.kit.registry import format_name_of

# One broad bug must not flood the report.
_GROUPS = 3
# A whole compiler's wrong results and aborts have many causes.
_CROWDED_GROUPS = 30


def merge_into(findings: list[Finding], new: Finding) -> Finding:
    """Gives the finding that now holds `new`. One that was not reduced joins any with its symptom."""
    if not (old := home_of(findings, new)):
        findings.append(new)
        return new
    if new.reductions and not old.reductions:
        old.ingredients, old.overflow, old.held = new.ingredients, new.overflow, new.held
        old.example, old.reported_as = new.example, new.reported_as
    elif new.reductions:
        if shows_better(new, old):
            old.example = new.example
        causes = [old.ingredients, *old.overflow]
        for cause in (new.ingredients, *new.overflow):
            causes = _joined(old.symptom, causes, cause)
        old.ingredients, *old.overflow = causes
        old.held = sorted(set(old.held).intersection(new.held))
        old.reported_as = old.reported_as if old.reported_as == new.reported_as else ""
    old.count += new.count
    old.reductions += new.reductions
    return old


def home_of(findings: Sequence[Finding], new: Finding) -> Finding | None:
    groups = [
        x for x in findings if (x.symptom, x.standing, x.entry) == (new.symptom, new.standing, new.entry)
    ]
    for old in groups:
        if old.known or not (old.reductions and new.reductions):
            return old
        if any(common_cause(old.symptom, x, new.ingredients) for x in (old.ingredients, *old.overflow)):
            return old
    crowded = format_name_of(new.culprit) and not says_where(new.symptom)
    return groups[-1] if len(groups) >= (_CROWDED_GROUPS if crowded else _GROUPS) else None


def shows_better(new: Finding, old: Finding) -> bool:
    alike = common_cause(old.symptom, old.ingredients, new.ingredients)
    return not old.reductions or bool(alike and new.example.nodes < old.example.nodes)


def _joined(symptom: str, causes: list[list[str]], cause: list[str]) -> list[list[str]]:
    for at, each in enumerate(causes):
        if shared := common_cause(symptom, each, cause):
            return [*causes[:at], shared, *causes[at + 1 :]]
    return [*causes, cause]
