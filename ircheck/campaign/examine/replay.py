"""Replays case files: on every engine, and along the route of their replay line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from ircheck.campaign.examine.baseline import REFERENCE
from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.files import cases_of, read_entries, takes_as_written
from ircheck.campaign.examine.lab import Examination, Lab
from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.examine.replay_line import Replay, read_replay
from ircheck.campaign.examine.routes import EVERY_ENGINE, Route, validated
from ircheck.campaign.examine.steps import Stage
from ircheck.campaign.examine.walk import Trail, Walk
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.generators.gentle_inputs import gentle_inputs, in_other_sizes
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET, Budget, Trapped
from ircheck.ir.traverse import count_nodes
from ircheck.ops.hazards import UNCHECKED_READ
from ircheck.oracles.invariants import type_change
from ircheck.passes import Pass
from ircheck.targets.kit import Entry
from ircheck.text import Case, CaseFile, parse

# A pass or a compiler gets more time for a large program.
_NODES_PER_SECOND = 500


@dataclass(frozen=True, slots=True, eq=False)
class Replayed:
    """`skipped` has a reason for each input that was not judged, though the file passed on the others.

    `notes` say how it was judged, if not in the usual way. `arguable` are differences that fail nothing.
    """

    status: Literal["passed", "failed", "inconclusive"]
    reason: str = ""
    failure: Failure | None = None
    skipped: Sequence[str] = ()
    changed_nothing: bool = False
    notes: Sequence[str] = ()
    arguable: Sequence[Failure] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Loaded:
    """A case file with all that it takes to examine it. `result` has to refine its program."""

    file: CaseFile
    cases: Sequence[Case]
    routes: Sequence[Route]
    limits: Limits
    lab: Lab
    entry: Entry
    result: Module | None = None


def file_limits(
    module: Module, steps: int | None, timeout: float | None, memory: int | None = None
) -> Limits:
    roomy = DEFAULT_TIMEOUT + count_nodes(module) // _NODES_PER_SECOND
    return Limits(Budget(steps or DEFAULT_BUDGET.steps, memory or DEFAULT_BUDGET.memory), timeout or roomy)


class Replayer:
    """What the catalog has chosen is tried on every file. `steps` and `timeout` override a replay line's."""

    def __init__(
        self, catalog: Catalog, steps: int | None = None, timeout: float | None = None, validate: bool = False
    ) -> None:
        self.lab = self._planted = Lab(catalog)
        self._validate = validate
        self._steps = steps
        self._timeout = timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.lab.sandbox.close()
        self._planted.sandbox.close()

    def load(self, path: Path) -> Loaded:
        """The first way into the file. Raises InputError."""
        return self.load_entries(path)[0]

    def load_entries(self, path: Path, only: str | None = None) -> list[Loaded]:
        """Raises InputError."""
        return [self._load(path, *each) for each in read_entries(self.lab, path, only)]

    def _load(self, path: Path, entry: Entry, file: CaseFile) -> Loaded:
        try:
            line = read_replay(file.replay)
            lab, result = self._lab_for(line), parse(line.result) if line.result else None
            if result and (message := type_change(file.module, result)):
                raise InputError(message)
        except InputError as error:
            raise InputError(f"{path}: in the replay line: {error}") from None
        limits = file_limits(
            file.module, self._steps or line.steps, self._timeout or line.timeout, line.memory
        )
        routes = self._routes(path, entry, line, lab)
        cases = cases_of(file, path)
        # We cannot see what such a program does with an edge case, so it gets none.
        cases = _gentle(cases, entry) if entry.refusal else _refitted(cases, entry)
        routes = validated(routes) if self._validate else routes
        return Loaded(file, cases, routes, limits, lab, entry, result)

    def _routes(self, path: Path, entry: Entry, line: Replay, lab: Lab) -> Sequence[Route]:
        chosen = [
            replace(
                each, targets=tuple([y for x in each.targets for y in (x, *lab.card("target", x).beside)])
            )
            for each in self.lab.chosen_routes
        ]
        if all(takes_as_written(lab, path, each) for each in chosen) and (lab.chosen[0] or not entry.flaw):
            # The question is about this model and that compiler, not about our engines or an export.
            return [
                replace(x, written=path, opaque=bool(entry.refusal), flawed=bool(entry.flaw)) for x in chosen
            ]
        if entry.refusal or entry.flaw:
            raise InputError(entry.refusal or entry.flaw)
        routes = [
            line.route,
            *[replace(each, written=path) for each in chosen if takes_as_written(lab, path, each)],
            *[replace(each, spelling=line.spelling) if each not in EVERY_ENGINE else each for each in chosen],
            *EVERY_ENGINE,
        ]
        # The interpreter alone judges nothing that the other routes do not.
        return [each for each in dict.fromkeys(routes) if each != Route()]

    def _lab_for(self, line: Replay) -> Lab:
        try:
            self.lab.cards(line.route)
        except InputError as error:
            hint = (
                "A file never loads code: give your own with --passes or --target, or ircheck.register it.\n"
                "If it has a new name, change the file's line `// replay:`."
            )
            raise InputError(f"{error}\n{hint}") from None
        if line.mutant is None:
            return self.lab
        if self._planted.mutant is not find_mutant(line.mutant):
            self._planted.sandbox.close()
            self._planted = Lab(self.lab.catalog, find_mutant(line.mutant))
        return self._planted


def _refitted(cases: Sequence[Case], entry: Entry) -> Sequence[Case]:
    refit = entry.refit
    return [Case(refit(case.args, turn)) for turn, case in enumerate(cases)] if refit else cases


def _gentle(cases: Sequence[Case], entry: Entry) -> Sequence[Case]:
    return _refitted([Case(args) for args in gentle_inputs([x.args for x in cases])], entry) or cases[:1]


def replay(loaded: Loaded) -> Replayed:
    first = _replay(loaded)
    if first.status != "inconclusive" or not first.skipped or loaded.file.cases or loaded.entry.refusal:
        return first
    # The inputs were our choice, so we look for better ones.
    shapes = [Case(args) for args in in_other_sizes(loaded.file.module, loaded.cases[-1].args)]
    again = _replay(replace(loaded, cases=_gentle(shapes, loaded.entry)))
    again = (
        first if again.status == "inconclusive" else replace(again, skipped=[*first.skipped, *again.skipped])
    )
    return replace(again, arguable=first.arguable or again.arguable)


def _replay(loaded: Loaded) -> Replayed:
    lab, module, limits = loaded.lab, loaded.file.module, loaded.limits
    found = _examine_opaque(loaded) if loaded.entry.refusal else _examine_arguing(loaded)
    if found.failure and (theirs := compilers_own(lab, found.failure, limits)):
        return Replayed("inconclusive", f"the compiler fails on it without your pass: {theirs.symptom}")
    if loaded.result and not found.failure:
        found = lab.walk(limits, _compare_with, module, loaded.result, loaded.cases)
    idle = bool(lab.chosen[0]) and not any(found.tally.get("pass_changes", name) for name in lab.chosen[0])
    notes = [each for each in (loaded.entry.note, *found.tally.table("judged_by")) if each]
    if loaded.entry.refusal and not idle:
        notes.insert(0, loaded.entry.refusal.splitlines()[0])
    shown = Replayed("passed", notes=notes, arguable=found.arguable)
    if failure := found.failure:
        return replace(
            shown, status="failed", reason=f"{failure.symptom}: {failure.message}", failure=failure
        )
    # A trap that is as recorded was judged, though nothing is asked of an optimizer there.
    unsettled = [at for at in found.skipped if at < len(loaded.cases) and not _settled(loaded, found, at)]
    shown = replace(shown, skipped=[found.skipped[at] for at in unsettled])
    if found.tally.get("programs", "judged"):
        return replace(shown, changed_nothing=idle)
    return (
        Replayed("passed")
        if _only_traps(loaded, found)
        else replace(shown, status="inconclusive", reason=found.reasons)
    )


def _examine_arguing(loaded: Loaded) -> Examination:
    """What the user chose also gets the inputs whose meaning it may leave open."""
    lab, module, limits = loaded.lab, loaded.file.module, loaded.limits
    if not any(lab.chosen) or loaded.file.replay:
        return lab.examine(module, loaded.cases, loaded.routes, limits)
    found = lab.examine(module, loaded.cases, [replace(x, argues=True) for x in loaded.routes], limits)
    failure, arguable = found.failure, found.arguable
    if not arguable and not (failure and (failure.suspect.hazard or failure.kind == "abort")):
        return found
    # Such a run may have written anywhere, so nothing that this worker says later is trusted.
    lab.sandbox.close()
    if not failure:
        return found
    found = lab.examine(module, loaded.cases, loaded.routes, limits)
    if failure.kind == "abort" and not (failure.suspect.hazard or found.failure):
        failure = replace(failure, suspect=replace(failure.suspect, hazard=UNCHECKED_READ))
    return replace(found, arguable=[*arguable, failure] if failure.suspect.hazard else arguable)


def _examine_opaque(loaded: Loaded) -> Examination:
    """An input that kills the reference build is our mistake, as one that traps would be."""
    cases = list(loaded.cases)
    while True:
        found = loaded.lab.examine(loaded.file.module, cases, loaded.routes, loaded.limits)
        if not found.failure or found.failure.suspect.name != REFERENCE:
            return found
        del cases[len(found.failure.suspect.inputs) - 1]
        if not cases:
            found.tally.mark("inconclusive", f"with no pass, its build fails: {found.failure.message}")
            return replace(found, failure=None, answer={})


def _only_traps(loaded: Loaded, found: Examination) -> bool:
    return all(_settled(loaded, found, at) for at in range(len(loaded.cases)))


def _settled(loaded: Loaded, found: Examination, position: int) -> bool:
    """Whether only our own engines are under test, and the one that keeps traps gave this input's."""
    ours = {replace(each, validate=False) for each in loaded.routes} == set(EVERY_ENGINE)
    return ours and isinstance(found.answer.get(position), Trapped)


def _compare_with(walk: Walk, module: Module, result: Module, cases: Sequence[Case]) -> dict[int, object]:
    inputs = tuple([tuple(case.args) for case in cases])
    stages = [Stage(module, inputs), Stage(result, inputs, Pass("result", lambda _: result))]
    walk.trails.append(Trail(Route(("result",)), stages, None))
    walk.compare_passes()
    return {}
