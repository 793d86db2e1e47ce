"""The user's own programs, which `--from` mutates."""

import functools
from pathlib import Path

from ircheck.campaign.replay import case_files, cases_of
from ircheck.campaign.settings import Settings
from ircheck.campaign.sources import read_source
from ircheck.generators import Program, program_at
from ircheck.ir.errors import InputError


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
    if settings.originals is None:
        return program_at(settings.seed, index, settings.profile)
    from ircheck.generators.mutation import mutated_at

    return mutated_at(settings.seed, index, read_originals(settings.originals), settings.profile)
