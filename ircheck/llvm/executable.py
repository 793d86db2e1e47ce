"""Compiles a module, and runs the result."""

import ctypes
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ircheck.ir import Module, TupleType, Value
from ircheck.ir.errors import InputError
from ircheck.ir.runs import DEFAULT_BUDGET, MAX_CALL_DEPTH, NO_HOOKS, Budget, Hooks, Outcome, Returned, Run
from ircheck.llvm.codegen import write_program
from ircheck.llvm.jit import OPT_LEVELS
from ircheck.llvm.kernels import forget_kernels
from ircheck.llvm.marshal import Heap, Reader, Writer, address_of, read_words
from ircheck.llvm.program import External, Logged, Program
from ircheck.llvm.runtime import HOOK_FAILED, STATE, STOPS, State, forget_runtime, runtime
from ircheck.llvm.stack import big_stack

# The system would rather kill a process that outgrows the machine than refuse it memory.
_MAX_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
_MAX_STEPS = 2**63
# No instruction needs more of the frame than this: a spilled vector register.
_FRAME_BYTES_PER_INSTRUCTION = 64

_Host = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64)
# The runtime's state and the kernel cache belong to the process, so threads take turns.
_LOCK = threading.RLock()


def forget_compiled() -> None:
    """Drops the cached kernels and runtime, so that later programs get new ones. Executables keep theirs."""
    with _LOCK:
        forget_kernels()
        forget_runtime()


def compile_module(module: Module, opt_level: int = 0) -> "NativeExecutable":
    """Compiles a checked module. Level 0 compiles fastest; level 3 vectorizes for this machine's CPU."""
    if opt_level not in OPT_LEVELS:
        raise InputError(f"the optimization level must be 0, 1, 2 or 3, got {opt_level!r}")
    if "main" not in module.functions:
        raise InputError("the module has no @main to run")
    with _LOCK:
        return NativeExecutable(write_program(module, opt_level))


class NativeExecutable:
    """Runs `@main`, any number of times. Its code and constants are freed with it."""

    def __init__(self, program: Program) -> None:
        self._library = program.link()
        self._program = program

    def __call__(
        self,
        args: Sequence[Value],
        budget: Budget = DEFAULT_BUDGET,
        hooks: Hooks = NO_HOOKS,
        *,
        log_rounding: bool = False,
    ) -> Run:
        """With `log_rounding`, `Run.rounded` holds the result of each inexact operator call."""
        with _LOCK, _fresh_state():
            return _Execution(self._program, hooks).run(args, budget, log_rounding)


@contextmanager
def _fresh_state() -> Iterator[None]:
    """Frees the run's arena afterwards. A hook may have started this run, so the old state comes back."""
    saved = bytes(STATE)
    ctypes.memset(ctypes.addressof(STATE), 0, ctypes.sizeof(State))
    try:
        yield
    finally:
        runtime().release()
        ctypes.memmove(ctypes.addressof(STATE), saved, len(saved))


class _Execution:
    """One run."""

    def __init__(self, program: Program, hooks: Hooks) -> None:
        self._program = program
        self._hooks = hooks
        self._heap = Heap()
        # Only an interrupt can get out of `_serve` without being caught.
        self._failure: BaseException | None = None

    def run(self, args: Sequence[Value], budget: Budget, log_rounding: bool) -> Run:
        program = self._program
        self._pass_arguments(args)
        hooked = [self._is_hooked(site) for site in program.sites]
        STATE.hooked = address_of(self._heap.record(hooked))
        if any(hooked):
            host = _Host(self._serve)
            STATE.host = ctypes.c_uint64.from_buffer(host).value
        STATE.steps_left = steps = max(0, min(budget.steps, _MAX_STEPS))
        STATE.memory_left = max(0, min(budget.memory, _MAX_MEMORY))
        STATE.depth_left = MAX_CALL_DEPTH + 1  # The call of @main is not nested.
        STATE.logging = log_rounding
        with big_stack(program.longest_function * _FRAME_BYTES_PER_INSTRUCTION) as top:
            runtime().enter(program.global_closure("main"), top)
        if STATE.status == HOOK_FAILED:
            raise self._failure or KeyboardInterrupt()

        reader = Reader(program.layouts)
        outcome: Outcome = STOPS.get(STATE.status) or Returned(
            reader.read(STATE.result, program.module.main.result_type)
        )
        rounded = self._read_log(reader, STATE.rounded_log) if log_rounding else None
        return Run(outcome, self._read_log(reader, STATE.debug_log), steps - STATE.steps_left, rounded)

    def _pass_arguments(self, args: Sequence[Value]) -> None:
        program = self._program
        main = program.module.main
        if len(args) != len(main.params):
            raise InputError(f"@main takes {len(main.params)} argument(s), got {len(args)}")
        writer = Writer(program.layouts, self._heap, "an argument of @main", None)
        for slot, arg, param in zip(program.argument_slots, args, main.params, strict=False):
            slot[0] = writer.write(arg, param.type)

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
        """Native code calls this. No exception can pass through it, so one is kept for `run` to raise."""
        try:
            site, answer = self._program.sites[index], 0
            if isinstance(site, External):
                answer = self._run_backend(site, word)
            elif self._hooks.debug:
                self._hooks.debug(Reader(self._program.layouts).read(word, site.type), ())
        except BaseException as failure:
            self._failure = failure
            return 0
        STATE.status = 0
        return answer

    def _run_backend(self, site: External, word: int) -> int:
        layouts, count = self._program.layouts, len(site.params)
        args = Reader(layouts).read(word, TupleType(site.params))
        assert isinstance(args, tuple)
        sizes = dict(zip(site.dims, read_words(word + 8 * count, len(site.dims)), strict=True))
        result = self._hooks.backends[site.backend](site.symbol, args)
        what = f"the result of {site.symbol} from the back end {site.backend}"
        return Writer(layouts, self._heap, what, sizes).write(result, site.result)
