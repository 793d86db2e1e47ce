"""Findings and summaries as plain text, for a terminal or a pytest report."""

import textwrap
from collections.abc import Mapping, Sequence

from ircheck.campaign.findings.finding import Finding
from ircheck.campaign.summary import Summary
from ircheck.passes import PASSES

STANDINGS = {"known": "known", "compiler": "the compiler's own", "unexamined": "not examined"}
_WIDTH = 100
_PROGRAM_LINES = 40
_MESSAGE_LINES = 8
_MISSED_PAIRS = 6


def findings_text(findings: Sequence[Finding]) -> str:
    """What does not fail the campaign comes first, in a line each."""
    others = [each for each in findings if each.standing != "new"]
    listed = sorted(f"{STANDINGS[each.standing]}: {each.signature}{_times(each.count)}" for each in others)
    blocks = ["\n".join(listed), *(finding_text(each) for each in findings if each.standing == "new")]
    return "".join(f"{block}\n\n" for block in blocks if block)


def _times(count: int) -> str:
    return f", {count} times" if count > 1 else ""


def finding_text(finding: Finding) -> str:
    example = finding.example
    inputs = {"input": example.inputs[-1] or "none"} if example.inputs else {}
    more = {"replay": finding.command, "script": finding.script_path, "switch off": example.advice}
    more |= {"reported as": finding.reported_as}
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


def summary_text(summary: Summary) -> str:
    data, programs = summary.to_json(), summary.programs
    rate = programs / max(summary.cpu_seconds, 1e-9)
    speed = f"{summary.seconds:.0f} s, {rate:.{0 if rate >= 10 else 1}f} per CPU-second"
    reasons = _counts(data["inconclusive_reasons"])
    rows = {
        "programs": f"{programs:,} of seed {seeds_of(summary)} in {speed}",
        "rewritten": data["rewritten"] is not None and f"{data['rewritten']:,} of them, and compared",
        "live size": "{mean_nodes:.0f} nodes, {mean_operator_calls:.1f} operator calls".format_map(data),
        "input changes": _shares({"the result": data["result_varies"], "a branch": data["branch_varies"]}),
        "features": _shares(data["features"]),
        "changed by": _shares(data["passes_changed"]),
        "pe and dce": data["pe_removed"] is not None
        and f"remove {data['pe_removed']:.0%} of calls, matches and ref operations; "
        f"the size budget stops {data['pe_out_of_budget']:.1%}",
        "z3 verdicts": data["verdicts"]
        and f"{_shares(data['verdicts'])}, of {data['validations']:,} changes",
        "z3 inputs": data["solver_inputs"]
        and f"{data['solver_inputs']:,} for branches that the others missed",
        "operators": _pairs(len(summary.tally.table("pairs")), data["missed_pairs"]),
        "inconclusive": f"{summary.per_program('inconclusive'):.1%} of programs"
        + (f"; single comparisons: {reasons}" if reasons else ""),
        "unsupported": data["unsupported"]
        and f"{summary.per_program('unsupported'):.1%} of programs: {_counts(data['unsupported_reasons'])}",
        "steered round": ", ".join(
            dict.fromkeys(
                name.replace(" ", "\N{NO-BREAK SPACE}") for x in summary.settings for name in x["avoided"]
            )
        ),
        "lost workers": summary.tally.get("workers", "lost"),
        "cut off": (cut := summary.tally.get("workers", "cut_off")) and f"{cut} under way when time ran out",
        "verdict": verdict(summary),
    }
    return "\n".join(
        textwrap.fill(
            str(text),
            _WIDTH,
            initial_indent=f"{label:<14}",
            subsequent_indent=" " * 14,
            break_on_hyphens=False,
        ).replace("\N{NO-BREAK SPACE}", " ")
        for label, text in rows.items()
        if text
    )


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


def _counts(counts: Mapping[str, float]) -> str:
    return ", ".join(f"{reason} ({count:,})" for reason, count in counts.items())


def _shares(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name}\N{NO-BREAK SPACE}{share:.0%}" for name, share in shares.items())


def _pairs(wanted: int, missed: list[str]) -> str:
    ran = f"{wanted - len(missed):,} of {wanted:,} pairs of operator and dtype ran"
    more = (
        f" and {len(missed) - _MISSED_PAIRS:,} more (all are in the report)" if missed[_MISSED_PAIRS:] else ""
    )
    return f"{ran}; missed {', '.join(missed[:_MISSED_PAIRS])}{more}" if missed else ran
