"""Spreads program numbers over workers, and gives the results back in order.

The order is what makes a campaign's findings the same for any number of workers.
"""

import selectors
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from ircheck.campaign.failure import Suspect
from ircheck.campaign.lab import Examination, Lab, blame_death, killed_from_outside
from ircheck.campaign.routes import Route
from ircheck.campaign.sandbox import Death
from ircheck.campaign.settings import Settings
from ircheck.campaign.trial import run_trial
from ircheck.generators import program_at


def run_trials(
    labs: Sequence[Lab], settings: Settings, indices: Iterable[int]
) -> Iterator[tuple[int, Examination]]:
    """Takes the next number only when a worker is free, and finishes all that it took."""
    upcoming = iter(indices)
    idle = list(labs)
    order: deque[int] = deque()
    done: dict[int, Examination] = {}
    with selectors.PollSelector() as busy:
        while True:
            while idle and (index := next(upcoming, None)) is not None:
                lab = idle.pop()
                lab.sandbox.submit(run_trial, settings, index, False)
                busy.register(lab.sandbox.fileno(), selectors.EVENT_READ, (lab, index))
                order.append(index)
            while order and order[0] in done:
                yield order[0], done.pop(order.popleft())
            if not order:
                return
            for key, _ in busy.select():
                lab, index = busy.unregister(key.fd).data
                outcome = lab.sandbox.collect()
                done[index] = (
                    _inquest(lab, settings, index, outcome) if isinstance(outcome, Death) else outcome
                )
                idle.append(lab)


def _inquest(lab: Lab, settings: Settings, index: int, death: Death) -> Examination:
    """Runs the program again in a new process that notes each step, to see which one is deadly."""
    examination = lab.watched(settings.limits, run_trial, settings, index, True)
    examination.tally.add("workers", "lost")
    if examination.failure or death.hung or killed_from_outside(death):
        return examination
    # An earlier program may have damaged the process. That is still a bug, so it is still reported.
    program = program_at(settings.seed, index, settings.profile)
    suspect = Suspect("worker", Route(targets=("llvm",)), program.module, program.inputs)
    return Examination(blame_death(suspect, death, settings.limits), examination.tally)
