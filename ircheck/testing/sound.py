"""The oracles as one assertion, for `@given` tests."""

from collections import Counter
from collections.abc import Sequence

from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.options import resolve
from ircheck.campaign.report.text import answers_text
from ircheck.campaign.subjects.catalog import Catalog, PassLike, TargetLike
from ircheck.campaign.verdict import shortfall
from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, Program, generate_inputs
from ircheck.ir.errors import InputError
from ircheck.targets.kit.registry import adopt_module
from ircheck.text import Case

# A worker holds the code as it was when it started, so it lasts only for one test and its subjects.
_labs: list[Lab] = []
# For the running test: how many programs there were, and how many were judged, by whether they are generated.
_given: Counter[bool] = Counter()
_judged: Counter[bool] = Counter()


class Unsound(AssertionError):
    def __init__(self, failure: Failure, lab: Lab, limits: Limits) -> None:
        answers = f"\n{answers_text(failure.answers)}" if failure.answers else ""
        super().__init__(f"{failure.symptom}: {failure.message}{answers}")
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
    lab, limits, generated = _lab_for(passes, target), Limits(timeout=timeout), isinstance(program, Program)
    if not isinstance(program, Program):
        if (module := adopt_module(program)) is None:
            raise InputError(f"assert_sound takes a Program or a module, not {type(program).__name__}")
        program = Program(module, generate_inputs(SeededChoices(0), module, DEFAULT.inputs))
    found = lab.examine(program.module, [Case(args) for args in program.inputs], lab.chosen_routes, limits)
    if found.failure and not compilers_own(lab, found.failure, limits):
        raise Unsound(found.failure, lab, limits)
    judged = not found.failure and bool(found.tally.get("programs", "judged"))
    shown = judged and all(found.tally.get("rewritten", name) for name in lab.chosen[0])
    _given[generated] += 1
    # A module that the user wrote down passes if it is left alone, as it does under `ircheck check`.
    _judged[generated] += shown if generated else judged
    return shown


def too_little_judged() -> str | None:
    """Of the test that has just ended."""
    for generated, count in _given.items():
        if few := shortfall(_judged[generated], count, generated=generated):
            advice = "ircheck_fuzz aims its programs at a pass, and @given does not"
            what = "rewritten and compared" if generated else "compared"
            return f"too little was judged: the programs that were {what} are {few}; {advice}"
    return None


def end_test() -> None:
    _given.clear()
    _judged.clear()
    while _labs:
        _labs.pop().sandbox.close()


def _lab_for(passes: Sequence[PassLike], target: TargetLike | None) -> Lab:
    if isinstance(passes, str) or not isinstance(passes, Sequence):
        raise InputError("passes must be a list, even of one")
    if not _labs or _labs[0].catalog.given != (tuple(passes), target, None):
        while _labs:
            _labs.pop().sandbox.close()
        resolve(campaign=False)
        _labs.append(Lab(Catalog(passes, target)))
    return _labs[0]
