"""What a campaign tests, on which programs, and for how long."""

import dataclasses
import itertools
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ircheck.campaign.lab import Limits
from ircheck.generators import DEFAULT, PROFILES, Profile
from ircheck.ir.names import unknown_name
from ircheck.targets.interface import Support

DEFAULT_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Settings:
    """Of the programs from number `start` on, shard `(i, n)` takes every nth, beginning with the ith.

    `programs` counts those of all shards together. The campaign ends at `programs` or `seconds`, whichever
    comes first.
    """

    seed: int
    programs: int | None = None
    seconds: float | None = None
    start: int = 0
    shard: tuple[int, int] = (0, 1)
    passes: tuple[str, ...] = ()
    target: str | None = None
    profile: Profile = DEFAULT
    limits: Limits = dataclasses.field(default_factory=Limits)
    mutant: str | None = None
    validate: bool = False
    strict: bool = False
    # The folder of programs to mutate.
    originals: str | None = None
    # What known findings steer around. The profile has lost its part of this already.
    avoided: tuple[str, ...] = ()

    def indices(self, done: int = 0) -> Iterator[int]:
        mine, shards = self.shard
        return itertools.islice(itertools.count(self.start), mine + done * shards, self.programs, shards)

    def to_json(self) -> dict[str, Any]:
        described: dict[str, Any] = _plain(dataclasses.asdict(self))
        return described | {"profile": self.profile.to_json()}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    return list(value) if isinstance(value, tuple) else value


def random_seed() -> int:
    return secrets.randbelow(1_000_000)


def time_limit(seconds: float | None, programs: int | None) -> float | None:
    return seconds or (None if programs else DEFAULT_SECONDS)


def choose_profile(
    profile: str | Profile,
    size: int | None = None,
    features: Iterable[str] | None = None,
    operators: Iterable[str] | None = None,
    dtypes: Iterable[str] | None = None,
) -> Profile:
    if isinstance(profile, str):
        if profile not in PROFILES:
            raise unknown_name("profile", profile, PROFILES)
        profile = PROFILES[profile]
    wanted = Support(_names(features), _names(operators), _names(dtypes))
    return dataclasses.replace(profile, size=size or profile.size).narrowed_to(wanted)


def _names(given: Iterable[str] | None) -> frozenset[str] | None:
    return None if given is None else frozenset(given)
