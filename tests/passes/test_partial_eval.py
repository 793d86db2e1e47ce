"""What the partial evaluator removes, and what it has to leave."""

import numpy as np
import pytest
from support.optimizes import assert_optimizes, module_of
from support.residuals import LIST, census, is_straight_line, residual_of

from ircheck import ir
from ircheck.interpreter import interpret
from ircheck.ir.runs import Trapped
from ircheck.ir.values import Data
from ircheck.passes import partial_evaluate

MAP = """
def @map[A, B](%f: fn (A) -> B, %l: List[A]) -> List[B] {
  match (%l) { Cons(%h, %t) => Cons(%f(%h), @map(%f, %t)), Nil => Nil }
}
"""
SUM = "def @sum(%l: List[int32]) -> int32 { match (%l) { Cons(%h, %t) => %h + @sum(%t), Nil => 0 } }\n"
PASSES = ["pe", "dce"]


def cells(*numbers):
    value = Data("Nil")
    for number in reversed(numbers):
        value = Data("Cons", (np.array(number, np.int32), value))
    return value


def test_static_list_mapped_with_a_closure_leaves_straight_line_code():
    main = "def @main(%x: int32) { @sum(@map(fn (%k: int32) { %k * %x }, Cons(2, Cons(3, Nil)))) }"
    after = """def @main(%x: int32) {
      let %a = 2 * %x; let %b = 3 * %x; let %c = %b + 0; %a + %c
    }"""
    assert_optimizes(before=LIST + MAP + SUM + main, after=LIST + after, passes=PASSES)


def test_counter_in_a_local_ref_leaves_straight_line_code():
    assert_optimizes(
        before="""def @main(%x: int32) {
          let %count = ref(0);
          let %next = fn () { ref_write(%count, ref_read(%count) + 1); ref_read(%count) };
          let %first = %next() * %x;
          %first + %next()
        }""",
        after="def @main(%x: int32) { let %first = 1 * %x; %first + 2 }",
        passes=PASSES,
    )


def test_map_inside_a_mapped_closure_is_no_recursion():
    main = """def @main(%x: int32) {
      let %row = Cons(1, Cons(%x, Nil));
      @sum(@map(fn (%a: int32) { @sum(@map(fn (%b: int32) { %a * %b }, %row)) }, %row))
    }"""
    assert is_straight_line(residual_of(LIST + MAP + SUM + main, 3))


def test_interpreter_specialized_to_an_expression_leaves_no_match_constructor_or_closure():
    residual = residual_of(
        """
        type Term {
          Number(int32), Name(int32), Add(Term, Term), Let(int32, Term, Term), IfZero(Term, Term, Term)
        }
        def @run(%term: Term, %env: fn (int32) -> int32) -> int32 {
          match (%term) {
            Number(%k) => %k,
            Name(%i) => %env(%i),
            Add(%a, %b) => @run(%a, %env) + @run(%b, %env),
            Let(%i, %bound, %body) => {
              let %v = @run(%bound, %env);
              @run(%body, fn (%j: int32) { if (%j == %i) { %v } else { %env(%j) } })
            },
            IfZero(%c, %a, %b) => if (@run(%c, %env) == 0) { @run(%a, %env) } else { @run(%b, %env) },
          }
        }
        def @main(%x: int32) {
          let %inner = Let(2, Add(Name(1), Name(0)), IfZero(Name(2), Number(7), Add(Name(2), Name(1))));
          @run(Let(1, Add(Name(0), Number(4)), IfZero(Name(0), Name(1), %inner)), fn (%j: int32) { %x })
        }""",
        *(0, -2, 5),
    )
    assert list(residual.functions) == ["main"]
    assert set(census(residual)) == {ir.Block, ir.OpCall, ir.Var, ir.Constant, ir.If}


# A loop on a run-time bound, which stays as a call of code that writes.
SPIN = """
def @spin(%n: int32, %r: ref(int32)) -> () {
  if (%n == 0) { () } else { ref_write(%r, ref_read(%r) + %n); @spin(%n - 1, %r) }
}
"""


def test_unknown_code_does_not_wipe_a_cell_that_never_escaped():
    residual = residual_of(
        SPIN
        + """def @main(%n: int32) {
          let %mine = ref(5);
          let %shared = ref(0);
          @spin(%n, %shared);
          (ref_read(%mine), ref_read(%shared))
        }""",
        *(0, 3),
    )
    assert census(residual)[ir.RefNew] == 1
    assert residual.main.body.result.fields[0].value == 5


def test_unknown_call_that_cannot_write_wipes_nothing():
    residual = residual_of(
        """
        def @peek(%n: int32, %r: ref(int32)) -> int32 {
          if (%n == 0) { ref_read(%r) } else { 1 + @peek(%n - 1, %r) }
        }
        def @main(%n: int32) { let %r = ref(5); let %seen = @peek(%n, %r); (ref_read(%r), %seen) }""",
        *(0, 3),
    )
    assert residual.main.body.result.fields[0].value == 5


@pytest.mark.parametrize(
    "route",
    [
        "@spin(%n, %r)",
        "let %t = if (%n > 0) { (%r, 1) } else { (ref(0), 2) }; ref_write(%t.0, 9)",
        "let %f = if (%n > 0) { fn () { ref_write(%r, 9) } } else { fn () { () } }; %f()",
        "let %box = ref(ref(0)); if (%n > 0) { ref_write(%box, %r) } else { () }; @spin(%n, ref_read(%box))",
        "let %box = ref(%r); if (%n > 5) { ref_write(%box, ref(0)) } else { () }; @spin(%n, ref_read(%box))",
        "if (%n > 0) { @spin(%n, %r) } else { () }",
    ],
)
def test_cell_that_escaped_is_read_again(route):
    residual_of(SPIN + f"def @main(%n: int32) {{ let %r = ref(5); {route}; ref_read(%r) }}", 0, 3)


def test_cell_that_escapes_late_holds_its_latest_value():
    main = """def @main(%n: int32) {
      let %r = ref(1); ref_write(%r, 2); ref_write(%r, 3); @spin(%n, %r); ref_read(%r)
    }"""
    # One write is the loop's.
    assert census(residual_of(SPIN + main, 0, 3))[ir.RefWrite] == 2


def test_partly_static_match_tests_only_the_unknown_part():
    light = "type Light { On, Off }\n"
    assert_optimizes(
        before=light
        + """def @main(%l: Light) {
          match ((Off, %l, 5)) { (On, _, _) => 0, (Off, On, %k) => %k + 1, (_, _, %k) => %k, _ => 9 }
        }""",
        after=light + "def @main(%l: Light) { match (%l) { On => 6, _ => 5 } }",
        passes=PASSES,
    )


def test_branch_knows_the_test_that_chose_it():
    residual = residual_of(
        LIST
        + """def @main(%l: List[int32], %x: int32) {
          let %big = %x > 2;
          let %head = fn () { match (%l) { Cons(%h, _) => %h, Nil => 0 } };
          match (%l) {
            Cons(_, _) => if (%big) { if (%big) { %head() } else { 1 } } else { 2 },
            Nil => %head(),
          }
        }""",
        *[(cells(), 0), (cells(8), 0), (cells(8), 3)],
    )
    assert (census(residual)[ir.Match], census(residual)[ir.If]) == (1, 1)


def test_equal_calls_share_one_residual_function():
    residual = residual_of(
        """
        def @climb(%step: int32, %n: int32) -> int32 {
          if (%n == 0) { 0 } else { %step * 2 + @climb(%step, %n - 1) }
        }
        def @main(%n: int32) { (@climb(3, %n), @climb(3, %n + 1), @climb(4, %n)) }""",
        *(0, 2),
    )
    calls = [node for node in ir.walk(residual.main) if isinstance(node, ir.Call)]
    assert [(call.callee.name, len(call.args)) for call in calls] == [
        ("climb_1", 1),
        ("climb_1", 1),
        ("climb_2", 1),
    ]
    assert list(residual.functions) == ["main", "climb_1", "climb_2"]


def test_loop_over_a_dynamic_list_takes_its_closure_in():
    main = "def @main(%l: List[int32], %x: int32) { @map(fn (%k: int32) { %k * %x }, %l) }"
    residual = residual_of(LIST + MAP + main, (cells(), 2), (cells(1, 2, 3), 2))
    assert ir.Function not in census(residual)
    assert census(residual)[ir.Match] == 1


def fib(counter):
    return f"""
    def @fib(%n: int32, %seed: int32) -> int32 {{
      if (%n < 2) {{ %seed }} else {{ @fib(%n - 1, %seed) + @fib(%n - 2, %seed) }}
    }}
    def @main(%seed: int32) {{ @fib({counter}, %seed) }}"""


def test_fib_with_a_dynamic_seed_grows_linearly():
    assert ir.If not in census(residual_of(fib(13), 1, -4))
    small, medium, large = (ir.count_nodes(residual_of(fib(counter))) for counter in (15, 20, 25))
    assert large - medium == medium - small
    assert large < 25 * 20


def test_fib_of_constants_is_a_constant():
    before = fib(25).replace("@fib(25, %seed)", "@fib(25, 1)")
    assert_optimizes(before=before, after="def @main(%seed: int32) { 121393 }", passes=PASSES)


def test_debug_of_a_constant_stays_in_order():
    assert_optimizes(
        before="def @main() { let %f = fn (%k: int32) { debug(%k) + 1 }; %f(%f(1)) }",
        after="def @main() { let %a = debug(1); let %b = debug(2); 3 }",
        passes=PASSES,
    )


@pytest.mark.parametrize(
    "attributes", ["Primitive=1", 'Composite="npu.twice"', 'Compiler="npu", global_symbol="twice"']
)
def test_opaque_function_is_never_unfolded(attributes):
    text = f"def @main() {{ let %f = fn (%p: int32, {attributes}) {{ %p + (1 + 2) }}; %f(4) }}"
    assert_optimizes(before=text, after=text, passes=PASSES)


def test_trap_on_constants_waits_for_the_run_that_reaches_it():
    residual = residual_of("def @main(%x: int32) { if (%x > 0) { %x } else { 1 / 0 } }", 4)
    assert interpret(residual, [np.array(0, np.int32)]).outcome == Trapped("division-by-zero")


def test_large_constant_is_left_for_the_run_to_make():
    text = 'def @main() { ones(shape=[100, 100], dtype="int32") }'
    assert_optimizes(before=text, after=text, passes=PASSES)


def test_unfolding_keeps_a_shape_error_in_its_dead_branch():
    residual_of(
        """
        def @maybe(%v: Tensor[(?), int32], %x: int32) -> int32 {
          if (%x > 0) { %x } else { sum(%v + ones(shape=[4], dtype="int32")) }
        }
        def @main(%x: int32) { @maybe(ones(shape=[3], dtype="int32"), %x) }""",
        1,
    )


def test_function_with_named_dimensions_unfolds_at_each_size():
    residual = residual_of(
        """
        def @twice(%v: Tensor[(n), int32]) -> Tensor[(2 * n), int32] { concatenate((%v, %v)) }
        def @main(%a: Tensor[(m), int32], %b: Tensor[(3), int32], %c: Tensor[(?), int32]) {
          (@twice(%a), @twice(@twice(%b)), @twice(%c))
        }""",
        (np.int32([1, 2]), np.int32([3, 4, 5]), np.int32([6])),
    )
    assert ir.Call not in census(residual)


def test_exported_function_is_optimized_and_keeps_its_signature():
    assert_optimizes(
        before='def @f(%x: int32, global_symbol="f") -> int32 { %x + (1 + 2) } def @main() { @f(1) }',
        after='def @f(%x: int32, global_symbol="f") -> int32 { %x + 3 } def @main() { 4 }',
        passes=PASSES,
    )


def test_module_with_nothing_to_compute_comes_back_itself():
    module = module_of("def @main(%x: int32) { let %y = %x + 1; %y * %y }")
    assert partial_evaluate(module) is module
