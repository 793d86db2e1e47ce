"""The partial evaluator ends, soon and with a small program, on what would unfold for ever."""

import numpy as np
import pytest
from support.optimizes import module_of
from support.residuals import LIST, census, conclusive_runs, is_straight_line, residual_of, specialize

from ircheck import ir, ops
from ircheck.interpreter import interpret
from ircheck.ir.runs import Budget, Exhausted, Hooks
from ircheck.passes import Trace
from ircheck.passes.partial_eval import limits

INT = ir.TensorType((), "int32")
COUNT = "def @count(%n: int32, %v: int32) -> int32 { if (%n == 0) { %v } else { @count(%n - 1, %v + %n) } }\n"
LENGTH = "def @length(%l: List[int32]) -> int32 { match (%l) { Cons(_, %t) => 1 + @length(%t), Nil => 0 } }\n"
RANGE = "def @range(%n: int32) -> List[int32] { if (%n == 0) { Nil } else { Cons(%n, @range(%n - 1)) } }\n"


def test_short_static_loop_is_unrolled():
    trace = Trace()
    assert is_straight_line(residual_of(COUNT + "def @main(%v: int32) { @count(200, %v) }", 1, trace=trace))
    assert not trace.out_of_budget


@pytest.mark.parametrize(
    "text",
    [
        COUNT + "def @main(%v: int32) { @count(1000000, %v) }",
        LIST + LENGTH + RANGE + "def @main() { @length(@range(100000)) }",
    ],
    ids=["tail calls", "list"],
)
def test_long_static_loop_stays_a_loop(text):
    trace = Trace()
    assert ir.count_nodes(residual_of(text, trace=trace)) < 60
    assert trace.out_of_budget


def test_loop_that_outran_the_budget_still_gives_its_result():
    source = module_of(COUNT + "def @main(%v: int32) { @count(5000, %v) }")
    assert conclusive_runs(source, specialize(source), [[np.array(1, np.int32)]], Budget())


def test_tail_call_stays_a_tail_call():
    residual = residual_of("""
        def @even(%n: int32, %r: ref(int32)) -> () { if (%n == 0) { debug(()) } else { @odd(%n - 1, %r) } }
        def @odd(%n: int32, %r: ref(int32)) -> () { let %mine = ref(0); ref_write(%r, %n); @even(%n, %r) }
        def @main(%n: int32) { let %r = ref(0); @even(%n, %r); ref_read(%r) }""")
    depths = []
    hooks = Hooks(debug=lambda value, frames: depths.append(len(frames)))
    interpret(residual, [np.array(50, np.int32)], hooks=hooks)
    assert depths == [2]


@pytest.mark.parametrize(
    "text",
    [
        "def @main() -> int32 { 1 + @main() }",
        "def @up(%n: int32) -> int32 { @up(%n + 1) + @up(%n + 2) } def @main() { @up(0) }",
        "def @down(%n: int32) -> int32 { @down(%n - 1) + @down(%n - 2) } def @main() { @down(2000000000) }",
        "def @deep[A](%a: A) -> int32 { @deep((%a, %a)) } def @main() { @deep(0) }",
        """def @wrap(%f: fn () -> int32) -> int32 { @wrap(fn () { %f() + %f() }) }
        def @main() { @wrap(fn () { 1 }) }""",
        LIST + "def @grow(%l: List[int32]) -> int32 { @grow(Cons(1, %l)) } def @main() { @grow(Nil) }",
        """def @main() {
          let %r = ref(fn () { 0 }); ref_write(%r, fn () { ref_read(%r)() + 1 }); ref_read(%r)()
        }""",
        """type Self { Wrap(fn (Self) -> int32) }
        def @main() { let %f = fn (%s: Self) { match (%s) { Wrap(%g) => %g(%s) } }; %f(Wrap(%f)) }""",
    ],
    ids=["main", "up", "down", "types", "closures", "list", "knot", "self-application"],
)
def test_runaway_recursion_is_left_to_the_run(text):
    residual = residual_of(text)
    assert ir.count_nodes(residual) < 60
    assert interpret(residual, [], Budget(steps=500)).outcome == Exhausted("steps")


def test_calls_that_double_without_recursion_share_functions():
    layers = [f"def @f{i + 1}(%x: int32) -> int32 {{ @f{i}(@f{i}(%x)) }}" for i in range(40)]
    text = "def @f0(%x: int32) -> int32 { %x + 1 }" + "\n".join(layers) + "def @main(%x: int32) { @f40(%x) }"
    assert ir.count_nodes(residual_of(text)) < 4_000


def test_specializations_stop_at_their_limit(monkeypatch):
    monkeypatch.setattr(limits, "SPECIALIZATIONS", 2)
    trace = Trace()
    residual = residual_of(
        """def @by(%k: int32, %n: int32) -> int32 { if (%n == 0) { 0 } else { %k + @by(%k, %n - 1) } }
        def @main(%n: int32) { (@by(1, %n), @by(2, %n), @by(3, %n), @by(4, %n)) }""",
        3,
        trace=trace,
    )
    assert list(residual.functions) == ["by", "main", "by_1", "by_2"]
    assert trace.out_of_budget


def chain(module, first, step, length):
    """`module`, with a `@main` of `length` lets, each made by `step` from the one before."""
    bindings = []
    last = first
    for _ in range(length):
        value = step(last)
        last = ir.Var("v", ir.type_of(value))
        bindings.append(ir.Binding(last, value))
    params = (first,) if isinstance(first, ir.Var) else ()
    main = ir.Function(params, ir.block(bindings, last), last.type)
    return ir.Module({**module.functions, "main": main}, module.types)


def test_ten_thousand_calls_in_a_row_are_all_unfolded():
    module = module_of("def @twice(%x: int32) -> int32 { %x + %x } def @main() { () }")
    twice = ir.Global("twice", module.functions["twice"].type)
    residual = specialize(chain(module, ir.Var("x", INT), lambda last: ir.Call(twice, (last,)), 10_000))
    assert is_straight_line(residual)
    assert census(residual)[ir.OpCall] == 10_000


def test_ten_thousand_constant_lets_fold_to_one():
    one = ir.Constant(np.array(1, np.int32))
    module = chain(ir.Module({}), one, lambda last: ops.call("add", last, one), 10_000)
    assert specialize(module).main.body.value == 10_001


def test_long_static_list_is_rebuilt_without_recursion():
    module = module_of(LIST + "def @main() { () }")
    cons, nil = module.types["List"].constructors
    one = ir.Constant(np.array(1, np.int32))
    empty = ir.Construct(nil, (), (INT,))
    source = chain(module, empty, lambda last: ir.Construct(cons, (one, last), (INT,)), 10_000)
    assert conclusive_runs(source, specialize(source), [[]])
