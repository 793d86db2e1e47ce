"""A campaign's programs: generated ones, or variants of the user's own."""

import functools
from pathlib import Path

from ircheck.campaign.replay import case_files, cases_of
from ircheck.campaign.settings import Settings
from ircheck.campaign.sources import read_source
from ircheck.choices import SeededChoices
from ircheck.generators import Program, program_at
from ircheck.generators.peepholes import peephole_program
from ircheck.ir.errors import InputError

_PEEPHOLE_EVERY = 3


@functools.cache
def read_originals(place: str) -> tuple[Program, ...]:
    """Called before the workers fork, so that they all have the same."""
    return tuple(map(_read, case_files([Path(place)])))


def _read(path: Path) -> Program:
    file = read_source(path)
    if "main" not in file.module.functions:
        raise InputError(f"{path}: it has no @main to mutate")
    return Program(file.module, tuple(tuple(case.args) for case in cases_of(file, path)))


def program_of(settings: Settings, index: int) -> Program:
    seed, profile = settings.seed, settings.profile
    if settings.originals is not None:
        from ircheck.generators.mutation import mutated_at

        return mutated_at(seed, index, read_originals(settings.originals), profile)
    for_solver = settings.validate and index % _PEEPHOLE_EVERY == _PEEPHOLE_EVERY - 1
    peephole = peephole_program(SeededChoices(f"peephole {seed} {index}"), profile) if for_solver else None
    return peephole or program_at(seed, index, profile)
