"""Turns what a test found into a short pytest report, and a session's summaries into one page."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from ircheck.campaign.render import finding_text, summary_text
from ircheck.campaign.report import save_page
from ircheck.campaign.store import new_name, save_all, save_finding
from ircheck.campaign.summary import Summary, merge
from ircheck.testing import bench
from ircheck.testing.session import SUMMARIES_ATTRIBUTE, out_folder

SUMMARIES = pytest.StashKey[list[Summary]]()


def complete_report(item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
    summaries = item.stash.get(SUMMARIES, [])
    error = call.excinfo and call.excinfo.value
    try:
        # Only now has Hypothesis finished shrinking, so only now is the failure worth reducing.
        if isinstance(error, bench.Unsound) and report.failed:
            summary = error.summarize(f"Reduced from a failure of {item.nodeid}.")
            save_finding(out_folder(item.config), summary.findings[0])
            report.longrepr = finding_text(summary.findings[0])
            summaries = [*summaries, summary]
    finally:
        bench.close_all()
    test = re.sub(r"slice\d+-?", "", item.nodeid).removesuffix("[]")
    stored = [(f"{test} #{at}" if at else test, each.to_json()) for at, each in enumerate(summaries)]
    if stored:
        setattr(report, SUMMARIES_ATTRIBUTE, stored)


def conclude(stored: Mapping[str, Sequence[dict[str, Any]]], folder: Path) -> tuple[list[str], bool]:
    """The lines to print, and whether every campaign showed something."""
    sliced = {test: [Summary.from_json(each) for each in slices] for test, slices in stored.items()}
    # Each failed test has printed a path, and its worker may be on another machine.
    for finding in [x for slices in sliced.values() for each in slices for x in each.findings]:
        save_finding(folder, finding)
    campaigns = {test: merge(test, slices) for test, slices in sliced.items()}
    whole = merge(new_name(), list(campaigns.values()))
    save_all(folder, whole)
    empty = [
        f"FAILED {test}: {each.nothing_shown()}" for test, each in campaigns.items() if each.status() == 3
    ]
    lines = [summary_text(whole)] if whole.programs else []
    return [*lines, f"{'report':<14}{save_page(folder, whole)}", *empty], not empty
