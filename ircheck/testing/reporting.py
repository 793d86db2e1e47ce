"""Turns what a test found into a short pytest report, and a session's summaries into one page."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from ircheck.campaign.render import finding_text, summary_text
from ircheck.campaign.report import save_page
from ircheck.campaign.store import new_name, save_all, save_finding
from ircheck.campaign.summary import Summary, merge
from ircheck.ir.errors import InputError
from ircheck.testing import bench
from ircheck.testing.session import SUMMARIES_ATTRIBUTE, out_folder

SUMMARIES = pytest.StashKey[list[Summary]]()
# Skipping at once would leave out the rest of the test, which may hold another campaign.
SKIP_REASON = pytest.StashKey[str]()


def complete_report(item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
    summaries = item.stash.get(SUMMARIES, [])
    error = call.excinfo and call.excinfo.value
    try:
        # Only now has Hypothesis finished shrinking, so only now is the failure worth reducing.
        if report.failed and (unsound := _unsound_in(error)):
            summary = unsound.summarize(f"Reduced from a failure of {item.nodeid}.")
            # If it cannot be saved, the end of the session says so.
            with suppress(InputError):
                save_finding(out_folder(item.config), summary.findings[0])
            others = [] if unsound is error else [report.longreprtext]
            report.longrepr = "\n\n".join([*others, finding_text(summary.findings[0])])
            summaries = [*summaries, summary]
        elif report.passed and (reason := _skip_reason(item)):
            report.outcome = "skipped"
            report.longrepr = (str(item.path), (item.location[1] or 0) + 1, reason)
    finally:
        bench.close_all()
        bench.showings.clear()
    test = re.sub(r"slice\d+-?", "", item.nodeid).removesuffix("[]")
    stored = [(f"{test} #{at}" if at else test, each.to_json()) for at, each in enumerate(summaries)]
    if stored:
        setattr(report, SUMMARIES_ATTRIBUTE, stored)


def _unsound_in(error: BaseException | None) -> bench.Unsound | None:
    """Hypothesis raises a group if a test also fails in another way, such as by missing its deadline."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(_unsound_in, error.exceptions)), None)
    return error if isinstance(error, bench.Unsound) else None


def _skip_reason(item: pytest.Item) -> str | None:
    if bench.showings and not bench.showings[True]:
        return "nothing was shown: on each example the passes changed nothing, or no input was conclusive"
    return item.stash.get(SKIP_REASON, None)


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
