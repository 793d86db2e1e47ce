"""Replays case files: on every engine, and along the route of their replay line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.failure import Failure
from ircheck.campaign.finding import make_example
from ircheck.campaign.lab import DEFAULT_TIMEOUT, Lab, Limits
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.replay_line import Replay
from ircheck.campaign.routes import EVERY_ENGINE, Route, validated
from ircheck.campaign.shrink import shrink
from ircheck.campaign.sources import can_take_as_written, read_source
from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, generate_inputs
from ircheck.generators.network_inputs import network_inputs
from ircheck.ir.errors import InputError
from ircheck.ir.runs import DEFAULT_BUDGET, Budget
from ircheck.ir.traverse import count_nodes
from ircheck.text import Case, CaseFile

# A pass or a compiler gets more time for a large program.
_NODES_PER_SECOND = 500


@dataclass(frozen=True, slots=True, eq=False)
class Replayed:
    status: Literal["passed", "failed", "inconclusive"]
    reason: str = ""
    failure: Failure | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Loaded:
    """A case file with all that it takes to examine it."""

    file: CaseFile
    cases: Sequence[Case]
    routes: Sequence[Route]
    limits: Limits
    lab: Lab


def case_files(places: Iterable[Path]) -> list[Path]:
    files = []
    for place in places:
        found = sorted(place.rglob("*.rly")) if place.is_dir() else [place]
        if not found:
            raise InputError(f"{place}: there is no .rly file in it")
        files += found
    return files


def cases_of(file: CaseFile, path: Path) -> Sequence[Case]:
    """A file with no case gets generated inputs, the same each time."""
    if file.cases:
        return file.cases
    try:
        inputs = generate_inputs(SeededChoices(0), file.module, DEFAULT.inputs)
    except InputError as error:
        raise InputError(f"{path}: it has no case, and {error}") from None
    return [Case(args) for args in (*inputs, *network_inputs(inputs))]


class Replayer:
    """`extra` routes are tried on every file. `steps` and `timeout` override a replay line's."""

    def __init__(
        self,
        catalog: Catalog,
        extra: Sequence[Route] = (),
        steps: int | None = None,
        timeout: float | None = None,
        validate: bool = False,
    ) -> None:
        self._validate = validate
        self._catalog = catalog
        self._extra = extra
        self._steps = steps
        self._timeout = timeout
        self._plain = self._planted = Lab(catalog)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._plain.sandbox.close()
        self._planted.sandbox.close()

    def load(self, path: Path) -> Loaded:
        """Raises InputError."""
        file = read_source(path)
        try:
            replay = Replay.from_json(file.replay)
            self._require_known(replay.route)
            lab = self._lab(replay.mutant)
        except InputError as error:
            raise InputError(f"{path}: in the replay line: {error}") from None
        budget = Budget(
            self._steps or replay.steps or DEFAULT_BUDGET.steps, replay.memory or DEFAULT_BUDGET.memory
        )
        roomy = DEFAULT_TIMEOUT + count_nodes(file.module) // _NODES_PER_SECOND
        limits = Limits(budget, self._timeout or replay.timeout or roomy)
        as_written = [
            Route(each.passes, written=path)
            for each in self._extra
            if can_take_as_written(path, list(map(self._catalog.find_pass, each.passes)))
        ]
        routes = list(dict.fromkeys([replay.route, *self._extra, *as_written, *EVERY_ENGINE]))
        return Loaded(
            file, cases_of(file, path), validated(routes) if self._validate else routes, limits, lab
        )

    def _require_known(self, route: Route) -> None:
        try:
            for name in route.passes:
                self._catalog.find_pass(name)
            for name in route.targets:
                self._catalog.find_target(name)
        except InputError as error:
            hint = "A file never loads code: give your own with --passes or --target, or ircheck.register it."
            raise InputError(f"{error}\n{hint}") from None

    def _lab(self, mutant: str | None) -> Lab:
        if mutant is None:
            return self._plain
        if self._planted.mutant is not find_mutant(mutant):
            self._planted.sandbox.close()
            self._planted = Lab(self._catalog, find_mutant(mutant))
        return self._planted


def replay(loaded: Loaded) -> Replayed:
    examination = loaded.lab.examine(loaded.file.module, loaded.cases, loaded.routes, loaded.limits)
    if failure := examination.failure:
        return Replayed("failed", f"{failure.symptom}: {failure.message}", failure)
    recorded = any(case.expect is not None or case.trap for case in loaded.cases)
    tally = examination.tally
    # A recorded result is held against our own engines, and says nothing of a target that never ran.
    untried = any(not tally.get("targets_agreed", name) for route in loaded.routes for name in route.targets)
    if untried or (tally.get("programs", "inconclusive") and not recorded):
        return Replayed(
            "inconclusive", "; ".join([*tally.table("unsupported"), *tally.table("inconclusive")])
        )
    return Replayed("passed")


def reduce_file(replayer: Replayer, path: Path) -> str:
    """The text of a smaller case file that fails as this one does."""
    loaded = replayer.load(path)
    cases = [Case(case.args) for case in loaded.cases]
    exported = [route for route in loaded.routes if not route.written]
    failure = loaded.lab.examine(loaded.file.module, cases, exported, loaded.limits).failure
    if failure is None and exported != list(loaded.routes) and replay(loaded).failure:
        raise InputError(
            f"{path}: it fails only with operators that ircheck spells with others, so it cannot be reduced"
        )
    if failure is None:
        raise InputError(f"{path}: the engines agree on it, so there is nothing to reduce; try --command")
    return make_example(loaded.lab, shrink(loaded.lab, failure, loaded.limits), loaded.limits).case_file
