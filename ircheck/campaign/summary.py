"""What a campaign has done so far, and whether that is enough to pass."""

import copy
import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ircheck.campaign.aiming.lines import lines_never_run
from ircheck.campaign.aiming.triggers import Sighting, distinct_rewrites
from ircheck.campaign.findings.finding import Finding
from ircheck.campaign.findings.grouping import merge_into
from ircheck.campaign.tally import Tally
from ircheck.campaign.verdict import Status, exit_status, needed_if_stopped, shortfall

FORMAT = 2
_VERDICTS = ("proved", "bounded", "counterexample", "unknown")
_LISTED_SHARDS = 20
_OR_FEWER = "--min-tested sets the number"


@dataclass(slots=True)
class Summary:
    """`timeline` samples (seconds, programs, failures). `settings` has an entry for each merged campaign."""

    name: str
    settings: list[dict[str, Any]]
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    finished: bool = False
    tally: Tally = field(default_factory=Tally)
    findings: list[Finding] = field(default_factory=list)
    timeline: list[tuple[float, int, int]] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    # Of merged campaigns: each subject was judged on its own programs, which the sums no longer tell apart.
    merged_doubts: list[str] | None = None

    @property
    def programs(self) -> int:
        return int(self.tally.get("programs", "all"))

    @property
    def inconclusive(self) -> int:
        return int(self.tally.get("programs", "inconclusive"))

    @property
    def failures(self) -> int:
        return sum(finding.count for finding in self.findings)

    @property
    def new_findings(self) -> list[Finding]:
        return [each for each in self.findings if each.standing == "new" and not each.arguable]

    @property
    def passes(self) -> list[str]:
        return list(dict.fromkeys(name for settings in self.settings for name in settings["passes"]))

    def per_program(self, name: str) -> float:
        return self.tally.get("programs", name) / max(self.programs, 1)

    def delay(self, seconds: float) -> None:
        """As if it had started that much later."""
        self.seconds += seconds
        self.timeline = [(at + seconds, programs, failures) for at, programs, failures in self.timeline]
        for finding in self.findings:
            finding.seconds += seconds

    def nothing_shown(self) -> str | None:
        """Why a campaign with no finding is still no evidence, if it is none, and what to try."""
        doubts = list(self.too_few() if self.merged_doubts is None else self.merged_doubts)
        doubts += [f"{name} was past its timeout when time ran out" for name in self.tally.table("stalled")]
        if count := sum(each.count for each in self.findings if each.standing == "unexamined"):
            doubts.append(
                f"{count} failures may be known or new: give --known, and more time, to the campaign"
            )
        return "; ".join(doubts) or None

    def too_few(self) -> Iterator[str]:
        tally, least = self.tally, next((each.get("min_tested") for each in self.settings), None)
        if self.settings and not self.finished:
            shares = [x["programs"] // x["shard"][1] if x.get("programs") else None for x in self.settings]
            least = least or needed_if_stopped(None if None in shares else sum(filter(None, shares)))
        reasons = tally.table("unsupported") | tally.table("inconclusive")
        why = f", mostly because: {max(reasons, key=reasons.__getitem__)}" if reasons else ""
        if self.settings and (few := shortfall(int(tally.get("programs", "judged")), self.programs, least)):
            yield f"the programs with a conclusive comparison are {few}{why}; {_OR_FEWER}"
            return
        for name in self.passes:
            if few := shortfall(int(tally.get("rewritten", name)), self.programs, least):
                yield _too_few_rewritten(name, few, tally, why)

    def status(self) -> Status:
        return exit_status(self.new_findings, self.nothing_shown())

    def to_json(self) -> dict[str, Any]:
        """Both the result for scripts and the stored file."""
        tally, programs = self.tally, max(self.programs, 1)
        source, residual = tally.get("overhead", "source"), tally.get("overhead", "residual")
        validations = sum(tally.table("verdicts").values())
        pe_runs = tally.get("pass_runs", "pe")
        return {
            "format": FORMAT,
            "name": self.name,
            "finished": self.finished,
            "programs": self.programs,
            "rewritten": min((int(tally.get("rewritten", name)) for name in self.passes), default=None),
            "only_tidied": {
                name: int(tally.get("pass_changes", name) - tally.get("pass_rewrites", name))
                for name in self.passes
            },
            "scouts": int(tally.get("programs", "scouts")),
            "rewrites": [
                {"pass": each.pass_name, "name": each.rewrite, "before": each.before, "after": each.after}
                for each in distinct_rewrites(self.sightings)
            ],
            "lines_never_run": lines_never_run(tally),
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "mean_nodes": self.per_program("nodes"),
            "mean_operator_calls": self.per_program("operator_calls"),
            "inconclusive": self.inconclusive,
            "inconclusive_reasons": tally.table("inconclusive"),
            "unsupported": int(tally.get("programs", "unsupported")),
            "unsupported_reasons": tally.table("unsupported"),
            "nothing_shown": self.nothing_shown(),
            "result_varies": self.per_program("result_varies"),
            "branch_varies": self.per_program("branch_varies"),
            "features": {name: count / programs for name, count in tally.table("features").items()},
            "passes_changed": {
                name: tally.get("pass_changes", name) / max(runs, 1)
                for name, runs in tally.table("pass_runs").items()
            },
            "pe_removed": 1 - residual / source if source else None,
            "pe_out_of_budget": tally.get("programs", "pe_out_of_budget") / pe_runs if pe_runs else None,
            "validations": validations,
            "verdicts": {
                name: tally.get("verdicts", name) / validations for name in _VERDICTS if validations
            },
            "solver_inputs": tally.get("programs", "solver_inputs"),
            "missed_pairs": [pair for pair, count in tally.table("pairs").items() if not count],
            "stage_seconds": tally.table("seconds"),
            "findings": [_finding_to_json(x) for x in self.findings if x.standing != "compiler"],
            "compiler_findings": [_finding_to_json(x) for x in self.findings if x.standing == "compiler"],
            "settings": self.settings,
            "sightings": list(map(dataclasses.asdict, self.sightings)),
            "merged_doubts": self.merged_doubts,
            "timeline": self.timeline,
            "tally": {table: tally.table(table) for table in sorted(tally.tables)},
        }


def _too_few_rewritten(name: str, few: str, tally: Tally, why: str) -> str:
    advice = "run it for longer, or show it what it looks for with --chain or --from"
    never = f"check that its pattern can match, {advice}"
    if not tally.get("pass_changes", name):
        return f"the pass {name} changed no program, so it rewrote nothing: {never}"
    if not tally.get("pass_rewrites", name):
        declare = "only if moving or dropping bindings is its whole job, declare it with tidies=True"
        return f"the pass {name} rewrote nothing, and only tidied: {never}; {declare}"
    return f"the programs that {name} rewrote, and that were compared, are {few}{why}: {advice}; {_OR_FEWER}"


def _finding_to_json(finding: Finding) -> dict[str, Any]:
    derived = {"signature": finding.signature, "nodes": finding.example.nodes, "command": finding.command}
    return derived | {"known": finding.known} | dataclasses.asdict(finding)


def merge(name: str, summaries: Sequence[Summary], whole: bool = False) -> Summary:
    """As if the campaigns had run side by side, from one start. If it is to be `whole`, no shard may lack."""
    merged = _added(name, summaries)
    merged.merged_doubts = [doubt for each in summaries for doubt in each.merged_doubts or ()]
    by_subject = defaultdict(list)
    for each in (each for each in summaries if each.merged_doubts is None and each.settings):
        by_subject[tuple(each.passes), each.settings[0]["target"]].append(each)
    for parts in by_subject.values():
        together = _added(name, parts)
        merged.merged_doubts += [*together.too_few(), *(_missing_shards(parts) if whole else ())]
    return merged


def _missing_shards(parts: Sequence[Summary]) -> Iterator[str]:
    """A shard that was killed early has left a file too."""
    done = [part for part in parts if part.finished or not any(part.too_few())]
    present = {tuple(each["shard"]) for part in done for each in part.settings}
    for count in sorted({each["shard"][1] for part in parts for each in part.settings} - {1}):
        lacking = (f"{at + 1}/{count}" for at in range(count) if (at, count) not in present)
        if missing := list(itertools.islice(lacking, _LISTED_SHARDS)):
            yield f"shards are missing: {', '.join(missing)} (one that was stopped too early does not count)"


def _added(name: str, summaries: Sequence[Summary]) -> Summary:
    merged = Summary(name, [], finished=all(each.finished for each in summaries))
    for each in summaries:
        merged.settings += each.settings
        merged.sightings += each.sightings
        merged.seconds = max(merged.seconds, each.seconds)
        merged.cpu_seconds += each.cpu_seconds
        merged.tally.add_tables(each.tally.tables)
    for finding in sorted((f for each in summaries for f in each.findings), key=lambda f: f.seconds):
        merge_into(merged.findings, copy.copy(finding))
    latest = [(0, 0)] * len(summaries)
    for seconds, which, programs, failures in sorted(
        (seconds, which, programs, failures)
        for which, each in enumerate(summaries)
        for seconds, programs, failures in each.timeline
    ):
        latest[which] = programs, failures
        merged.timeline.append((seconds, sum(each[0] for each in latest), sum(each[1] for each in latest)))
    return merged
