"""Runs a campaign: tallies each program, triages each failure, and saves as it goes."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.findings.finding import Finding
from ircheck.campaign.findings.known import Known, mark_known
from ircheck.campaign.findings.triage import Triage
from ircheck.campaign.pool import CutOff, run_trials
from ircheck.campaign.settings import Settings
from ircheck.campaign.store import new_name, save_all, save_finding, save_summary
from ircheck.campaign.summary import Summary
from ircheck.generators import Program
from ircheck.oracles.activity import ACTIVITY_FEATURES, accepted_pairs

_SAVE_EVERY = 5.0
# The timeline is sampled this often at first, and then at this share of the time so far.
_FIRST_SAMPLES, _SAMPLE_SHARE = 0.5, 0.01
# When its time is up, a campaign has one timeout and this many seconds more for what is under way.
_GRACE = 3.0
# A campaign with a time is hurried while reducing has taken more than these seconds and this share.
_REDUCING_SECONDS, _REDUCING_SHARE = 5.0, 0.25
# A whole compiler fails often, mostly in reported ways. Each of those gets a small share of the planned time.
_COMPILERS_SHARE, _PATIENCE_SHARE = 0.1, 0.02
_EXAMPLES = "reduce new examples"


def new_summary(settings: Settings, kind: str = "campaign") -> Summary:
    summary = Summary(new_name(kind), [settings.to_json()])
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
    lab: Lab
    summary: Summary
    folder: Path
    known: Sequence[Known] = ()
    originals: Sequence[Program] = ()
    on_progress: Callable[[Summary], None] = lambda summary: None
    saves_summary: bool = True

    def run(self, jobs: int = 1) -> Summary:
        """After Ctrl-C it returns too, with a summary that is not `finished`."""
        summary = self.summary
        workers = [Lab(self.lab.catalog, self.lab.mutant, self.originals) for _ in range(jobs)]
        labs = [self.lab, *workers]
        cpu_offset = summary.cpu_seconds - time.process_time()
        began = time.monotonic() - summary.seconds

        def update_clocks() -> None:
            summary.seconds = time.monotonic() - began
            summary.cpu_seconds = cpu_offset + time.process_time() + sum(x.sandbox.cpu_seconds for x in labs)

        with ExitStack() as stack, suppress(KeyboardInterrupt):
            for lab in labs:
                stack.enter_context(lab)
            mark_known(summary.findings, self.known)
            if self.saves_summary:
                save_all(self.folder, summary)
            self._trials(workers, began, update_clocks)
            summary.finished = True
        update_clocks()
        summary.timeline.append((summary.seconds, summary.programs, summary.failures))
        if self.saves_summary:
            save_summary(self.folder, summary)
        return summary

    def _trials(self, workers: Sequence[Lab], began: float, update_clocks: Callable[[], None]) -> None:
        settings, summary = self.settings, self.summary
        end, saved = began + (settings.seconds or float("inf")), summary.seconds
        for lab in (self.lab, *workers) if settings.seconds else ():
            lab.sandbox.deadline = end + settings.limits.timeout + _GRACE
        indices = itertools.takewhile(lambda _: time.monotonic() < end, settings.indices(summary.programs))
        try:
            for index, examination in run_trials(workers, settings, indices, summary.sightings):
                update_clocks()
                finding = examination.failure and self._triage(examination.failure, index)
                if finding and finding.standing == "compiler":
                    examination.tally.unjudge("the compiler fails without your pass")
                summary.tally.add_tables(examination.tally.tables)
                summary.tally.add("programs", "all")
                self._sample()
                if self.saves_summary and (
                    summary.seconds > saved + _SAVE_EVERY or (finding and finding.count == 1)
                ):
                    saved = summary.seconds
                    save_summary(self.folder, summary)
                self.on_progress(summary)
                if settings.first and summary.new_findings:
                    return
        except CutOff as cut:
            summary.tally.add("workers", "cut_off", cut.programs)
            summary.tally.mark("stalled", *cut.stalled)

    def _triage(self, failure: Failure, index: int) -> Finding:
        summary, lab = self.summary, self.lab
        allowed, patience = self._reducing_seconds()
        triage = Triage(summary.findings, lab, self.settings.limits, self.known, patience)
        origin = f"From program {index} of seed {self.settings.seed}."
        for_examples = summary.tally.get("seconds", _EXAMPLES)
        hurried = for_examples + summary.tally.get("seconds", "reduce") > allowed
        # Failures that are old news must not use up the time for the example of something new.
        spare = for_examples < allowed
        start = lab.cpu_seconds
        examples = [each.example for each in summary.findings]
        try:
            finding = triage.take(failure, origin, hurried, spare)
        except KeyboardInterrupt:
            # It is reported as it is. Its program is not counted, so a resumed campaign takes it up again.
            lab.sandbox.close()
            self._keep(triage.as_it_is(failure, origin), index)
            raise
        spent = lab.cpu_seconds - start
        shown = not any(finding.example is each for each in examples)
        news = shown and finding.reductions and not (finding.known or finding.reported_as)
        summary.tally.add("seconds", _EXAMPLES if news else "reduce", spent)
        if shown:
            self._keep(finding, index)
        return finding

    def _reducing_seconds(self) -> tuple[float, float]:
        """For all failures so far, and for one that can wait."""
        settings, spent = self.settings, self.summary.cpu_seconds
        if not settings.seconds:
            return math.inf, math.inf
        if settings.passes or not (settings.target and self.lab.card("target", settings.target).format):
            return _REDUCING_SECONDS + _REDUCING_SHARE * spent, math.inf
        return _REDUCING_SECONDS + _COMPILERS_SHARE * spent, max(_PATIENCE_SHARE * settings.seconds, 1.0)

    def _keep(self, finding: Finding, index: int) -> None:
        if finding.program_number is None:
            finding.program_number, finding.seconds = index, self.summary.seconds
        save_finding(self.folder, finding)

    def _sample(self) -> None:
        summary = self.summary
        last = summary.timeline[-1][0] if summary.timeline else 0.0
        if summary.seconds >= last + max(_FIRST_SAMPLES, last * _SAMPLE_SHARE):
            summary.timeline.append((summary.seconds, summary.programs, summary.failures))
