"""Finds a campaign that was stopped, to go on with it."""

from dataclasses import replace
from pathlib import Path

from ircheck.campaign.settings import Settings
from ircheck.campaign.store import read_summary
from ircheck.campaign.summary import Summary


def stopped_campaign(folder: Path, settings: Settings, any_seed: bool) -> tuple[Settings, Summary] | None:
    """The newest unfinished one with these settings. They are given again, since a file never loads code."""
    for file in sorted(folder.glob("campaign-*.json"), reverse=True):
        summary = read_summary(file)
        if summary.finished or len(summary.settings) != 1:
            continue
        wanted = replace(settings, seed=summary.settings[0]["seed"]) if any_seed else settings
        if summary.settings == [wanted.to_json()]:
            return wanted, summary
    return None
