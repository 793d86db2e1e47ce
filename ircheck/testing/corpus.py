"""Each case file of a corpus as one test, on every engine."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from ircheck.campaign.examine.replay import Replayer, replay
from ircheck.campaign.options import resolve
from ircheck.campaign.report.text import answers_text
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.ir.errors import InputError
from ircheck.testing.stash import SKIPPED_INPUT

_REPLAYER = pytest.StashKey[Replayer]()


class CaseFileCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield CaseFileTest.from_parent(self, name="replay")


class CaseFileTest(pytest.Item):
    def runtest(self) -> None:
        stash = self.config.stash
        if _REPLAYER not in stash:
            stash[_REPLAYER] = Replayer(Catalog())
            self.config.add_cleanup(stash[_REPLAYER].close)
        try:
            resolve(home=self.config.rootpath, campaign=False)
            outcome = replay(stash[_REPLAYER].load(self.path))
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if outcome.failure:
            answers = {
                **outcome.failure.answers,
                "replay": shlex.join(["ircheck", "check", os.path.relpath(self.path)]),
            }
            pytest.fail(f"{outcome.reason}\n{answers_text(answers)}", pytrace=False)
        if outcome.status == "inconclusive":
            pytest.fail(f"too little was judged: {outcome.reason}", pytrace=False)
        self.user_properties += [(SKIPPED_INPUT, reason) for reason in outcome.skipped]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
