"""Runs a campaign: tallies each program, triages each failure, and saves as it goes."""

import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.failure import Failure
from ircheck.campaign.finding import Finding
from ircheck.campaign.known import Known, mark_known
from ircheck.campaign.lab import Lab
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.pool import run_trials
from ircheck.campaign.programs import read_originals
from ircheck.campaign.settings import Settings
from ircheck.campaign.store import new_name, save_finding, save_summary
from ircheck.campaign.summary import Summary
from ircheck.campaign.triage import finding_of, triage
from ircheck.oracles.activity import ACTIVITY_FEATURES, accepted_pairs

_SAVE_EVERY = 5.0
# The timeline is sampled this often at first, and then at this share of the time so far.
_FIRST_SAMPLES, _SAMPLE_SHARE = 0.5, 0.01


def new_summary(settings: Settings) -> Summary:
    summary = Summary(new_name(), [settings.to_json()])
    # What stays at zero was missed.
    for name in ACTIVITY_FEATURES:
        summary.tally.add("features", name, 0)
    for pair in accepted_pairs(settings.profile):
        summary.tally.add("pairs", " ".join(pair), 0)
    return summary


@dataclass(slots=True)
class Campaign:
    """Goes on from `summary`. Findings are saved as they come, and so is the summary if `saves_summary`."""

    settings: Settings
    catalog: Catalog
    summary: Summary
    folder: Path
    known: Sequence[Known] = ()
    on_progress: Callable[[Summary], None] = lambda summary: None
    saves_summary: bool = True

    def run(self, jobs: int = 1) -> Summary:
        """After Ctrl-C it returns too, with a summary that is not `finished`."""
        settings, summary = self.settings, self.summary
        mutant = find_mutant(settings.mutant) if settings.mutant else None
        if settings.originals:
            read_originals(settings.originals)
        began, cpu_offset = time.monotonic() - summary.seconds, summary.cpu_seconds - time.process_time()
        deadline = began + (settings.seconds or float("inf"))
        indices = itertools.takewhile(
            lambda _: time.monotonic() < deadline, settings.indices(summary.programs)
        )
        labs = [Lab(self.catalog, mutant) for _ in range(jobs + 1)]

        def update_clocks() -> None:
            summary.seconds = time.monotonic() - began
            summary.cpu_seconds = cpu_offset + time.process_time() + sum(x.sandbox.cpu_seconds for x in labs)

        self._save()
        saved = summary.seconds
        with ExitStack() as stack, suppress(KeyboardInterrupt):
            reducing, *workers = map(stack.enter_context, labs)
            for index, examination in run_trials(workers, settings, indices):
                update_clocks()
                news = examination.failure and self._triage(reducing, examination.failure, index)
                summary.tally.add_tables(examination.tally.tables)
                summary.tally.add("programs", "all")
                self._sample()
                if news or summary.seconds > saved + _SAVE_EVERY:
                    saved = summary.seconds
                    self._save()
                self.on_progress(summary)
            summary.finished = True
        update_clocks()
        summary.timeline.append((summary.seconds, summary.programs, summary.failures))
        self._save()
        return summary

    def _triage(self, lab: Lab, failure: Failure, index: int) -> Finding | None:
        summary = self.summary
        origin = f"From program {index} of seed {self.settings.seed}."
        start = time.process_time() + lab.sandbox.cpu_seconds
        try:
            finding = triage(summary.findings, lab, failure, self.settings.limits, origin, self.known)
        except KeyboardInterrupt:
            # It is reported unreduced. Its program is not counted, so a resumed campaign takes it up again.
            lab.sandbox.close()
            if all(each.symptom != failure.symptom for each in summary.findings):
                origin = f"Program {index} of seed {self.settings.seed}, not reduced."
                summary.findings.append(finding_of(lab, failure, self.settings.limits, origin))
                self._keep(summary.findings[-1], index)
            raise
        summary.tally.add("seconds", "reduce", time.process_time() + lab.sandbox.cpu_seconds - start)
        if finding:
            self._keep(finding, index)
        return finding

    def _keep(self, finding: Finding, index: int) -> None:
        if finding.program_number is None:
            finding.program_number, finding.seconds = index, self.summary.seconds
        save_finding(self.folder, finding)

    def _sample(self) -> None:
        summary = self.summary
        last = summary.timeline[-1][0] if summary.timeline else 0.0
        if summary.seconds >= last + max(_FIRST_SAMPLES, last * _SAMPLE_SHARE):
            summary.timeline.append((summary.seconds, summary.programs, summary.failures))

    def _save(self) -> None:
        mark_known(self.summary.findings, self.known)
        if self.saves_summary:
            save_summary(self.folder, self.summary)
