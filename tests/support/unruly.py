"""A user's passes that misbehave in other ways than by a wrong result."""

import ctypes
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ircheck
from ircheck import ir, ops

_calls = itertools.count(1)
_pools = []


def sound(module):
    def rule(expr):
        return ops.call("copy", expr) if isinstance(expr, ir.OpCall) and expr.op == "add" else expr

    return ir.rewrite(module, rule)


def declines(module):
    raise ircheck.Unsupported("no")


def mostly_declines(module):
    return declines(module) if next(_calls) > 1 else sound(module)


def declines_what_it_would_rewrite(module):
    return declines(module) if "+" in ircheck.to_text(module) else module


def only_tidies(module):
    return ircheck.passes.PASSES["anf"](module)


tidies_on_purpose = ircheck.Pass("tidy", only_tidies, tidies=True)


def exits(module):
    os._exit(0)


def segfaults(module):
    ctypes.string_at(0)


def interrupts(module):
    raise KeyboardInterrupt


def sleeps(module):
    time.sleep(600)


def late_call_hangs(module):
    while next(_calls) >= 150:
        pass
    return sound(module)


def late_call_segfaults(module):
    return segfaults(module) if next(_calls) == 150 else sound(module)


def keeps_a_pool_then_segfaults(module):
    _pools[:] = _pools or [ProcessPoolExecutor(1)]
    _pools[0].submit(os.getpid).result()
    return segfaults(module) if next(_calls) == 3 else sound(module)


def starts_a_daemon(module):
    if next(_calls) == 1:
        daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
        Path("daemon.tmp").write_text(str(daemon.pid))
        Path("daemon.tmp").rename("daemon")
    return sound(module)


def undecodable_message(module):
    raise ValueError("cannot open caf\udce9.so")


def _no_nan(module):
    def rule(expr):
        return ops.call("not_equal", *[ops.call("zeros_like", *expr.args)] * 2) if _is(expr) else expr

    def _is(expr):
        return isinstance(expr, ir.OpCall) and expr.op == "isnan"

    return ir.rewrite(module, rule)


forgets_nan = ircheck.Pass("forgets", _no_nan)
assumes_finite = ircheck.Pass("assumes", _no_nan, assumes={"non-finite"})


def cancels_the_alarm_and_sleeps(module):
    signal.alarm(0)
    sleeps(module)


def stops(module):
    os.kill(os.getpid(), signal.SIGSTOP)


def leaves_a_mess(module):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
    sys.stdout.close()
    return sound(module)


def never_ends(module):
    return ircheck.parse("def @main(%x: int32) -> int32 { @main(%x) }")


def _shifted(module, args):
    args[0][...] += 1
    return args


shifts_in_place = ircheck.Pass(
    "shifts", lambda _: ircheck.parse("def @main(%x: int32) { %x }"), map_args=_shifted
)
