import numpy as np
import pytest
from support.lockstep import LEVELS

from ircheck import ir
from ircheck.ir import Data, array
from ircheck.ir.runs import MAX_CALL_DEPTH, Budget, Exhausted
from ircheck.llvm import compile_module
from ircheck.ops import call
from ircheck.text import parse

LIST = "type List { Cons(int32, List), Nil }"


def int32(number):
    return array(number, "int32")


@pytest.mark.parametrize("level", LEVELS)
def test_a_million_tail_calls_take_no_stack(level):
    module = parse("""
        def @even(%n: int32) -> bool { if (%n == 0) { True } else { @odd(%n - 1, 1, 2, 3, 4, 5, 6, 7) } }
        def @odd(%n: int32, %a: int32, %b: int32, %c: int32, %d: int32, %e: int32, %f: int32, %g: int32)
            -> bool {
          if (%n == 0) { False } else { @even(%n - %g + %f) }
        }
        def @main(%n: int32) { @even(%n) }""")
    run = compile_module(module, level)([int32(1_000_000)], Budget(memory=0))
    assert run.result()
    assert run.steps == 1_000_002


@pytest.mark.parametrize("level", LEVELS)
def test_calls_nest_exactly_as_deep_as_the_limit(level):
    module = parse("def @main(%n: int32) -> int32 { if (%n == 0) { 0 } else { 1 + @main(%n - 1) } }")
    executable = compile_module(module, level)
    assert executable([int32(MAX_CALL_DEPTH + 1)]).outcome == Exhausted("memory")
    assert executable([int32(MAX_CALL_DEPTH)]).result() == MAX_CALL_DEPTH


def test_runaway_recursion_with_large_frames_exhausts_memory():
    lets = "".join(f"let %v{i} = %n + {i};" for i in range(600))
    values = ", ".join(f"%v{i}" for i in range(600))
    module = parse(f"def @main(%n: int32) -> int32 {{ {lets} (@main(%n), {values}).0 }}")
    run = compile_module(module)([int32(0)])
    assert run.outcome == Exhausted("memory")
    assert run.steps < MAX_CALL_DEPTH


def test_runaway_allocation_exhausts_memory():
    module = parse(LIST + "def @main(%list: List) -> int32 { @main(Cons(1, %list)) }")
    run = compile_module(module)([Data("Nil")], Budget(steps=10**15, memory=1 << 20))
    assert run.outcome == Exhausted("memory")


@pytest.mark.parametrize("shape", [(1 << 40, 1), (1 << 32, 1 << 32), (1 << 62, 0), (1 << 15, 1 << 15)])
def test_too_large_a_shape_is_refused(shape):
    module = parse('def @main(%shape: Tensor[(2), int64]) { dyn.zeros(%shape, dtype="float32") }')
    assert compile_module(module)([array(shape, "int64")]).outcome == Exhausted("memory")


def test_too_large_a_broadcast_is_refused():
    module = parse("def @main(%x: Tensor[(?, 1), int8], %y: Tensor[(?), int8]) { %x + %y }")
    args = [np.zeros((1 << 20, 1), np.int8), np.zeros(1 << 20, np.int8)]
    assert compile_module(module)(args).outcome == Exhausted("memory")


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_ten_thousand_lets(level, shape):
    type_ = ir.TensorType(shape, "int32")
    last = x = ir.Var("x", type_)
    bindings = []
    for _ in range(10_000):
        bindings.append(ir.Binding(ir.Var("v", type_), call("add", last, x)))
        last = bindings[-1].var
    module = ir.Module({"main": ir.Function((x,), ir.block(bindings, last), type_)})
    assert (compile_module(module, level)([np.full(shape, 3, np.int32)]).result() == 30_003).all()


def test_a_long_list_goes_in_and_comes_out():
    module = parse(
        LIST
        + """def @main(%list: List) -> List {
          match (%list) { Cons(%head, %tail) => Cons(%head + 1, @main(%tail)), Nil => Nil }
        }"""
    )
    cells = Data("Nil")
    for number in range(100_000):
        cells = Data("Cons", (int32(number), cells))
    cells, heads = compile_module(module)([cells]).result(), []
    while cells.fields:
        head, cells = cells.fields
        heads.append(int(head))
    assert heads == list(range(100_000, 0, -1))
