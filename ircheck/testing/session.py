"""The controller's side of a pytest run: a seed on the way out, and one report on the way back."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pytest

from ircheck.testing.stash import SKIPPED_INPUT, SUMMARIES_ATTRIBUTE, campaign_seed, out_folder


class Gatherer:
    """Merges the summaries that tests carry into one report."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        # Each with the name of its campaign, and of its worker.
        self._stored: list[tuple[str, str, str]] = []
        self._lines: list[str] = []
        self._skipped: Counter[object] = Counter()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["ircheck_seed"] = campaign_seed(self._config)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not hasattr(self._config, "workerinput"):
            self._stored += getattr(report, SUMMARIES_ATTRIBUTE, ())
            properties = report.user_properties if report.when == "call" else ()
            self._skipped.update(reason for name, reason in properties if name == SKIPPED_INPUT)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._stored:
            from ircheck.ir.errors import InputError

            try:
                shown = self._conclude(out_folder(self._config))
            except InputError as error:
                self._lines, shown = [f"FAILED to save the report: {error}"], False
            if not shown and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _conclude(self, folder: Path) -> bool:
        """Whether every campaign judged enough, in all of its slices together."""
        from ircheck.campaign.report import save_page
        from ircheck.campaign.report.text import findings_text, summary_text
        from ircheck.campaign.store import new_name, save_all, save_finding, summary_from_json
        from ircheck.campaign.summary import Summary, merge

        slices: defaultdict[str, list[Summary]] = defaultdict(list)
        busy: defaultdict[str, float] = defaultdict(float)
        for campaign, worker, stored in self._stored:
            summary = summary_from_json(campaign, json.loads(stored))
            summary.delay(busy[worker])
            busy[worker] = summary.seconds
            slices[campaign].append(summary)
            # Each failed test has printed a path, and its worker may be on another machine.
            for finding in summary.findings:
                save_finding(folder, finding)
        campaigns = [merge(name, parts) for name, parts in slices.items()]
        whole = merge(new_name(), campaigns)
        save_all(folder, whole)
        short = [f"FAILED {each.name}: {each.nothing_shown()}" for each in campaigns if each.status() == 3]
        others = findings_text([each for each in whole.findings if each.standing != "new"])
        self._lines = [others + summary_text(whole)] if whole.programs else []
        self._lines += [f"{'report':<14}{save_page(folder, whole)}", *short]
        return not short

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        self._lines += [
            f"{count} of the corpus' inputs skipped: {why}" for why, count in self._skipped.items()
        ]
        if self._lines:
            terminalreporter.section("ircheck")
            terminalreporter.write_line("\n".join(self._lines).encode(errors="backslashreplace").decode())
