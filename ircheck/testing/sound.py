"""The oracles as one assertion, for `@given` tests."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hypothesis import currently_in_test_context

from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.examine.routes import Given, Route
from ircheck.campaign.findings.example import their_source
from ircheck.campaign.options import resolve
from ircheck.campaign.report.text import answers_text
from ircheck.campaign.subjects.catalog import Catalog, PassLike, TargetLike
from ircheck.campaign.verdict import shortfall
from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, Program, generate_inputs
from ircheck.ir.errors import InputError
from ircheck.targets.kit.registry import adopt_module, format_for_object
from ircheck.text import Case

# A worker holds the code as it was when it started, so it lasts at most for one test and its subjects.
_labs: list[Lab] = []
# The running test's generated programs, and those that showed something: in all, and for each user's subject.
_ALL = "this test"
_given: Counter[str] = Counter()
_shown: Counter[str] = Counter()


class Unsound(AssertionError):
    def __init__(self, failure: Failure, lab: Lab, limits: Limits) -> None:
        super().__init__(_described(failure))
        self.failure, self.lab, self.limits = failure, lab, limits


def assert_sound(
    program: Program | object,
    passes: Sequence[PassLike] = (),
    target: TargetLike | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
) -> bool:
    """Checks the passes or the target on one program; with neither, our own engines.

    A module, ours or a compiler's, gets generated inputs. Returns whether that showed anything: an input was
    conclusive, and each chosen pass rewrote the program. The work is done in a child process, so a native
    crash or a hang fails the test like any other fault.
    """
    __tracebackhide__ = True
    earlier, limits, given = list(_labs), Limits(timeout=timeout), program
    lab = _lab_for(passes, target)
    if not isinstance(program, Program):
        if (module := adopt_module(program)) is None:
            raise InputError(f"assert_sound takes a Program or a module, not {type(program).__name__}")
        program = Program(module, generate_inputs(SeededChoices(0), module, DEFAULT.inputs))
    cases, routes = [Case(args) for args in program.inputs], _as_given(lab, given)
    found = lab.examine(program.module, cases, routes, limits)
    if not found.failure and lab in earlier and not all(x.stock for each in routes for x in lab.cards(each)):
        # That worker remembers the earlier calls. Only a new one sees what the test has set up since.
        _close_labs(keeping=1)
        _labs.append(lab := Lab(lab.catalog))
        found = lab.examine(program.module, cases, routes, limits)
    if found.failure and not compilers_own(lab, found.failure, limits):
        raise _error(found.failure, lab, limits)
    judged = not found.failure and bool(found.tally.get("programs", "judged"))
    shown = judged and all(found.tally.get("rewritten", name) for name in lab.chosen[0])
    if given is program or currently_in_test_context():
        own = [each.name for each in lab.cards(routes[-1]) if not each.stock]
        _given.update([*own, _ALL])
        _shown.update([x for x in own if judged and (x == lab.chosen[1] or found.tally.get("rewritten", x))])
        _shown[_ALL] += shown
    # A module that the user wrote down passes if it is left alone, as it does under `ircheck check`.
    elif not judged:
        why = "the compiler fails on it without your pass" if found.failure else found.reasons
        raise AssertionError(f"too little was judged: {why}")
    return shown


def _as_given(lab: Lab, given: object) -> list[Route]:
    """An import spells some operators with others, and a compiler that looks for those would miss them."""
    format_ = format_for_object(given)
    return [
        replace(route, written=Given(format_.adopt_module(given)))
        if format_ and {card.format for card in lab.cards(route)} == {format_.name}
        else route
        for route in lab.chosen_routes
    ]


def _error(failure: Failure, lab: Lab, limits: Limits) -> AssertionError:
    """Only what fails on an export too can be reduced."""
    suspect, route = failure.suspect, failure.suspect.route
    if route.written is None:
        return Unsound(failure, lab, limits)
    cases = [Case(args) for args in suspect.inputs]
    exported = lab.examine(suspect.module, cases, [replace(route, written=None)], limits).failure
    if exported and failure.is_like(exported):
        return Unsound(exported, lab, limits)
    shown = route.passes and lab.walk(limits, their_source, suspect.module, route, True).answer
    after = shown and shown[1]
    return AssertionError(_described(failure) + (f"\n\nafter {suspect.name}:\n{after}" if after else ""))


def _described(failure: Failure) -> str:
    answers = f"\n{answers_text(failure.answers)}" if failure.answers else ""
    return f"{failure.symptom}: {failure.message}{answers}"


def too_little_judged() -> str | None:
    """Of the test that has just ended."""
    for name, count in _given.items():
        if few := shortfall(_shown[name], count):
            advice = "ircheck_fuzz aims its programs at a pass, and @given does not"
            what = f"for {name}, the programs that were rewritten and compared"
            return f"too little was judged: {what} are {few}; {advice}"
    return None


def end_test() -> None:
    _given.clear()
    _shown.clear()
    _close_labs()


def _close_labs(keeping: int = 0) -> None:
    while _labs[keeping:]:
        _labs.pop().sandbox.close()


def _lab_for(passes: Sequence[PassLike], target: TargetLike | None) -> Lab:
    if isinstance(passes, str) or not isinstance(passes, Sequence):
        raise InputError("passes must be a list, even of one")
    if not _labs or _labs[0].catalog.given != (tuple(passes), target, None):
        _close_labs()
        resolve(campaign=False)
        _labs.append(Lab(Catalog(passes, target)))
    return _labs[0]
