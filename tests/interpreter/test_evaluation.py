import numpy as np
import pytest
from support.interpreting import LIST, module_of, plain, run_text

from ircheck import ir
from ircheck.interpreter import interpret
from ircheck.ir.runs import Trap, Trapped

VECTOR = "Tensor[(?), int32]"


@pytest.mark.parametrize(
    "body",
    [
        "(debug(1), debug(2), debug(3))",
        "debug(1) + debug(2) * debug(3)",
        "Cons(debug(1), Cons(debug(2), Cons(debug(3), Nil)))",
        "(debug(3); @pair)(debug(1), debug(2))",
        "0 + (debug(3); @pair)(debug(1), debug(2))",
        "let %r = ref(debug(1)); ref_write((debug(3); %r), debug(2))",
        "where(debug(1) > 0, debug(2), debug(3))",
        "logical_and(debug(1) < 0, debug(2) < debug(3))",
        "if (debug(1) > 0) { debug(2) } else { debug(9) } + debug(3)",
        "match (Cons(debug(1), Nil)) { Nil => debug(9), Cons(_, _) => debug(2) + debug(3), _ => debug(9) }",
        "let %later = fn () { debug(3) }; let %unused = debug(1); debug(2); %later()",
        "%0 = debug(2); %1 = debug(9); (debug(1), %0, %0, debug(3))",
    ],
)
def test_effects_run_in_the_order_of_the_language(body):
    run = run_text(f"{LIST} def @pair(%a: int32, %b: int32) -> int32 {{ %a }} def @main() {{ {body} }}")
    assert plain(run.debug) == (1, 2, 3)


def test_each_call_has_its_own_variables_and_cells():
    text = """
    def @counter(%step: int32) -> fn () -> int32 {
      let %count = ref(0);
      fn () { ref_write(%count, ref_read(%count) + %step); ref_read(%count) }
    }
    def @main() { let %a = @counter(1); let %b = @counter(10); (%a(), %b(), %a(), %b()) }
    """
    assert plain(run_text(text).result()) == (1, 10, 2, 20)


def test_a_clause_that_fails_halfway_leaves_nothing_behind():
    text = """def @main() {
      match (Cons(1, Cons(2, Nil))) { Cons(%a, Nil) => %a, Cons(_, Cons(%b, _)) => %b, Nil => 0 }
    }"""
    assert run_text(LIST + text).result() == 2


def test_a_constructor_is_a_function():
    run = run_text(LIST + "def @main() { let %make = Cons; %make(4, Nil) }")
    assert (run.result().constructor, run.result().fields[0], run.steps) == ("Cons", 4, 2)


def test_integers_wrap_and_floats_overflow_in_silence(recwarn):
    text = "def @main() { (2147483647 + 1, -2147483648 / -1, -7 / 2, 1f / 0f, 3e38f * 10f) }"
    assert plain(run_text(text).result()) == (-(2**31), -(2**31), -3, np.inf, np.inf)
    assert not recwarn


@pytest.mark.parametrize(
    ("text", "good", "bad", "kind"),
    [
        ("def @main(%x: int32) { 6 / %x }", 2, 0, "division-by-zero"),
        (f"def @main(%x: {VECTOR}) {{ mod(6, %x) }}", [1, 2], [1, 0], "division-by-zero"),
        (
            LIST + "def @main(%x: int32) { match? (if (%x > 0) { Nil } else { Cons(1, Nil) }) { Nil => 1 } }",
            1,
            0,
            "no-match",
        ),
        (
            'def @main(%x: int32) { take(ones(shape=[3], dtype="int32"), %x, mode="fast") }',
            2,
            3,
            "index-out-of-range",
        ),
        (
            f'def @main(%x: {VECTOR}) {{ %x + ones(shape=[3], dtype="int32") }}',
            [1],
            [1, 2],
            "shape-mismatch",
        ),
        (f"def @main(%x: {VECTOR}) -> Tensor[(2), int32] {{ %x }}", [1, 2], [1], "shape-mismatch"),
        (
            f"def @main(%x: {VECTOR}) {{ let %p: (int32, Tensor[(2), int32]) = (0, %x); 0 }}",
            [1, 2],
            [1],
            "shape-mismatch",
        ),
        ("def @main(%x: Tensor[(n, n), int32]) { 0 }", [[1]], [[1, 2]], "shape-mismatch"),
        ("def @main(%x: Tensor[(n + 1, n), int32]) { 0 }", [[1], [2]], [[1]], "shape-mismatch"),
        (
            "def @main(%x: Tensor[(?, ?), int32]) { let %y = match_cast(%x, Tensor[(k, k * 2), int32]); 0 }",
            [[1, 2]],
            [[1]],
            "shape-mismatch",
        ),
    ],
)
def test_a_trap_depends_on_the_input(text, good, bad, kind):
    assert not isinstance(run_text(text, good).outcome, Trapped)
    with pytest.raises(Trap) as caught:
        run_text(text, bad).result()
    assert caught.value.kind == kind


def test_a_trap_ends_the_run_even_if_its_value_is_unused():
    run = run_text("def @main() { debug(1); let %unused = 1 / 0; debug(2) }")
    assert (run.outcome, plain(run.debug)) == (Trapped("division-by-zero"), (1,))


def test_each_call_binds_its_own_sizes_and_closures_keep_them():
    text = f"""
    def @checker(%like: Tensor[(n), int32]) -> fn ({VECTOR}) -> int32 {{
      fn (%v: {VECTOR}) {{ sum(match_cast(%v, Tensor[(n), int32])) }}
    }}
    def @main(%a: {VECTOR}, %b: {VECTOR}, %c: {VECTOR}) {{
      let %first = @checker(%a); let %second = @checker(%b); (%first(%c), %second(%b))
    }}"""
    assert plain(run_text(text, [0], [1, 2], [5]).result()) == (5, 3)
    assert run_text(text, [0], [1, 2], [5, 6]).outcome == Trapped("shape-mismatch")


def test_the_run_goes_on_with_what_the_observer_gives():
    seen = []

    def observe(call, operands, result):
        seen.append((call.op, *map(int, operands)))
        return ir.array(result + 100, "int32")

    assert interpret(module_of("def @main() { (1 + 2) * 2 }"), [], observe=observe).result() == 306
    assert seen == [("add", 1, 2), ("multiply", 103, 2)]
