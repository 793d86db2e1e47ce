"""Compiles each kernel once in a process. Programs share many, and a reducer's candidates nearly all."""

import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any

import tvm
import tvm_ffi
from tvm import relax

from ircheck.targets.kit.helper_time import add_helper_seconds

_BUILD = "tirx.build"
# TVM always emits debug information, and LLVM spends a quarter of its time following the variables.
_NO_VARIABLE_TRACKING = [f"-livedebugvalues-input-{what}-limit:uint=0" for what in ("bb", "dbg-value")]
_LINK = ("ld", "-shared", "-z", "now", "-z", "noexecstack", "-o", "kernels.so", "kernels.o")


class KernelCache:
    def __init__(self) -> None:
        # By structural hash: the kernel with no name, its symbol, and the library that has it.
        self._known: dict[int, tuple[Any, str, Any]] = {}
        self._count = 0
        self._folders: dict[int, tuple[Any, Any]] = {}

    def linked(self, lowered: Any, target: Any) -> Any:
        """A lowered module in which each kernel is a function of a library that it links."""
        linked, libraries, fresh = lowered.clone(), {}, {}
        for var, function in lowered.functions_items():
            if not isinstance(function, tvm.tirx.PrimFunc):
                continue
            kernel = function.without_attr("global_symbol")
            key = tvm_ffi.structural_hash(kernel)
            known, symbol, library = self._known.get(key, (None, "", None))
            if known is not None and tvm_ffi.structural_equal(known, kernel):
                libraries[id(library)] = library
            else:
                self._count += 1
                symbol = f"kernel{self._count}"
                fresh[symbol] = key, kernel
            linked[var] = relax.ExternFunc(symbol)
        if fresh:
            library = libraries[0] = _compile({symbol: each for symbol, (_, each) in fresh.items()}, target)
            self._known.update({key: (kernel, symbol, library) for symbol, (key, kernel) in fresh.items()})
        return linked.with_attr("external_mods", list(libraries.values()))

    @contextmanager
    def serving_folds(self, target: Any) -> Iterator[None]:
        """`FoldConstant` builds a library for each call that it folds. Meanwhile, it gets those here."""

        def build(kernel: Any, *_: Any) -> Any:
            key = tvm_ffi.structural_hash(kernel)
            if key not in self._folders or not tvm_ffi.structural_equal(self._folders[key][0], kernel):
                self._folders[key] = kernel, _compile({kernel.attrs["global_symbol"]: kernel}, target)
            return self._folders[key][1]

        original = tvm.get_global_func(_BUILD)
        tvm.register_global_func(_BUILD, build, override=True)
        try:
            yield
        finally:
            tvm.register_global_func(_BUILD, original, override=True)


def _compile(kernels: dict[str, Any], target: Any) -> Any:
    named = {symbol: kernel.with_attr("global_symbol", symbol) for symbol, kernel in kernels.items()}
    library = tvm.tirx.build(tvm.IRModule(named), {**target.export(), "cl-opt": _NO_VARIABLE_TRACKING})
    # A link and a load take a third of the time of TVM's JIT, which always optimizes.
    with suppress(OSError, RuntimeError, subprocess.CalledProcessError), TemporaryDirectory() as folder:
        library.write_to_file(f"{folder}/kernels.o", "o")
        _link(folder)
        return tvm.runtime.load_module(f"{folder}/kernels.so")
    # The JIT makes machine code on the first look-up, and a library that fails then must not be kept.
    library.get_function(next(iter(kernels)))
    return library


def _link(folder: str) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(_LINK, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    add_helper_seconds(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
