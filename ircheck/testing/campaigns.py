"""What the `ircheck_fuzz` fixture gives: a seeded campaign, or this worker's slice of it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from ircheck.campaign.catalog import Catalog, PassLike, TargetLike
from ircheck.campaign.config import read_config
from ircheck.campaign.known import read_known
from ircheck.campaign.lab import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.loop import Campaign, new_summary
from ircheck.campaign.render import finding_text
from ircheck.campaign.settings import Settings, choose_profile
from ircheck.campaign.steering import fitted
from ircheck.generators import Profile
from ircheck.ir.errors import InputError
from ircheck.testing.reporting import SKIP_REASON, SUMMARIES
from ircheck.testing.session import out_folder

DEFAULT_PROGRAMS = 500


class Fuzzer:
    def __init__(self, item: pytest.Item, seed: int, shard: tuple[int, int], workers: int) -> None:
        self._item = item
        self._seed = seed
        self._shard = shard
        self._workers = workers

    def __call__(
        self,
        passes: Sequence[PassLike] = (),
        target: TargetLike | None = None,
        *,
        programs: int | None = None,
        time: float | None = None,
        seed: int | None = None,
        profile: str | Profile | None = None,
        timeout: float | None = None,
        known: str | Path | Sequence[str | Path] | None = None,
        originals: str | Path | None = None,
        strict: bool = False,
        validate: bool = False,
    ) -> None:
        """Fails the test on a new finding. pytest's options beat these, and these beat `[tool.ircheck]`."""
        given = {"seed": seed, "profile": profile, "timeout": timeout, "known": known}
        given |= {"originals": originals, "strict": strict, "validate": validate}
        try:
            campaign = self._campaign(passes, target, self._settle(programs, time, given))
            summary = campaign.run()
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self._item.stash.setdefault(SUMMARIES, []).append(summary)
        if not summary.finished:
            raise KeyboardInterrupt
        if new := [finding_text(each) for each in summary.new_findings]:
            pytest.fail("\n\n".join(new), pytrace=False)
        if reason := summary.nothing_shown():
            if self._shard[1] == 1:
                pytest.fail(f"nothing was shown: {reason}", pytrace=False)
            # One slice proves little either way: the controller judges them together.
            self._item.stash[SKIP_REASON] = f"in this slice, {reason}"

    def _settle(self, programs: int | None, time: float | None, given: dict[str, Any]) -> dict[str, Any]:
        config = self._item.config
        chosen = read_config(config.rootpath)
        flags = {name: config.getoption(f"ircheck_{name}") for name in ("programs", "time", "seed")}
        for layer in ({"programs": programs, "time": time, **given}, flags):
            for name in ("programs", "time", "timeout"):
                if layer.get(name) is not None and not layer[name] > 0:
                    raise InputError(f"{name} must be positive, got {layer[name]}")
            # A count and a time are one choice: how long to run.
            if layer["programs"] or layer["time"]:
                chosen |= {"programs": None, "time": None}
            chosen |= {name: value for name, value in layer.items() if value is not None}
        return chosen

    def _campaign(
        self, passes: Sequence[PassLike], target: TargetLike | None, chosen: dict[str, Any]
    ) -> Campaign:
        if "relay_python" in chosen:
            os.environ.setdefault("IRCHECK_RELAY_PYTHON", str(chosen["relay_python"]))
        catalog = Catalog()
        pass_names, target_name = catalog.choose(passes, target)
        shape = [chosen.get(name) for name in ("size", "features", "operators", "dtypes")]
        time = chosen.get("time")
        settings = Settings(
            seed=chosen.get("seed", self._seed),
            programs=chosen.get("programs") or (None if time else DEFAULT_PROGRAMS),
            seconds=time and time * self._workers / self._shard[1],
            shard=self._shard,
            passes=pass_names,
            target=target_name,
            profile=choose_profile(chosen.get("profile", "default"), *shape),
            limits=Limits(timeout=chosen.get("timeout", DEFAULT_TIMEOUT)),
            validate=chosen["validate"],
            strict=chosen["strict"],
            originals=str(chosen["originals"]) if "originals" in chosen else None,
        )
        files = chosen.get("known", ())
        known = read_known(map(Path, [files] if isinstance(files, str | Path) else files))
        settings = fitted(settings, catalog, known)
        folder = out_folder(self._item.config)
        return Campaign(settings, catalog, new_summary(settings), folder, known, saves_summary=False)
