import numpy as np
import pytest
from support.interpreting import LIST, list_value, module_of, plain, run_text

from ircheck import ir
from ircheck.ir.errors import InputError
from ircheck.ir.runs import Budget, BudgetExhausted, Hooks, Trap, Trapped

SHOWN = """
def @outer(%n: int32) -> int32 {
  let %inner = fn (%k: int32) { let %twice = %k * 2; let %shown = debug((%twice, %n)); %shown.0 };
  1 + %inner(%n + 1)
}
def @main(%x: int32) { let %y = %x + 1; let %z = @outer(%y); %z }
"""
EXTERNAL = """
def @double(%v: Tensor[(n), int32], Compiler="mine", global_symbol="double_v1") -> Tensor[(n), int32] {
  %v * 2
}
def @main(%v: Tensor[(?), int32]) { @double(%v) }
"""
COMPOSITE = """
def @main(%x: int32) {
  fn (%a: int32, %b: int32, Composite="mine.add_and_keep") { (%a + %b, %a) }(%x, 1)
}
"""


def stacks_of(text, *args):
    stacks = []
    run_text(text, *args, hooks=Hooks(debug=lambda value, stack: stacks.append(stack))).result()
    return stacks


def mine(backend):
    return Hooks(backends={"mine": backend})


def test_debug_gives_its_argument_back_and_the_run_records_it():
    seen = []
    run = run_text(SHOWN, 1, hooks=Hooks(debug=lambda value, stack: seen.append(plain(value))))
    assert run.result() == 7
    assert seen == [(6, 2)]
    assert plain(run.debug) == plain(run_text(SHOWN, 1).debug) == ((6, 2),)


def test_the_debug_hook_sees_each_active_call_and_its_variables_so_far():
    (stack,) = stacks_of(SHOWN, 1)
    assert [frame.function for frame in stack] == ["@main", "@outer", "%inner"]
    assert stack[0].locals == {"x": 1, "y": 2}
    assert list(stack[1].locals) == ["n", "inner"]
    assert stack[2].locals == {"n": 2, "k": 3, "twice": 6}


def test_a_tail_call_takes_its_callers_frame():
    text = "def @last(%k: int32) -> int32 { debug(%k) } def @main() { debug(0); @last(1) }"
    assert [[frame.function for frame in stack] for stack in stacks_of(text)] == [["@main"], ["@last"]]


def test_an_exception_in_a_hook_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_text(SHOWN, 1, hooks=Hooks(debug=lambda value, stack: 1 // 0))


def test_on_device_gives_its_operand_and_the_module_lists_the_device():
    text = """def @main(%x: int32) {
      on_device(%x + 1, virtual_device=VirtualDevice(device_type=2, virtual_device_id=1))
    }"""
    assert module_of(text).devices == (ir.VirtualDevice(2, 1),)
    assert run_text(text, 1).result() == 2


def test_a_device_that_the_module_lacks_is_refused():
    with pytest.raises(InputError, match="VirtualDevice"):
        module_of("def @main() { on_device(1, virtual_device=meta[VirtualDevice][0]) }")


def test_device_copy_is_refused_with_what_to_do():
    with pytest.raises(InputError, match=r"(?s)2:\d+: device_copy cannot run.*on_device"):
        module_of("def @main(%x: int32) { device_copy(%x, src_dev_type=1, dst_dev_type=2) }")


def test_a_back_end_runs_in_place_of_an_external_function():
    calls = []

    def backend(symbol, args):
        calls.append((symbol, plain(args)))
        return args[0] * 3

    run = run_text(EXTERNAL, [1, 2], hooks=mine(backend))
    assert (plain(run.result()), calls, run.steps) == ([3, 6], [("double_v1", ([1, 2],))], 2)


def test_a_back_end_gets_a_composite_by_its_whole_name():
    hooks = mine(lambda name, args: (np.int32(len(name)), args[0] - args[1]))
    assert plain(run_text(COMPOSITE, 5, hooks=hooks).result()) == (len("mine.add_and_keep"), 4)


def test_with_no_back_end_of_that_name_the_body_runs():
    hooks = Hooks(backends={"other": lambda symbol, args: 1 // 0})
    assert plain(run_text(EXTERNAL, [1, 2], hooks=hooks).result()) == [2, 4]
    assert plain(run_text(COMPOSITE, 5).result()) == (6, 5)


@pytest.mark.parametrize("wrong", [None, 3, np.float32([1, 2]), np.int32(1), (np.int32([1, 2]),)])
def test_a_back_ends_result_of_the_wrong_type_is_refused(wrong):
    with pytest.raises(InputError, match=r"double_v1.*Tensor\[\(n\), int32\] is needed"):
        run_text(EXTERNAL, [1, 2], hooks=mine(lambda symbol, args: wrong))


def test_a_back_ends_result_of_the_wrong_named_size_traps():
    run = run_text(EXTERNAL, [1, 2], hooks=mine(lambda symbol, args: args[0][:1]))
    assert run.outcome == Trapped("shape-mismatch")


def test_a_back_end_can_trap():
    def backend(symbol, args):
        raise Trap("division-by-zero")

    assert run_text(EXTERNAL, [1], hooks=mine(backend)).outcome == Trapped("division-by-zero")


def test_returned_closures_share_their_cells_between_calls():
    text = """def @main(%start: int32) {
      let %total = ref(%start);
      (fn (%k: int32) { ref_write(%total, ref_read(%total) + %k) }, fn () { ref_read(%total) })
    }"""
    add, read = run_text(text, 10).result()
    add(np.int32(1))
    add(np.int32(2))
    assert read() == 13


def test_globals_and_constructors_can_be_returned_and_called():
    text = "def @next(%k: int32) -> int32 { %k + 1 } def @main() { (@next, Cons) }"
    following, cons = run_text(LIST + text).result()
    assert cons(following(np.int32(1)), list_value([])).fields[0] == 2


def test_each_call_of_a_returned_closure_gets_the_runs_budget_and_hooks():
    text = """def @main() {
      let %count = fn (%n: int32) -> int32 { if (%n == 0) { debug(%n) } else { %count(%n - 1) } };
      %count
    }"""
    seen = []
    hooks = Hooks(debug=lambda value, stack: seen.append(value))
    count = run_text(text, budget=Budget(steps=5), hooks=hooks).result()
    assert [count(np.int32(4)), count(np.int32(4))] == seen == [0, 0]
    with pytest.raises(BudgetExhausted):
        count(np.int32(5))


def test_a_returned_closure_checks_its_arguments_and_can_trap():
    text = "def @main(%v: Tensor[(n), int32]) { fn (%w: Tensor[(n), int32]) { %v / %w } }"
    divide = run_text(text, [6, 8]).result()
    assert plain(divide(np.int32([3, 2]))) == [2, 4]
    for args, message in (((), "takes 1 argument"), ((np.float32([1, 2]),), "float32")):
        with pytest.raises(InputError, match=message):
            divide(*args)
    for divisor, kind in (([1, 0], "division-by-zero"), ([1], "shape-mismatch")):
        with pytest.raises(Trap, match=kind):
            divide(np.int32(divisor))


def test_a_closure_passed_to_another_module_keeps_its_own_globals():
    helper = "def @helper() -> int32 {{ {} }}"
    given = run_text(helper.format(1) + "def @main() { fn () { @helper() } }").result()
    text = helper.format(20) + "def @main(%f: fn () -> int32) { %f() + @helper() }"
    assert run_text(text, given).result() == 21
