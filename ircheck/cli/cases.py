"""The subcommands that read and write case files: `check`, `run`, `generate` and `promote`."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option


def check(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Case files, folders of them, or TVMScript.")
    ],
    passes: options.Passes = None,
    pass_command: options.PassCommand = None,
    target: options.TargetName = None,
    relay_python: options.RelayPython = None,
    validate: options.Validate = False,
    steps: options.Steps = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Replays case files on every engine, and through any --passes or --target."""
    from ircheck.campaign.render import answers_text
    from ircheck.campaign.replay import Replayer, case_files, replay
    from ircheck.campaign.routes import chosen_routes
    from ircheck.ir.errors import InputError

    catalog, chosen_passes, chosen_target = options.choose(passes, target, pass_command, timeout)
    files = case_files(paths)
    listed: dict[str, list[dict[str, str]]] = {"passed": [], "failed": [], "refused": [], "inconclusive": []}
    with Replayer(catalog, chosen_routes(chosen_passes, chosen_target), steps, timeout, validate) as replayer:
        for path in files:
            try:
                outcome = replay(replayer.load(path))
            except InputError as error:
                listed["refused"].append({"path": str(path), "reason": str(error)})
                print(error, file=sys.stderr)
                continue
            listed[outcome.status].append({"path": str(path), "reason": outcome.reason})
            if outcome.status != "passed" and not json:
                print(f"{path}: {outcome.status}: {outcome.reason}")
                if outcome.failure and outcome.failure.answers:
                    print(answers_text(outcome.failure.answers))
    if json:
        failed = listed["failed"] + listed["refused"]
        options.print_json({"files": len(files), "failed": failed, "inconclusive": listed["inconclusive"]})
    else:
        counts = ", ".join(f"{len(found)} {status}" for status, found in listed.items() if found)
        print(f"{len(files)} file{'s' if files[1:] else ''}: {counts}")
    sys.exit(2 if listed["refused"] else 1 if listed["failed"] else 0 if listed["passed"] else 3)


def run(
    file: options.File,
    engine: Annotated[
        str, option("interp (the default), pe, llvm, or llvm-O1 to llvm-O3.", "NAME")
    ] = "interp",
    steps: options.Steps = None,
    json: options.Json = False,
) -> None:
    """Prints the result of each of a file's cases."""
    from ircheck.campaign.failure import answer_of
    from ircheck.campaign.replay import cases_of
    from ircheck.campaign.sources import read_source
    from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Budget, Exhausted, Returned, Trapped
    from ircheck.text import value_to_json

    catalog, _, chosen = options.choose(None, engine)
    target = catalog.find_target(chosen or engine)
    case_file = read_source(file)
    cases = cases_of(case_file, file)
    with redirect_stdout(sys.stderr):
        executable = target.compile(case_file.module)
        runs = [executable(case.args, Budget(steps or DEFAULT_BUDGET.steps), NO_HOOKS) for case in cases]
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
    profile: options.ProfileName = "default",
    size: options.Size = None,
    features: options.Features = None,
    operators: options.Operators = None,
    dtypes: options.Dtypes = None,
    json: options.Json = False,
) -> None:
    """Writes generated programs as case files, with the interpreter's results."""
    from ircheck.campaign.lab import CAMPAIGN_BUDGET
    from ircheck.campaign.recorded import record_case
    from ircheck.campaign.store import write_whole
    from ircheck.generators import program_at
    from ircheck.text import CaseFile, format_case_file

    shaped = options.shaped_profile(profile, size, features, operators, dtypes)
    recorded = 0
    for index in range(programs):
        program = program_at(seed, index, shaped)
        cases = tuple([record_case(program.module, args, CAMPAIGN_BUDGET) for args in program.inputs])
        recorded += sum(case.expect is not None or case.trap is not None for case in cases)
        comment = f"Program {index} of seed {seed}, profile {profile}."
        text = format_case_file(CaseFile(program.module, cases, {}, (comment,)))
        write_whole(out / f"{profile}-{seed}-{index:06}.rly", text, durable=False)
    total = programs * shaped.inputs
    if json:
        options.print_json({"files": programs, "cases": total, "cases_with_result": recorded})
    else:
        print(f"wrote {programs} files to {out}; {recorded} of {total} cases have a recorded result")


def promote(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .rly file.")],
    to: Annotated[Path, option("The corpus. Default: tests/corpus.", "DIR")] = Path("tests/corpus"),
    name: Annotated[str | None, option("A new name for the file, without .rly.", "NAME")] = None,
    json: options.Json = False,
) -> None:
    """Moves a finding into the regression corpus, without any mutant that it names."""
    from ircheck.campaign.store import write_whole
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
