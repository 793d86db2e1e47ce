"""Turns IR text into machine code. No other file talks to llvmlite."""

import functools
import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm

OPT_LEVELS = range(4)
# llvmlite never frees a pipeline, and each run leaves one a little longer, so each serves for a while.
_RUNS_PER_PIPELINE = 200

_seconds = 0.0


def llvm_seconds() -> float:
    """The CPU time that this process has spent parsing, optimizing, compiling and loading IR."""
    return _seconds


@contextmanager
def _timed() -> Iterator[None]:
    global _seconds
    start = time.thread_time()
    try:
        yield
    finally:
        _seconds += time.thread_time() - start


@functools.cache
def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple())


class _Compiler:
    """What can be kept from one module to the next at one level."""

    def __init__(self, level: int) -> None:
        self.level = level
        cpu = llvm.get_host_cpu_name() if level == 3 else ""
        features = llvm.get_host_cpu_features().flatten() if level == 3 else ""
        # The fast instruction selector gives up on much of the large code model, which is the JIT's default.
        self.machine = _target().create_target_machine(
            cpu, features, opt=level, reloc="pic", codemodel="small", jit=True
        )
        self.header = f'target triple = "{self.machine.triple}"\n'
        self.header += f'target datalayout = "{self.machine.target_data}"\n'
        self.runs = itertools.count()
        self.pipeline: Any = None

    def optimize(self, module: Any) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=self.level)
        options.loop_vectorization = self.level == 3
        options.loop_unrolling = False
        with llvm.create_pass_builder(self.machine, options) as builder:
            if next(self.runs) % _RUNS_PER_PIPELINE == 0:
                self.pipeline = builder.getModulePassManager()
            self.pipeline.run(module, builder)

    @contextmanager
    def module(self, text: str) -> Iterator[Any]:
        # A context keeps every constant that it has seen, so each module gets its own.
        with llvm.create_context() as context, llvm.parse_assembly(self.header + text, context) as module:
            if self.level:
                module.verify()
                self.optimize(module)
            yield module


_compiler = functools.cache(_Compiler)


def assembly(text: str, level: int) -> str:
    """The machine code for `text`, for people to read."""
    compiler = _compiler(level)
    with compiler.module(text) as module:
        return str(compiler.machine.emit_assembly(module))


class Library:
    """Loaded machine code, which is freed when this is dropped."""

    def __init__(self) -> None:
        with _timed():
            # The engine only links. It insists on a module and a machine, but is cheap if it uses neither.
            machine = _target().create_target_machine()
            empty = llvm.parse_assembly("")
            # llvmlite's memory manager keeps an object's sections together, as the small code model needs.
            self._engine = llvm.create_mcjit_compiler(empty, machine, use_lmm=True)
            self._engine.remove_module(empty)

    def add(self, text: str, level: int, names: list[str]) -> list[int]:
        """Compiles a module, and gives the addresses of the functions with those names."""
        with _timed():
            compiler = _compiler(level)
            with compiler.module(text) as module:
                code = compiler.machine.emit_object(module)
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            return [self._engine.get_function_address(name) for name in names]
