"""Runs in the user's TVM environment, so it needs only TVM, NumPy and Python 3.8.

Requests and replies are lines of JSON. This process imports TVM once, and then only passes lines to and from
a forked child, which does the work. A child is replaced after any failure, since that may leave TVM damaged.
"""

from __future__ import annotations

import contextlib
import functools
import json
import logging
import os
import resource
import select
import signal
import socket
import sys
import tempfile
import time
from typing import IO, Any, NoReturn

# TVM keeps a little of everything that it compiles.
_REQUESTS_PER_CHILD = 300
_OUTPUT_KEPT = 8000


class Relay:
    """Each public method is a request. A module is named by its text and the passes applied since."""

    def __init__(self) -> None:
        import numpy
        import tvm.relay

        # Advice on tuning would be taken for a diagnostic.
        logging.disable(logging.WARNING)
        self._np, self._tvm, self._relay = numpy, tvm, tvm.relay
        self._module = functools.lru_cache(64)(self._make_module)
        self._executor = functools.lru_cache(4)(self._make_executor)
        # TVM's first error reads its symbol table, which is too slow for every child to repeat.
        with contextlib.suppress(Exception):
            tvm.IRModule().get_global_var("missing")

    def version(self) -> str:
        return str(self._tvm.__version__)

    def examine(self, text: str, passes: list[Any]) -> dict[str, Any]:
        """The module's hash, or why it is ill-formed. Any other failure is the parser's or the pass's."""
        try:
            return {"hash": self._tvm.ir.structural_hash(self._module(text, json.dumps(passes)))}
        except _IllFormed as error:
            return {"problem": str(error)}

    def show(self, text: str, passes: list[Any]) -> str:
        """The printer keeps six digits of a float, so a comment after each gives the rest."""

        def exactly(expr: Any) -> str:
            if isinstance(expr, self._relay.Constant) and not expr.data.shape and "float" in expr.data.dtype:
                return f"/*={expr.data.numpy().item()!r}*/"
            if isinstance(expr, self._relay.Call) and hasattr(expr.attrs, "keys"):
                names = [name for name in ("a_min", "a_max", "alpha", "epsilon") if hasattr(expr.attrs, name)]
                return "".join(f"/*{name}={getattr(expr.attrs, name)!r}*/" for name in names)
            return ""

        return str(self._module(text, json.dumps(passes)).astext(True, exactly))

    def build(self, text: str, passes: list[Any], kind: str) -> None:
        self._executor(text, json.dumps(passes), kind)

    def run(self, text: str, passes: list[Any], kind: str, args: list[Any]) -> Any:
        main, module = self._executor(text, json.dumps(passes), kind)
        known = {
            each.name_hint: each for data in module.type_definitions.values() for each in data.constructors
        }
        return self._to_json(main(*[self._from_json(arg, known, kind) for arg in args]))

    def _make_module(self, text: str, passes: str) -> Any:
        steps = json.loads(passes)
        if not steps:
            return self._relay.parse(text)
        name, options = steps[-1]
        # Some passes change the module that they are given.
        before = self._module(text, json.dumps(steps[:-1])).clone()
        module = getattr(self._relay.transform, name)(**options)(before)
        if not all(map(self._relay.analysis.well_formed, module.functions.values())):
            raise _IllFormed("a variable is bound twice, or used outside its scope")
        try:
            return self._relay.transform.InferType()(module)
        except self._tvm.TVMError as error:
            raise _IllFormed(error) from None

    def _make_executor(self, text: str, passes: str, kind: str) -> Any:
        module = self._module(text, passes).clone()
        return self._relay.create_executor(kind, module, target="llvm").evaluate(), module

    def _from_json(self, value: Any, constructors: dict[str, Any], kind: str) -> Any:
        if "dtype" in value:
            data = [float(each) if isinstance(each, str) else each for each in value["data"]]
            return self._tvm.nd.array(self._np.array(data, value["dtype"]).reshape(value["shape"]))
        fields = [
            self._from_json(each, constructors, kind) for each in value.get("tuple", value.get("fields"))
        ]
        if "tuple" in value:
            return self._tvm.runtime.container.tuple_object(fields)
        made = constructors[value["ctor"]]
        if kind == "vm":
            return self._tvm.runtime.container.ADT(made.tag, fields)
        return self._relay.backend.interpreter.ConstructorValue(made.tag, fields, made)

    def _to_json(self, value: Any) -> Any:
        """The VM does not tell a tuple from a data value, so that is left to whoever knows the type."""
        if isinstance(value, self._tvm.nd.NDArray):
            array = value.numpy()
            return {"dtype": str(array.dtype), "shape": list(array.shape), "data": array.ravel().tolist()}
        if isinstance(value, self._relay.backend.interpreter.ConstructorValue):
            return {"tag": value.tag, "fields": [self._to_json(each) for each in value.fields]}
        if isinstance(value, self._tvm.runtime.container.ADT):
            return {"tag": value.tag, "fields": [self._to_json(each) for each in value]}
        return {"opaque": type(value).__name__}


class _IllFormed(Exception):
    pass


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


def serve(make_service: Any) -> None:
    """Ends, with its child, as soon as standard input closes, which even a killed caller brings about."""
    sys.setrecursionlimit(10_000)
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # Nothing that TVM prints may end up among the replies.
        os.dup2(2, 1)
        service = make_service()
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
    serve(Relay)
