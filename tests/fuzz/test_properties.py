"""The same oracles under Hypothesis. --hypothesis-profile=explore makes them random and longer."""

from hypothesis import event, given, target
from hypothesis import strategies as st

from ircheck import assert_sound
from ircheck.campaign.examine.limits import CAMPAIGN_BUDGET
from ircheck.generators.strategies import modules, programs
from ircheck.oracles.activity import measure_activity
from ircheck.oracles.invariants import round_trip_difference
from ircheck.passes import PASSES


@given(programs())
def test_engines_agree(program):
    event("conclusive", assert_sound(program))
    activity = measure_activity(program.module, program.inputs, CAMPAIGN_BUDGET)
    target(len(activity.features), label="features that feed the result")


@given(programs(), st.lists(st.sampled_from(list(PASSES)), min_size=1, max_size=4))
def test_any_pipeline_refines_its_source(program, pipeline):
    event("conclusive", assert_sound(program, pipeline))


@given(modules())
def test_printing_loses_nothing(module):
    assert round_trip_difference(module) is None
