import pickle
import sys

import pytest
from support.interpreting import LIST, list_value, run_text

from ircheck import ir, ops
from ircheck.interpreter import interpret, machine, outlasts
from ircheck.ir.runs import Budget, BudgetExhausted, Exhausted, Returned
from ircheck.text import parse

DEEP = "def @main(%n: int32) -> int32 { if (%n == 0) { 0 } else { 1 + @main(%n - 1) } }"
LOOP = "def @main(%n: int32) -> int32 { if (%n == 0) { 7 } else { let %less = %n - 1; @main(%less) } }"


@pytest.mark.parametrize("text", [DEEP, LOOP])
def test_a_step_is_a_call_and_the_budget_is_exact(text):
    enough, short = (run_text(text, 9, budget=Budget(steps=steps)) for steps in (10, 9))
    assert (type(enough.outcome), enough.steps) == (Returned, 10)
    assert (short.outcome, short.steps) == (Exhausted("steps"), 9)
    with pytest.raises(BudgetExhausted, match="out of steps"):
        short.result()


def test_a_loop_through_a_reference_runs_out_of_steps():
    text = (
        "def @main() { let %r = ref(fn () { 0 }); ref_write(%r, fn () { ref_read(%r)() }); ref_read(%r)() }"
    )
    assert run_text(text, budget=Budget(steps=1000)).outcome == Exhausted("steps")


def test_a_huge_tensor_is_refused_before_it_is_made():
    text = 'def @main() { ones(shape=[1000000, 1000000], dtype="int32") }'
    assert run_text(text).outcome == Exhausted("memory")


@pytest.mark.parametrize(
    "allocation", ['ones(shape=[4], dtype="int32")', "Cons(1, Nil)", "(1, 2)", "ref(1)", "fn () { 1 }"]
)
def test_memory_counts_all_that_was_ever_allocated(allocation):
    text = f"{LIST} def @main() -> int32 {{ let %made = {allocation}; @main() }}"
    assert run_text(text, budget=Budget(steps=1000, memory=1000)).outcome == Exhausted("memory")


def test_deep_recursion_runs_and_restores_pythons_limit():
    limit = sys.getrecursionlimit()
    assert run_text(DEEP, 20_000).result() == 20_000
    assert sys.getrecursionlimit() == limit


def test_only_calls_that_are_not_tail_calls_count_toward_the_depth(monkeypatch):
    monkeypatch.setattr(machine, "MAX_CALL_DEPTH", 100)
    assert run_text(DEEP, 100).result() == 100
    assert run_text(DEEP, 101).outcome == Exhausted("memory")
    assert run_text(LOOP, 1000).result() == 7


def test_ten_thousand_lets():
    names = [ir.Var("x", ir.TensorType((), "int32")) for _ in range(10_001)]
    one = ir.Constant(ir.array(1, "int32"))
    bindings = [ir.Binding(names[k + 1], ops.call("add", names[k], one)) for k in range(10_000)]
    main = ir.Function((names[0],), ir.block(bindings, names[-1]), names[0].type)
    assert interpret(ir.Module({"main": main}), [ir.array(5, "int32")]).result() == 10_005


def test_a_list_of_a_hundred_thousand_cells_goes_in_and_comes_out():
    text = """
    def @copy(%l: List) -> List { match (%l) { Cons(%head, %tail) => Cons(%head, @copy(%tail)), Nil => Nil } }
    def @main(%l: List) -> List { @copy(%l) }
    """
    value = pickle.loads(pickle.dumps(run_text(LIST + text, list_value(range(100_000))).result()))
    numbers = []
    while value.fields:
        numbers.append(int(value.fields[0]))
        value = value.fields[1]
    assert numbers == list(range(100_000))


def test_a_long_chain_of_closures_is_called_and_freed():
    text = """
    def @wrap(%n: int32, %f: fn () -> int32) -> int32 {
      if (%n == 0) { %f() } else { @wrap(%n - 1, fn () { %f() }) }
    }
    def @main() { @wrap(30000, fn () { 3 }) }
    """
    assert run_text(text).result() == 3


def test_endless_recursion_is_followed_past_the_deepest_stack(monkeypatch):
    monkeypatch.setattr("ircheck.interpreter.control._DEEP", 100)
    module = parse(DEEP)
    assert [outlasts(module, [ir.array(n, "int32")], 1_000) for n in (50, 500, -1)] == [False, None, True]
