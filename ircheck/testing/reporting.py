"""Turns what a test found into a short pytest report, which carries its summaries to the controller."""

import json
from contextlib import suppress

import pytest

from ircheck.campaign.findings.triage import Triage
from ircheck.campaign.report.text import finding_text
from ircheck.campaign.store import new_name, save_finding
from ircheck.campaign.summary import Summary
from ircheck.ir.errors import InputError
from ircheck.testing import sound
from ircheck.testing.stash import (
    SKIP_REASON,
    SUMMARIES,
    SUMMARIES_ATTRIBUTE,
    campaign_name,
    out_folder,
    worker_name,
)


def complete_report(item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
    summaries = item.stash.setdefault(SUMMARIES, {})
    error = call.excinfo and call.excinfo.value
    try:
        # Only now has Hypothesis finished shrinking, so only now is the failure worth reducing.
        if report.failed and (unsound := _unsound_in(error)):
            summaries[campaign_name(item)] = summary = Summary(new_name(), [], finished=True)
            with unsound.lab:
                triage = Triage(summary.findings, unsound.lab, unsound.limits)
                finding = triage.take(unsound.failure, f"Reduced from a failure of {item.nodeid}.")
            # If it cannot be saved, the end of the session says so.
            with suppress(InputError):
                save_finding(out_folder(item.config), finding)
            others = [] if unsound is error else [report.longreprtext]
            report.longrepr = "\n\n".join([*others, finding_text(finding)])
        elif report.passed and (reason := sound.too_little_judged()):
            report.outcome, report.longrepr = "failed", reason
        elif report.passed and (reason := item.stash.get(SKIP_REASON, None)):
            report.outcome = "skipped"
            report.longrepr = (str(item.path), (item.location[1] or 0) + 1, reason)
    finally:
        sound.end_test()
    if summaries:
        worker = worker_name(item.config)
        stored = [(name, worker, json.dumps(each.to_json())) for name, each in summaries.items()]
        setattr(report, SUMMARIES_ATTRIBUTE, stored)


def _unsound_in(error: BaseException | None) -> sound.Unsound | None:
    """Hypothesis raises a group if a test also fails in another way, such as by missing its deadline."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(_unsound_in, error.exceptions)), None)
    return error if isinstance(error, sound.Unsound) else None
