"""Groups failures by cause, reducing only as many as it takes to tell the causes apart.

How new failures are counted among groups is an estimate. That a failure is known never is: each is examined.
"""

import functools
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.sandbox import OutOfTime
from ircheck.campaign.findings.example import make_example
from ircheck.campaign.findings.finding import Finding, Standing, file_name_for
from ircheck.campaign.findings.ingredients import held_by, operators_in, same_cause, with_families
from ircheck.campaign.findings.known import Known, read_known
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.targets.kit.registry import format_name_of, load_format

# A larger example is worth another try, from a later failure of its group.
_SMALL_ENOUGH = 15
_TRIES_PER_GROUP = 3
# Past these, a symptom's further failures are only counted: one broad bug must not flood the report.
_GROUPS_PER_SYMPTOM = 3
_REDUCTIONS_PER_SYMPTOM = 8
# A whole compiler's wrong results and aborts have many causes, so they get this many times as many of both.
_CROWDED_FACTOR = 10


@dataclass(frozen=True, slots=True, eq=False)
class Triage:
    findings: list[Finding]
    lab: Lab
    limits: Limits
    known: Sequence[Known] = ()

    def take(self, failure: Failure, origin: str = "", hurried: bool = False) -> Finding:
        """Counts the failure into `findings`, and gives the one that holds it.

        When `hurried`, it reduces only what may be known, and only if nothing quicker can tell.
        """
        minimizer = Minimizer(self.lab, failure, self.limits)
        try:
            return self._take(minimizer, origin, hurried)
        except OutOfTime:
            return self.as_it_is(minimizer.failure, origin)

    def as_it_is(self, failure: Failure, origin: str) -> Finding:
        """For a failure that there is no time to examine."""
        entries = [each for each in self.known if each.lists(failure.symptom)]
        if broad := next((each for each in entries if not each.ingredients), None):
            return self._count(failure, origin, "known", broad)
        return self._count(failure, origin, "unexamined" if entries else "new")

    def _take(self, minimizer: Minimizer, origin: str, hurried: bool) -> Finding:
        if theirs := compilers_own(self.lab, minimizer.failure, self.limits):
            return self._count(theirs, origin, "compiler")
        minimizer.narrow()
        symptom, held = minimizer.failure.symptom, held_by(minimizer.failure.suspect.module)
        entries = [each for each in self.known if each.lists(symptom)]
        if not all(each.ingredients for each in entries):
            return self.as_it_is(minimizer.failure, origin)
        groups = [each for each in self.findings if (each.symptom, each.standing) == (symptom, "new")]
        suspected = [each for each in entries if held.issuperset(each.ingredients)]
        # With a new group of this symptom the campaign has failed, whatever this failure is.
        if (groups or not entries) and (hurried or not _worth_reducing(minimizer.failure, groups, suspected)):
            return self._count(minimizer.failure, origin, "new")
        causes = sorted(operators_in(name for each in suspected for name in each.ingredients))
        if minimizer.take_out(causes) is False and hurried:
            entry = next(each for each in suspected if operators_in(each.ingredients))
            return self._count(minimizer.failure, origin, "known", entry)
        minimizer.reduce(until=self._plainly_known if entries else lambda failure: None)
        if plain := self._plainly_known(minimizer.failure):
            return self._count(minimizer.failure, origin, "known", plain)
        needed = minimizer.ingredients()
        if covering := _covering(self.known, minimizer.failure, needed):
            return self._count(minimizer.failure, origin, "known", covering)
        with suppress(OutOfTime):
            minimizer.confirm()
        return merge_into(self.findings, self._finding(minimizer.failure, origin, sorted(needed)))

    def _plainly_known(self, failure: Failure) -> Known | None:
        """An entry that lists each operator left in the program, and all else that may be the cause."""
        held = held_by(failure.suspect.module)
        exact = [x for x in self.known if operators_in(held) == operators_in(x.ingredients) != set()]
        return _covering([x for x in exact if held <= with_families(x.ingredients)], failure, held)

    def _count(
        self, failure: Failure, origin: str, standing: Standing, entry: Known | None = None
    ) -> Finding:
        """Without reducing it any further."""
        key, held = (
            (failure.symptom, standing, entry.signature if entry else ""),
            held_by(failure.suspect.module),
        )
        groups = [each for each in self.findings if (each.symptom, each.standing, each.entry) == key]
        if groups:
            group = next((each for each in groups if held.issuperset(each.ingredients)), groups[0])
            group.count += 1
            return group
        finding = self._finding(failure, origin, list(entry.ingredients if entry else ()), brief=True)
        finding.standing, finding.entry, finding.reductions = standing, key[2], 0
        finding.reported_as = entry.name if entry else ""
        self.findings.append(finding)
        return finding

    def _finding(self, failure: Failure, origin: str, needed: list[str], brief: bool = False) -> Finding:
        example = make_example(self.lab, failure, self.limits, origin, brief)
        file_name = file_name_for(failure.symptom, f"{origin} {example.case_file}")
        finding = Finding(failure.suspect.name, failure.symptom, needed, example, file_name)
        if not brief and (owner := format_name_of(finding.culprit)):
            reported = _covering(_reported(owner), failure, needed)
            finding.reported_as = reported.name if reported else ""
        return finding


def _covering(entries: Sequence[Known], failure: Failure, needed: Collection[str]) -> Known | None:
    held = held_by(failure.suspect.module)
    return next((each for each in entries if each.covers(failure.symptom, held, needed)), None)


@functools.cache
def _reported(format_name: str) -> list[Known]:
    return read_known(load_format(format_name).known_findings)


def _worth_reducing(failure: Failure, groups: list[Finding], suspected: Sequence[Known]) -> bool:
    if not any(each.reductions for each in groups):
        return True
    crowded = format_name_of(failure.suspect.name) and failure.kind in ("wrong-result", "abort")
    factor = _CROWDED_FACTOR if crowded else 1
    if failure.kind == "hang" or sum(each.reductions for each in groups) >= _REDUCTIONS_PER_SYMPTOM * factor:
        return False
    held = held_by(failure.suspect.module)
    group = next((each for each in groups if each.reductions and held.issuperset(each.ingredients)), None)
    if group is None:
        return bool(suspected) or len(groups) < _GROUPS_PER_SYMPTOM * factor
    return group.example.nodes > _SMALL_ENOUGH and group.reductions < _TRIES_PER_GROUP


def merge_into(findings: list[Finding], new: Finding) -> Finding:
    """Gives the finding that now holds `new`. One that was not reduced joins any with its symptom."""
    for old in findings:
        alike = (old.symptom, old.standing, old.entry) == (new.symptom, new.standing, new.entry)
        if alike and (
            not (old.reductions and new.reductions) or same_cause(old.ingredients, new.ingredients)
        ):
            if new.reductions and (not old.reductions or len(new.ingredients) < len(old.ingredients)):
                old.ingredients, old.reported_as = new.ingredients, new.reported_as
            if new.reductions and (not old.reductions or new.example.nodes < old.example.nodes):
                old.example = new.example
            old.count += new.count
            old.reductions += new.reductions
            return old
    findings.append(new)
    return new
