"""Reduces a case file with the user's own command as the test."""

import os
import shlex
import signal
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from ircheck.campaign.recorded import record_case
from ircheck.campaign.reducer import reduce_program
from ircheck.campaign.sources import read_source
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.ir.values import Value
from ircheck.text import Case, CaseFile, format_case_file


def reduce_with_command(path: Path, command: str, timeout: float) -> str:
    """The text of a smaller file on which `command PATH` still exits 0. It keeps at most one case."""
    file = read_source(path)
    if "main" not in file.module.functions:
        raise InputError(f"{path}: it needs a @main to be reduced")
    recorded = any(case.expect is not None or case.trap for case in file.cases)

    def text_of(module: Module, args: tuple[Value, ...] | None) -> str:
        cases: tuple[Case, ...] = ()
        if args is not None:
            cases = (record_case(module, args, DEFAULT_BUDGET) if recorded else Case(args),)
        return format_case_file(replace(file, module=module, cases=cases))

    with tempfile.TemporaryDirectory(prefix="ircheck-") as folder:

        def accepted(module: Module, args: tuple[Value, ...] | None) -> bool:
            candidate = Path(folder) / (f"{path.stem}.rly" if path.suffix == ".py" else path.name)
            candidate.write_text(text_of(module, args), encoding="utf-8")
            return _succeeds(command, candidate, timeout)

        for args in _starting_points(file):
            if accepted(file.module, args):
                return text_of(*reduce_program(file.module, args, accepted))
    if _succeeds(command, path, timeout):
        cause = "on the file as it is, but not once it is printed again with one case or none"
        raise InputError(f"{path}: `{command}` exits 0 {cause}")
    raise InputError(f"{path}: `{command}` must exit 0 on the file to begin with, within {timeout:g} seconds")


def _starting_points(file: CaseFile) -> list[tuple[Value, ...] | None]:
    return [*[tuple(case.args) for case in file.cases], None]


def _succeeds(command: str, path: Path, timeout: float) -> bool:
    quiet = subprocess.DEVNULL
    line = f"{command} {shlex.quote(str(path))}"
    with subprocess.Popen(
        line, shell=True, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0
    ) as process:
        try:
            return process.wait(timeout) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
