"""What a campaign has done so far. Its JSON form is both the result for scripts and the stored file."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ircheck.campaign.finding import Example, Finding
from ircheck.campaign.tally import Tally
from ircheck.campaign.triage import merge_into
from ircheck.ir.errors import InputError

FORMAT = 1
_VERDICTS = ("proved", "bounded", "counterexample", "unknown")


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
        return [finding for finding in self.findings if not finding.known and not finding.arguable]

    def per_program(self, name: str) -> float:
        return self.tally.get("programs", name) / max(self.programs, 1)

    def nothing_shown(self) -> str | None:
        """Why a campaign with no finding is still no evidence, if it is none."""
        if self.inconclusive == self.programs:
            return "no program was conclusive"
        chosen = [name for settings in self.settings for name in settings["passes"]]
        idle = [name for name in chosen if not self.tally.get("pass_changes", name)]
        return f"the pass {idle[0]} changed no program" if idle else None

    def status(self) -> Literal[0, 1, 3]:
        if self.new_findings:
            return 1
        return 3 if self.nothing_shown() else 0

    def to_json(self) -> dict[str, Any]:
        tally, programs = self.tally, max(self.programs, 1)
        source, residual = tally.get("overhead", "source"), tally.get("overhead", "residual")
        validations = sum(tally.table("verdicts").values())
        pe_runs = tally.get("pass_runs", "pe")
        return {
            "format": FORMAT,
            "name": self.name,
            "finished": self.finished,
            "programs": self.programs,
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
                name: tally.get("pass_changes", name) / runs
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
            "findings": [_finding_to_json(finding) for finding in self.findings],
            "settings": self.settings,
            "timeline": self.timeline,
            "tally": {table: tally.table(table) for table in sorted(tally.tables)},
        }

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Summary":
        if stored["format"] > FORMAT:
            raise InputError(
                f"it has format {stored['format']}, and this ircheck reads up to {FORMAT}: upgrade it"
            )
        return Summary(
            name=stored["name"],
            settings=stored["settings"],
            seconds=stored["seconds"],
            cpu_seconds=stored["cpu_seconds"],
            finished=stored["finished"],
            tally=Tally(stored["tally"]),
            findings=[_finding_from_json(each) for each in stored["findings"]],
            timeline=[(seconds, programs, failures) for seconds, programs, failures in stored["timeline"]],
        )


def _finding_to_json(finding: Finding) -> dict[str, Any]:
    derived = {"signature": finding.signature, "nodes": finding.example.nodes, "command": finding.command}
    return derived | dataclasses.asdict(finding)


def _finding_from_json(stored: Mapping[str, Any]) -> Finding:
    fields = {each.name: stored[each.name] for each in dataclasses.fields(Finding)}
    fields["example"] = Example(**stored["example"])
    return Finding(**fields)


def merge(name: str, summaries: Sequence[Summary]) -> Summary:
    """As if the campaigns had run side by side, from one start."""
    merged = Summary(name, [], finished=all(each.finished for each in summaries))
    for each in summaries:
        merged.settings += each.settings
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
