"""Walks programs in a sandbox, so that a native crash or a hang is a failure like any other."""

import pickle
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ircheck.campaign.examine.failure import Failure, Suspect, answer_of
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.recorded import first_unexpected
from ircheck.campaign.examine.routes import Route, chosen_routes
from ircheck.campaign.examine.steps import Failed, Stage
from ircheck.campaign.examine.walk import Walk
from ircheck.campaign.mutants import Mutant, plant
from ircheck.campaign.sandbox.board import WALL_FACTOR
from ircheck.campaign.sandbox.process import Death, OutOfTime, Sandbox
from ircheck.campaign.sandbox.worker import Inside
from ircheck.campaign.subjects.catalog import Card, Catalog, Role, register
from ircheck.campaign.subjects.loading import load_object
from ircheck.campaign.tally import Tally
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.runs import NO_HOOKS, Trapped
from ircheck.ir.stack import deep_stack
from ircheck.ir.values import Value
from ircheck.ops.evaluate import remembered_results
from ircheck.targets.kit import registry
from ircheck.text import Case

# For importing the user's code, or reading a file of theirs.
LOADING_SECONDS = 120


@dataclass(frozen=True, slots=True, eq=False)
class Examination:
    """`skipped` has a reason for each input that a comparison could not judge. `answer` is the caller's."""

    failure: Failure | None
    tally: Tally = field(default_factory=Tally)
    skipped: Mapping[int, str] = field(default_factory=dict)
    answer: Any = None
    arguable: Sequence[Failure] = ()

    @property
    def reasons(self) -> str:
        return "; ".join([*self.tally.table("unsupported"), *self.tally.table("inconclusive")])


@dataclass(frozen=True, slots=True, eq=False)
class Equipment:
    """What each worker of a lab starts with."""

    catalog: Catalog
    mutant: Mutant | None
    cargo: object
    # For a worker that was not forked, and so has inherited neither.
    registered: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, object] = field(default_factory=dict)

    def before_fork(self) -> None:
        self.catalog.load_formats()

    def pickled(self) -> bytes | None:
        import cloudpickle

        catalog, registered = self.catalog.portable()
        try:
            portable = replace(self, catalog=catalog, registered=registered, options=registry.options())
            return bytes(cloudpickle.dumps(portable))
        except (pickle.PicklingError, TypeError):
            return None

    def prepare(self, inside: Inside) -> None:
        inside.allow(LOADING_SECONDS)
        registry.configure(**self.options)
        registry.prepare_worker()
        for name, each in self.registered.items():
            register(load_object(each) if isinstance(each, str) else each, name)
        self.catalog.load()
        if self.mutant:
            plant(self.mutant)
        inside.context, inside.cargo = self.catalog, self.cargo


class Lab:
    """A sandbox that knows the user's passes and targets, and has the mutant planted if there is one."""

    def __init__(self, catalog: Catalog, mutant: Mutant | None = None, cargo: Any = ()) -> None:
        self.catalog = catalog
        self.mutant = mutant
        self.cargo = cargo
        self.sandbox = Sandbox(Equipment(catalog, mutant, cargo))
        self._chosen: tuple[tuple[str, ...], str | None] | None = None if any(catalog.given) else ((), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sandbox.close()

    @property
    def cpu_seconds(self) -> float:
        """Of its workers and of this process."""
        return time.process_time() + self.sandbox.cpu_seconds

    @property
    def chosen(self) -> tuple[tuple[str, ...], str | None]:
        """The names of the passes and the target that the user chose. Raises InputError."""
        if self._chosen is None:
            # Their code may have said where to find the compiler.
            self._chosen, sys.path[:] = self.load("what is to be tested", _chosen)
        return self._chosen

    @property
    def chosen_routes(self) -> tuple[Route, ...]:
        passes, target = self.chosen
        return chosen_routes(passes, target, bool(target and self.card("target", target).format))

    def card(self, role: Role, name: str) -> Card:
        """Raises InputError."""
        cards = self.catalog.cards
        if (role, name) not in cards:
            cards[role, name] = card = self.load(name, _card, role, name)
            self.catalog.formats.update({card.format} & {*registry.format_names()})
        return cards[role, name]

    def cards(self, route: Route) -> list[Card]:
        return [
            *[self.card("pass", x) for x in route.passes],
            *[self.card("target", x) for x in route.targets],
        ]

    def format_of(self, route: Route) -> str | None:
        """The format that the route ends in, if that is not our own."""
        return next((card.format for card in self.cards(route)[-1:]), None)

    def load(self, what: object, function: Callable[..., object], *args: object) -> Any:
        """For a call in which a death is bad input, and no finding."""
        if isinstance(outcome := self.call(function, *args), Death):
            ending = "it did not finish in time" if outcome.hung else f"the process died with {outcome}"
            raise InputError(f"cannot load {what}: {ending}")
        return outcome

    def examine(
        self, module: Module, cases: Sequence[Case], routes: Sequence[Route], limits: Limits
    ) -> Examination:
        repeat = max((route.repeat for route in routes), default=1)
        if repeat > 1:
            self.sandbox.close()
        for _ in range(repeat):
            if (found := self.walk(limits, _examine, module, cases, routes)).failure:
                break
        if repeat > 1 and found.failure:
            suspect = found.failure.suspect
            again = replace(suspect, route=replace(suspect.route, repeat=repeat))
            return replace(found, failure=replace(found.failure, suspect=again))
        return found

    def walk(self, limits: Limits, action: Callable[..., object], *args: object) -> Examination:
        """Runs `action(walk, *args)` in the worker, for its `answer`."""
        return self.watched(limits, _walk, limits, action, args)

    def watched(self, limits: Limits, function: Callable[..., Examination], *args: object) -> Examination:
        """Runs a function that notes each suspect. If the process dies, the last one is blamed."""
        outcome = self.call(function, *args)
        # Someone else may have sent the signal, so that death counts only if it comes again.
        if isinstance(outcome, Death) and (outcome.from_outside or not outcome.notes):
            outcome = self.call(function, *args)
        if not isinstance(outcome, Death):
            assert isinstance(outcome, Examination)
            return outcome
        if not outcome.notes:
            raise InputError(f"a worker died with {outcome} before it began")
        return Examination(blame_death(_last_suspect(outcome.notes), outcome, limits))

    def call(self, function: Callable[..., object], *args: object) -> Any:
        """Its result, or a Death. Raises OutOfTime after the sandbox's deadline."""
        if self.sandbox.seconds_left == 0:
            raise OutOfTime
        self.sandbox.submit(function, *args)
        return self.sandbox.collect()

    def answer(self, engine: str, module: Module, args: Sequence[Value], limits: Limits) -> str:
        found = self.walk(limits, run_on, engine, module, [args])
        if found.failure or not found.answer:
            return (found.failure.message if found.failure else found.reasons).splitlines()[0]
        return answer_of(found.answer[0])


def blame_death(suspect: Suspect, death: Death, limits: Limits) -> Failure:
    if death.hung:
        waited = -death.status == signal.SIGALRM
        limit = f"{limits.timeout * WALL_FACTOR:g} seconds" if waited else f"{limits.timeout:g} CPU-seconds"
        return Failure(suspect, "hang", f"it did not finish within the timeout of {limit}")
    return Failure(suspect, "abort", f"the process died with {death}", str(death).removeprefix("exit "))


def new_walk(inside: Inside, limits: Limits, noting: bool = True) -> Walk:
    # Many steps share a module and its inputs, which may be large, so each is sent once. Held here, each
    # also keeps its id. Only a death makes the parent unpickle any.
    sent: dict[int, object] = {}
    program = inside.program

    def watch(suspect: Suspect, calls: int) -> None:
        if noting:
            parts = [suspect.module, *suspect.inputs]
            packed = {id(each): pickle.dumps(each) for each in parts if id(each) not in sent}
            sent.update({id(each): each for each in parts})
            inside.note((replace(suspect, module=Module({}), inputs=()), list(map(id, parts)), packed))
        inside.program = program
        inside.allow(limits.seconds(calls), suspect.name)

    return Walk(inside.context, limits, watch)


@deep_stack()
def _last_suspect(notes: Sequence[tuple[Suspect, list[int], dict[int, bytes]]]) -> Suspect:
    packed = {key: each for _, _, fresh in notes for key, each in fresh.items()}
    suspect, keys, _ = notes[-1]
    module, *inputs = [pickle.loads(packed[key]) for key in keys]
    return replace(suspect, module=module, inputs=tuple(inputs))


def run_on(walk: Walk, engine: str, module: Module, inputs: Sequence[Sequence[Value]]) -> list[Any]:
    """An action for `Lab.walk`: the engine's run on each input, compared with nothing."""
    suspect = Suspect(engine, Route(targets=(engine,)), module, tuple(map(tuple, inputs)))
    walk.size_up(Stage(module, suspect.inputs))
    with walk.step("run", suspect, walk.budget.steps * len(inputs)):
        executable = walk.catalog.find_target(engine).compile(module)
        return [executable(args, walk.budget, NO_HOOKS) for args in inputs]


def _chosen(inside: Inside) -> object:
    return inside.context.chosen, sys.path


def _card(inside: Inside, role: Role, name: str) -> object:
    inside.allow(LOADING_SECONDS)
    return inside.context.card(role, name)


def _walk(
    inside: Inside, limits: Limits, action: Callable[..., object], args: Sequence[object]
) -> Examination:
    walk, failure, answer = new_walk(inside, limits), None, None
    try:
        with walk.unless_declined():
            answer = action(walk, *args)
    except Failed as failed:
        failure = failed.failure
    walk.settle(failure)
    return Examination(failure, walk.tally, walk.skipped, answer, walk.arguable)


def _examine(walk: Walk, module: Module, cases: Sequence[Case], routes: Sequence[Route]) -> object:
    """Its answer is the trap that an engine agreed on, for each input that has one."""
    source = Stage(module, tuple([tuple(case.args) for case in cases]))
    walk.size_up(source)
    with remembered_results():
        runs = [(Route(), at, each.run) for at, each in enumerate(walk.references(source))]
        walk.follow(source, routes)
    # Inputs that z3 added come after the cases, and have no recorded result.
    runs += [(route, at, run) for route, at, run in walk.agreed if at < len(cases)]
    with walk.interpreting("compare", source):
        if failure := first_unexpected(module, cases, runs):
            raise Failed(failure)
    return {at: run.outcome for _, at, run in walk.agreed if isinstance(run.outcome, Trapped)}
