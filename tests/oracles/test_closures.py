import pytest

import ircheck
from ircheck.interpreter import interpret
from ircheck.ir import array
from ircheck.ir.runs import Budget
from ircheck.oracles.agreement import Reference, check_refinement, check_target
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive
from ircheck.targets import TARGETS

BUDGET = Budget(2_000, 1 << 22)
COUNTER = "fn () { ref_write(%r, ref_read(%r) + 1); ref_read(%r) }"
LIBRARY = """
type Box[T] { Full(T) }
def @first[T](%a: T) { fn (%b: T) { %a } }
def @second[T](%a: T) { fn (%b: T) { %b } }
"""


def reference(body):
    module = ircheck.parse(f"{LIBRARY}\ndef @main(%x: int32) {{ {body} }}")
    args = (array(50, "int32"),)
    return Reference(module, args, BUDGET, interpret(module, args, BUDGET))


def on(engine, source, result):
    target = TARGETS[engine]
    return check_target(reference(source), target, target.compile(reference(result).module))


RIGHT_AND_WRONG = [
    ("fn (%y: int32) { %x + %y }", "fn (%y: int32) { %x - %y }"),
    ("(1, Full(ref(fn () { %x })))", "(1, Full(ref(fn () { 0 })))"),
    ("fn (%y: int32) { fn (%z: int32) { %y - %z } }", "fn (%y: int32) { fn (%z: int32) { %z - %y } }"),
    ("@first(%x)", "@second(%x)"),
    ("fn (%y: int32) { debug(%y) }", "fn (%y: int32) { %y }"),
    ("fn (%y: int32) { %x / %y }", "fn (%y: int32) { mod(%x, %y) }"),
    (
        "fn (%v: Tensor[(?), float32]) { sum(exp(%v)) }",
        "fn (%v: Tensor[(?), float32]) { sum(exp(%v)) * 1.01f }",
    ),
    (f"let %r = ref(%x); {COUNTER}", f"fn () {{ let %r = ref(%x); let %f = {COUNTER}; %f() }}"),
    (
        f"let %r = ref(%x); (fn () {{ ref_read(%r) }}, {COUNTER})",
        f"let %r = ref(%x); (fn () {{ %x }}, {COUNTER})",
    ),
    ("fn () { %x }", "let %f = fn () -> int32 { %f() }; %f"),
]


@pytest.mark.parametrize(("right", "wrong"), RIGHT_AND_WRONG)
def test_returned_functions_are_called(right, wrong):
    source = reference(right)
    assert "calling the returned function" in check_refinement(source, reference(wrong), False).message
    assert isinstance(check_refinement(source, reference(right), False), Agree)


@pytest.mark.parametrize(("right", "wrong"), RIGHT_AND_WRONG)
def test_a_targets_functions_are_called(right, wrong):
    assert isinstance(on("llvm", right, wrong), Disagree)
    assert isinstance(on("llvm", right, right), Agree)
    assert isinstance(on("pe", right, right), Agree)


@pytest.mark.parametrize(
    ("function", "wrong"),
    [("fn () { ref_read(%r) }", "fn () { %x }"), ("fn () { ref_write(%r, 1) }", "fn () { () }")],
)
def test_a_function_must_share_a_returned_ref(function, wrong):
    source, result = (reference(f"let %r = ref(%x); (%r, {each})") for each in (function, wrong))
    assert isinstance(check_refinement(source, result, False), Disagree)


def test_a_function_may_drop_a_trap_and_write_what_the_source_never_reached():
    source = """let %r = ref(0); fn (%b: bool) {
        let %q = 1 / cast(%b, dtype="int32"); ref_write(%r, ref_read(%r) + 1); ref_read(%r)
    }"""
    result = source.replace('1 / cast(%b, dtype="int32")', "1")
    assert isinstance(check_refinement(reference(source), reference(result), False), Agree)


def test_a_function_may_round_differently_only_where_that_is_allowed():
    source, result = (
        reference(f'fn (%y: int32) {{ let %f = cast(%y, dtype="float32") + 0.1f; {each} }}')
        for each in ("(%f + 100f) - 100f", "%f")
    )
    assert isinstance(check_refinement(source, result, False), Disagree)
    assert isinstance(check_refinement(source, result, True), Agree)


@pytest.mark.parametrize(
    "body",
    [
        "fn (%f: fn () -> int32) { %f() }",
        "fn (%r: ref(int32)) { ref_read(%r) }",
        "fn () { %x / 0 }",
    ],
)
def test_a_function_that_cannot_be_tried_is_inconclusive(body):
    assert isinstance(check_refinement(reference(body), reference(body), False), Inconclusive)
