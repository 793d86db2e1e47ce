"""Gathers what the template shows."""

import difflib
from pathlib import Path

import jinja2

from ircheck.campaign.findings.finding import Finding
from ircheck.campaign.report.charts import findings_chart, throughput_chart
from ircheck.campaign.report.text import STANDINGS, seeds_of, verdict
from ircheck.campaign.saving import write_whole
from ircheck.campaign.summary import Summary
from ircheck.ir.dtypes import DTYPES

_DIFF_CLASSES = {"-": "removed", "+": "added", " ": "kept"}
# More findings than this start folded, and so make their own index.
_MOST_UNFOLDED = 3


def save_page(folder: Path, summary: Summary) -> Path:
    path = folder / f"{summary.name}.html"
    write_whole(path, render_page(summary))
    return path


def render_page(summary: Summary) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.0%}".format
    environment.filters["commas"] = "{:,.0f}".format
    return environment.get_template("page.html").render(
        summary=summary,
        findings=sorted(summary.findings, key=_urgency),
        unfolded=len(summary.new_findings) <= _MOST_UNFOLDED,
        standings=STANDINGS,
        data=summary.to_json(),
        verdict=verdict(summary),
        seeds=seeds_of(summary),
        charts=[throughput_chart(summary), findings_chart(summary)],
        dtypes=DTYPES,
        operators=_operator_grid(summary),
        diff=_diff,
    )


def _urgency(finding: Finding) -> tuple[bool, bool, bool, int]:
    """First what fails the run and is not among our reports; then wrong results; then small programs."""
    wrong = finding.symptom.startswith(f"{finding.culprit}: wrong-result")
    return finding.standing != "new", bool(finding.reported_as), not wrong, finding.example.nodes


def _operator_grid(summary: Summary) -> dict[str, dict[str, float]]:
    grid: dict[str, dict[str, float]] = {}
    for pair, count in summary.tally.table("pairs").items():
        operator, _, dtype = pair.partition(" ")
        grid.setdefault(operator, {})[dtype] = count
    return grid


def _diff(old: str, new: str) -> list[tuple[str, str]]:
    before, after = old.splitlines(), new.splitlines()
    lines = list(difflib.unified_diff(before, after, n=len(before), lineterm=""))
    return [(_DIFF_CLASSES[line[0]], line) for line in lines[2:] if line[0] in _DIFF_CLASSES]
