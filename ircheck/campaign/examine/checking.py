"""What `check` makes of one file: each way into it is replayed, and the outcomes become one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ircheck.campaign.examine.replay import Loaded, Replayed, Replayer, replay
from ircheck.ir.errors import InputError


def check_file(replayer: Replayer, path: Path, only: str | None = None) -> Replayed:
    """Each function has to be judged, on one guess at its open types at least. Raises InputError."""
    ways = replayer.load_entries(path, only)
    several = len({each.entry.name for each in ways}) > 1
    outcomes: list[tuple[Loaded, Replayed]] = []
    for loaded in ways:
        outcome = replay(loaded)
        if loaded.entry.flaw and (outcome.status != "passed" or outcome.changed_nothing):
            raise InputError(loaded.entry.flaw)
        outcomes.append((loaded, _labelled(outcome, loaded, several)))
        if outcome.failure:
            break
    judged = {loaded.entry.name for loaded, each in outcomes if each.status == "passed"}
    failed = [each for _, each in outcomes if each.failure]
    unjudged = [each for loaded, each in outcomes if loaded.entry.name not in judged]
    every = [each for _, each in outcomes]
    return replace(
        [*failed, *unjudged, *every][0],
        skipped=[reason for each in every for reason in each.skipped],
        changed_nothing=all(each.changed_nothing for each in every),
        notes=_once([note for each in every for note in each.notes] + _guesses(outcomes)),
        arguable=list({x.symptom: x for each in reversed(every) for x in each.arguable}.values()),
    )


def _labelled(outcome: Replayed, loaded: Loaded, several: bool) -> Replayed:
    entry = loaded.entry
    label = " ".join(filter(None, [f"in {entry.name}" * several, entry.guess and f"with {entry.guess}"]))
    return replace(outcome, reason=f"{outcome.reason} ({label})") if label and outcome.reason else outcome


def _guesses(outcomes: Sequence[tuple[Loaded, Replayed]]) -> list[str]:
    passed: dict[str, list[str]] = {}
    for entry in [
        loaded.entry for loaded, each in outcomes if each.status == "passed" and loaded.entry.guess
    ]:
        passed.setdefault(entry.name, []).append(entry.guess)
    return [f"{name} leaves types open, and passed with {'; with '.join(x)}" for name, x in passed.items()]


def _once(lines: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(lines))
