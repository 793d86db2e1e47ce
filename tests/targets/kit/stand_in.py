"""Requests that misbehave, in place of a compiler's."""

import os
import signal
import sys
import time
from pathlib import Path


class Service:
    def pids(self):
        return [os.getppid(), os.getpid()]

    def environment(self, name):
        print('{"result": "not a reply"}', flush=True)
        return os.environ[name]

    def fail(self):
        print("a diagnostic", file=sys.stderr, flush=True)
        raise ValueError("no good")

    def segfault(self):
        os.kill(os.getpid(), signal.SIGSEGV)

    def spin(self, seconds):
        end = time.process_time() + seconds
        while time.process_time() < end:
            pass

    def sleep(self, note):
        Path(note).write_text(" ".join(map(str, self.pids())) + "\n")
        time.sleep(600)

    def allocate(self, size):
        return len(bytearray(size))
