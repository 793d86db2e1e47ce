"""The subcommands that read and write case files: `check`, `run`, `generate` and `promote`."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option

if TYPE_CHECKING:
    from ircheck.campaign.examine.replay import Replayed

# For each file that `generate` writes.
_MOST_SKIPPED = 100


def check(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Case files, folders of them, or models.")
    ],
    passes: options.Passes = None,
    pass_command: options.PassCommand = None,
    target: options.TargetName = None,
    relay_python: options.RelayPython = None,
    validate: options.Validate = False,
    entry: Annotated[
        str | None, option("The one function of a model to check. Default: each.", "NAME")
    ] = None,
    min_tested: Annotated[int | None, option("Files to judge, to pass. Default: all.", "N", 1)] = None,
    steps: options.Steps = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Checks that models or saved programs give the right results.

    Each runs on the reference interpreter, and is compared after your --passes or on your --target.
    With neither, it is compared on ircheck's own passes and LLVM back end.
    """
    from ircheck.campaign.examine.checking import check_file
    from ircheck.campaign.examine.files import case_files
    from ircheck.campaign.examine.replay import Replayer
    from ircheck.campaign.findings.blame_file import blamed
    from ircheck.campaign.verdict import exit_status, shortfall
    from ircheck.ir.errors import InputError

    subjects = {"passes": passes, "pass_command": pass_command, "target": target}
    catalog, files = (
        options.catalog(**subjects, relay_python=relay_python, timeout=timeout),
        case_files(paths),
    )
    listed: dict[str, list[dict[str, str]]] = {"passed": [], "failed": [], "refused": [], "inconclusive": []}
    skipped: Counter[str] = Counter()
    unchanged = 0
    beside: dict[str, list[dict[str, str]]] = {"notes": [], "arguable": []}
    with Replayer(catalog, steps, timeout, validate) as replayer:
        _ = replayer.lab.chosen
        for path in files:
            try:
                outcome = blamed(replayer, path, check_file(replayer, path, entry))
            except InputError as error:
                listed["refused"].append({"path": str(path), "reason": str(error)})
                print(error, file=sys.stderr)
                continue
            listed[outcome.status].append({"path": str(path), "reason": outcome.reason})
            skipped.update(outcome.skipped if outcome.status == "passed" else ())
            unchanged += outcome.changed_nothing
            beside["notes"] += [{"path": str(path), "note": each} for each in outcome.notes]
            beside["arguable"] += [
                {"path": str(path), "reason": f"{each.symptom}: {each.message}"} for each in outcome.arguable
            ]
            if not json:
                _print_outcome(path, outcome)
    few = shortfall(len(files) - len(listed["inconclusive"]), len(files), min_tested, generated=False)
    if json:
        counted = {"files": len(files), "skipped_inputs": skipped.total(), "changed_nothing": unchanged}
        failed = listed["failed"] + listed["refused"]
        options.print_json(counted | beside | {"failed": failed, "inconclusive": listed["inconclusive"]})
    else:
        notes = [f"{count} of their inputs skipped: {reason}" for reason, count in skipped.items()]
        notes += [f"the passes changed nothing in {unchanged}"] if unchanged else []
        asides = {"passed": f" ({'; '.join(notes)})"} if notes else {}
        counts = ", ".join(f"{len(x)} {status}{asides.get(status, '')}" for status, x in listed.items() if x)
        print(f"{len(files)} file{'s' if files[1:] else ''}: {counts}")
        if few and not listed["failed"]:
            print(f"too little was judged: {few}; --min-tested sets the number")
    sys.exit(2 if listed["refused"] else exit_status(listed["failed"], few))


def _print_outcome(path: Path, outcome: "Replayed") -> None:
    from ircheck.campaign.report.text import answers_text

    for note in outcome.notes:
        print(note if note.startswith(str(path)) else f"{path}: note: {note}")
    shown = [(f"{each.symptom}: {each.message}", each.answers) for each in outcome.arguable]
    if outcome.status != "passed":
        shown.append(
            (f"{outcome.status}: {outcome.reason}", outcome.failure.answers if outcome.failure else {})
        )
    for line, answers in shown:
        print(f"{path}: {line}")
        if answers:
            print(answers_text(answers))


def run(
    file: options.File,
    engine: Annotated[
        str, option("interp (the default), pe, llvm, or llvm-O1 to llvm-O3.", "NAME")
    ] = "interp",
    relay_python: options.RelayPython = None,
    steps: options.Steps = None,
    json: options.Json = False,
) -> None:
    """Runs a program on its saved inputs, and prints the results."""
    from ircheck.campaign.examine.failure import answer_of
    from ircheck.campaign.examine.files import cases_of, read_source
    from ircheck.campaign.examine.lab import Lab, run_on
    from ircheck.campaign.examine.replay import file_limits
    from ircheck.ir.runs import Exhausted, Returned, Trapped
    from ircheck.text import value_to_json

    with Lab(options.catalog(target=engine, relay_python=relay_python)) as lab:
        source = read_source(lab, file)
        inputs = [case.args for case in cases_of(source, file)]
        found = lab.walk(
            file_limits(source.module, steps, None), run_on, lab.chosen[1], source.module, inputs
        )
    runs = options.answer_or_exit(found, file, json)
    if json:
        results: list[object] = []
        for each in runs:
            match each.outcome:
                case Returned(value):
                    results.append(value_to_json(value))
                case Trapped(kind):
                    results.append({"trap": kind})
                case Exhausted(resource):
                    results.append({"budget exhausted": resource})
        options.print_json({"results": results})
    else:
        print(*map(answer_of, runs), sep="\n")
    sys.exit(3 if any(isinstance(each.outcome, Exhausted) for each in runs) else 0)


def generate(
    programs: Annotated[int, option("How many files to write.", "N", 1)],
    out: Annotated[Path, option("The folder for them.", "DIR")],
    seed: Annotated[int, option("Decides every program. Default: 0.", "N")] = 0,
    profile: options.ProfileName = None,
    size: options.Size = None,
    features: options.Features = None,
    operators: options.Operators = None,
    dtypes: options.Dtypes = None,
    json: options.Json = False,
) -> None:
    """Writes random programs to files, with inputs and right results."""
    from ircheck.campaign.examine.limits import CAMPAIGN_BUDGET
    from ircheck.campaign.examine.recorded import cases_with_results
    from ircheck.campaign.options import profile_for
    from ircheck.campaign.saving import write_beside
    from ircheck.generators import program_at
    from ircheck.text import CaseFile, format_case_file

    profile = profile or "default"
    shape = {"size": size, "features": features, "operators": operators, "dtypes": dtypes}
    shaped = profile_for(options.resolved(False, profile=profile, **shape), profile)
    files = total = skipped = 0
    while files < programs and skipped < _MOST_SKIPPED * (files + 1):
        index = files + skipped
        program = program_at(seed, index, shaped)
        if not (cases := cases_with_results(program, CAMPAIGN_BUDGET)):
            skipped += 1
            continue
        comment = f"Program {index} of seed {seed}, profile {profile}."
        text = format_case_file(CaseFile(program.module, cases, {}, (comment,)))
        write_beside(out / f"{profile}-{seed}-{index:06}.rly", text)
        files, total = files + 1, total + len(cases)
    if json:
        options.print_json({"files": files, "cases": total, "cases_with_result": total, "skipped": skipped})
    else:
        print(f"wrote {files} files to {out}, with {total} cases")
        if skipped:
            print(f"skipped {skipped} programs whose result may differ from one correct engine to another")
    if files < programs:
        print("too few programs have a result: try a smaller --size, or other --dtypes", file=sys.stderr)
        sys.exit(3)


def promote(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .rly file.")],
    to: Annotated[Path, option("The corpus. Default: tests/corpus.", "DIR")] = Path("tests/corpus"),
    name: Annotated[str | None, option("A new name for the file, without .rly.", "NAME")] = None,
    json: options.Json = False,
) -> None:
    """Moves a finding into your folder of regression tests.

    A planted bug that the file names is taken out of it.
    """
    from ircheck.campaign.saving import write_whole
    from ircheck.ir.errors import InputError
    from ircheck.text import format_case_file, read_case_file

    finding = read_case_file(file)
    destination = to / f"{name or file.stem}.rly"
    if destination.exists():
        raise InputError(f"{destination} exists already: choose another --name")
    text = file.read_text(encoding="utf-8-sig")
    if "mutant" in finding.replay:
        replay = {key: value for key, value in finding.replay.items() if key != "mutant"}
        text = format_case_file(replace(finding, replay=replay))
    write_whole(destination, text)
    try:
        file.unlink()
    except OSError as error:
        raise InputError(
            f"{file} is copied to {destination}, and cannot be removed: {error.strerror}"
        ) from None
    if json:
        options.print_json({"path": str(destination)})
    else:
        print(f"moved to {destination}")
