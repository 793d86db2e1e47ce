"""Shell commands: as a pass written in any language, and as the test that a reduction keeps."""

import functools
import math
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO

from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.passes import Pass
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.text import parse, to_text

_DECLINED = 3
_COULD_NOT_RUN = (126, 127)
_SHOWN_LINES, _SHOWN_BYTES = 5, 1_000
# Less than a worker waits, so that it is there to end the command.
_WALL_FACTOR = 5
# A command may print this many bytes, and so many more for each that it was given.
_MOST_OUTPUT, _OUTPUT_PER_BYTE = 16 << 20, 10
_LOOK_EVERY = 0.01


class CannotRun(InputError):
    """The user's tool is missing. That ends a campaign, since it is no finding."""


def command_pass(command: str, name: str = "command", timeout: float = 10.0) -> Pass:
    """The module goes to standard input and comes from standard output. Exit status 3 declines it."""
    return Pass(name, functools.partial(_transform, command, timeout), command)


def _transform(command: str, timeout: float, module: Module) -> Module:
    limited = f"ulimit -S -t {math.ceil(timeout)}\n{command}"
    status, output, last_words = run_command(limited, to_text(module), timeout * _WALL_FACTOR)
    if status in _COULD_NOT_RUN:
        raise CannotRun(f"`{command}` cannot be run: {last_words}")
    if status == _DECLINED:
        raise Unsupported(f"the command exits with {_DECLINED}")
    # A shell gives 128 more than the signal that ended its command.
    if signal.SIGXCPU in (-status, status - 128):
        raise Fault("hang", "", f"it did not finish within the timeout of {timeout:g} CPU-seconds")
    if status:
        ending = (
            f"died with the signal {signal.strsignal(-status)}" if status < 0 else f"exited with {status}"
        )
        raise Fault("crash", f"status {status}", f"it {ending}\n{last_words}")
    try:
        return parse(output)
    except InputError as error:
        raise Fault("ill-formed", "", f"what it printed is no module: {error}") from None


def run_command(command: str, text: str, seconds: float) -> tuple[int, str, str]:
    """Its exit status, its output and its last errors. Raises Fault if it goes on for too long.

    It gets files, since a child that it leaves behind would hold a pipe open.
    """
    most, due = _MOST_OUTPUT + _OUTPUT_PER_BYTE * len(text), time.monotonic() + seconds
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(text.encode())
        given.seek(0)
        process = subprocess.Popen(command, shell=True, stdin=given, stdout=out, stderr=err, process_group=0)
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_LOOK_EVERY)
                if _size(out) + _size(err) > most:
                    raise Fault("crash", "too much output", f"it printed more than {most >> 20} MiB")
                if process.returncode is None and time.monotonic() > due:
                    raise Fault("hang", "", f"it did not finish within {seconds:g} seconds")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        last_words = "\n".join(_end_of(err, _SHOWN_BYTES).strip().splitlines()[-_SHOWN_LINES:])
        return process.returncode, _end_of(out, most), last_words


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _end_of(file: IO[bytes], size: int) -> str:
    file.seek(max(_size(file) - size, 0))
    return file.read(size).decode(errors="replace")
