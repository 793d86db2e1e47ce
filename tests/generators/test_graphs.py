import functools
import subprocess
import sys
from collections import Counter
from statistics import mean

import pytest
from hypothesis import Phase, find, given, settings
from support.generated import BUDGET

from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT, PROFILES, Profile, Program, graph_at, strategies
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.graph import call_behind, operands_of, tensor_type
from ircheck.generators.graphs.idioms import expand, idioms_in
from ircheck.generators.graphs.reading import read
from ircheck.generators.graphs.stateful import stateful_module
from ircheck.generators.graphs.vocabulary import vocabulary_of
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.mutation import variant_at
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir import nodes as n
from ircheck.ir.fit import require_fit
from ircheck.ir.runs import Returned
from ircheck.ir.traverse import count_nodes, walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors
from ircheck.ops import OPERATORS
from ircheck.targets.interface import Support
from ircheck.text import parse, to_text


@functools.cache
def programs():
    return [graph_at(0, index) for index in range(100)]


def nodes(module, kind):
    return [node for function in module.functions.values() for node in walk(function) if type(node) is kind]


def returns(program):
    return [isinstance(interpret(program.module, args, BUDGET).outcome, Returned) for args in program.inputs]


def test_graph_programs_are_checked_and_as_large_as_others_and_mostly_give_values():
    for program in programs():
        check(program.module)
        for args in program.inputs:
            require_fit(args, program.module.main.type.params, program.module, "@main")
    assert mean(count_nodes(each.module) for each in programs()) >= 65
    assert mean(any(returns(each)) for each in programs()) >= 0.9


def test_they_can_be_printed_and_read_again():
    for program in programs()[:10]:
        assert to_text(parse(to_text(program.module))) == to_text(program.module)


def test_nearly_all_operators_occur_and_none_takes_over():
    counts = Counter(call.op for each in programs() for call in nodes(each.module, n.OpCall))
    assert len(DEFAULT.operator_dtypes().keys() - counts.keys()) <= 2
    assert max(counts.values()) < 0.06 * counts.total()


def test_they_hold_what_rewrites_depend_on():
    readings = [read(each.module) for each in programs()]
    graphs = [each.graph for each in readings]
    shapes = [tensor_type(node).shape for graph in graphs for node in graph.tensors]
    assert {len(shape) for shape in shapes} == set(range(6))
    assert any(isinstance(size, int) and size > 256 for shape in shapes for size in shape)
    assert {"?", "n"} <= {str(size) for shape in shapes for size in shape}
    assert len({(each.style.nested, each.style.dataflow) for each in readings}) == 4
    assert any(not each.whole for each in readings)
    operands = [operands_of(call) for graph in graphs for call in graph.calls]
    assert any(len(each) == 2 and each[0] is each[1] for each in operands)
    assert any(len(each) == 2 and each[0] is not each[1] and all(map(call_behind, each)) for each in operands)


@pytest.mark.parametrize(
    "profile",
    [
        *[profile for name, profile in PROFILES.items() if name not in ("default", "large")],
        Profile(support=Support(features=(), operators={"transpose", "split", "add"}, dtypes={"int8"})),
        Profile(support=Support(operators=())),
    ],
    ids=lambda profile: profile.dialect.name,
)
def test_they_keep_to_the_profile(profile):
    accepts, dtypes = profile.operator_dtypes(), profile.support.dtypes
    for index in range(12):
        module = graph_at(1, index, profile).module
        check(module)
        for call in nodes(module, n.OpCall):
            assert call.op in accepts
            assert OPERATORS[call.op].transparent or profile.dialect.allows_call(call)
            tensors = [each for arg in (call, *call.args) for each in exposed_tensors(type_of(arg))]
            assert dtypes is None or {each.dtype for each in tensors} <= dtypes
        if profile.support.features == frozenset():
            assert not nodes(module, n.Tuple) + nodes(module, n.Projection) + nodes(module, n.If)


def test_every_idiom_can_be_built():
    vocabulary = vocabulary_of(DEFAULT)
    builder = Builder(SeededChoices(0), vocabulary)
    assert len(idioms_in(vocabulary)) > 400
    assert not [
        each.text for each in idioms_in(vocabulary) if not any(expand(builder, each) for _ in range(12))
    ]


def test_stateful_programs_are_checked_and_end():
    choose, kinds, ends = SeededChoices(0), set(), []
    for _ in range(100):
        module = stateful_module(choose, vocabulary_of(DEFAULT))
        check(module)
        kinds |= {type(node) for function in module.functions.values() for node in walk(function)}
        ends += returns(Program(module, generate_inputs(choose, module, 2)))
    assert {n.RefWrite, n.RefRead, n.Call, n.Global, n.If, n.Match, n.Projection} <= kinds
    assert mean(ends) > 0.95


def test_a_graph_program_depends_on_neither_the_process_nor_earlier_calls():
    script = "from ircheck.generators import graph_at; print(*[graph_at(0, i) for i in (9, 8, 7)])"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed == " ".join(str(programs()[index]) for index in (9, 8, 7)) + "\n"


@settings(max_examples=15, deadline=None, database=None, derandomize=True)
@given(strategies.graphs())
def test_the_strategy_gives_checked_programs(program):
    check(program.module)
    assert len(program.inputs) == DEFAULT.inputs


def test_the_strategy_shrinks():
    def has_two_calls(program):
        return len(nodes(program.module, n.OpCall)) >= 2

    quick = settings(database=None, derandomize=True, phases=[Phase.generate, Phase.shrink])
    assert count_nodes(find(strategies.graphs(PROFILES["small"]), has_two_calls, settings=quick).module) < 16


def test_variants_of_a_users_program_have_other_attributes_shapes_and_dtypes():
    module = parse(
        "def @main(%x: Tensor[(1, 64, 112, 112), float32]) {"
        " nn.max_pool2d(nn.relu(transpose(%x, axes=[0, 1, 3, 2])), pool_size=[3, 3]) }"
    )
    original = Program(module, ((),))
    variants = [variant_at(0, index, [original], DEFAULT).module for index in range(80)]
    for each in variants:
        check(each)
    pools = [call for each in variants for call in nodes(each, n.OpCall) if call.op == "nn.max_pool2d"]
    assert len({each.type.dtype for each in pools}) > 2
    assert len({each.type.shape for each in pools}) > 10
    assert len({each.attrs for each in pools}) > 5
