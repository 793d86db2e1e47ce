"""Builds the programs of a batch at once, for a back end whose builds have a high fixed cost."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from ircheck.campaign.examine.excursion import Excursion
from ircheck.campaign.examine.steps import Failed
from ircheck.campaign.examine.walk import Walk
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Backend


def build_together(walks: Sequence[Walk]) -> None:
    groups: dict[Backend, list[Excursion]] = defaultdict(list)
    for excursion in (trail.excursion for walk in walks for trail in walk.trails if trail.excursion):
        for backend in (each for each in excursion.backends() if each.together > 1):
            groups[backend].append(excursion)
    for backend, group in groups.items():
        # If this fails, each is built alone, which shows whose fault it is.
        with suppress(Failed, Unsupported):
            programs = [(each.ir, each.defined_inputs(backend)) for each in group]
            with group[0].building(backend.name):
                built = backend.format.build_together(backend.name, programs)
            for position, executable in built.items():
                group[position].shared[backend.name] = executable
