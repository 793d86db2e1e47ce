import pytest
from support.texts import main, refusal, result

COUNTER = """let %r = ref(0);
  let %tick = fn () { ref_write(%r, ref_read(%r) + 1); ref_read(%r) };
  %0 = %tick();
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param("ref_read(%r)", "0", id="an unused node never runs"),
        pytest.param("%1 = (%0, %0); ref_read(%r)", "0", id="nor one that only an unused node uses"),
        pytest.param("(%tick(), %0, %tick(), %0)", "(1, 2, 3, 2)", id="it runs once, at its first use"),
        pytest.param("((%tick(), 0), (0, %0))", "((1, 0), (0, 2))", id="earlier operands go first"),
        pytest.param("((%tick(); 5), %0)", "(5, 2)", id="so does an earlier block"),
        pytest.param("if (False) { %0 } else { ref_read(%r) }", "0", id="a branch keeps its own"),
        pytest.param("let %f = fn () { %0 }; (%f(), %f())", "(1, 2)", id="a closure runs its own each time"),
        pytest.param("let %f = fn () { %0 }; (%f(), %f(), %0)", "(1, 1, 1)", id="unless it is shared"),
        pytest.param(
            "if (%tick() == 2) { if (False) { %0 } else { ref_read(%r) * 10 } } else { %0 }",
            "20",
            id="one in both arms runs before the condition, reached or not",
        ),
        pytest.param("(if (%tick() == 2) { %0 } else { 0 }, %0)", "(1, 1)", id="so does one used later"),
        pytest.param(
            "%1 = %tick(); if (True) { (%0, %1) } else { (%1, %0) }", "(2, 1)", id="else goes first"
        ),
        pytest.param("match (%tick()) { _ => %0, _ => %0 }", "2", id="but a match's subject goes before"),
        pytest.param("match (%x) { _ => ref_read(%r), _ => %0 }", "0", id="a clause is a branch"),
        pytest.param("(fn () { %0 }, %0).0()", "1", id="a closure operand"),
        pytest.param(
            "ref_write((%0; %r), %tick() * 10); ref_read(%r)", "10", id="a write's value goes first"
        ),
    ],
)
def test_a_node_runs_where_its_uses_meet(body, expected):
    assert result(main(COUNTER + body), 0) == expected


def test_a_number_can_be_used_again_or_shared_between_functions():
    shared = "def @f() -> int32 { %0 = fn (%a: int32) { %a + 1 }; %1 = %0(1); %1 }"
    assert result(shared + main("%2 = %1; %1 = %0(%x); (%1, %2, @f())"), 7) == "(8, 2, 2)"


def test_a_node_can_be_used_in_a_dataflow_block():
    text = main("%0 = %x + 1; dataflow { let %a = %x; let %b = %0 * %a; output %b; } %b + %0")
    assert result(text, 2) == "9"


def test_a_fault_in_a_node_is_reported_where_the_node_is_written():
    assert refusal(main("\n%0 = %x + 1f;\n%1 = (%0,);\n%1")).line == 2
