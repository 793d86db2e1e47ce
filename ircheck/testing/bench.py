"""The sandbox that the examples of one `@given` test share, and the error that carries a failure out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ircheck.campaign.catalog import Catalog, PassLike, TargetLike, listed
from ircheck.campaign.failure import Failure
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.render import answers_text
from ircheck.campaign.store import new_name
from ircheck.campaign.summary import Summary
from ircheck.campaign.triage import triage


@dataclass(frozen=True, slots=True, eq=False)
class Bench:
    subjects: tuple[object, ...]
    lab: Lab
    passes: tuple[str, ...]
    target: str | None


class Unsound(AssertionError):
    def __init__(self, failure: Failure, lab: Lab, limits: Limits) -> None:
        answers = f"\n{answers_text(failure.answers)}" if failure.answers else ""
        super().__init__(f"{failure.symptom}: {failure.message}{answers}")
        self.failure, self._lab, self._limits = failure, lab, limits

    def summarize(self, origin: str) -> Summary:
        """Reduces the failure, and gives a summary with it as the one finding."""
        summary = Summary(new_name(), [], finished=True)
        with self._lab:
            triage(summary.findings, self._lab, self.failure, self._limits, origin)
        return summary


_current: list[Bench] = []
# Whether each example that Hypothesis has given the running test showed anything.
showings: Counter[bool] = Counter()


def bench_for(passes: Sequence[PassLike], target: TargetLike | None) -> Bench:
    """A sandbox holds the code as it was when it started, so it lasts only for one test and its subjects."""
    subjects = (*listed(passes), target)
    if not _current or _current[0].subjects != subjects:
        close_all()
        catalog = Catalog()
        _current.append(Bench(subjects, Lab(catalog), *catalog.choose(passes, target)))
    return _current[0]


def close_all() -> None:
    while _current:
        _current.pop().lab.sandbox.close()
