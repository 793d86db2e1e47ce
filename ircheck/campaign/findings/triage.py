"""Finds each failure's group, or the known entry that it belongs to.

How new failures are counted among groups is an estimate. That a failure is known never is: each is examined.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.findings.example import make_example, options_for
from ircheck.campaign.findings.finding import Finding, Standing, file_name_for
from ircheck.campaign.findings.grouping import home_of, merge_into, shows_better
from ircheck.campaign.findings.ingredients import (
    held_by,
    holds,
    needed_by,
    operators_in,
    operators_of,
    says_where,
)
from ircheck.campaign.findings.known import Known, covering, reported_as
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.campaign.sandbox.process import OutOfTime
from ircheck.ir.traverse import count_nodes

# A larger example is worth another try, from a later failure of its group.
_SMALL_ENOUGH = 15
_TRIES_PER_GROUP = 3
_TINY = 6
# With the compiler's own words, a program of this size that holds the ingredients is evidence enough.
_SMALL_WITH_WORDS = 40
# Where tests are cheap, so many failures of a symptom are all reduced, so that its signatures cover them.
_ALL_REDUCED = 40
_MOST_REDUCED, _MOST_REDUCED_WITH_WORDS = 80, 8


@dataclass(frozen=True, slots=True, eq=False)
class Triage:
    findings: list[Finding]
    lab: Lab
    limits: Limits
    known: Sequence[Known] = ()
    # The CPU-seconds for reducing a failure that can wait. After them it is shown as far as it got.
    patience: float = math.inf

    def take(self, failure: Failure, origin: str = "", hurried: bool = False, spare: bool = False) -> Finding:
        """Counts the failure into `findings`, and gives the one that holds it.

        When `hurried`, it reduces only what may be known, and only if nothing quicker can tell.
        With time to `spare` for news, it also reduces the first of a symptom that nobody has reported.
        """
        minimizer = Minimizer(self.lab, failure, self.limits)
        try:
            return self._take(minimizer, origin, hurried, spare)
        except OutOfTime:
            # A smaller hang was given less time, so it may be none.
            return self.as_it_is(failure if failure.kind == "hang" else minimizer.failure, origin)

    def as_it_is(self, failure: Failure, origin: str) -> Finding:
        """For a failure that there is no time to examine."""
        entries = [each for each in self.known if each.lists(failure.symptom)]
        if broad := next((each for each in entries if not each.ingredients), None):
            return self._count(failure, origin, "known", broad)
        return self._count(failure, origin, "unexamined" if entries else "new")

    def _take(self, minimizer: Minimizer, origin: str, hurried: bool, spare: bool) -> Finding:
        if theirs := compilers_own(self.lab, minimizer.failure, self.limits):
            return self._count(theirs, origin, "compiler")
        minimizer.narrow()
        symptom = minimizer.failure.symptom
        entries = [each for each in self.known if each.lists(symptom)]
        if not all(each.ingredients for each in entries):
            return self.as_it_is(minimizer.failure, origin)
        groups = [each for each in self.findings if (each.symptom, each.standing) == (symptom, "new")]
        if not entries and _can_wait(minimizer.failure):
            minimizer.patience = self.patience
        elif spare and not entries and not any(each.reductions for each in groups):
            hurried = hurried and minimizer.failure.kind == "hang"
        # With a new group of this symptom the campaign has failed, whatever this failure is.
        if (groups or not entries) and (hurried or not self._worth_reducing(minimizer, groups, entries)):
            return self._count(minimizer.failure, origin, "new")
        settled = [Known(symptom, tuple(x.ingredients)) for x in groups if _has_small_example(x)]
        entry = _reduce_against(minimizer, [*entries, *settled], hurried)
        if entry in entries:
            return self._count(minimizer.failure, origin, "known", entry)
        needed = list(entry.ingredients) if entry else minimizer.ingredients()
        failure = minimizer.failure
        if entry := covering(self.known, failure.symptom, held_by(failure.suspect.module), needed):
            return self._count(failure, origin, "known", entry)
        finding = self._finding(failure, origin, needed, brief=True)
        if not (home := home_of(self.findings, finding)) or shows_better(finding, home):
            with suppress(OutOfTime):
                minimizer.confirm()
            finding = replace(self._finding(minimizer.failure, origin, needed), held=finding.held)
        finding.reported_as = reported_as(failure.symptom, finding.held, needed)
        return merge_into(self.findings, finding)

    def _worth_reducing(self, minimizer: Minimizer, groups: list[Finding], entries: Sequence[Known]) -> bool:
        failure, done = minimizer.failure, sum(each.reductions for each in groups)
        most = _MOST_REDUCED_WITH_WORDS if says_where(failure.symptom) else _MOST_REDUCED
        if done >= (1 if failure.kind == "hang" else most):
            return False
        route, held = failure.suspect.route, held_by(failure.suspect.module)
        likely = [each for each in groups if each.reductions and holds(held, each.ingredients)]
        if not likely or not (_has_small_example(likely[0]) or likely[0].reductions >= _TRIES_PER_GROUP):
            return True
        slow = self.lab.format_of(route) or "--pass-command" in options_for(self.lab, route)
        if slow or failure.kind == "abort":
            return any(holds(held, each.ingredients) for each in entries)
        # A rare bug beside a common one shows once the common one's operators are gone.
        seen = operators_in(
            x for each in likely for cause in (each.ingredients, *each.overflow) for x in cause
        )
        return done < _ALL_REDUCED or bool(minimizer.take_out(seen))

    def _count(
        self, failure: Failure, origin: str, standing: Standing, entry: Known | None = None
    ) -> Finding:
        """Without reducing it any further."""
        key = (failure.symptom, standing, entry.signature if entry else "")
        held, matched = held_by(failure.suspect.module), bool(entry and entry.ingredients)
        groups = [each for each in self.findings if (each.symptom, each.standing, each.entry) == key]
        if groups:
            group = next((each for each in groups if holds(held, each.ingredients)), groups[0])
            group.count += 1
            group.reductions += matched
            group.held = sorted(held.intersection(group.held)) if matched else group.held
            return group
        finding = self._finding(failure, origin, list(entry.ingredients if entry else ()), brief=True)
        finding.standing, finding.entry, finding.reductions = standing, key[2], int(matched)
        finding.reported_as = entry.name if entry else ""
        if not entry and says_where(failure.symptom):
            finding.reported_as = reported_as(failure.symptom, held, ())
        self.findings.append(finding)
        return finding

    def _finding(self, failure: Failure, origin: str, needed: list[str], brief: bool = False) -> Finding:
        example = make_example(self.lab, failure, self.limits, origin, brief)
        file_name = file_name_for(failure.symptom, f"{origin} {example.case_file}")
        held = sorted(held_by(failure.suspect.module))
        return Finding(failure.suspect.name, failure.symptom, needed, example, file_name, held=held)


def _can_wait(failure: Failure) -> bool:
    """It has been reported, or each test of it loses a process with all that it has compiled."""
    if says_where(failure.symptom):
        return bool(reported_as(failure.symptom, held_by(failure.suspect.module), ()))
    return failure.kind == "abort" and bool(failure.suspect.route.targets)


def _has_small_example(group: Finding) -> bool:
    return bool(group.reductions) and group.example.nodes <= _SMALL_ENOUGH


def _reduce_against(minimizer: Minimizer, entries: Sequence[Known], hurried: bool) -> Known | None:
    """Reduces the failure away from the entries if it can. It stops early at one that plainly covers it."""
    held, symptom = held_by(minimizer.failure.suspect.module), minimizer.failure.symptom
    suspected = [each for each in entries if holds(held, each.ingredients)]
    causes = operators_in(name for each in suspected for name in each.ingredients) & held
    needs_them = minimizer.take_out(causes) is False
    if needs_them and says_where(symptom):
        return covering([each for each in suspected if operators_in(each.ingredients)], symptom, held, ())
    others = operators_of(minimizer.failure.suspect.module) - causes
    only_them = needs_them and (not others or minimizer.take_out(others))

    def plain(failure: Failure) -> Known | None:
        module = failure.suspect.module
        if says_where(symptom):
            enough = bool(suspected) and count_nodes(module) <= _SMALL_WITH_WORDS
            return covering(suspected, symptom, held_by(module), ()) if enough else None
        if not needs_them or len(left := operators_of(module)) != 1:
            return None
        single = [x for x in suspected if left <= operators_in(x.ingredients)]
        # A larger program may hold an entry's other ingredients by chance.
        single = [x for x in single if len(x.ingredients) == 1 or count_nodes(module) <= _TINY]
        if hurried and only_them:
            return next((x for x in single if holds(held_by(module), x.ingredients)), None)
        return covering(single, symptom, held_by(module), needed_by(module))

    if not plain(minimizer.failure):
        minimizer.reduce(until=plain)
    return plain(minimizer.failure) if minimizer.failure.symptom == symptom else None
