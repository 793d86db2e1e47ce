"""A compiler in another process: our end of the pipes to `far_side.py`."""

import os
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.targets.kit.helper_time import add_helper_seconds
from ircheck.targets.kit.interfaces import Fault
from ircheck.text import dump_json, load_json

_FAR_SIDE = Path(__file__).with_name("far_side.py")
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",
    # This holds for C's streams too, where a compiler writes its diagnostics.
    "PYTHONUNBUFFERED": "1",
}
# On top of what importing the compiler takes.
_MEMORY_BYTES = 2 << 30
# For each request, where the caller has set no timer of its own.
_CPU_SECONDS, _WALL_SECONDS = 60.0, 600.0
# The far side must give up before the caller's own timer ends the caller.
_WALL_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class Answer:
    """`output` is the end of what the request printed, where a compiler puts its diagnostics."""

    result: Any
    output: str


class RemoteError(Exception):
    """An exception on the far side."""

    def __init__(self, name: str, message: str, output: str) -> None:
        super().__init__(name, message, output)
        self.name, self.message, self.output = name, message, output

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"


class Remote:
    """Runs the class `Service` of a file under another Python. Each of its methods is a request.

    The far side starts when it is first needed. A forked process starts one of its own.
    """

    def __init__(
        self,
        compiler: str,
        python: str,
        service: Path,
        environment: Mapping[str, str] | None = None,
        memory_bytes: int = _MEMORY_BYTES,
    ) -> None:
        self._compiler = compiler
        # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
        python = os.path.abspath(python) if os.sep in python else python
        self._command = [python, str(_FAR_SIDE), str(memory_bytes), str(service)]
        self._environment = {**_ENVIRONMENT, **(environment or {})}
        self._process: subprocess.Popen[bytes] | None = None
        _remotes.add(self)

    def ask(self, do: str, **arguments: object) -> Answer:
        """Raises RemoteError, a Fault if the request killed its process, or InputError if none starts."""
        request = dump_json({"do": do, **_allowance(), **arguments}).encode() + b"\n"
        line = None
        # Only someone else's signal ends the process that supervises, so that is no finding.
        with suppress(ConnectionError):
            line = self._process and self._exchange(request)
        reply = load_json(line or self._start(request))
        add_helper_seconds(reply["seconds"])
        if "result" in reply:
            return Answer(reply["result"], reply["output"])
        if "error" in reply:
            raise RemoteError(reply["error"], reply["message"], reply["output"])
        raise _death(self._compiler, reply["status"], reply["output"].strip())

    def close(self) -> None:
        if process := self._disown():
            process.wait()

    def _start(self, request: bytes) -> str:
        with tempfile.TemporaryFile() as errors:
            try:
                # In a session of its own, Ctrl-C does not reach it; it ends when its input does.
                self._process = subprocess.Popen(
                    self._command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env=os.environ | self._environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise InputError(f"cannot run {self._command[0]}: {error.strerror}") from None
            try:
                return self._exchange(request)
            except ConnectionError:
                errors.seek(0)
                said = errors.read().decode(errors="replace").strip().splitlines() or ["it said nothing"]
                raise InputError(f"{self._command[0]} cannot load {self._compiler}: {said[-1]}") from None

    def _exchange(self, request: bytes) -> str:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            # Whatever the environment prints while Python starts comes before the first reply.
            for line in self._process.stdout:
                if line.startswith(b'{"'):
                    return line.decode()
            raise ConnectionError("the far side has ended")
        except BaseException:
            # An interrupted request would leave its reply for the next one.
            self.close()
            raise

    def _disown(self) -> "subprocess.Popen[bytes] | None":
        process, self._process = self._process, None
        for pipe in (process.stdin, process.stdout) if process else ():
            assert pipe
            with suppress(OSError):
                pipe.close()
        return process


def _allowance() -> dict[str, float]:
    """A campaign times each step with these timers, which do not see the far side's work."""
    return {
        "cpu_seconds": signal.getitimer(signal.ITIMER_PROF)[0] or _CPU_SECONDS,
        "wall_seconds": signal.getitimer(signal.ITIMER_REAL)[0] * _WALL_SHARE or _WALL_SECONDS,
    }


def _death(compiler: str, status: int, output: str) -> Fault:
    if -status in (signal.SIGPROF, signal.SIGALRM):
        return Fault("hang", "", f"{compiler} did not finish within the timeout")
    how = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    cause = "out of memory" if "bad_alloc" in output or "out of memory" in output else how
    return Fault("abort", cause, f"{compiler}'s process ended with {how}\n{output}".strip())


_remotes: "weakref.WeakSet[Remote]" = weakref.WeakSet()


def _disown_all() -> None:
    """A copy of the pipe in a forked process would keep the far side alive after its owner."""
    for remote in _remotes:
        if process := remote._disown():
            # This finds that it is not our child, which keeps Popen from warning that it still runs.
            process.poll()


os.register_at_fork(after_in_child=_disown_all)
