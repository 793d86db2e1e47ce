"""Spreads program numbers over workers, and gives the results back in order.

The order is what makes a campaign's findings the same for any number of workers.
"""

import itertools
import selectors
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ircheck.campaign.aiming.triggers import Sighting, add_sightings, usable_from
from ircheck.campaign.examine.failure import Suspect
from ircheck.campaign.examine.lab import Examination, Lab, blame_death
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.programs import program_of
from ircheck.campaign.sandbox.process import Death, OutOfTime
from ircheck.campaign.settings import Settings
from ircheck.campaign.trial import run_batch, run_trial
from ircheck.text import prelude

# A batch is this share of the programs before it, so that an early finding is not kept waiting.
_BATCH_SHARE = 1 / 8
_LARGEST_BATCH = 16


class CutOff(Exception):
    """The workers' deadline came with these programs unfinished. `stalled` names who was past its timeout."""

    def __init__(self, programs: int, stalled: Sequence[str]) -> None:
        self.programs = programs
        self.stalled = stalled


def run_trials(
    labs: Sequence[Lab], settings: Settings, indices: Iterable[int], sightings: list[Sighting] | None = None
) -> Iterator[tuple[int, Examination]]:
    """Takes the next numbers only when a worker is free, and finishes all that it took, or raises CutOff.

    What the programs find of `sightings` is added to them.
    """
    sightings = [] if sightings is None else sightings
    # Parsed before the fork, or every new worker would parse it again.
    prelude()
    upcoming = _batches(iter(indices), *_batch_sizes(settings, labs[0]))
    idle, aimed = list(labs), bool(settings.passes or settings.target)
    waiting: list[int] | None = None
    order: deque[int] = deque()
    done: dict[int, Examination] = {}
    with selectors.PollSelector() as busy:
        while True:
            while idle and (batch := waiting or next(upcoming, None)):
                # An earlier program may yet find a trigger that is theirs to use.
                if (
                    waiting := batch
                    if aimed and order and usable_from(order[0], settings) <= batch[-1]
                    else None
                ):
                    break
                lab = idle.pop()
                lab.sandbox.submit(run_batch, settings, batch, sightings)
                busy.register(lab.sandbox.fileno(), selectors.EVENT_READ, (lab, batch))
                order += batch
            while order and order[0] in done:
                add_sightings(sightings, done[order[0]].answer or [])
                yield order[0], done.pop(order.popleft())
            if idle and waiting and not (order and usable_from(order[0], settings) <= waiting[-1]):
                continue
            if not order:
                return
            if not (ready := busy.select(labs[0].sandbox.seconds_left)):
                # What others have finished meanwhile is not lost.
                yield from sorted(done.items())
                doings = [key.data[0].sandbox.doing for key in busy.get_map().values()]
                raise CutOff(len(order) - len(done), [each.culprit for each in doings if each.overdue])
            for key, _ in ready:
                lab, batch = busy.unregister(key.fd).data
                outcome = lab.sandbox.collect(patiently=True)
                if isinstance(outcome, Death):
                    outcome = _inquest(lab, settings, batch, sightings, outcome)
                done.update(zip(batch, outcome, strict=True))
                idle.append(lab)


def _batch_sizes(settings: Settings, lab: Lab) -> tuple[int, int]:
    """The first and the largest."""
    # A user's pass or target, or z3, may take seconds on each program.
    if settings.passes or settings.validate:
        return 1, 1
    card = lab.card("target", settings.target) if settings.target else None
    return (card.together, card.together) if card and not card.contained else (1, _LARGEST_BATCH)


def _batches(indices: Iterator[int], first: int, largest: int) -> Iterator[list[int]]:
    taken = 0
    while batch := list(itertools.islice(indices, min(largest, first + int(taken * _BATCH_SHARE)))):
        taken += len(batch)
        yield batch


def _inquest(
    lab: Lab, settings: Settings, batch: list[int], sightings: list[Sighting], death: Death
) -> list[Examination]:
    """Runs each program again, alone, in a new process that notes each step, to see which one is deadly."""
    found = {index: Examination(None) for index in batch}
    found[batch[-1]].tally.add("workers", "lost")
    with suppress(OutOfTime):
        for index in batch:
            again = lab.watched(settings.limits, run_trial, settings, index, sightings, True)
            again.tally.add_tables(found[index].tally.tables)
            found[index] = again
    repeated = any(each.failure and each.failure.kind in ("abort", "hang") for each in found.values())
    if not repeated and not death.from_outside:
        # It needs the calls that came before, or there was no time to tell. Either way it is a finding.
        index = death.doing.program if death.doing.program in found else batch[-1]
        program = program_of(settings, index, lab.cargo)
        chosen = Route(settings.passes, (settings.target,) if settings.target else ())
        named = death.doing.culprit in (*chosen.passes, *chosen.targets)
        route = chosen if chosen != Route() else Route(targets=("llvm",))
        suspect = Suspect(death.doing.culprit if named else "worker", route, program.module, program.inputs)
        found[index] = Examination(blame_death(suspect, death, settings.limits), found[index].tally)
    return list(found.values())
