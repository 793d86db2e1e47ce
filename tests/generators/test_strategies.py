import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from support.generated import BUDGET, assert_active

from ircheck.generators import PROFILES, Profile, strategies
from ircheck.inference import check
from ircheck.inference.kinds import check_typedefs
from ircheck.interpreter import interpret
from ircheck.ir import nodes as n
from ircheck.ir.fit import require_fit
from ircheck.ir.runs import Returned
from ircheck.ir.traverse import count_nodes, rewrite
from ircheck.ir.types import DataType, walk_type
from ircheck.oracles.activity import measure_activity
from ircheck.oracles.compare import run_difference
from ircheck.text import prelude

# Every health check is on, whichever profile the test run has loaded.
PLAIN = settings(settings.get_profile("default"), database=None, deadline=None)
FEW = settings(PLAIN, max_examples=25)


def test_drawn_programs_are_as_active_and_as_varied_as_seeded_ones():
    drawn = []

    @seed(0)
    @settings(PLAIN, max_examples=300)
    @given(strategies.programs())
    def collect(program):
        check(program.module)
        drawn.append(measure_activity(program.module, program.inputs, BUDGET))

    collect()
    assert_active(drawn)
    assert len({each.operators for each in drawn}) > 280


@seed(0)
@settings(PLAIN, max_examples=5)
@given(strategies.programs(PROFILES["large"]), strategies.modules(Profile(size=1000)))
def test_large_programs_fit_in_an_example(program, module):
    check(program.module)
    check(module)


@seed(0)
@FEW
@given(st.data())
def test_inputs_fit_a_drawn_module(data):
    module = data.draw(strategies.modules())
    require_fit(data.draw(strategies.inputs(module)), module.main.type.params, module, "@main")


@seed(0)
@PLAIN
@given(st.data())
def test_values_have_their_type(data):
    type_ = data.draw(strategies.types(prelude()))
    assert all(each.name in prelude().types for each in walk_type(type_) if isinstance(each, DataType))
    require_fit([data.draw(strategies.values(type_, prelude()))], [type_], prelude(), "the test")


@seed(0)
@PLAIN
@given(strategies.types(plain=False))
def test_types_with_no_module_name_no_data_type(type_):
    assert not any(isinstance(each, DataType) for each in walk_type(type_))


@seed(0)
@PLAIN
@given(strategies.type_definitions())
def test_a_type_definition_stands_alone(typedef):
    check_typedefs({typedef.name: typedef})


def drop_write(expr):
    return n.Tuple(()) if isinstance(expr, n.RefWrite) else expr


def first_clause_last(expr):
    if isinstance(expr, n.Match):
        return n.Match(expr.subject, expr.clauses[::-1], expr.complete)
    return expr


@pytest.mark.parametrize("bug", [drop_write, first_clause_last])
def test_a_planted_bug_is_found_and_shrunk_to_a_screenful(bug):
    failing = []

    @seed(0)
    @settings(PLAIN, phases=[Phase.generate, Phase.shrink])
    @given(strategies.programs())
    def same_result(program):
        broken = rewrite(program.module, bug)
        for args in program.inputs:
            run = interpret(program.module, args, BUDGET)
            if isinstance(run.outcome, Returned) and run_difference(run, interpret(broken, args, BUDGET)):
                failing.append(program)
                raise AssertionError("the results differ")

    with pytest.raises(AssertionError, match="the results differ") as caught:
        same_result()
    assert count_nodes(failing[-1].module) <= 60
    assert len(repr(failing[-1]).splitlines()) <= 40
    assert "def @main(" in "\n".join(caught.value.__notes__)


def test_a_failing_module_prints_as_text():
    @settings(PLAIN, phases=[Phase.generate])
    @given(strategies.modules())
    def fails(module):
        raise AssertionError

    with pytest.raises(AssertionError) as caught:
        fails()
    assert "def @main(" in "\n".join(caught.value.__notes__)
