"""Findings and summaries as plain text, for a terminal or a pytest report."""

import difflib
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from ircheck.campaign.aiming.triggers import distinct_rewrites
from ircheck.campaign.findings.finding import Finding
from ircheck.campaign.summary import Summary
from ircheck.passes import PASSES

STANDINGS = {"known": "known", "compiler": "the compiler's own", "unexamined": "not examined"}
_WIDTH = 100
_PROGRAM_LINES = 40
_MESSAGE_LINES = 8
_LABEL = 14
_MISSED_PAIRS, _UNRUN_LINES, _REASONS = 6, 20, 5
_REWRITE_NAMES, _REWRITE_EXAMPLES, _REWRITE_LINES = 12, 3, 8
_KEPT_TOGETHER = "\N{NO-BREAK SPACE}"


def findings_text(findings: Sequence[Finding]) -> str:
    """What does not fail the campaign comes first, in a line each."""
    others = [each for each in findings if each.standing != "new"]
    listed = sorted(map(_line, others))
    if any(each.standing == "compiler" for each in others):
        listed.append("The compiler's own failures show without your pass too, and do not count against it.")
    blocks = ["\n".join(listed), *(finding_text(each) for each in findings if each.standing == "new")]
    return "".join(f"{block}\n\n" for block in blocks if block)


def _line(finding: Finding) -> str:
    line = f"{STANDINGS[finding.standing]}: {finding.signature}{_times(finding.count)}"
    if finding.reported_as:
        line += f", reported as {finding.reported_as}"
    if finding.known and " (" not in finding.entry:
        line += "; its entry has no ingredients, so it would cover a new bug with this symptom too"
    return line


def _times(count: int) -> str:
    return f", {count} times" if count > 1 else ""


def finding_text(finding: Finding) -> str:
    example = finding.example
    inputs = {"input": example.inputs[-1] or "none"} if example.inputs else {}
    more = {"replay": finding.command, "script": finding.script_path, "switch off": example.advice}
    more |= {"reported as": finding.reported_as}
    more |= {"not shown": "the causes after the first semicolon" if finding.overflow else ""}
    before, after = example.shown
    # What our own passes make is long, and is in the report.
    changed = (
        [f"  after {finding.culprit}:", _program(after), ""]
        if after and finding.culprit not in PASSES
        else []
    )
    return "\n".join(
        [
            f"{finding.signature}{_times(finding.count)}{'' if finding.reductions else ', not reduced'}",
            _block(example.message, _MESSAGE_LINES),
            "",
            _program(before),
            "",
            *changed,
            answers_text({**inputs, **example.answers, **{key: text for key, text in more.items() if text}}),
        ]
    )


def _program(text: str) -> str:
    return _block(text.removeprefix('#[version = "0.0.5"]\n'), _PROGRAM_LINES)


def answers_text(answers: Mapping[str, str]) -> str:
    width = max(map(len, answers)) + 2
    return "\n".join(f"  {label + ':':<{width}}{text}" for label, text in answers.items())


def _block(text: str, limit: int) -> str:
    lines = text.strip("\n").splitlines()
    more = [f"... and {len(lines) - limit} more lines"] if len(lines) > limit else []
    return textwrap.indent("\n".join(lines[:limit] + more), "  ")


def summary_text(summary: Summary, details: bool = False) -> str:
    """The verdict, and what it rests on. The `details` of what the programs held are in the report too."""
    data, programs, tally = summary.to_json(), summary.programs, summary.tally
    rate = programs / max(summary.cpu_seconds, 1e-9)
    speed = f"{summary.seconds:.0f} s, {rate:.{0 if rate >= 10 else 1}f} per CPU-second"
    avoided = dict.fromkeys(name for each in summary.settings for name in each["avoided"])
    rows = {
        "verdict": verdict(summary),
        "programs": f"{programs:,} of seed {seeds_of(summary)} in {speed}",
        "rewritten": "; ".join(
            _rewritten(summary, name, count) for name, count in data["only_tidied"].items()
        ),
        "never ran": "; ".join(
            f"{file}, line{'s' * (len(lines) > 1)} {_some(lines, _UNRUN_LINES)}"
            for file, lines in data["lines_never_run"].items()
        ),
        "z3 verdicts": data["verdicts"]
        and f"{_shares(data['verdicts'])}, of {data['validations']:,} changes",
        "inconclusive": _share_and_reasons(summary, "inconclusive", "inputs"),
        "unsupported": data["unsupported"] and _share_and_reasons(summary, "unsupported", "programs"),
        "left out": ", ".join(name.replace(" ", _KEPT_TOGETHER) for name in avoided),
        "lost workers": tally.get("workers", "lost"),
        "cut off": (cut := tally.get("workers", "cut_off")) and f"{cut} under way when time ran out",
    }
    rows |= _details(summary, data) if details else {}
    lines = [_row(label, str(text)) for label, text in rows.items() if text]
    # With a finding, that is the example to read.
    return "\n".join([*lines, *([] if summary.new_findings else _rewrites(summary))])


def _row(label: str, text: str) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, f"{label:<{_LABEL}}", " " * _LABEL, break_on_hyphens=False)
    return wrapper.fill(text).replace(_KEPT_TOGETHER, " ")


def _rewritten(summary: Summary, name: str, tidied: int) -> str:
    compared = f"{summary.tally.get('rewritten', name):,.0f} by {name}, and compared"
    return compared + (f" ({tidied:,} more were only tidied)" if tidied else "")


def _share_and_reasons(summary: Summary, table: str, unit: str) -> str:
    reasons = sorted(summary.tally.table(table).items(), key=lambda pair: -pair[1])
    listed = _some([f"{reason} ({count:,})" for reason, count in reasons], _REASONS)
    return f"{summary.per_program(table):.1%} of programs" + (f"; {unit}: {listed}" if listed else "")


def _rewrites(summary: Summary) -> list[str]:
    """A name for each distinct rewrite of the chosen passes, and an example of the first few."""
    seen = [each for each in distinct_rewrites(summary.sightings) if each.pass_name in summary.passes]
    lines = [_row("rewrites seen", _some([each.rewrite for each in seen], _REWRITE_NAMES))] if seen else []
    for each in seen[:_REWRITE_EXAMPLES]:
        changes = difflib.unified_diff(each.before.splitlines(), each.after.splitlines(), n=0, lineterm="")
        shown = "\n".join(line for line in list(changes)[2:] if not line.startswith("@@"))
        lines += [f"  {each.rewrite}", textwrap.indent(_block(shown, _REWRITE_LINES), "  ")]
    return lines


def _details(summary: Summary, data: Mapping[str, Any]) -> dict[str, Any]:
    wanted, missed = len(summary.tally.table("pairs")), data["missed_pairs"]
    return {
        "live size": "{mean_nodes:.0f} nodes, {mean_operator_calls:.1f} operator calls".format_map(data),
        "input changes": _shares({"the result": data["result_varies"], "a branch": data["branch_varies"]}),
        "features": _shares(data["features"]),
        "changed by": _shares(data["passes_changed"]),
        "pe and dce": data["pe_removed"] is not None
        and f"remove {data['pe_removed']:.0%} of calls, matches and ref operations; "
        f"the size budget stops {data['pe_out_of_budget'] or 0:.1%}",
        "z3 inputs": data["solver_inputs"]
        and f"{data['solver_inputs']:,} for branches that the others missed",
        "operators": f"{wanted - len(missed):,} of {wanted:,} pairs of operator and dtype ran"
        + (f"; missed {_some(missed, _MISSED_PAIRS)}" if missed else ""),
    }


def seeds_of(summary: Summary) -> str:
    return ", ".join(dict.fromkeys(str(settings["seed"]) for settings in summary.settings))


def verdict(summary: Summary) -> str:
    counts = {words: sum(x.standing == name for x in summary.findings) for name, words in STANDINGS.items()}
    counts["arguable"] = sum(each.arguable and each.standing == "new" for each in summary.findings)
    new = len(summary.new_findings)
    others = "".join(f", {count} {kind}" for kind, count in counts.items() if count)
    words = f"{new or 'no'} {'new ' if counts['known'] else ''}finding{'s' if new > 1 else ''}{others}"
    if summary.status() == 3:
        words = f"too little was judged: {summary.nothing_shown()}"
    return words + ("" if summary.finished else " (stopped early)")


def _shares(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name}{_KEPT_TOGETHER}{share:.0%}" for name, share in shares.items())


def _some(items: Sequence[object], most: int) -> str:
    more = f" and {len(items) - most:,} more (all are in the report)" if items[most:] else ""
    return ", ".join(map(str, items[:most])) + more
