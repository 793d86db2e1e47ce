import pickle
import subprocess
import sys
from collections import Counter
from statistics import mean

import numpy as np
import pytest
from support.generated import BUDGET, assert_active

from ircheck.campaign.hunt import hunt
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.settings import Settings
from ircheck.generators import DEFAULT, PROFILES, Profile, program_at
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.equality import structurally_equal
from ircheck.ir.fit import require_fit
from ircheck.ir.nodes import Binding, Block
from ircheck.ir.runs import Returned
from ircheck.ir.traverse import count_nodes, walk
from ircheck.oracles.activity import accepted_pairs, measure_activity
from ircheck.oracles.compare import parts_of
from ircheck.passes import PASSES
from ircheck.text import parse, to_text


@pytest.fixture(scope="module")
def programs():
    return [program_at(0, index) for index in range(500)]


@pytest.fixture(scope="module")
def activities(programs):
    return [measure_activity(each.module, each.inputs, BUDGET) for each in programs]


@pytest.mark.parametrize("name", PROFILES)
def test_programs_are_checked_and_their_inputs_fit(name):
    for index in range(15 if name == "large" else 80):
        program = program_at(1, index, PROFILES[name])
        check(program.module)
        assert len(program.inputs) == PROFILES[name].inputs
        for args in program.inputs:
            require_fit(args, program.module.main.type.params, program.module, "@main")


def test_programs_do_something(activities):
    assert_active(activities)


def test_results_are_not_drowned_in_nan(activities):
    pending = [run.outcome.value for each in activities for run in each.runs if type(run.outcome) is Returned]
    shares = []
    for value in pending:
        pending += parts_of(value)
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size:
            shares.append(np.isnan(value).mean())
    assert 0 < mean(shares) < 0.1


def test_every_operator_runs_and_only_on_accepted_dtypes(activities):
    tensor = [program_at(0, index, PROFILES["tensor"]) for index in range(300)]
    more = [measure_activity(each.module, each.inputs[:1], BUDGET) for each in tensor]
    executed = frozenset().union(*[each.operators for each in activities + more])
    accepted = accepted_pairs(DEFAULT)
    assert executed <= accepted
    assert {name for name, _ in executed} == {name for name, _ in accepted}


def test_every_pass_has_something_to_do(programs):
    wanted = len(programs) // 20
    changed = Counter()
    for program in programs:
        for name, each in PASSES.items():
            if changed[name] < wanted:
                changed[name] += each(program.module) is not program.module
    assert dict(changed) == dict.fromkeys(PASSES, wanted)


@pytest.mark.parametrize(
    "name", ["pe-take-back-keeps-store", "cse-purity-is-shallow", "dce-outer-test-dropped"]
)
def test_programs_expose_bugs_that_need_several_features(name):
    mutant = find_mutant(name)
    settings = Settings(seed=0, programs=1000, passes=mutant.culprits[:1])
    assert hunt(mutant, settings, float("inf"), reduce=False).killed


def test_some_names_are_shadowed(programs):
    def names(module):
        blocks = [node for node in walk(module.main) if isinstance(node, Block)]
        bindings: list[Binding] = [each for block in blocks for each in block.bindings]
        return [each.var.name for each in bindings if each.var.name != "_"]

    assert sum(len(set(names(each.module))) < len(names(each.module)) for each in programs) > 25


def test_size_is_the_users_choice():
    def size(nodes):
        return mean(count_nodes(program_at(0, index, Profile(size=nodes)).module) for index in range(15))

    assert size(1) < size(30) < 70 < 400 < size(400) < 600


def test_a_program_is_the_same_in_another_process():
    script = "from ircheck.generators import program_at\nfor i in range(30, 0, -1): print(program_at(7, i))"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    here = [f"{program_at(7, index)}\n" for index in range(1, 31)]
    assert printed == "".join(reversed(here))
    assert len(set(here)) == 30


def test_a_program_prints_as_text_that_parses(programs):
    for program in programs[:10]:
        assert repr(program).count("// input:") == len(program.inputs)
        assert structurally_equal(parse(repr(program)), program.module)


def test_a_program_survives_pickling(programs):
    copy = pickle.loads(pickle.dumps(programs[0]))
    assert to_text(copy.module) == to_text(programs[0].module)
    assert (
        interpret(copy.module, copy.inputs[0]).steps
        == interpret(programs[0].module, programs[0].inputs[0]).steps
    )
