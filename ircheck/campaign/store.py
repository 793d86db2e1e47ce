"""An output folder: `NAME.json` and `NAME.html` for each campaign, and case files in `findings/`.

Every file is replaced whole or not at all, and names are unique, so campaigns can share a folder.
"""

import json
import os
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from ircheck.campaign.finding import Finding
from ircheck.campaign.summary import Summary
from ircheck.ir.errors import InputError


def new_name(kind: str = "campaign") -> str:
    return f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def write_whole(path: Path, text: str, durable: bool = True) -> None:
    """A `durable` file is on the disk when this returns."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def save_finding(folder: Path, finding: Finding) -> None:
    # The name may come from another machine's file.
    path = folder / "findings" / Path(finding.file_name).name
    finding.path = str(path)
    write_whole(path, finding.example.case_file)
    if finding.script_path and finding.example.script:
        write_whole(Path(finding.script_path), finding.example.script)


def save_summary(folder: Path, summary: Summary) -> None:
    write_whole(folder / f"{summary.name}.json", json.dumps(summary.to_json(), indent=1) + "\n")


def save_all(folder: Path, summary: Summary) -> None:
    """For a summary that was made elsewhere."""
    for finding in summary.findings:
        save_finding(folder, finding)
    save_summary(folder, summary)


def read_summary(path: Path) -> Summary:
    try:
        return Summary.from_json(json.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, InputError, json.JSONDecodeError) as error:
        raise InputError(f"{path}: cannot read the campaign: {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: it is not a campaign's file ({error!r})") from None


def campaign_files(places: Iterable[Path]) -> list[Path]:
    """Each campaign once, even if it was copied to several folders. Merged reports are left out."""
    found: dict[str, Path] = {}
    for place in places:
        files = sorted(place.rglob("campaign-*.json")) if place.is_dir() else [place]
        if not files:
            raise InputError(f"{place}: there is no campaign in it")
        found.update({file.name: file for file in files})
    return list(found.values())
