"""Enters native code, serves its hooks, and reads what it leaves behind."""

import ctypes
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ircheck.ir import FunctionValue, FuncType, TupleType, Type, Value
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.runs import MAX_CALL_DEPTH, Budget, Hooks, Outcome, Returned, Run
from ircheck.ir.values import detached
from ircheck.llvm.marshal import Heap, Reader, Writer, address_of, read_words
from ircheck.llvm.program import External, Logged, Program
from ircheck.llvm.runtime import HOOK_FAILED, LOCK, STATE, STOPS, State
from ircheck.llvm.stack import big_stack

# The system would rather kill a process that outgrows the machine than refuse it memory.
_MAX_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
_MAX_STEPS = 2**63
# No instruction needs more of the frame than this: a spilled vector register.
_FRAME_BYTES_PER_INSTRUCTION = 64

_Host = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class CompiledFunction(FunctionValue):
    """A closure that native code gave. It keeps the memory of the run that made it."""

    execution: "Execution"
    word: int
    type: FuncType

    def __call__(self, *args: Any) -> Value:
        """A run of its own, with the budget and hooks of the run that made the closure."""
        return detached(self.run(args, None).result())

    def run(self, args: Sequence[Value], budget: Budget | None) -> Run:
        return self.execution.call(self.word, self.type, args, "fn", False, budget)


class Execution:
    """A run of `@main`, and the later calls of the closures that it gave. Their memory is freed with it."""

    def __init__(self, program: Program, budget: Budget, hooks: Hooks) -> None:
        self._program = program
        self._budget = budget
        self._hooks = hooks
        self._heap = Heap()
        self._hooked = self._heap.record([self._is_hooked(site) for site in program.sites])
        self._failures: list[BaseException] = []
        self._arenas: list[int] = []
        weakref.finalize(self, program.runtime.release, self._arenas).atexit = False

    def call(
        self,
        closure: int,
        type_: FuncType,
        args: Sequence[Value],
        who: str,
        log_rounding: bool,
        budget: Budget | None = None,
    ) -> Run:
        budget = budget or self._budget
        words = self._write(args, type_.params, who)
        steps = max(0, min(budget.steps, _MAX_STEPS))
        with LOCK, self._fresh_state():
            for slot, word in zip(self._program.argument_slots, words, strict=False):
                slot[0] = word
            STATE.steps_left = steps
            STATE.memory_left = max(0, min(budget.memory, _MAX_MEMORY))
            STATE.depth_left = MAX_CALL_DEPTH + 1  # The first call is not nested.
            STATE.logging = log_rounding
            self._enter(closure)
            reader = self._reader()
            outcome: Outcome = STOPS.get(STATE.status) or Returned(reader.read(STATE.result, type_.result))
            rounded = self._read_log(reader, STATE.rounded_log) if log_rounding else None
            return Run(outcome, self._read_log(reader, STATE.debug_log), steps - STATE.steps_left, rounded)

    @contextmanager
    def _fresh_state(self) -> Iterator[None]:
        """A hook may have started this run, so the old state comes back afterwards."""
        saved = bytes(STATE)
        ctypes.memset(ctypes.addressof(STATE), 0, ctypes.sizeof(State))
        try:
            yield
        finally:
            self._arenas.append(STATE.chunks)
            ctypes.memmove(ctypes.addressof(STATE), saved, len(saved))

    def _enter(self, closure: int) -> None:
        STATE.hooked = address_of(self._hooked)
        if any(self._hooked):
            host = _Host(self._serve)
            STATE.host = ctypes.c_uint64.from_buffer(host).value
        with big_stack(self._program.longest_function * _FRAME_BYTES_PER_INSTRUCTION) as top:
            self._program.runtime.enter(closure, top)
        if STATE.status == HOOK_FAILED:
            # Only an interrupt can get out of `_serve` without being caught.
            raise self._failures.pop() if self._failures else KeyboardInterrupt()

    def _write(self, given: Sequence[Value], types: Sequence[Type], who: str) -> list[int]:
        """Refuses values of the wrong types, which native code would misread."""
        values = tuple(map(as_value, given))
        require_fit(values, types, self._program.module, who)
        return Writer(self._program.layouts, self._heap).write(values)

    def _reader(self) -> Reader:
        program = self._program
        return Reader(
            program.layouts, program.runtime, lambda word, type_: CompiledFunction(self, word, type_)
        )

    def _is_hooked(self, site: Logged | External) -> bool:
        if isinstance(site, External):
            return site.backend in self._hooks.backends
        return site.debug and self._hooks.debug is not None

    def _read_log(self, reader: Reader, entry: int) -> tuple[Value, ...]:
        values = []
        while entry:
            entry, index, word = read_words(entry, 3)
            site = self._program.sites[index]
            assert isinstance(site, Logged)
            values.append(reader.read(word, site.type))
        return tuple(reversed(values))

    def _serve(self, index: int, word: int) -> int:
        """Native code calls this. No exception can pass through it, so one is kept for `_enter` to raise."""
        try:
            site, answer = self._program.sites[index], 0
            if isinstance(site, External):
                answer = self._run_backend(site, word)
            elif self._hooks.debug:
                self._hooks.debug(self._reader().read(word, site.type), ())
        except BaseException as failure:
            self._failures.append(failure)
            return 0
        STATE.status = 0
        return answer

    def _run_backend(self, site: External, word: int) -> int:
        args = self._reader().read(word, TupleType(site.type.params))
        assert isinstance(args, tuple)
        result = self._hooks.backends[site.backend](site.symbol, args)
        return self._write([result], [site.type.result], f"the result of {site.symbol}")[0]
