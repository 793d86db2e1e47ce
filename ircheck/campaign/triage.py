"""Groups failures by cause, reducing only as many as it takes to tell the causes apart."""

from collections.abc import Sequence

from ircheck.campaign.causes import is_crowded, same_cause
from ircheck.campaign.failure import Failure
from ircheck.campaign.finding import Finding, file_name_for, make_example
from ircheck.campaign.ingredients import ingredients
from ircheck.campaign.known import Known
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.shrink import narrowed, shrink
from ircheck.passes import PASSES
from ircheck.targets import TARGETS

# A larger example is worth another try, from a later failure of its group.
_SMALL_ENOUGH = 15
_TRIES_PER_GROUP = 3
# Past these, a symptom's further failures are only counted: one broad bug must not flood the report.
_GROUPS_PER_SYMPTOM = 3
_REDUCTIONS_PER_SYMPTOM = 8
# A crowded symptom gets this many times as many of both.
_CROWDED_FACTOR = 10


def triage(
    findings: list[Finding],
    lab: Lab,
    failure: Failure,
    limits: Limits,
    origin: str = "",
    known: Sequence[Known] = (),
) -> Finding | None:
    """Counts the failure into `findings`. Gives its finding if that is new, or has a better example.

    A symptom that is `known` whatever its ingredients is not worth reducing, or a script.
    """
    # With no target the last pass itself fails, so dropping others cannot change the symptom.
    if failure.suspect.route.targets:
        failure = narrowed(lab, failure, limits)
    present = _ingredients_of(failure)
    groups = [each for each in findings if each.symptom == failure.symptom]
    group = next((each for each in groups if present.issuperset(each.ingredients)), None)
    is_new = not any(each.settles(failure.symptom) for each in known)
    if groups and not (is_new and _worth_reducing(failure, group, groups)):
        (group or groups[0]).count += 1
        return None
    example = shrink(lab, failure, limits) if is_new else failure
    return merge_into(findings, finding_of(lab, example, limits, origin, scripted=is_new))


def finding_of(lab: Lab, failure: Failure, limits: Limits, origin: str, scripted: bool = True) -> Finding:
    example = make_example(lab, failure, limits, origin, scripted)
    file_name = file_name_for(failure.symptom, f"{origin} {example.case_file}")
    needed = sorted(_ingredients_of(failure))
    return Finding(failure.suspect.name, failure.symptom, needed, example, file_name)


def _ingredients_of(failure: Failure) -> set[str]:
    # Our own code treats the operators of a family alike, so one bug there shows in all of them.
    name = failure.suspect.name
    return ingredients(failure.suspect.module, name_operators=name not in TARGETS and name not in PASSES)


def _worth_reducing(failure: Failure, group: Finding | None, groups: list[Finding]) -> bool:
    factor = _CROWDED_FACTOR if is_crowded(failure.symptom) else 1
    if failure.kind == "hang" or sum(each.reductions for each in groups) >= _REDUCTIONS_PER_SYMPTOM * factor:
        return False
    if group is None:
        return len(groups) < _GROUPS_PER_SYMPTOM * factor
    return group.example.nodes > _SMALL_ENOUGH and group.reductions < _TRIES_PER_GROUP


def merge_into(findings: list[Finding], new: Finding) -> Finding | None:
    """Gives the finding that holds `new` if its example is now that of `new`."""
    for old in findings:
        if old.symptom == new.symptom and same_cause(new.symptom, old.ingredients, new.ingredients):
            old.ingredients = [each for each in old.ingredients if each in new.ingredients]
            old.count += new.count
            old.reductions += new.reductions
            if new.example.nodes >= old.example.nodes:
                return None
            old.example = new.example
            return old
    findings.append(new)
    return new
