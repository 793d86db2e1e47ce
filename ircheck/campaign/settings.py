"""What a campaign tests, on which programs, and for how long: the options once they are resolved."""

import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ircheck.campaign.examine.limits import Limits
from ircheck.generators import DEFAULT, Profile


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
    # Where the user's own come from, as two commands or two files may give one name.
    sources: tuple[str, ...] = ()
    profile: Profile = DEFAULT
    limits: Limits = dataclasses.field(default_factory=Limits)
    mutant: str | None = None
    validate: bool = False
    strict: bool = False
    # The file or folder of programs to vary.
    originals: str | None = None
    # What known findings steer around. The profile has lost its part of this already.
    avoided: tuple[str, ...] = ()
    # Operators that each scout holds, one feeding the next.
    chain: tuple[str, ...] = ()
    # The share of graph programs, if the target asks for one.
    graph_share: float | None = None
    first: bool = False
    min_tested: int | None = None

    def indices(self, done: int = 0) -> Iterator[int]:
        mine, shards = self.shard
        return itertools.islice(itertools.count(self.start), mine + done * shards, self.programs, shards)

    def to_json(self) -> dict[str, Any]:
        described = dataclasses.asdict(dataclasses.replace(self, profile=DEFAULT))
        plain = {key: list(each) if isinstance(each, tuple) else each for key, each in described.items()}
        return plain | {"profile": self.profile.to_json()}
