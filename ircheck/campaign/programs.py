"""A campaign's programs: generated ones, or variants of the user's own."""

from collections.abc import Sequence
from pathlib import Path

from ircheck.campaign.examine.files import case_files, cases_of, read_source
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Card
from ircheck.choices import SeededChoices
from ircheck.generators import Program, graph_at, program_at
from ircheck.generators.aiming.near_idioms import idiom_at
from ircheck.generators.buffers import buffers_at
from ircheck.generators.peepholes import peephole_program
from ircheck.ir.errors import InputError

_PEEPHOLE_EVERY = 3
# The share of graph programs: on our own engines, and where something else is under test.
_GRAPH_SHARE, _GRAPH_SHARE_IF_CHOSEN = 0.2, 0.4
_IDIOM_SHARE = 0.85
# For a target that sets its share of graph programs.
_IDIOMS_PER_GRAPH = 0.4


def read_originals(lab: Lab, place: Path) -> tuple[Program, ...]:
    return tuple([_read(lab, path) for path in case_files([place])])


def _read(lab: Lab, path: Path) -> Program:
    file = read_source(lab, path)
    if "main" not in file.module.functions:
        raise InputError(f"{path}: it has no @main to vary")
    return Program(file.module, tuple(tuple(case.args) for case in cases_of(file, path)))


def is_idiom(settings: Settings, index: int) -> bool:
    """Whether it is near a pattern that the compiler's own rules look for. Then it needs no aiming."""
    stock = (settings.passes or settings.target) and all(Card(name).stock for name in settings.passes)
    known = stock and settings.profile.dialect.idioms and not settings.chain
    share = _IDIOM_SHARE if settings.graph_share is None else _IDIOMS_PER_GRAPH * settings.graph_share
    return bool(known) and SeededChoices(f"idiom {settings.seed} {index}").chance(share)


def program_of(settings: Settings, index: int, originals: Sequence[Program]) -> Program:
    seed, profile = settings.seed, settings.profile
    if originals:
        from ircheck.generators.mutation import variant_at

        return variant_at(seed, index, originals, profile)
    if is_idiom(settings, index) and (near := idiom_at(seed, index, profile)):
        return near
    for_solver = settings.validate and index % _PEEPHOLE_EVERY == _PEEPHOLE_EVERY - 1
    peephole = peephole_program(SeededChoices(f"peephole {seed} {index}"), profile) if for_solver else None
    share = _GRAPH_SHARE_IF_CHOSEN if settings.passes or settings.target else _GRAPH_SHARE
    graph = SeededChoices(f"kind {seed} {index}").chance(
        share if settings.graph_share is None else settings.graph_share
    )
    if graph and SeededChoices(f"buffers {seed} {index}").chance(profile.dialect.buffer_share):
        return peephole or buffers_at(seed, index, profile) or graph_at(seed, index, profile)
    return peephole or (graph_at if graph else program_at)(seed, index, profile)
