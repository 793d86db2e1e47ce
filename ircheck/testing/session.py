"""What the workers of one pytest run share: a seed on the way out, and one report on the way back."""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import pytest

# Reports cross to the controller with all their attributes, so summaries need no shared disk.
SUMMARIES_ATTRIBUTE = "ircheck_summaries"
_SEED = pytest.StashKey[int]()


def worker_count(config: pytest.Config) -> int:
    return int(getattr(config, "workerinput", {}).get("workercount", 1))


def campaign_seed(config: pytest.Config) -> int:
    """For campaigns that are given none: random, but the same on every worker."""
    given = getattr(config, "workerinput", {}).get("ircheck_seed")
    return config.stash.setdefault(_SEED, int.from_bytes(os.urandom(3)) if given is None else given)


def out_folder(config: pytest.Config) -> Path:
    from ircheck.campaign.config import read_config

    chosen = config.getoption("ircheck_out") or read_config(config.rootpath).get("out")
    return Path(os.path.relpath(chosen or config.rootpath / "reports"))


class Gatherer:
    """Merges the summaries that tests carry into one report."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        # By campaign: the slices of one go together.
        self._stored: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._lines: list[str] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["ircheck_seed"] = campaign_seed(self._config)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not hasattr(self._config, "workerinput"):
            for campaign, summary in getattr(report, SUMMARIES_ATTRIBUTE, ()):
                self._stored[campaign].append(summary)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._stored:
            from ircheck.ir.errors import InputError
            from ircheck.testing.reporting import conclude

            try:
                self._lines, shown = conclude(self._stored, out_folder(self._config))
            except InputError as error:
                self._lines, shown = [f"FAILED to save the report: {error}"], False
            if not shown and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.section("ircheck")
            terminalreporter.write_line("\n".join(self._lines))
