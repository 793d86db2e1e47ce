from dataclasses import replace

import pytest
from support.texts import LIST, assert_round_trips, main, refusal, result

from ircheck import ir
from ircheck.generators import PROFILES, program_at
from ircheck.inference import infer
from ircheck.ir.equality import first_difference
from ircheck.ir.runs import Trap
from ircheck.text import parse

VECTORS = (
    "%two: Tensor[(2), int32], %three: Tensor[(3), int32], %any: Tensor[(?), int32], %n: Tensor[(n), int32]"
)
HELPERS = """def @id[A](%a: A) -> A { %a }
def @double(%v: Tensor[(k), int32]) -> Tensor[(2 * k), int32] { concatenate((%v, %v)) }
def @later() { (1, @last()) }
def @last() { 2f }
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (True) { %two } else { %any }", "Tensor[(?), int32]"),
        ("if (True) { (%n, %two) } else { (%n, %any) }", "(Tensor[(n), int32], Tensor[(?), int32])"),
        ("%any + %three", "Tensor[(3), int32]"),
        ("Cons(%two, Cons(%any, Nil))", "List[Tensor[(?), int32]]"),
        ("let %r = ref(%two); ref_write(%r, %any); %r", "ref(Tensor[(?), int32])"),
        ("let %r = ref(Nil); ref_write(%r, Cons(1f, Nil)); ref_read(%r)", "List[float32]"),
        ("(@double(%two), @double(%any))", "(Tensor[(4), int32], Tensor[(?), int32])"),
        ("@double(@double(%n))", "Tensor[(n * 4), int32]"),
        ("let %v = match_cast(%any, Tensor[(k), int32]); @double(%v)", "Tensor[(?), int32]"),
        ("let %f = fn (%p) { %p.0 + %p.1 }; %f((%two, 1))", "Tensor[(2), int32]"),
        ("let %apply = fn (%g, %a) { %g(%a) }; %apply(@id, 1f)", "float32"),
        ("let %f = fn (%i) { if (%i == 0) { 1f } else { %f(%i - 1) * 2f } }; %f(3)", "float32"),
        ("let %f = fn (%l) { match (%l) { Cons(%h, _) => %h, Nil => 0 } }; %f", "fn (List[int32]) -> int32"),
        ("let %f = fn (%r) { ref_read(%r) + 1 }; %f(ref(1))", "int32"),
        ("let %same = fn [A](%a: A) { %a }; (%same(1), %same(@id)(True))", "(int32, bool)"),
        ("let %make = Cons; %make(1, Nil)", "List[int32]"),
        ("let %f: fn (Tensor[(2), int32]) -> int32 = fn (%v: Tensor[(?), int32]) { 1 }; %f(%any)", "int32"),
        ("@later()", "(int32, float32)"),
        ("Nil", "List[()]"),
    ],
)
def test_a_type_is_inferred(body, expected):
    module = parse(LIST + main(body, VECTORS) + HELPERS)
    assert str(module.main.result_type) == expected
    assert_round_trips(module)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("if (True) { %two } else { %three }", "the else branch must be"),
        ("let %v: Tensor[(?), int32] = if (True) { %two } else { %three }; 1", "the else branch must be"),
        ("let %f = fn (%y) { %y }; 1", "cannot tell the type of %y"),
        ("let %f = fn (%y) { %y + 1 }; 1", "cannot tell the type"),
        ("let %f = fn (%y) { %y + 1 }; %f(1f)", "add"),
        ("let %f = fn (%y) { %y(%y) }; 1", "contains itself"),
        ("let %e = Nil; (Cons(1, %e), Cons(True, %e))", "must be"),
        ("let %f = fn [A](%a: A) { %a + %a }; 1", "needs tensors"),
        ("let %f = fn [A](%a: A) -> int32 { %a }; 1", "must be int32"),
        ("let %r = ref(Nil); let %f = fn [A](%a: A) { ref_write(%r, Cons(%a, Nil)) }; 1", "not in scope"),
        ("let %f = fn (%v: Tensor[(2 * k), int32]) { 1 }; 1", "must stand alone"),
        ("match_cast(%any, Tensor[(k), int32]) + 1", "value of a let"),
        ("match ((Nil, Nil)) { (Nil, _) => 1, (_, Nil) => 2 }", "no clause takes (Cons(_, _), Cons(_, _))"),
        ("match (Nil) { Cons(_, Nil) => 1, Nil => 2 }", "no clause takes Cons(_, Cons(_, _))"),
        ("match (1) { Nil => 1, _ => 2 }", "Nil builds List"),
        ("ref_read(1)", "a reference is needed"),
        ("let %a = 1; " + "match ((%a, %a)) { %a => " * 30 + "1" + "}" * 30, "limit of 100000 parts"),
        ("ref(" * 300 + "1" + ")" * 300, "200 levels"),
    ],
    ids=lambda text: text[:50],
)
def test_an_ill_typed_program_is_refused(body, cause):
    error = refusal(LIST + HELPERS + main(body, VECTORS))
    assert cause in f"{error.message} {error.hint}"
    assert error.line == 6


def test_narrowing_a_dimension_is_checked_by_the_run():
    text = "def @f(%v: Tensor[(2), int32]) -> int32 { sum(%v) }" + main("@f(%v)", "%v: Tensor[(?), int32]")
    assert result(text, ir.array([1, 2], "int32")) == "3"
    with pytest.raises(Trap, match="shape-mismatch"):
        result(text, ir.array([1, 2, 3], "int32"))


def test_a_generic_function_can_call_itself_at_another_type():
    deeper = "def @f[A](%a: A, %n: int32) -> int32 { if (%n == 0) { 0 } else { 1 + @f((%a, %a), %n - 1) } }"
    assert result(deeper + main("@f(1, %x)"), 3) == "3"


def test_symbolic_sizes_cannot_explode():
    square = "let %v{1} = reshape(expand_dims(%v{0}, axis=1) * %v{0}, newshape=[-1]);"
    body = "".join(square.format(i, i + 1) for i in range(40)) + "%v40"
    assert parse(main(body, "%v0: Tensor[(n), int8]")).main.result_type.shape == (ir.ANY,)


def test_inference_leaves_a_checked_module_as_it_is():
    for index in range(50):
        module = program_at(3, index, PROFILES["default"]).module
        assert first_difference(module, infer(module)) is None


def test_inference_finds_the_results_of_generated_functions():
    for index in range(50):
        module = program_at(4, index, PROFILES["default"]).module
        erased = replace(
            module, functions={**module.functions, "main": replace(module.main, result_type=ir.HOLE)}
        )
        assert first_difference(module, infer(erased)) is None
