"""An output folder: `NAME.json` and `NAME.html` for each campaign, and case files in `findings/`.

Names are unique, so campaigns can share a folder. None is ever taken from inside a stored file.
"""

import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from ircheck.campaign.aiming.triggers import Sighting
from ircheck.campaign.findings.finding import Finding, own_file_name
from ircheck.campaign.saving import write_whole
from ircheck.campaign.schema import conform
from ircheck.campaign.settings import Settings
from ircheck.campaign.summary import FORMAT, Summary
from ircheck.campaign.tally import Tally
from ircheck.ir.errors import InputError

_Amount = Annotated[int, Field(ge=0, lt=2**62)] | Annotated[float, Field(ge=0, lt=2**62)]


class _Version(BaseModel):
    format: PositiveInt


class _Settings(BaseModel, extra="allow"):
    seed: int
    programs: PositiveInt | None = None
    shard: tuple[NonNegativeInt, PositiveInt]
    passes: list[str]
    target: str | None
    avoided: list[str]
    min_tested: PositiveInt | None = None


class _Stored(BaseModel):
    """What is read of a campaign's file. The rest of it is derived from these."""

    settings: list[_Settings]
    seconds: _Amount
    cpu_seconds: _Amount
    finished: bool
    tally: dict[str, dict[str, _Amount]]
    findings: list[Finding]
    compiler_findings: list[Finding] = []
    timeline: list[tuple[_Amount, NonNegativeInt, NonNegativeInt]]
    sightings: list[Sighting] = []
    merged_doubts: list[str] | None = None


def new_name(kind: str = "campaign") -> str:
    return f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def save_finding(folder: Path, finding: Finding) -> None:
    finding.file_name = own_file_name(finding)
    path = folder / "findings" / finding.file_name
    finding.path = str(path)
    write_whole(path, finding.example.case_file)
    if finding.script_path and finding.example.script:
        write_whole(Path(finding.script_path), finding.example.script)


def save_summary(folder: Path, summary: Summary) -> None:
    write_whole(folder / f"{summary.name}.json", json.dumps(summary.to_json(), indent=1) + "\n")


def save_all(folder: Path, summary: Summary) -> None:
    """For a summary that was made elsewhere, or earlier."""
    for finding in summary.findings:
        save_finding(folder, finding)
    save_summary(folder, summary)


def read_summary(path: Path) -> Summary:
    try:
        return summary_from_json(path.stem, json.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, InputError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot read the campaign: {error}") from None


def summary_from_json(name: str, data: Any) -> Summary:
    """Raises InputError."""
    if (version := conform(_Version, data).format) > FORMAT:
        raise InputError(f"it has format {version}, and this ircheck reads up to {FORMAT}: upgrade it")
    stored = conform(_Stored, data)
    summary = Summary(
        name,
        [each.model_dump(mode="json", exclude_unset=True) for each in stored.settings],
        stored.seconds,
        stored.cpu_seconds,
        stored.finished,
        Tally(stored.tally),
        stored.findings + stored.compiler_findings,
        stored.timeline,
        stored.sightings,
        stored.merged_doubts,
    )
    if version == 1:
        _upgrade(summary, data)
    return summary


def _upgrade(summary: Summary, data: Any) -> None:
    """Format 1 counted changed and conclusive programs apart. Those that must have been both are credited."""
    tally = summary.tally
    tally.add("programs", "judged", max(summary.programs - summary.inconclusive, 0))
    for name in summary.passes:
        tally.add("pass_rewrites", name, tally.get("pass_changes", name))
        tally.add("rewritten", name, max(tally.get("pass_changes", name) - summary.inconclusive, 0))
    for finding, stored in zip(summary.findings, data["findings"], strict=False):
        if stored.get("known") is True:
            finding.standing = "known"


def campaign_files(places: Iterable[Path]) -> list[Path]:
    """Each campaign once, even if it was copied to several folders. Merged reports are left out."""
    found: dict[str, Path] = {}
    for place in places:
        files = sorted(place.rglob("campaign-*.json")) if place.is_dir() else [place]
        if not files:
            raise InputError(f"{place}: there is no campaign in it")
        found.update({file.name: file for file in files})
    return list(found.values())


def stopped_campaign(
    folder: Path, kind: str, settings: Settings, any_seed: bool
) -> tuple[Settings, Summary] | None:
    """The newest unfinished one with these settings. They are given again, since a file never loads code."""
    for file in sorted(folder.glob(f"{kind}-*.json"), reverse=True):
        summary = read_summary(file)
        if summary.finished or len(summary.settings) != 1:
            continue
        wanted = replace(settings, seed=summary.settings[0]["seed"]) if any_seed else settings
        # A setting that is newer than the file was at its default. Such a file has only the subjects' names.
        if Settings(0, sources=settings.sources).to_json() | summary.settings[0] == wanted.to_json():
            return wanted, summary
    return None
