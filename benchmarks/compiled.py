"""How fast the LLVM engine's code runs at its highest level, as ratios of CPU time."""

import time
import timeit
from collections.abc import Callable

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir import Array, array
from ircheck.llvm import compile_module
from ircheck.passes.fuse import fuse_operators
from ircheck.text import parse

CHAIN = """
def @main(%x: Tensor[(?), float32], %y: Tensor[(?), float32]) {
  maximum(abs((%x + %y) * %x - 2f) * 0.5f + %y, %x) - %y
}"""
SUM = "def @main(%x: Tensor[(?), float32]) { sum(%x) }"
FIBONACCI = "def @main(%n: int32) -> int32 { if (%n < 2) { %n } else { @main(%n - 1) + @main(%n - 2) } }"


def chain(x: Array, y: Array) -> Array:
    return np.maximum(np.abs((x + y) * x - 2) * 0.5 + y, x) - y


def cpu_seconds(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeat, number=1))


def compare(title: str, text: str, args: list[Array], rival: str, run_rival: Callable[[], object]) -> None:
    """The native time includes passing the arguments and the result, but not compiling."""
    executable = compile_module(fuse_operators(parse(text)), opt_level=3)
    np.testing.assert_allclose(executable(args).result(), run_rival(), rtol=1e-4)
    native, other = cpu_seconds(lambda: executable(args), 20), cpu_seconds(run_rival, 5)
    print(f"{title}: {other / native:.1f}x {rival} ({native * 1e3:.2f} ms against {other * 1e3:.2f} ms)")


def main() -> None:
    x, y = np.random.default_rng(0).random((2, 1_000_000), np.float32)
    compare("8 fused operators on a million float32", CHAIN, [x, y], "NumPy", lambda: chain(x, y))
    compare("sum of a million float32", SUM, [x], "NumPy", x.sum)
    module, args = parse(FIBONACCI), [array(20, "int32")]
    compare("fibonacci(20)", FIBONACCI, args, "the interpreter", lambda: interpret(module, args).result())


if __name__ == "__main__":
    main()
