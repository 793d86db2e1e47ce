"""`ircheck fuzz` and `ircheck report`."""

from __future__ import annotations

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option

if TYPE_CHECKING:
    from ircheck.campaign.summary import Summary

Out = Annotated[Path | None, option("Where the report and the findings go. Default: reports.", "DIR")]
Details = Annotated[bool, typer.Option("--details", help="Also print what the programs were made of.")]
Known = Annotated[
    list[Path] | None, typer.Option(help="A known-findings file: only other findings fail.", metavar="FILE")
]


def fuzz(
    time: Annotated[
        float | None, option("Seconds to run. Default: 60, unless --programs.", "S", 0.01)
    ] = None,
    programs: Annotated[int | None, option("How many programs to check.", "N", 1)] = None,
    seed: Annotated[int | None, option("Decides every program. Default: a random one.", "N")] = None,
    jobs: options.Jobs = None,
    passes: options.Passes = None,
    pass_command: options.PassCommand = None,
    target: options.TargetName = None,
    relay_python: options.RelayPython = None,
    originals: Annotated[
        Path | None,
        typer.Option("--from", help="Vary this file, or the .rly files in this folder.", metavar="DIR"),
    ] = None,
    chain: Annotated[
        list[str] | None, option("Operators that your pass looks for, each feeding the next.", "A,B")
    ] = None,
    profile: options.ProfileName = None,
    size: options.Size = None,
    features: options.Features = None,
    operators: options.Operators = None,
    dtypes: options.Dtypes = None,
    mutant: Annotated[str | None, option("Plant these bugs first; see `mutants --list`.", "A,B")] = None,
    start: Annotated[int | None, option("The number of the first program.", "N", 0)] = None,
    shard: Annotated[str | None, option("Take the Ith of N equal shares of the programs.", "I/N")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with this campaign, if it was stopped.")
    ] = False,
    validate: options.Validate = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also report differences on what the target leaves undefined.")
    ] = False,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first new finding.")] = False,
    min_tested: Annotated[
        int | None, option("Programs to rewrite and compare, to pass. Default: 100, or a tenth.", "N", 1)
    ] = None,
    timeout: options.Timeout = None,
    known: Known = None,
    out: Out = None,
    details: Details = False,
    json: options.Json = False,
) -> None:
    """Looks for bugs with random programs: a campaign.

    By default it tests our own engines and passes. With --passes or --target it tests those alone.
    """
    given = {key: value for key, value in locals().items() if key not in ("json", "details")}
    from ircheck.campaign.start import start_campaign
    from ircheck.cli.progress import live_progress

    chosen = options.resolved(campaign=True, **given)
    campaign = start_campaign(chosen)
    signal.signal(signal.SIGTERM, _stop)
    with live_progress(campaign.settings) as campaign.on_progress:
        summary = campaign.run(options.workers(chosen.get("jobs")))
    _conclude(summary, campaign.folder, json, details)


def report(
    places: Annotated[list[Path], typer.Argument(metavar="DIR", help="Folders that campaigns wrote.")],
    known: Known = None,
    out: Out = None,
    details: Details = False,
    json: options.Json = False,
) -> None:
    """Merges several campaigns into one report."""
    from ircheck.campaign.findings.known import mark_known, read_known
    from ircheck.campaign.store import campaign_files, new_name, read_summary, save_all
    from ircheck.campaign.summary import merge

    summaries, entries = list(map(read_summary, campaign_files(places))), read_known(known or ())
    for each in summaries if known else ():
        mark_known(each.findings, entries)
    merged = merge(new_name("merged"), summaries, whole=True)
    save_all(out := out or Path("reports"), merged)
    _conclude(merged, out, json, details)


def _stop(*_: object) -> None:
    """CI systems end a job with SIGTERM: save and report, as for Ctrl-C. `timeout` sends it twice."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _conclude(summary: Summary, out: Path, json: bool, details: bool) -> None:
    from ircheck.campaign.report import save_page
    from ircheck.campaign.report.text import findings_text, summary_text

    if json:
        options.print_json(summary.to_json() | {"report": str(save_page(out, summary))})
    else:
        print(findings_text(summary.findings) + summary_text(summary, details))
        print(f"{'report':<14}{save_page(out, summary)}")
    sys.exit(summary.status())
