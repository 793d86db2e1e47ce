"""Tries an input that meets a hazard in a process of its own, where a crash or a hang does no harm."""

import os
import resource
import signal

from ircheck.campaign.examine.steps import leaving_undefined
from ircheck.oracles.agreement import Reference, check_target
from ircheck.oracles.verdict import Agree
from ircheck.oracles.work import estimated_work, seconds_for
from ircheck.targets.interface import Executable, Target
from ircheck.targets.kit.helper_time import add_helper_seconds

_CPU_SECONDS = 1.0


def agrees_apart(reference: Reference, target: Target, executable: Executable) -> bool:
    """Whether the target gives the interpreter's result all the same. Any other ending is excused."""
    seconds = _CPU_SECONDS + seconds_for(estimated_work(reference.module, reference.args))
    if not (child := os.fork()):
        agreed = False
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            verdict = check_target(reference, leaving_undefined(target, frozenset()), executable)
            agreed = isinstance(verdict, Agree)
        finally:
            os._exit(0 if agreed else 1)
    _, status, usage = os.wait4(child, 0)
    add_helper_seconds(usage.ru_utime + usage.ru_stime)
    return status == 0
