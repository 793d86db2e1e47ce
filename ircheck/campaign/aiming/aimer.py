"""Chooses one program for a pass: it scouts for what the pass rewrites, or varies what it was seen to."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import TypeAlias

from ircheck.campaign.aiming.hints import hints_in
from ircheck.campaign.aiming.leads import Leads
from ircheck.campaign.aiming.lines import statements_run, traced
from ircheck.campaign.aiming.triggers import MOST_PER_PASS, Lead, Sighting, Trigger, parsed, usable_from
from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.examine.steps import Failed, Stage
from ircheck.campaign.examine.walk import Trail, Walk
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Card, Catalog
from ircheck.choices import SeededChoices
from ircheck.generators import Program, generate_inputs
from ircheck.generators.aiming import find_triggers, rewrite_key, rewrite_kind, scout_at, vary
from ircheck.generators.aiming.near_leads import scout_near
from ircheck.generators.aiming.scouts import Hints, further_scouts, halves
from ircheck.generators.graphs.reading import read
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Trapped
from ircheck.passes import PASSES
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Backend, FormatPass
from ircheck.text import to_text

# Scouts for each program: while a pass has no trigger, and after.
_SCOUTS_AT_FIRST, _SCOUTS_LATER = 2, 0.2
# Of the programs for a pass with triggers. It is less if the pass takes ordinary programs as they come.
_VARIANT_SHARE, _VARIANT_SHARE_IF_GENERAL = 0.8, 0.55
# A pass that rewrites this many kinds of thing, as a partial evaluator does, needs whole programs.
_MANY_KINDS, _VARIANT_SHARE_IF_BROAD = 12, 0.25
# Most passes have shown what they rewrite by this scout, and have no need of leads.
_LEADS_FROM = 24
# Of the scouts, those that are searched for leads, and those that one near a lead follows.
_SEEKING_SHARE, _NEAR_LEAD_SHARE = 0.5, 0.5
_DRAWS = 6
_HALVINGS = 5
_GOLDEN = (math.sqrt(5) - 1) / 2
_Around: TypeAlias = Callable[[], AbstractContextManager[None]]


def aims_of(catalog: Catalog, settings: Settings) -> list[tuple[str, ...]]:
    """Pipelines, each to be aimed at for its last pass."""
    passes, target = catalog.chosen
    if passes or not target:
        return [passes[: at + 1] for at in range(len(passes))]
    backend = catalog.find_target(target)
    aims = backend.format.aims(target) if isinstance(backend, Backend) else ()
    return [each for each in aims if set(each).isdisjoint(settings.avoided)]


class Aimer:
    """`found` are its new triggers, and `failure` the last that a pass had on the way."""

    def __init__(
        self,
        walk: Walk,
        settings: Settings,
        index: int,
        aims: Sequence[tuple[str, ...]],
        sightings: Sequence[Sighting],
        spelling: int,
    ) -> None:
        self.found: list[Trigger] = []
        self.leads: list[Lead] = []
        self.failure: Failure | None = None
        self._walk, self._settings, self._index = walk, settings, index
        self._choose = SeededChoices(f"aim {settings.seed} {index}")
        self._aims = len(aims)
        self._turn, which = divmod(self._slot(index), len(aims))
        self.route = Route(aims[which], spelling=spelling)
        self._name = aims[which][-1]
        usable = [each for each in sightings if each.pass_name == self._name and each.usable_from <= index]
        self._triggers = [each for each in usable if isinstance(each, Trigger)]
        leads = [each for each in usable if isinstance(each, Lead)]
        self._leads = Leads(self._name, leads, usable_from(index, settings))
        self._failing: Module | None = None
        # Where a call of the pass is dear, scouts are smaller and fewer.
        pass_ = walk.catalog.find_pass(self._name)
        self._halvings = pass_.format.scout_halvings if isinstance(pass_, FormatPass) else 0
        self._pace = pass_.format.scout_share if isinstance(pass_, FormatPass) and not settings.passes else 1

    def _slot(self, index: int) -> int:
        """The index, stirred among the shards, so that no shard keeps to one pass or one kind of scout."""
        shards = self._settings.shard[1]
        block, mine = divmod(index - self._settings.start, shards)
        return self._settings.start + block * shards + (mine + int(block * _GOLDEN * shards)) % shards

    def program(self) -> Program | None:
        """None if an ordinary program is to be taken."""
        profile = self._settings.profile
        hints = hints_in(self._walk.catalog.find_pass(self._name))
        hints = replace(hints, chain=self._settings.chain, dear=bool(self._halvings))
        for number in self._scouts():
            self._walk.tally.add("programs", "scouts")
            scout = self._sized(scout_at(self._settings.seed, number, profile, hints))
            self._scout(scout, _HALVINGS)
            if number >= _LEADS_FROM and not (Card(self._name).stock or (self._halvings and self._triggers)):
                self._follow_leads(scout, hints)
            for scout in () if self._halvings else further_scouts(self._settings.seed, number, profile):
                if not (self.found or self._failing):
                    self._scout(scout, 0)
        if self._failing:
            return Program(self._failing, generate_inputs(self._choose, self._failing, profile.inputs))
        general = any(each.kind == "program" for each in self._triggers)
        share = _VARIANT_SHARE_IF_GENERAL if general else _VARIANT_SHARE
        seen = self.found or self._triggers
        if self._name in PASSES or (general and len({each.kind for each in self._triggers}) >= _MANY_KINDS):
            share = _VARIANT_SHARE_IF_BROAD
        elif self.found:
            share = 1.0
        if not (seen and self._choose.chance(share)):
            return None
        trigger = self._draw(seen)
        donors = [parsed(each.text) for each in self._triggers]
        if self._choose.chance(0.5):
            self.route = replace(self.route, spelling=trigger.spelling)
        module = parsed(trigger.text)
        return self.first_rewritten(lambda _: vary(self._choose, module, profile, donors, self._fires))

    def first_rewritten(self, draw: Callable[[int], Program]) -> Program:
        """Or else the last of a few."""
        for attempt in range(_DRAWS):
            program = draw(attempt)
            if (self._returns(program) and self._fires(program.module)) or self.failure:
                break
        return program

    def _returns(self, program: Program) -> bool:
        """Nothing is asked of a pass on a program that only traps."""
        runs = (interpret(program.module, args, self._walk.budget) for args in program.inputs)
        return any(not isinstance(run.outcome, Trapped) for run in runs)

    def _scouts(self) -> range:
        """Their numbers run on from one program to the next, as scouts cover their ground in order."""
        if len(self._triggers) >= MOST_PER_PASS:
            return range(0)
        first = min((each.usable_from for each in self._triggers), default=math.inf) / self._aims

        def before(turn: int) -> int:
            return int(
                self._pace * _SCOUTS_AT_FIRST * min(turn, first) + _SCOUTS_LATER * max(turn - first, 0)
            )

        return range(before(self._turn), before(self._turn + 1))

    def _sized(self, scout: Module) -> Module:
        for _ in range(self._halvings):
            scout = self._choose.one_of(halves(scout) or [scout])
        return scout

    def _scout(self, module: Module, halvings: int) -> None:
        try:
            fired = self._carry(module) is not None
        except (Failed, Unsupported) as stopped:
            if isinstance(stopped, Failed):
                self._failing, self.failure = module, stopped.failure
            # One graph among many must not hide what the pass does to the rest.
            for half in halves(module) if halvings else ():
                self._scout(half, halvings - 1)
            return
        known = [parsed(each.text) for each in (*self._triggers, *self.found)]
        for trigger in find_triggers(module, self._fires, known) if fired else ():
            with suppress(Failed, Unsupported, InputError):
                self.found += self._described(trigger)

    def _follow_leads(self, scout: Module, hints: Hints) -> None:
        if self._choose.chance(_SEEKING_SHARE):
            self._seek_leads(scout)
        if self._choose.chance(_NEAR_LEAD_SHARE) and (lead := self._leads.draw(self._choose)):
            near = self._sized(scout_near(self._choose, lead, self._settings.profile, hints))
            self._scout(near, _HALVINGS)
            self._seek_leads(near)

    def _seek_leads(self, scout: Module) -> None:
        """The pass has just had this scout, so what it does only once does not count."""
        if not self._failing and read(scout).whole:
            self.leads += self._leads.found_in(self._choose, scout, self._statements)

    def _statements(self, module: Module) -> dict[str, bool]:
        self._fires(module, traced)
        return statements_run()

    def _described(self, module: Module) -> Iterator[Trigger]:
        """It is kept as text, so that a resumed campaign has the very same."""
        module = parsed(text := to_text(module))
        if not (trail := self._carry(module)):
            return
        after = None
        with suppress(Failed, Unsupported):
            after = trail.result()
        key, usable = rewrite_key(module, after), usable_from(self._index, self._settings)
        yield Trigger(
            self._name, key, rewrite_kind(module), text, self.route.spelling, *trail.last_change(), usable
        )

    def _draw(self, triggers: Sequence[Trigger]) -> Trigger:
        """By kind first, or a rule that takes any operator would drown the others."""
        for label in map(operator.attrgetter, ("kind", "rewrite")):
            chosen = self._choose.one_of(list(dict.fromkeys(map(label, triggers))))
            triggers = [each for each in triggers if label(each) == chosen]
        return self._choose.one_of(triggers)

    def _fires(self, module: Module, around: _Around = nullcontext) -> bool:
        try:
            return self._carry(module, around) is not None
        except Failed as failed:
            self._failing, self.failure = module, failed.failure
        except Unsupported:
            pass
        return False

    def _carry(self, module: Module, around: _Around = nullcontext) -> Trail | None:
        """What the passes made, if the last one really rewrote it. Nothing here counts as tested."""
        probe = Walk(self._walk.catalog, self._walk.limits, self._walk.watch)
        probe.aimed_at, probe.around_pass = {self._name}, around
        trail = probe.carry(Stage(module, ()), self.route)
        return trail if probe.rewriters else None
