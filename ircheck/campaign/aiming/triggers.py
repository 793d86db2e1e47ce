"""Small programs that a pass was seen to rewrite, and which of them a later program may build on."""

from dataclasses import dataclass

from ircheck.campaign.settings import Settings

# A few for each rewrite, since one may be hard to vary; and an end to them, for a pass that takes anything.
_PER_REWRITE, MOST_PER_PASS = 3, 150
_LEAST_LAG, _LAG_SHARE, _MOST_LAG = 4, 1 / 8, 1_000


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


def usable_from(index: int, settings: Settings) -> int:
    """What a program finds is held back for a while, so that workers need not wait for one another.

    That makes each program a function of its number, however many of them there are.
    """
    shards = settings.shard[1]
    return index + shards * min(_LEAST_LAG + int((index - settings.start) // shards * _LAG_SHARE), _MOST_LAG)


def add_triggers(triggers: list[Trigger], found: list[Trigger]) -> None:
    for new in found:
        others = [each for each in triggers if each.pass_name == new.pass_name]
        alike = [each.text for each in others if each.rewrite == new.rewrite]
        if len(others) < MOST_PER_PASS and len(alike) < _PER_REWRITE and new.text not in alike:
            triggers.append(new)


def distinct_rewrites(triggers: list[Trigger]) -> list[Trigger]:
    """The shortest example of each, and the shortest of those first."""
    by_length = sorted(triggers, key=lambda each: len(each.before), reverse=True)
    return list({(each.pass_name, each.rewrite): each for each in by_length}.values())[::-1]
