"""What every pass owes: a checked module with the same results and the same debug calls."""

import random

import numpy as np
import pytest
from support.optimizes import module_of

from ircheck.generators import program_at
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir import nodes as n
from ircheck.ir.equality import structurally_equal
from ircheck.ir.runs import Budget, Returned
from ircheck.ir.types import TensorType, same_type
from ircheck.ops import call
from ircheck.oracles.compare import difference
from ircheck.passes import PASSES, Pass

BUDGET = Budget(steps=2000, memory=1 << 24)
LIBRARY = [each for name, each in PASSES.items() if name not in ("pe", "dce")]

PROGRAM = """
type Maybe[A] {{ Just(A), Nothing }}
def @first(%a: int32, %b: int32) -> int32 {{ %a }}
def @pair(%a: int32, %b: int32) -> (int32, int32) {{ (%a, %b) }}
def @run(%f: fn () -> int32) -> int32 {{ %f() }}
def @square(%a: int32, Pure=True) -> int32 {{ %a * %a }}
def @scale(%a: int32, %w: int32, %b: int32, num_input=1) -> int32 {{ %a * %w + %b }}
def @wrapper[A](%a: A) -> fn (A) -> Maybe[A] {{ fn (%b: A) {{ Just(%b) }} }}
def @main(%x: int32) {{
    let %r = ref(%x);
    let %bump = fn () {{ ref_write(%r, ref_read(%r) + 1); ref_read(%r) }};
    {}
}}"""
PITFALLS = {
    "callee after arguments": "let %f = ref(@first); ref_read(%f)((ref_write(%f, fn (%a, %b) { %b }); 1), 2)",
    "reference after value": "ref_write((%bump(); %r), ref_read(%r) * 2); ref_read(%r)",
    "read before a later operand": "ref_read(%r) - %bump()",
    "arguments in order": "@pair(%bump(), %bump())",
    "unused argument": "@first(%x, %bump()) + ref_read(%r)",
    "argument read before the body": "fn (%a: int32) { %bump() - %a }(ref_read(%r))",
    "clause not taken": "let %a = match (Just(%x)) { Nothing => %bump(), _ => 0 }; ref_read(%r)",
    "call in a branch": "let %a = ref_read(%r); if (%x > 0) { %bump() } else { 0 }; ref_read(%r) - %a",
    "effect behind a global": "let %f = fn () { @run(%bump) }; %f() - %f()",
    "write through another name": "let %t = (%r,); (ref_read(%r), ref_write(%t.0, 0), ref_read(%r))",
    "field not picked": "(%x, %bump()).0 - ref_read(%r)",
    "field picked twice": "let %t = (%bump(),); %t.0 - %t.0",
    "fields swapped": "let %t = @pair(%x, 1); (%t.1, %t.0)",
    "stored function": "let %f = ref(%bump); ref_write(%f, fn () { 0 }); let %g = ref_read(%f); %g()",
    "debug of a constant": "debug(1) + 2",
    "signed zeros": 'let %y = cast(%x, dtype="float32"); (%y * 0f, %y * -0f)',
    "pure global as a value": "let %f = @square; dataflow { let %a = %f(%x); output %a; } %a",
    "model parameters of one type": "@scale(%x, 2, 5)",
    "closure over a type variable": "@wrapper(%x)(%x)",
}


def assert_refines(module, inputs, passes):
    runs = [interpret(module, args, BUDGET) for args in inputs]
    for each in passes:
        changed = each(module)
        check(changed)
        if each.map_args:
            inputs = [each.map_args(module, args) for args in inputs]
        else:
            assert same_type(changed.main.type, module.main.type), each.name
        module = changed
        for args, run in zip(inputs, runs, strict=True):
            if isinstance(run.outcome, Returned):
                again = interpret(module, args, BUDGET.times(100))
                assert difference((run.result(), run.debug), (again.result(), again.debug)) is None, each.name


@pytest.mark.parametrize("name", PITFALLS)
def test_every_pass_keeps_the_meaning_of(name):
    module = module_of(PROGRAM.format(PITFALLS[name]))
    args = [np.array(3, "int32")]
    assert isinstance(interpret(module, args).outcome, Returned)
    for each in LIBRARY:
        assert_refines(module, [args], [each])


def test_pass_that_loses_a_debug_call_is_caught():
    quiet = Pass("quiet", lambda _: module_of("def @main() { 1 }"))
    with pytest.raises(AssertionError, match="quiet"):
        assert_refines(module_of("def @main() { debug(1) }"), [[]], [quiet])


def test_random_pipelines_refine_generated_programs():
    choose = random.Random(0)
    for index in range(120):
        program = program_at(0, index)
        assert_refines(program.module, program.inputs[:1], choose.choices(LIBRARY, k=5))


def test_only_copy_gives_a_new_module_that_equals_the_old():
    for index in range(25):
        module = program_at(1, index).module
        for each in LIBRARY:
            if each.name != "copy":
                once = each(module)
                twice = each(once)
                assert once is module or not structurally_equal(once, module), each.name
                assert twice is once or not structurally_equal(twice, once), each.name


def test_no_pass_recurses_on_the_length_of_a_block():
    last = x = n.Var("x", TensorType((), "int32"))
    bindings = []
    for _ in range(10_000):
        bindings.append(n.Binding(n.Var("v", x.type), call("add", last, call("negative", x))))
        last = bindings[-1].var
    module = n.Module({"main": n.Function((x,), n.block(bindings, last), x.type)})
    for each in LIBRARY:
        module = each(module)
    assert interpret(module, [np.array(1, "int32")]).result() == -9999
