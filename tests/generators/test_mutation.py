import os
import subprocess
import sys
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from support.generated import BUDGET

from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, PROFILES, Profile, Program, generate_inputs, program_at
from ircheck.generators.mutation import mutated_at
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir import nodes as n
from ircheck.ir.equality import structurally_equal
from ircheck.ir.errors import InputError
from ircheck.ir.runs import Returned
from ircheck.ir.traverse import count_nodes, walk
from ircheck.targets.interface import Support
from ircheck.text import format_value, parse, prelude, read_case_file

CORPUS = Path(__file__).parents[1] / "corpus"


def original(text):
    module = parse(text)
    return Program(module, generate_inputs(SeededChoices(0), module, 3))


def variants(program, count, profile=DEFAULT):
    modules = [mutated_at(0, index, [program], profile).module for index in range(count)]
    for module in modules:
        check(module)
    return modules


def nodes(module, kind):
    return [node for function in module.functions.values() for node in walk(function) if type(node) is kind]


def results(module, inputs):
    outcomes = [interpret(module, args, budget=BUDGET).outcome for args in inputs]
    return [format_value(each.value) if isinstance(each, Returned) else None for each in outcomes]


def test_variants_of_the_corpus_are_checked_and_new_and_mostly_end_with_another_value():
    files = [read_case_file(path) for path in sorted(CORPUS.glob("*/*.rly"))[::2]]
    originals = [Program(each.module, tuple(case.args for case in each.cases)) for each in files]
    new, ends, differs = [], [], []
    for index, source in enumerate(originals):
        variant = mutated_at(0, index, originals, DEFAULT)
        check(variant.module)
        assert variant.module.main.type == source.module.main.type
        new.append(not structurally_equal(variant.module, source.module))
        before, after = (results(each.module, variant.inputs) for each in (source, variant))
        if any(before):
            ends.append(any(after))
            differs.append(after != before)
    assert mean(new) >= 0.99
    assert mean(ends) >= 0.95
    assert mean(differs) >= 0.7


@pytest.mark.parametrize("name", PROFILES)
def test_variants_of_generated_programs_are_checked(name):
    originals = [program_at(3, index) for index in range(10)]
    for index in range(30):
        check(mutated_at(1, index, originals, PROFILES[name]).module)


@pytest.mark.parametrize(
    "text",
    [
        "def @main() { () }",
        "type Never {} def @f(%x: Never) -> int32 { match (%x) {} } def @main() { let %g = @f; 1 }",
        "type Ring { Link(int32, Ring) } def @main() { let %f = fn (%r: Ring) { (%r, 1) }; 2 }",
        "type Odd[A] { Flat(A), Deep(Odd[(A, A)]) } def @main(%x: int32) { Deep(Flat((%x, 1))) }",
        "type Sink[A] { Into(fn (A) -> int32) } def @main() { let %s = Into(fn (%x: int32) { %x }); 1 }",
        "def @k[A](%f: fn () -> A) -> A { %f() } def @main(%x: int32) { @k(fn () { %x }) }",
        "def @main(%x: Tensor[(1, 2, 1, 1, 2, 1, 1, 0), float32]) { exp(%x) + %x }",
    ],
)
def test_types_that_the_generator_never_makes_do_no_harm(text):
    program = original(text)
    assert mean(not structurally_equal(each, program.module) for each in variants(program, 40)) >= 0.95


def test_edits_reach_every_kind_of_place():
    program = original("""
        type Box { Empty, Full(int32) }
        def @generic[A](%a: A, %n: int32) -> (A, int32) { (%a, %n + 101) }
        def @pure(%n: int32, Pure=True) -> int32 { %n + 102 }
        def @main(%x: int32, %box: Box) {
          let %closure = fn () { %x + 103 };
          dataflow { let %local = %x + 104; let %out = @pure(%local); output %out; }
          let %clause = match (%box) { Empty => %x, Full(%n) => %n + 105 };
          @generic((%closure(), %out), %clause)
        }
    """)

    def marked(module):
        sums = [each for each in nodes(module, n.OpCall) if each.op == "add" and type(each.args[0]) is n.Var]
        return {str(each.args[1].value) for each in sums if type(each.args[1]) is n.Constant}

    changed = set().union(*[marked(program.module) - marked(each) for each in variants(program, 150)])
    assert changed == {"101", "102", "103", "104", "105"}


def test_operators_attributes_constants_operands_and_branches_all_change():
    program = original("""
        def @main(%c: bool, %x: Tensor[(3, 3), float32], %y: Tensor[(3, 3), float32]) {
          if (%c) { nn.softmax(%x, axis=1) } else { (%x - %y) * 7f }
        }
    """)
    _, x, y = program.module.main.params
    branch = program.module.main.body
    modules = variants(program, 200)
    calls = [call for module in modules for call in nodes(module, n.OpCall)]
    assert any(each.op == "nn.log_softmax" and each.args == (x,) for each in calls)
    assert any(each.op == "nn.softmax" and each.attrs["axis"] == 0 for each in calls)
    assert any(each.op == "subtract" and each.args == (y, x) for each in calls)
    assert any(each.op == "subtract" and each.args == (x, x) for each in calls)
    factors = [each.args[1] for each in calls if each.args[:1] == branch.otherwise.args[:1] and each.args[1:]]
    assert any(type(each) is n.Constant and not np.isfinite(each.value).all() for each in factors)
    assert any(each.otherwise is branch.then for module in modules for each in nodes(module, n.If))


def test_the_prelude_and_external_functions_stay_as_they_are():
    program = original("""
        import prelude
        def @outside(%x: int32, Compiler="mine", global_symbol="outside") -> int32 { %x + 1 }
        def @main(%x: int32) { @sum(@map(@outside, Cons(%x, Nil))) }
    """)
    for module in variants(program, 40):
        for name in (*prelude().functions, "outside"):
            assert module.functions[name] is program.module.functions[name]


def test_a_function_with_a_name_from_the_prelude_is_still_the_users():
    program = original("""
        type List { Nil, T1(int32) }
        def @map(%x: int32) -> int32 { %x * 3 }
        def @g2(%x: int32) -> List { T1(%x) }
        def @main(%x: int32) { @g2(@map(%x)) }
    """)
    own = program.module.functions["map"]
    assert any(not structurally_equal(each.functions["map"], own) for each in variants(program, 150))


def test_what_is_added_keeps_within_the_support():
    program = original("""
        def @main(%x: Tensor[(4), float32], %n: int32, %wide: Tensor[(?), float64]) {
          (exp(%x) + 2f, %n * 3, %wide)
        }
    """)
    support = Support(
        {"if"}, {"add", "less", "sum", "abs", "cast"}, {"bool", "int32", "float32"}, {"abs int32"}
    )
    seen = set()
    for module in variants(program, 150, Profile(support=support)):
        kinds = {type(node) for node in walk(module.main.body)}
        assert kinds <= {n.Var, n.Constant, n.OpCall, n.Block, n.If, n.Tuple}
        assert (list(module.functions), len(nodes(module, n.Tuple))) == (["main"], 1)
        seen |= {(each.op, each.type.dtype) for each in nodes(module, n.OpCall)}
    assert {name for name, _ in seen} == support.operators | {"exp", "multiply"}
    assert {dtype for _, dtype in seen} == support.dtypes
    assert ("abs", "int32") not in seen


@pytest.mark.parametrize("dialect", ["relay", "relax"])
def test_calls_keep_to_the_dialect(dialect):
    accepts = PROFILES[dialect].dialect.allows_call
    program = original("""
        def @main(%x: Tensor[(?, 2), float32], %fill: float32) {
          (nn.softmax(exp(%x)), nn.pad(%x, 1f, pad_width=[[0, 0], [1, 1]]))
        }
    """)
    for module in variants(program, 100, PROFILES[dialect]):
        assert all(accepts(each) for each in nodes(module, n.OpCall) if each.op not in ("sum", "debug"))


def test_inputs_are_the_originals_and_fresh_ones():
    own = ((np.array(1234.5, "float32"),), (np.array(5432.5, "float32"),))
    program = Program(parse("def @main(%x: float32) { %x }"), own)
    for index in range(10):
        inputs = mutated_at(0, index, [program], Profile(inputs=4)).inputs
        assert sorted(args in own for args in inputs) == [False, False, True, True]


def test_a_large_model_gets_small_edits_and_keeps_its_weights():
    layers = "".join(f"let %h{i + 1} = nn.relu(nn.dense(%h{i}, %w, units=2048));" for i in range(300))
    module = parse(
        f"def @main(%h0: Tensor[(8, 2048), float32], %w: Tensor[(2048, 2048), float32]) {{ {layers} %h300 }}"
    )
    program = Program(module, ((np.zeros((8, 2048), "float32"), np.zeros((2048, 2048), "float32")),))
    for index in range(15):
        variant = mutated_at(0, index, [program], DEFAULT)
        check(variant.module)
        assert not structurally_equal(variant.module, module)
        assert count_nodes(variant.module) < count_nodes(module) + 1000
        assert all(each.value.size <= 1000 for each in nodes(variant.module, n.Constant))
        assert [id(args) for args in variant.inputs] == [id(program.inputs[0])]


def test_a_variant_depends_on_neither_the_process_nor_earlier_calls():
    script = (
        "from ircheck.generators import DEFAULT, program_at\n"
        "from ircheck.generators.mutation import mutated_at\n"
        "originals = [program_at(5, index) for index in range(6)]\n"
        "print(*reversed([mutated_at(9, index, originals, DEFAULT) for index in reversed(range(40))]))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "4321"}
    there = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    originals = [program_at(5, index) for index in range(6)]
    assert there == " ".join(repr(mutated_at(9, index, originals, DEFAULT)) for index in range(40)) + "\n"


def test_nothing_to_mutate_is_refused():
    with pytest.raises(InputError, match="no program to mutate"):
        mutated_at(0, 0, [], DEFAULT)
    with pytest.raises(InputError, match="needs a @main"):
        mutated_at(0, 0, [Program(parse("def @f() { 1 }"), ())], DEFAULT)
