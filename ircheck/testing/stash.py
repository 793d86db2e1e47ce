"""What a test, its worker and the controller tell one another. It imports nothing heavy."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ircheck.campaign.summary import Summary

# Reports cross to the controller with all their attributes, so summaries need no shared disk.
SUMMARIES_ATTRIBUTE = "ircheck_summaries"
# The user property of a corpus test, for each input that it could not judge.
SKIPPED_INPUT = "ircheck_skipped_input"
SUMMARIES: pytest.StashKey[dict[str, Summary]] = pytest.StashKey()
# Skipping at once would leave out the rest of the test, which may hold another campaign.
SKIP_REASON = pytest.StashKey[str]()
_SEED = pytest.StashKey[int]()


def worker_count(config: pytest.Config) -> int:
    return int(getattr(config, "workerinput", {}).get("workercount", 1))


def worker_name(config: pytest.Config) -> str:
    return str(getattr(config, "workerinput", {}).get("workerid", ""))


def campaign_seed(config: pytest.Config) -> int:
    """For campaigns that are given none: random, but the same on every worker."""
    given = getattr(config, "workerinput", {}).get("ircheck_seed")
    return config.stash.setdefault(_SEED, int.from_bytes(os.urandom(3)) if given is None else given)


def slice_id(at: int) -> str:
    return f"slice{at + 1}"


def campaign_name(item: pytest.Item) -> str:
    """Of the next campaign in this test. Its slices share it."""
    test = item.nodeid
    if slice_ := getattr(getattr(item, "callspec", None), "params", {}).get("ircheck_fuzz"):
        label = slice_id(slice_[0])
        test = re.sub(rf"\[{label}\]|(?<=\[){label}-|-{label}(?=[-\]])", "", test, count=1)
    return f"{test} #{at}" if (at := len(item.stash.get(SUMMARIES, ()))) else test


def out_folder(config: pytest.Config) -> Path:
    from ircheck.campaign.options import read_config

    chosen = config.getoption("ircheck_out") or read_config(config.rootpath).get("out")
    return Path(os.path.relpath(chosen or config.rootpath / "reports"))
