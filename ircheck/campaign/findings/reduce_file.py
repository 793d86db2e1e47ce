"""Reduces a file of the user's: while it fails as it does, or while their own command accepts it."""

import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

from ircheck.campaign.examine.files import format_of_file, read_source
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.recorded import record_case
from ircheck.campaign.examine.replay import Replayer, replay
from ircheck.campaign.findings.example import make_example
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.campaign.reducer import reduce_program
from ircheck.campaign.sandbox.worker import Inside
from ircheck.campaign.subjects.commands import run_command
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.ir.values import Value
from ircheck.targets.kit import Fault
from ircheck.text import Case, format_case_file


def reduce_file(replayer: Replayer, path: Path) -> str:
    """The text of a smaller case file that fails as this one does."""
    ways = replayer.load_entries(path)
    loaded = next((each for each in ways if replay(each).failure), ways[0]) if ways[1:] else ways[0]
    if loaded.entry.refusal:
        raise InputError(loaded.entry.refusal)
    lab, cases = loaded.lab, [Case(case.args) for case in loaded.cases]
    exported = list(dict.fromkeys(replace(route, written=None) for route in loaded.routes))
    failure = lab.examine(loaded.file.module, cases, exported, loaded.limits).failure
    if failure is None and (again := replay(loaded).failure):
        # `check` has looked for other inputs.
        cases = [Case(args) for args in again.suspect.inputs]
        failure = lab.examine(loaded.file.module, cases, exported, loaded.limits).failure
        if failure is None and exported != list(loaded.routes):
            raise InputError(
                f"{path}: it fails only as it is written, not once it is exported, so it cannot be reduced"
            )
    if failure is None:
        raise InputError(f"{path}: the engines agree on it, so there is nothing to reduce; try --command")
    return make_example(
        lab, Minimizer(lab, failure, loaded.limits).run(), loaded.limits, brief=True
    ).case_file


def reduce_with_command(lab: Lab, path: Path, command: str, timeout: float) -> str:
    """The text of a smaller file on which `command PATH` still exits 0. It keeps at most one case."""
    file = read_source(lab, path)
    if "main" not in file.module.functions:
        raise InputError(f"{path}: it needs a @main to be reduced")
    recorded = any(case.expect is not None or case.trap for case in file.cases)

    def text_of(module: Module, args: tuple[Value, ...] | None) -> str:
        cases: tuple[Case, ...] = ()
        if args is not None:
            cases = (record_case(module, args, DEFAULT_BUDGET) if recorded else Case(args),)
        return format_case_file(replace(file, module=module, cases=cases))

    def succeeds(candidate: Path) -> bool:
        return command_accepts(lab, command, candidate, timeout)

    with tempfile.TemporaryDirectory(prefix="ircheck-") as folder:

        def accepted(module: Module, args: tuple[Value, ...] | None) -> bool:
            candidate = Path(folder) / (f"{path.stem}.rly" if format_of_file(path) else path.name)
            candidate.write_text(text_of(module, args), encoding="utf-8")
            return succeeds(candidate)

        for args in [*[tuple(case.args) for case in file.cases], None]:
            if accepted(file.module, args):
                return text_of(*reduce_program(file.module, args, accepted))
    if succeeds(path):
        cause = "on the file as it is, but not once it is printed again with one case or none"
        raise InputError(f"{path}: `{command}` exits 0 {cause}")
    raise InputError(f"{path}: `{command}` must exit 0 on the file to begin with, within {timeout:g} seconds")


def command_accepts(lab: Lab, command: str, path: Path, timeout: float) -> bool:
    return lab.call(_succeeds, f"{command} {shlex.quote(str(path))}", timeout) is True


def _succeeds(inside: Inside, line: str, timeout: float) -> bool:
    inside.allow(0)
    try:
        return run_command(line, "", timeout)[0] == 0
    except Fault:
        return False
