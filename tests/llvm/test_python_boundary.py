import gc

import numpy as np
import pytest

from ircheck.interpreter import interpret
from ircheck.ir import Cell, Data, array
from ircheck.ir.errors import InputError
from ircheck.ir.runs import Budget, BudgetExhausted, Hooks, Trap, Trapped
from ircheck.llvm import compile_module, forget_compiled
from ircheck.text import parse

DEBUGGED = "def @main(%x: int32) { debug(%x); debug((%x + 1, ())); %x * 2 }"
EXTERNAL = """
    def @main(%x: Tensor[(2), int32]) {
      let %f = fn (%a: Tensor[(2), int32], ATTRIBUTES) { %a + 1 };
      %f(%x) * 2
    }"""
SYMBOL = EXTERNAL.replace("ATTRIBUTES", 'Compiler="mine", global_symbol="increment"')
COUNTER = """
    def @main(%start: Tensor[(2), int32]) {
      let %total = ref(%start + 1);
      fn (%step: int32) { ref_write(%total, ref_read(%total) + 12 / %step); ref_read(%total) }
    }"""


def int32(data):
    return array(data, "int32")


def test_the_debug_hook_sees_each_argument_in_order():
    seen = []
    run = compile_module(parse(DEBUGGED))([int32(3)], hooks=Hooks(lambda value, frames: seen.append(value)))
    assert seen == list(run.debug) == [3, (4, ())]
    assert run.result() == 6


def test_an_exception_in_a_hook_ends_the_run_and_reaches_the_caller():
    executable = compile_module(parse(DEBUGGED))
    with pytest.raises(ZeroDivisionError):
        executable([int32(3)], hooks=Hooks(lambda value, frames: 1 // 0))
    assert executable([int32(4)]).result() == 8


def test_a_hook_may_run_the_same_executable():
    executable, inner = compile_module(parse(DEBUGGED)), []
    run = executable([int32(3)], hooks=Hooks(lambda *_: inner.append(executable([int32(10)]).result())))
    assert (inner, run.result(), run.steps, len(run.debug)) == ([20, 20], 6, 1, 2)


@pytest.mark.parametrize(
    ("text", "symbol"),
    [(SYMBOL, "increment"), (EXTERNAL.replace("ATTRIBUTES", 'Composite="mine.add"'), "mine.add")],
)
def test_a_bound_back_end_replaces_the_body(text, symbol):
    executable, args = compile_module(parse(text)), [int32([1, 2])]
    hooks = Hooks(backends={"mine": lambda name, values: {symbol: values[0] + 100}[name]})
    assert executable(args, hooks=hooks).result().tolist() == [202, 204]
    assert executable(args).result().tolist() == [4, 6]


def test_a_wrong_result_of_a_back_end_is_refused():
    hooks = Hooks(backends={"mine": lambda name, values: np.zeros(2)})
    with pytest.raises(InputError, match=r"result of increment.*float64"):
        compile_module(parse(SYMBOL))([int32([1, 2])], hooks=hooks)


def compiled(module, args, **options):
    return compile_module(module)(args, **options)


@pytest.mark.parametrize("run", [interpret, compiled])
def test_a_back_end_must_keep_to_the_named_sizes_of_its_result(run):
    module = parse("""
        def @twice(%v: Tensor[(n), int32], Compiler="mine", global_symbol="twice") {
          (0, concatenate((%v, %v)))
        }
        def @main(%v: Tensor[(n), int32]) { @twice(%v).1 }""")

    def answering(size):
        hooks = Hooks(backends={"mine": lambda name, values: (int32(0), int32([7] * size))})
        return run(module, [int32([1, 2])], hooks=hooks)

    assert answering(4).result().tolist() == [7] * 4
    assert answering(2).outcome == Trapped("shape-mismatch")


@pytest.mark.parametrize("run", [interpret, compiled])
def test_a_returned_closure_checks_the_named_sizes_that_it_captured(run):
    module = parse("""
        def @main(%v: Tensor[(n), int32]) {
          fn (%w: Tensor[(n), int32], %pair: (int32, Tensor[(n + 1), int32])) { %w + %pair.0 }
        }""")
    add = run(module, [int32([1, 2])]).result()
    assert add(int32([1, 2]), (int32(1), int32([0] * 3))).tolist() == [2, 3]
    for first, second in ((1, 3), (2, 2)):
        with pytest.raises(Trap, match="shape-mismatch"):
            add(int32([0] * first), (int32(1), int32([0] * second)))


def test_a_returned_closure_keeps_its_state_and_outlives_its_executable():
    count = compile_module(parse(COUNTER))([int32([0, 10])]).result()
    forget_compiled()
    gc.collect()
    other = compile_module(parse(COUNTER))([int32([50, 60])]).result()
    assert count(np.int32(12)).tolist() == [2, 12]
    assert other(np.int32(12)).tolist() == [52, 62]
    with pytest.raises(Trap, match="division-by-zero"):
        count(np.int32(0))
    with pytest.raises(InputError, match="float32"):
        count(np.float32(1))
    assert count(np.int32(6)).tolist() == [4, 14]


def test_each_call_of_a_returned_closure_gets_the_budget():
    module = parse("""
        def @down(%n: int32) -> int32 { if (%n == 0) { 0 } else { @down(%n - 1) } }
        def @main() { @down }""")
    down = compile_module(module)([], Budget(steps=10)).result()
    assert down(int32(9)) == down(int32(9)) == 0
    with pytest.raises(BudgetExhausted, match="steps"):
        down(int32(10))


def test_a_function_is_refused_as_an_argument():
    function = compile_module(parse("def @main() { fn (%x: int32) { %x } }"))([]).result()
    with pytest.raises(InputError, match="function cannot be passed"):
        compile_module(parse("def @main(%f: fn (int32) -> int32) { %f(1) }"))([function])


@pytest.mark.parametrize("args", [[], [int32(1)], [np.zeros(2)], [int32([1, 2, 3])], [Data("Nil")], [None]])
def test_arguments_that_do_not_fit_are_refused(args):
    with pytest.raises(InputError, match="@main"):
        compile_module(parse("def @main(%x: Tensor[(2), int32]) { %x + 1 }"))(args)


def test_a_strided_argument_is_read_in_its_own_order():
    executable = compile_module(parse("def @main(%x: Tensor[(?, ?), int32]) { %x + 0 }"))
    x = np.arange(12, dtype=np.int32).reshape(3, 4).T[::-2]
    assert np.array_equal(executable([x]).result(), x)


def test_shared_parts_stay_shared_both_ways():
    module = parse("""
        type Tree { Leaf, Fork(Tree, Tree) }
        def @main(%tree: Tree) { Fork(%tree, %tree) }""")
    tree = Data("Leaf")
    for _ in range(100):
        tree = Data("Fork", (tree, tree))
    left, right = compile_module(module)([tree]).result().fields
    assert left is right


def test_a_cycle_through_a_reference_is_copied():
    module = parse("type Ring { Link(ref(Ring)) } def @main(%ring: Ring) { %ring }")
    ring = Data("Link", (Cell(()),))
    ring.fields[0].content = ring
    copy = compile_module(module)([ring]).result()
    assert copy is not ring
    assert copy.fields[0].content is copy


def test_a_bad_level_is_refused():
    with pytest.raises(InputError, match="0, 1, 2 or 3"):
        compile_module(parse("def @main() { 1 }"), 4)


@pytest.mark.parametrize("size", [1024, 16_384, 16_385, 100_000])
def test_a_result_outlives_its_run_and_later_ones(size):
    executable = compile_module(parse("def @main(%x: Tensor[(?), int32]) { (%x, %x + 1) }"))
    views = [executable([np.full(size, number, np.int32)]).result()[1][1:] for number in range(5)]
    given = np.arange(size, dtype=np.int32)
    assert np.array_equal(executable([given]).result()[0], given)
    gc.collect()
    assert [np.unique(view).tolist() for view in views] == [[1], [2], [3], [4], [5]]
