"""A live line on the terminal while a campaign runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from ircheck.campaign.report.text import STANDINGS
from ircheck.campaign.settings import Settings
from ircheck.campaign.summary import Summary

_REFRESH_SECONDS = 0.2


@contextmanager
def live_progress(settings: Settings) -> Iterator[Callable[[Summary], None]]:
    """Findings are announced as they come, on a terminal or not."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    # No refresh thread and no redirection, since workers are forked meanwhile.
    bar = Progress(
        BarColumn(20),
        TextColumn("{task.description}"),
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task(f"seed {settings.seed}: starting", total=1)
    announced, refreshed = 0, 0.0

    def show(summary: Summary) -> None:
        nonlocal announced, refreshed
        for finding in summary.findings[announced:]:
            label = STANDINGS.get(finding.standing, "found")
            console.print(f"{label} {finding.signature}: {finding.path}")
        announced = len(summary.findings)
        if time.monotonic() < refreshed + _REFRESH_SECONDS:
            return
        refreshed = time.monotonic()
        by_count = summary.programs * settings.shard[1] / settings.programs if settings.programs else 0
        by_time = summary.seconds / settings.seconds if settings.seconds else 0
        line = (
            f"seed {settings.seed}: {summary.programs:,} programs in {summary.seconds:.0f} s, "
            f"{summary.inconclusive:,} inconclusive, {announced} found"
        )
        bar.update(task, completed=max(by_count, by_time), description=line, refresh=True)

    with bar:
        yield show
