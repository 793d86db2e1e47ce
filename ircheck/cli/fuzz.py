"""`ircheck fuzz` and `ircheck report`."""

from __future__ import annotations

import re
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option

if TYPE_CHECKING:
    from ircheck.campaign.summary import Summary

Out = Annotated[Path, option("Where the report and the findings go. Default: reports.", "DIR")]
Known = Annotated[
    list[Path] | None, typer.Option(help="A known-findings file: only other findings fail.", metavar="FILE")
]


def fuzz(
    context: typer.Context,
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
        typer.Option("--from", help="Mutate this file, or the .rly files in this folder.", metavar="DIR"),
    ] = None,
    profile: options.ProfileName = "default",
    size: options.Size = None,
    features: options.Features = None,
    operators: options.Operators = None,
    dtypes: options.Dtypes = None,
    mutant: Annotated[str | None, option("Plant this bug first; see `mutants --list`.", "NAME")] = None,
    start: Annotated[int, option("The number of the first program.", "N", 0)] = 0,
    shard: Annotated[str, option("Take the Ith of N equal shares of the programs, from 1.", "I/N")] = "1/1",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with this campaign, if it was stopped.")
    ] = False,
    validate: options.Validate = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also report differences on what the target leaves undefined.")
    ] = False,
    timeout: options.Timeout = None,
    known: Known = None,
    out: Out = Path("reports"),
    json: options.Json = False,
) -> None:
    """Runs a campaign on generated programs.

    By default it tests our own engines and passes. With --passes or --target it tests those alone.
    """
    from ircheck.campaign.known import read_known
    from ircheck.campaign.lab import DEFAULT_TIMEOUT, Limits
    from ircheck.campaign.loop import Campaign, new_summary
    from ircheck.campaign.resume import stopped_campaign
    from ircheck.campaign.settings import Settings, random_seed, time_limit
    from ircheck.campaign.steering import fitted
    from ircheck.cli.progress import live_progress

    # A count and a time are one choice, so giving either sets aside both of `[tool.ircheck]`.
    if given := {name for name in ("time", "programs") if _on_command_line(context, name)}:
        time, programs = time if "time" in given else None, programs if "programs" in given else None
    catalog, chosen_passes, chosen_target = options.choose(passes, target, pass_command, timeout)
    shaped = options.shaped_profile(profile, size, features, operators, dtypes)
    settings = Settings(
        seed=random_seed() if seed is None else seed,
        programs=programs,
        seconds=time_limit(time, programs),
        start=start,
        shard=_shard(shard),
        passes=chosen_passes,
        target=chosen_target,
        profile=shaped,
        limits=Limits(timeout=timeout or DEFAULT_TIMEOUT),
        mutant=mutant,
        validate=validate,
        strict=strict,
        originals=str(originals) if originals else None,
    )
    old_findings = read_known(known)
    settings = fitted(settings, catalog, old_findings)
    summary = new_summary(settings)
    if resume:
        settings, summary = stopped_campaign(out, settings, any_seed=seed is None) or (settings, summary)
    signal.signal(signal.SIGTERM, _stop)
    with live_progress(settings) as on_progress:
        Campaign(settings, catalog, summary, out, old_findings, on_progress).run(options.workers(jobs))
    _conclude(summary, out, json)


def report(
    places: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders that campaigns wrote.")],
    known: Known = None,
    out: Out = Path("reports"),
    json: options.Json = False,
) -> None:
    """Merges campaigns into one page."""
    from ircheck.campaign.known import mark_known, read_known
    from ircheck.campaign.store import campaign_files, new_name, read_summary, save_all
    from ircheck.campaign.summary import merge

    merged = merge(new_name("merged"), [read_summary(file) for file in campaign_files(places)])
    if known:
        mark_known(merged.findings, read_known(known))
    save_all(out, merged)
    _conclude(merged, out, json)


def _on_command_line(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _stop(*_: object) -> None:
    """CI systems end a job with SIGTERM: save and report, as for Ctrl-C. `timeout` sends it twice."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch("([0-9]+)/([0-9]+)", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise typer.BadParameter(f"it must be I/N with I from 1 to N, got {text}", param_hint="--shard")
    return int(parts[1]) - 1, int(parts[2])


def _conclude(summary: Summary, out: Path, json: bool) -> None:
    from ircheck.campaign.render import findings_text, summary_text
    from ircheck.campaign.report import save_page

    if json:
        options.print_json(summary.to_json() | {"report": str(save_page(out, summary))})
    else:
        print(findings_text(summary.findings) + summary_text(summary))
        print(f"{'report':<14}{save_page(out, summary)}")
    sys.exit(summary.status())
