import multiprocessing
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.lockstep import assert_in_lockstep

from ircheck.ir import array
from ircheck.llvm import compile_module, compiled_together, forget_compiled, jit, llvm_seconds, scalars
from ircheck.text import parse

SUBTRACT = "def @main(%x: Tensor[(?), float32]) { %x - 1f }"
FACTORIAL = "def @main(%n: int64) -> int64 { if (%n == 0i64) { 1i64 } else { %n * @main(%n - 1i64) } }"


def test_one_kernel_serves_every_size_and_rank(monkeypatch):
    compile_module(parse(SUBTRACT))
    texts, add = [], jit.Library.add

    def record(library, text, *args, **options):
        texts.append(text)
        return add(library, text, *args, **options)

    monkeypatch.setattr(jit.Library, "add", record)
    before = llvm_seconds()
    compile_module(parse("def @main(%x: Tensor[(2, 3, 4), float32]) { %x - 5f }"))
    assert ["fsub" in text for text in texts] == [False]
    assert llvm_seconds() > before


def test_a_planted_bug_shows_once_the_kernels_are_forgotten(monkeypatch):
    module, inputs = parse(SUBTRACT), [[array([5], "float32")]]
    earlier = compile_module(module)
    binary = scalars.Arithmetic.binary
    try:
        with monkeypatch.context() as patch:
            patch.setattr(scalars.Arithmetic, "binary", lambda self, name, x, y: binary(self, name, y, x))
            assert_in_lockstep(module, inputs)
            forget_compiled()
            with pytest.raises(AssertionError, match=r"expected 4\.0, got -4\.0"):
                assert_in_lockstep(module, inputs)
    finally:
        forget_compiled()
    assert_in_lockstep(module, inputs)
    assert earlier(inputs[0]).result() == 4


def test_a_forked_process_runs_old_executables_and_compiles_new_ones():
    executable, args = compile_module(parse(FACTORIAL)), [array(5, "int64")]
    assert executable(args).result() == 120

    def work():
        assert executable(args).result() == 120
        assert compile_module(parse(FACTORIAL), 3)(args).result() == 120

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    assert executable(args).result() == 120
    child.join()
    assert child.exitcode == 0


def test_threads_do_not_disturb_each_other():
    executable = compile_module(
        parse("def @main(%n: int32) -> int32 { if (%n == 0) { 0 } else { 1 + @main(%n - 1) } }")
    )
    depths = list(range(10_000, 10_040))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda depth: executable([array(depth, "int32")]).result(), depths)) == depths


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_code_and_arenas_are_freed():
    module, args = parse(SUBTRACT), [np.zeros(50_000, np.float32)]

    def churn(count):
        for _ in range(count):
            compile_module(module)(args)
        return resident_bytes()

    before = churn(50)
    assert churn(500) - before < 1 << 20


def test_the_vectorizing_pipeline_is_freed():
    def churn(count):
        for _ in range(count):
            jit.Library().add("define void @f() { ret void }", 3, ["f"], has_loops=True)
        return resident_bytes()

    before = churn(20)
    # Each pipeline takes 80 KiB.
    assert churn(100) - before < 2 << 20


def test_modules_compiled_together_run_apart_and_outlive_each_other():
    with compiled_together():
        subtract, factorial = compile_module(parse(SUBTRACT)), compile_module(parse(FACTORIAL))
    assert subtract([array([5], "float32")]).result().tolist() == [4]
    del subtract
    assert factorial([array(5, "int64")]).result() == 120
