"""Serves a compiler that lives in another environment, so it needs only Python 3.8.

Requests and replies are lines of JSON. This process makes the `Service` of the file that it is given, and
then only passes lines to and from a forked child, which does the work. A child is replaced after any failure,
since that may leave the compiler damaged.
"""

from __future__ import annotations

import json
import os
import resource
import runpy
import select
import signal
import socket
import sys
import tempfile
import time
from typing import IO, Any, NoReturn

# A compiler keeps a little of everything that it compiles.
_REQUESTS_PER_CHILD = 300
_OUTPUT_KEPT = 8000


class _Child:
    def __init__(self, service: object, output: int, private: list[Any]) -> None:
        self.socket, theirs = socket.socketpair()
        self.pid = os.fork()
        if self.pid == 0:
            for each in (self.socket, *private):
                each.close()
            os.dup2(output, 1)
            os.dup2(output, 2)
            _work(service, theirs.makefile("rwb"))
        theirs.close()
        self.channel, self.served, self.seconds = self.socket.makefile("rwb"), 0, 0.0

    def end(self) -> tuple[int, float]:
        """Its exit status, or minus the signal, and the CPU time that it has not yet told of."""
        os.kill(self.pid, signal.SIGKILL)
        self.socket.close()
        _, status, usage = os.wait4(self.pid, 0)
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        return code, usage.ru_utime + usage.ru_stime - self.seconds


def _work(service: object, channel: Any) -> NoReturn:
    status = 0
    try:
        _cap_memory(int(sys.argv[1]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for line in channel:
            request = json.loads(line)
            signal.setitimer(signal.ITIMER_PROF, request.pop("cpu_seconds"))
            signal.setitimer(signal.ITIMER_REAL, request.pop("wall_seconds"))
            try:
                reply = {"result": getattr(service, request.pop("do"))(**request)}
            except Exception as error:
                reply = {"error": type(error).__name__, "message": str(error)}
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.write(json.dumps({**reply, "seconds": time.process_time()}).encode() + b"\n")
            channel.flush()
    except BaseException:
        status = 1
    finally:
        os._exit(status)


def _cap_memory(more: int) -> None:
    with open("/proc/self/statm") as sizes:
        wanted = int(sizes.read().split()[0]) * resource.getpagesize() + more
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (wanted if hard < 0 else min(wanted, hard), hard))


def serve(file: str) -> None:
    """Ends, with its child, as soon as standard input closes, which even a killed caller brings about."""
    sys.setrecursionlimit(10_000)
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # Nothing that the compiler prints may end up among the replies.
        os.dup2(2, 1)
        service = runpy.run_path(file)["Service"]()
        with tempfile.TemporaryFile(buffering=0) as output:
            _supervise(service, requests, replies, output)


def _supervise(service: object, requests: IO[bytes], replies: IO[bytes], output: IO[bytes]) -> None:
    child, told = None, 0.0
    try:
        for line in requests:
            output.seek(0)
            output.truncate()
            child = child or _Child(service, output.fileno(), [requests, replies])
            child.channel.write(line)
            child.channel.flush()
            if requests.fileno() in select.select([requests.fileno(), child.socket.fileno()], [], [])[0]:
                return
            answer = child.channel.readline()
            reply = json.loads(answer) if answer.endswith(b"\n") else {"seconds": child.seconds}
            spent, child.seconds = reply["seconds"] - child.seconds, reply["seconds"]
            child.served += 1
            if "result" not in reply or child.served == _REQUESTS_PER_CHILD:
                (reply["status"], rest), child = child.end(), None
                spent += rest
            output.seek(max(0, output.tell() - _OUTPUT_KEPT))
            before, told = told, time.process_time()
            reply.update(output=output.read().decode(errors="replace"), seconds=spent + told - before)
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()
    finally:
        if child:
            child.end()


if __name__ == "__main__":
    serve(sys.argv[2])
