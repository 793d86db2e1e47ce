"""Compiles a module into something that Python can call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ircheck.ir import Module, Value
from ircheck.ir.errors import InputError
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Budget, Hooks, Run
from ircheck.llvm.codegen import write_program
from ircheck.llvm.execution import Execution
from ircheck.llvm.jit import OPT_LEVELS
from ircheck.llvm.kernels import forget_kernels
from ircheck.llvm.linker import Linker
from ircheck.llvm.program import Program
from ircheck.llvm.runtime import LOCK, forget_runtime

_shared: list[Linker] = []


class NativeExecutable:
    """Runs `@main`, any number of times. Its code and constants are freed with it."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def __call__(
        self,
        args: Sequence[Value],
        budget: Budget = DEFAULT_BUDGET,
        hooks: Hooks = NO_HOOKS,
        log_rounding: bool = False,
    ) -> Run:
        """With `log_rounding`, `Run.rounded` holds the result of each inexact operator call."""
        program = self._program
        main = program.global_closure("main")
        execution = Execution(program, budget, hooks)
        return execution.call(main, program.module.main.type, args, "@main", log_rounding)


def compile_module(module: Module, opt_level: int = 0) -> NativeExecutable:
    """Compiles a checked module. Level 0 compiles fastest; level 3 vectorizes for this machine's CPU."""
    if opt_level not in OPT_LEVELS:
        raise InputError(f"the optimization level must be 0, 1, 2 or 3, got {opt_level!r}")
    if "main" not in module.functions:
        raise InputError("the module has no @main to run")
    with LOCK:
        if _shared and opt_level == 0:
            return NativeExecutable(write_program(module, _shared[-1]))
        program = write_program(module, Linker(opt_level))
        program.linker.link()
    return NativeExecutable(program)


@contextmanager
def compiled_together() -> Iterator[None]:
    """What is compiled at level 0 in here shares LLVM's cost for each module, and can run only afterwards."""
    with LOCK:
        _shared.append(linker := Linker(0))
        try:
            yield
        finally:
            _shared.pop()
        linker.link()


def forget_compiled() -> None:
    """Drops the cached kernels and runtime, so that later programs get new ones. Executables keep theirs."""
    with LOCK:
        forget_kernels()
        forget_runtime()
