"""Names the part of a tool that breaks a user's own model."""

from dataclasses import replace
from pathlib import Path

from ircheck.campaign.examine.files import cutting_format
from ircheck.campaign.examine.replay import Replayed, Replayer
from ircheck.campaign.findings.minimize import Minimizer


def blamed(replayer: Replayer, path: Path, outcome: Replayed) -> Replayed:
    """The outcome, with the guilty pass and rule in its reason, and a note on how to switch that off."""
    failure = outcome.failure
    if not (failure and failure.suspect.route.written and (format_ := cutting_format(path))):
        return outcome
    loaded = replayer.load(path)
    minimizer = Minimizer(loaded.lab, failure, loaded.limits)
    minimizer.narrow()
    failure = minimizer.failure
    advice = failure.switch and format_.how_to_switch_off(failure.suspect.name, failure.switch)
    notes = [*outcome.notes, f"to switch {failure.switch} off: {advice}"] if advice else outcome.notes
    return replace(outcome, reason=f"{failure.symptom}: {failure.message}", failure=failure, notes=notes)
