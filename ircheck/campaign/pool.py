"""Spreads program numbers over workers, and gives the results back in order.

The order is what makes a campaign's findings the same for any number of workers.
"""

import itertools
import selectors
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.failure import Suspect
from ircheck.campaign.lab import Examination, Lab, blame_death, killed_from_outside
from ircheck.campaign.programs import program_of
from ircheck.campaign.routes import Route
from ircheck.campaign.sandbox import Death
from ircheck.campaign.settings import Settings
from ircheck.campaign.trial import run_batch, run_trial
from ircheck.text import prelude

# A batch is this share of the programs before it, so that an early finding is not kept waiting.
_BATCH_SHARE = 1 / 8
_LARGEST_BATCH = 16


def run_trials(
    labs: Sequence[Lab], settings: Settings, indices: Iterable[int]
) -> Iterator[tuple[int, Examination]]:
    """Takes the next numbers only when a worker is free, and finishes all that it took."""
    # Parsed before the fork, or every new worker would parse it again.
    prelude()
    upcoming = _batches(iter(indices), _largest_batch(settings, labs[0].catalog))
    idle = list(labs)
    order: deque[int] = deque()
    done: dict[int, Examination] = {}
    with selectors.PollSelector() as busy:
        while True:
            while idle and (batch := next(upcoming, None)):
                lab = idle.pop()
                lab.sandbox.submit(run_batch, settings, batch)
                busy.register(lab.sandbox.fileno(), selectors.EVENT_READ, (lab, batch))
                order += batch
            while order and order[0] in done:
                yield order[0], done.pop(order.popleft())
            if not order:
                return
            for key, _ in busy.select():
                lab, batch = busy.unregister(key.fd).data
                outcome = lab.sandbox.collect()
                if isinstance(outcome, Death):
                    outcome = _inquest(lab, settings, batch, outcome)
                done.update(zip(batch, outcome, strict=True))
                idle.append(lab)


def _largest_batch(settings: Settings, catalog: Catalog) -> int:
    # A user's pass or target, or z3, may take seconds on each program.
    slow = (
        settings.passes
        or settings.validate
        or (settings.target and not catalog.find_target(settings.target).contained)
    )
    return 1 if slow else _LARGEST_BATCH


def _batches(indices: Iterator[int], largest: int) -> Iterator[list[int]]:
    taken = 0
    while batch := list(itertools.islice(indices, min(largest, 1 + int(taken * _BATCH_SHARE)))):
        taken += len(batch)
        yield batch


def _inquest(lab: Lab, settings: Settings, batch: list[int], death: Death) -> list[Examination]:
    """Runs each program again, alone, in a new process that notes each step, to see which one is deadly."""
    found = [lab.watched(settings.limits, run_trial, settings, index, True) for index in batch]
    found[-1].tally.add("workers", "lost")
    if any(each.failure for each in found) or death.hung or killed_from_outside(death):
        return found
    # An earlier program may have damaged the process. That is still a bug, so it is still reported.
    program = program_of(settings, batch[-1])
    suspect = Suspect(
        "worker", Route(settings.passes, (settings.target or "llvm",)), program.module, program.inputs
    )
    return [*found[:-1], Examination(blame_death(suspect, death, settings.limits), found[-1].tally)]
