"""Small programs that a pass was seen to rewrite, or nearly to, and when later programs may build on them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ircheck.campaign.settings import Settings
from ircheck.text import parse

# A few for each rewrite, since one may be hard to vary; and an end to them, for a pass that takes anything.
_PER_REWRITE, MOST_PER_PASS = 3, 150
LEADS_PER_GOAL, MOST_LEADS = 5, 300
_LEAST_LAG, _LAG_SHARE, _MOST_LAG = 4, 1 / 8, 1_000

parsed = functools.lru_cache(maxsize=1 << 12)(parse)


@dataclass(frozen=True, slots=True)
class Trigger:
    """`text` is on our IR. `before` and `after` show the rewrite in the syntax of the pass's own format."""

    pass_name: str
    rewrite: str
    kind: str
    text: str
    spelling: int
    before: str
    after: str
    # The first program that may use it.
    usable_from: int


@dataclass(frozen=True, slots=True)
class Lead:
    """On the graph in `text`, the pass runs the statement before `goal`, but not that one.

    There is no text if hardly anything is needed for that, or if it is the news that the goal has run.
    """

    pass_name: str
    goal: str
    text: str
    calls: int
    usable_from: int
    reached: bool = False


Sighting: TypeAlias = Trigger | Lead


def usable_from(index: int, settings: Settings) -> int:
    """What a program finds is held back for a while, so that workers need not wait for one another.

    That makes each program a function of its number, however many of them there are.
    """
    shards = settings.shard[1]
    return index + shards * min(_LEAST_LAG + int((index - settings.start) // shards * _LAG_SHARE), _MOST_LAG)


def add_sightings(sightings: list[Sighting], found: Sequence[Sighting]) -> None:
    for new in found:
        others = [each for each in sightings if each.pass_name == new.pass_name]
        if isinstance(new, Trigger):
            wanted = _is_new_trigger(new, [each for each in others if isinstance(each, Trigger)])
        else:
            wanted = _is_new_lead(new, [each for each in others if isinstance(each, Lead)])
        if wanted:
            sightings.append(new)


def _is_new_trigger(new: Trigger, others: Sequence[Trigger]) -> bool:
    alike = [each.text for each in others if each.rewrite == new.rewrite]
    return len(others) < MOST_PER_PASS and len(alike) < _PER_REWRITE and new.text not in alike


def _is_new_lead(new: Lead, others: Sequence[Lead]) -> bool:
    alike = [(each.text, each.reached) for each in others if each.goal == new.goal]
    has_room = new.reached or (len(others) < MOST_LEADS and len(alike) < LEADS_PER_GOAL)
    return has_room and (new.text, new.reached) not in alike


def distinct_rewrites(sightings: Sequence[Sighting]) -> list[Trigger]:
    """The shortest example of each, and the shortest of those first."""
    triggers = [each for each in sightings if isinstance(each, Trigger)]
    by_length = sorted(triggers, key=lambda each: len(each.before), reverse=True)
    return list({(each.pass_name, each.rewrite): each for each in by_length}.values())[::-1]
