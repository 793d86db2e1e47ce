import random
import statistics
from dataclasses import replace

import pytest
from support.interpreting import LIST, list_value, module_of

from ircheck import ir, ops
from ircheck.campaign.reducer import reduce_program
from ircheck.generators import PROFILES, program_at
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.equality import first_difference
from ircheck.ir.errors import InputError
from ircheck.ir.fit import require_fit
from ircheck.ir.runs import Budget, Returned
from ircheck.text import dump_json, parse, to_text, value_to_json

BUDGET = Budget(steps=500, memory=1 << 22)
INT = ir.TensorType((), "int32")


def number(value):
    return ir.array(value, "int32")


def swapped_subtraction(expr):
    is_it = isinstance(expr, ir.OpCall) and expr.op == "subtract"
    return replace(expr, args=expr.args[::-1]) if is_it else expr


def reversed_clauses(expr):
    return replace(expr, clauses=expr.clauses[::-1]) if isinstance(expr, ir.Match) else expr


def closures_lose_writes(expr):
    def without_writes(inner):
        return ir.Tuple(()) if isinstance(inner, ir.RefWrite) else ir.map_children(inner, without_writes)

    return without_writes(expr) if isinstance(expr, ir.Function) else expr


def swapped_on_unknown_sizes(expr):
    types = [ir.type_of(arg) for arg in expr.args] if isinstance(expr, ir.OpCall) else []
    is_it = len(types) == 2 and types[0] == types[1] and ir.ANY in getattr(types[0], "shape", ())
    return replace(expr, args=expr.args[::-1]) if is_it else expr


def miscompiled_by(rule):
    def result(module, args):
        outcome = interpret(module, args, BUDGET).outcome
        return dump_json(value_to_json(outcome.value)) if isinstance(outcome, Returned) else None

    def fails(module, args):
        before = result(module, args)
        return before is not None and result(ir.rewrite(module, rule), args) not in (before, None)

    return fails


def calls(*names):
    def fails(module, args):
        nodes = [node for function in module.functions.values() for node in ir.walk(function)]
        return set(names) <= {node.op for node in nodes if isinstance(node, ir.OpCall)}

    return fails


def counted(fails, seen):
    def watching(module, args):
        seen.append(ir.count_nodes(module))
        return fails(module, args)

    return watching


def findings(fails, count):
    programs = (program_at(1, index) for index in range(1000))
    failing = ((each.module, each.inputs[0]) for each in programs if fails(each.module, each.inputs[0]))
    return [next(failing) for _ in range(count)]


@pytest.mark.parametrize(
    "rule", [swapped_subtraction, reversed_clauses, closures_lose_writes, swapped_on_unknown_sizes]
)
def test_generated_findings_become_small_and_still_fail(rule):
    fails = miscompiled_by(rule)
    reduced = [reduce_program(module, args, fails) for module, args in findings(fails, 3)]
    sizes = [ir.count_nodes(module) for module, _ in reduced]
    assert statistics.median(sizes) <= 15
    assert max(sizes) <= 40
    assert all(fails(parse(to_text(module)), args) for module, args in reduced)


def test_the_result_is_the_same_every_time():
    fails = miscompiled_by(closures_lose_writes)
    results = [reduce_program(*findings(fails, 1)[0], fails) for _ in range(2)]
    assert len({(to_text(module), repr(args)) for module, args in results}) == 1


@pytest.mark.parametrize("index", range(6))
def test_the_test_sees_only_checked_programs_with_arguments_that_fit(index):
    program, coin = program_at(2, index, PROFILES["small"]), random.Random(index)
    seen = []

    def fails(module, args):
        check(module)
        require_fit(args, module.main.type.params, module, "@main")
        # It takes only small steps, so that the later stages meet a program with something in it.
        return ir.count_nodes(module) >= ir.count_nodes(program.module) - 4 and coin.random() < 0.02

    reduce_program(program.module, program.inputs[0], counted(fails, seen), 250)
    assert len(seen) > 10


@pytest.mark.parametrize("limit", [0, 1, 7])
def test_the_limit_on_tests_holds_and_a_failure_that_never_recurs_changes_nothing(limit):
    program, seen = program_at(1, 0), []
    module, args = reduce_program(program.module, program.inputs[0], counted(lambda *_: False, seen), limit)
    assert len(seen) == limit
    assert module is program.module
    assert args is program.inputs[0]


def test_names_become_short_unless_the_failure_needs_them():
    module = module_of("def @main(%pixels: int32) { let %scaled = %pixels * %pixels; %scaled - %scaled }")

    def kept(name):
        def fails(module, args):
            text = to_text(module)
            return ir.count_nodes(module) == 8 and module.main.params != () and name in text

        return to_text(reduce_program(module, (number(1),), fails)[0])

    assert "%pixels" not in kept("")
    assert "%x" in kept("")
    assert "%pixels" in kept("%pixels")


def test_shapes_dtypes_and_inputs_shrink():
    module = module_of("def @main(%a: Tensor[(7, 5, 3), int16], %b: Tensor[(7, 5, 3), int16]) { %a - %b }")
    args = tuple(ir.array([[[fill] * 3] * 5] * 7, "int16") for fill in (123, 45))

    def fails(module, args):
        return len(args) == 2 and miscompiled_by(swapped_subtraction)(module, args)

    reduced, args = reduce_program(module, args, fails)
    assert first_difference(reduced, module_of("def @main(%x: int32, %y: int32) { %x - %y }")) is None
    assert sorted(map(int, args)) == [0, 1]


def test_numbers_that_must_stay_equal_shrink_together():
    def fails(module, args):
        numbers = [node.value.tolist() for node in ir.walk(module.main) if isinstance(node, ir.Constant)]
        return len(args) == 1 and numbers == [args[0].tolist()]

    _, args = reduce_program(module_of("def @main(%x: int32) { %x == 98765 }"), (number(98765),), fails)
    assert args == (0,)


def test_unneeded_types_constructors_fields_and_clauses_go():
    module = module_of("""
    type Unused { Never }
    type Shape[A] { Dot, Line(A, bool), Box(A, A), Ring(float32) }
    def @size[A](%s: Shape[A], %spare: float32) -> int32 {
      match (%s) { Dot => 0, Box(_, _) => 2, Line(_, _) => 1, _ => 3 }
    }
    def @main(%s: Shape[int32]) { @size(%s, 2f) }
    """)

    def fails(module, args):
        return "Line" in to_text(module).partition("match")[2]

    reduced, _ = reduce_program(module, (ir.Data("Line", (number(1), ir.array(True, "bool"))),), fails)
    (typedef,) = reduced.types.values()
    assert [(each.name, each.fields) for each in typedef.constructors] == [("Line", ())]
    assert (list(reduced.functions), typedef.type_params, ir.count_nodes(reduced)) == (["main"], (), 4)


def test_a_long_chain_is_cut_in_few_tests_with_both_ends_of_the_failure_kept():
    steps = [f"let %v{k + 1} = %v{k} + {k};" for k in range(600)]
    steps[100] += "fn () { ref_write(%r, %v100) }();"
    steps[500] = "let %v501 = %v500 + ref_read(%r);"
    module = module_of(f"def @main(%v0: int32) {{ let %r = ref(0); {' '.join(steps)} %v600 }}")
    seen = []
    reduced, _ = reduce_program(module, (number(1),), counted(miscompiled_by(closures_lose_writes), seen))
    assert ir.count_nodes(reduced) <= 15
    assert sum(size > 100 for size in seen) < 120


def test_a_failure_in_one_of_many_uncalled_functions_is_found_without_inputs():
    def function(op):
        x = ir.Var("x", INT)
        return ir.Function((x,), ops.call(op, x, x), INT)

    functions = {f"f{k}": function("subtract" if k == 321 else "add") for k in range(1000)}
    seen = []
    reduced, args = reduce_program(
        ir.Module({**functions, "main": function("add")}), None, counted(calls("subtract"), seen)
    )
    assert (ir.count_nodes(reduced), args) == (4, None)
    assert len(seen) < 100


def test_a_long_list_is_cut_from_either_end():
    module = module_of(LIST + "def @main(%l: List) { %l }")

    def fails(module, args):
        return '"data": [1234]' in dump_json([value_to_json(arg) for arg in args])

    _, args = reduce_program(module, (list_value(range(2000)),), fails)
    assert dump_json([value_to_json(arg) for arg in args]).count("Cons") <= 1


def test_an_edit_that_makes_a_loop_endless_costs_few_steps(monkeypatch):
    steps = []

    def counted(*args):
        steps.append((run := interpret(*args)).steps)
        return run

    def still_fails(module, args):
        callers = [x for x in module.functions.values() if any(isinstance(y, ir.Call) for y in ir.walk(x))]
        return len(callers) == 2

    monkeypatch.setattr("ircheck.campaign.reducer.view.interpret", counted)
    module = parse("""
        def @loop(%n: int32) -> int32 { if (%n > 0) { @loop(%n - 1) * 2 } else { 1 } }
        def @main(%n: int32) { @loop(%n) + %n }""")
    reduced, args = reduce_program(module, (number(3),), still_fails)
    assert not isinstance(interpret(reduced, args, BUDGET).outcome, Returned)
    assert 100 < max(steps) < 1_000


def test_a_module_with_no_main_is_refused():
    with pytest.raises(InputError, match="needs a @main"):
        reduce_program(module_of("def @f() { 1 }"), None, calls())


@pytest.mark.parametrize("needs_a_constant", [False, True])
def test_a_long_literal_becomes_an_input_unless_the_failure_needs_it(needs_a_constant):
    module = parse('def @main() { sort(tensor([5, 4, 3, 2, 1], dtype="int32")) }')

    def still_fails(module, args):
        body = module.main.body
        if not (isinstance(body, ir.OpCall) and body.op == "sort" and body.type.shape == (5,)):
            return False
        return isinstance(body.args[0], ir.Constant) or not needs_a_constant

    assert len(reduce_program(module, (), still_fails)[1]) == (not needs_a_constant)


def test_an_elementwise_failure_keeps_only_its_element():
    module = parse("def @main(%x: Tensor[(5, 5), int32], %y: Tensor[(5, 5), int32]) { %x - %y }")
    x, y = number([[0] * 5] * 5), number([[0] * 5] * 5)
    x[4, 2], y[4, 2] = 1000, 1

    def fails(module, args):
        result = interpret(module, args, BUDGET).result()
        return calls("subtract")(module, args) and bool((result == 999).any())

    assert reduce_program(module, (x, y), fails)[0].main.result_type == INT
