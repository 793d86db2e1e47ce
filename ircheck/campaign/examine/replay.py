"""Replays case files: on every engine, and along the route of their replay line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.files import (
    cases_of,
    cutting_format,
    read_source,
    require_well_formed,
    takes_as_written,
)
from ircheck.campaign.examine.lab import Examination, Lab
from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.examine.replay_line import Replay, read_replay
from ircheck.campaign.examine.routes import EVERY_ENGINE, Route, validated
from ircheck.campaign.examine.steps import Stage
from ircheck.campaign.examine.walk import Trail, Walk
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET, Budget, Trapped
from ircheck.ir.traverse import count_nodes
from ircheck.oracles.invariants import type_change
from ircheck.passes import Pass
from ircheck.text import Case, CaseFile, parse

# A pass or a compiler gets more time for a large program.
_NODES_PER_SECOND = 500


@dataclass(frozen=True, slots=True, eq=False)
class Replayed:
    """`skipped` has a reason for each input that was not judged, though the file passed on the others."""

    status: Literal["passed", "failed", "inconclusive"]
    reason: str = ""
    failure: Failure | None = None
    skipped: Sequence[str] = ()
    changed_nothing: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Loaded:
    """A case file with all that it takes to examine it. `result` has to refine its program."""

    file: CaseFile
    cases: Sequence[Case]
    routes: Sequence[Route]
    limits: Limits
    lab: Lab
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
        """Raises InputError."""
        file, chosen = read_source(self.lab, path), self.lab.chosen_routes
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
        written = [replace(each, written=path) for each in chosen if takes_as_written(lab, path, each)]
        routes = [
            line.route,
            *written,
            *[replace(each, spelling=line.spelling) if each not in EVERY_ENGINE else each for each in chosen],
            *EVERY_ENGINE,
        ]
        if len(written) == len(chosen) and cutting_format(path):
            # The question is about this model and that tool. No export is needed to reduce the answer.
            routes = written
            require_well_formed(lab, path)
        # The interpreter alone judges nothing that the other routes do not.
        routes = [each for each in dict.fromkeys(routes) if each != Route()]
        cases = cases_of(file, path)
        return Loaded(file, cases, validated(routes) if self._validate else routes, limits, lab, result)

    def _lab_for(self, line: Replay) -> Lab:
        try:
            self.lab.cards(line.route)
        except InputError as error:
            hint = "A file never loads code: give your own with --passes or --target, or ircheck.register it."
            raise InputError(f"{error}\n{hint}") from None
        if line.mutant is None:
            return self.lab
        if self._planted.mutant is not find_mutant(line.mutant):
            self._planted.sandbox.close()
            self._planted = Lab(self.lab.catalog, find_mutant(line.mutant))
        return self._planted


def replay(loaded: Loaded) -> Replayed:
    lab, module, limits = loaded.lab, loaded.file.module, loaded.limits
    found = lab.examine(module, loaded.cases, loaded.routes, limits)
    if found.failure and (theirs := compilers_own(lab, found.failure, limits)):
        return Replayed("inconclusive", f"the compiler fails on it without your pass: {theirs.symptom}")
    if loaded.result and not found.failure:
        found = lab.walk(limits, _compare_with, module, loaded.result, loaded.cases)
    if failure := found.failure:
        return Replayed("failed", f"{failure.symptom}: {failure.message}", failure)
    if not found.tally.get("programs", "judged"):
        return Replayed("passed") if _only_traps(loaded, found) else Replayed("inconclusive", found.reasons)
    idle = bool(lab.chosen[0]) and not any(found.tally.get("pass_changes", name) for name in lab.chosen[0])
    # A trap that is as recorded was judged, though nothing is asked of an optimizer there.
    skipped = [at for at in found.skipped if at < len(loaded.cases) and not _settled(loaded, found, at)]
    return Replayed("passed", skipped=[found.skipped[at] for at in skipped], changed_nothing=idle)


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
