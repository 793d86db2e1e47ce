import re

import numpy as np
import pytest
from support.lockstep import LEVELS, assert_in_lockstep

from ircheck.ir import array
from ircheck.ir.runs import Budget, Exhausted, Trapped
from ircheck.llvm import compile_module, forget_compiled, jit
from ircheck.passes.fuse import fuse_operators
from ircheck.text import parse

CHAIN = """
    def @main(%x: Tensor[(?, ?), float32], %y: Tensor[(?), float32]) {
      sqrt(abs((%x + %y) * %x - 2f)) / (%y + 3f)
    }"""


def floats(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("level", LEVELS)
def test_a_fused_group_allocates_only_its_result(level):
    module, args = parse(CHAIN), [floats(50, 100), floats(100)]
    budget = Budget(memory=args[0].nbytes + 100)
    assert compile_module(module, level)(args, budget).outcome == Exhausted("memory")
    fused = compile_module(fuse_operators(module), level)(args, budget).result()
    assert np.array_equal(fused, compile_module(module)(args).result())


@pytest.mark.parametrize("level", [0, 3])
def test_a_fused_group_broadcasts_at_run_time(level):
    shapes = [((3, 70), 70), ((3, 1), 70), ((3, 70), 1), ((0, 70), 70), ((3, 70), 69)]
    inputs = [[floats(*x), floats(y)] for x, y in shapes]
    runs = assert_in_lockstep(fuse_operators(parse(CHAIN)), inputs, level)
    assert runs[-1].outcome == Trapped("shape-mismatch")


@pytest.mark.parametrize("other", [[], [1, 2, 3], [1, 2]], ids=["empty", "mismatched", "fitting"])
def test_a_fused_group_traps_where_its_first_operator_would(other):
    module = parse("def @main(%x: Tensor[(?), int32], %y: Tensor[(?), int32]) { 6 / %x + %y }")
    inputs = [[array(x, "int32"), array(other, "int32")] for x in ([0], [1, 0])]
    runs = assert_in_lockstep(fuse_operators(module), inputs)
    assert [run.outcome for run in runs] == [Trapped("division-by-zero")] * 2


@pytest.mark.parametrize(
    ("dtype", "body", "instruction"),
    [
        ("float32", "%x * %x", "fmul"),
        ("float32", "(%x + 1f) * (%x - 2f) / %x", "fdiv"),
        ("float16", "%x * %x", "fmul"),
        ("float32", "sum(%x)", "fadd reassoc"),
        ("float64", "mean(%x, axis=[1])", "fadd reassoc"),
        ("int32", "sum(%x, axis=[1])", "add"),
    ],
)
def test_loops_vectorize_at_the_highest_level(monkeypatch, dtype, body, instruction):
    optimized = []
    optimize = jit._Compiler.optimize

    def record(compiler, module, has_loops):
        optimize(compiler, module, has_loops)
        optimized.append(str(module))

    monkeypatch.setattr(jit._Compiler, "optimize", record)
    forget_compiled()
    module = fuse_operators(parse(f"def @main(%x: Tensor[(?, ?), {dtype}]) {{ {body} }}"))
    assert_in_lockstep(module, [[(floats(5, 203) * 9).astype(dtype)]], level=3)
    # A fused loop is part of the program, which is compiled after its kernels.
    text = optimized[-1 if "/" in body else -2]
    assert re.search(rf"= {instruction} <(vscale x )?\d+ x \w+>", text)
