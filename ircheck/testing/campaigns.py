"""What the `ircheck_fuzz` fixture gives: a seeded campaign, or this worker's slice of it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from ircheck.campaign.options import Options, resolve
from ircheck.campaign.report.text import finding_text
from ircheck.campaign.start import start_campaign
from ircheck.campaign.subjects.catalog import PassLike, TargetLike
from ircheck.ir.errors import InputError
from ircheck.testing.stash import (
    SKIP_REASON,
    SUMMARIES,
    campaign_name,
    campaign_seed,
    out_folder,
    worker_count,
)

DEFAULT_PROGRAMS = 500
_LEAST_SECONDS = 0.05
# The seconds that this worker has given to each campaign.
_SPENT = pytest.StashKey[defaultdict[str, float]]()


class Fuzzer:
    def __init__(self, item: pytest.Item, slice_: tuple[int, int]) -> None:
        self._item = item
        self._slice = slice_

    def __call__(
        self, passes: Sequence[PassLike] = (), target: TargetLike | None = None, **more: Any
    ) -> None:
        """Fails the test on a new finding. It takes each option of `ircheck fuzz`, with `_` for `-`.

        pytest's options beat these, and these beat `[tool.ircheck]`.
        """
        item, config, name = self._item, self._item.config, campaign_name(self._item)
        spent = config.stash.setdefault(_SPENT, defaultdict(float))
        flags = {key: config.getoption(f"ircheck_{key}") for key in ("programs", "time", "seed", "out")}
        given = {"passes": None if passes in ((), []) else passes, "target": target, **more}
        try:
            options = resolve(given, flags, home=config.rootpath)
            if "time" in options and (left := options["time"] - spent[name]) < _LEAST_SECONDS < spent[name]:
                item.stash[SKIP_REASON] = "other slices have had this worker's time"
                return
            any_seed = "seed" not in options
            self._fit(options, left if "time" in options else 0)
            campaign = start_campaign(options, any_seed, kind="slice")
            # The session's own file holds them all, so a slice needs one only to be resumed.
            campaign.saves_summary = options.get("resume", False)
            summary = campaign.run(more.get("jobs") or 1)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        spent[name] += summary.seconds
        item.stash.setdefault(SUMMARIES, {})[name] = summary
        if not summary.finished:
            raise KeyboardInterrupt
        if new := [finding_text(each) for each in summary.new_findings]:
            pytest.fail("\n\n".join(new).encode(errors="backslashreplace").decode(), pytrace=False)
        if reason := summary.nothing_shown():
            if self._slice[1] == 1:
                pytest.fail(f"too little was judged: {reason}", pytrace=False)
            # One slice proves little either way: the controller judges them together.
            item.stash[SKIP_REASON] = f"in this slice, {reason}"

    def _fit(self, options: Options, seconds_left: float) -> None:
        """However xdist deals the slices, no worker takes longer than the campaign's time."""
        config, (slice_, slices) = self._item.config, self._slice
        mine, shards = map(int, options.get("shard", "1/1").split("/"))
        options["shard"] = f"{mine + slice_ * shards}/{shards * slices}"
        options.setdefault("seed", campaign_seed(config))
        options["out"] = Path(os.path.relpath(options["out"])) if "out" in options else out_folder(config)
        if "time" in options:
            options["time"] = min(options["time"] * worker_count(config) / slices, seconds_left)
        else:
            options.setdefault("programs", DEFAULT_PROGRAMS)
