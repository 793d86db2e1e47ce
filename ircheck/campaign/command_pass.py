"""A pass written in any language: a shell command that reads a module's text and prints another."""

import functools
import math
import os
import signal
import subprocess
from contextlib import suppress

from ircheck.campaign.failure import CannotRun
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.passes import Pass
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.text import parse, to_text

_DECLINED = 3
_COULD_NOT_RUN = (126, 127)
_SHOWN_LINES = 5
# Less than a worker waits, so that it is there to end the command.
_WALL_FACTOR = 5


def command_pass(command: str, name: str = "command", timeout: float = 10.0) -> Pass:
    """The module goes to standard input and comes from standard output. Exit status 3 declines it."""
    return Pass(name, functools.partial(_run, command, timeout), command)


def _run(command: str, timeout: float, module: Module) -> Module:
    status, output, errors = _outcome(command, to_text(module), timeout)
    last_words = "\n".join(errors.strip().splitlines()[-_SHOWN_LINES:])
    if status in _COULD_NOT_RUN:
        raise CannotRun(f"`{command}` cannot be run: {last_words}")
    if status == _DECLINED:
        raise Unsupported(f"the command exits with {_DECLINED}")
    # A shell gives 128 more than the signal that ended its command.
    if signal.SIGXCPU in (-status, status - 128):
        raise Fault("hang", "", f"it did not finish within the timeout of {timeout:g} CPU-seconds")
    if status < 0:
        raise Fault("crash", f"status {status}", f"it died with {signal.Signals(-status).name}\n{last_words}")
    if status:
        raise Fault("crash", f"status {status}", f"it exited with {status}\n{last_words}")
    try:
        return parse(output)
    except InputError as error:
        raise Fault("ill-formed", "", f"what it printed is no module: {error}") from None


def _outcome(command: str, text: str, timeout: float) -> tuple[int, str, str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        f"ulimit -S -t {math.ceil(timeout)}\n{command}",
        shell=True,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        process_group=0,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            output, errors = process.communicate(text, timeout * _WALL_FACTOR)
        except subprocess.TimeoutExpired as late:
            raise Fault("hang", "", f"it did not finish within {late.timeout:g} seconds") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return process.returncode, output, errors
