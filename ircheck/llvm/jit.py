"""Turns IR text into machine code. No other file talks to llvmlite."""

import functools
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm

OPT_LEVELS = range(4)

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


def _scalar_pipeline(level: int) -> Any:
    pipeline = llvm.create_new_module_pass_manager()
    pipeline.add_always_inliner_pass()
    pipeline.add_sroa_pass()
    pipeline.add_simplify_cfg_pass()
    if level > 1:
        pipeline.add_sccp_pass()
        pipeline.add_loop_rotate_pass()
        pipeline.add_dead_store_elimination_pass()
        pipeline.add_aggressive_dce_pass()
    return pipeline


class _Compiler:
    """What can be kept from one module to the next at one level."""

    def __init__(self, level: int) -> None:
        self.level = level
        cpu = llvm.get_host_cpu_name() if level == 3 else ""
        features = llvm.get_host_cpu_features().flatten() if level == 3 else ""
        self.machine = _target().create_target_machine(cpu, features, opt=level, jit=True)
        self.header = f'target triple = "{self.machine.triple}"\n'
        self.header += f'target datalayout = "{self.machine.target_data}"\n'
        self.pipeline = _scalar_pipeline(level)

    def optimize(self, module: Any, has_loops: bool) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=self.level)
        options.loop_vectorization = True
        options.loop_unrolling = options.loop_interleaving = False
        with llvm.create_pass_builder(self.machine, options) as builder:
            if not has_loops or self.level < 3:
                self.pipeline.run(module, builder)
                return
            # Only LLVM's own pipeline vectorizes, and it runs just once.
            pipeline = builder.getModulePassManager()
            pipeline.run(module, builder)
            # `close` would free nothing: in llvmlite 0.50, another base class's empty method hides this one.
            llvm.newpassmanagers.NewPassManager._dispose(pipeline)
            pipeline.detach()

    @contextmanager
    def module(self, text: str, has_loops: bool) -> Iterator[Any]:
        # A context keeps every constant that it has seen, so each module gets its own.
        with llvm.create_context() as context, llvm.parse_assembly(self.header + text, context) as module:
            if self.level:
                module.verify()
                self.optimize(module, has_loops)
            yield module


_compiler = functools.cache(_Compiler)


class Library:
    """Loaded machine code, which is freed when this is dropped."""

    def __init__(self) -> None:
        with _timed():
            # The engine only links. It insists on a module and a machine, but is cheap if it uses neither.
            machine = _target().create_target_machine()
            empty = llvm.parse_assembly("")
            self._engine = llvm.create_mcjit_compiler(empty, machine)
            self._engine.remove_module(empty)

    def add(self, text: str, level: int, names: Iterable[str], *, has_loops: bool = False) -> dict[str, int]:
        """Compiles a module, and gives the addresses of the functions with those names."""
        with _timed():
            compiler = _compiler(level)
            with compiler.module(text, has_loops) as module:
                code = compiler.machine.emit_object(module)
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            return {name: self._engine.get_function_address(name) for name in names}
