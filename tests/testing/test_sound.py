"""`assert_sound`, and the tests around it, are green only if something was judged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import unruly, wrong

import ircheck
from ircheck.generators import Program
from ircheck.testing import sound

ADD = ircheck.parse("def @main(%x: int32) { %x + 1 }")


@pytest.fixture
def verdict():
    def of_the_calls_so_far():
        reason = sound.too_little_judged()
        sound.end_test()
        return reason

    return of_the_calls_so_far


def test_it_sees_what_the_test_has_set_up_since_the_last_call():
    chosen = [unruly.sound]

    def configurable(module):
        return chosen[0](module)

    assert ircheck.assert_sound(ADD, [configurable])
    chosen[0] = wrong.add_to_subtract
    with pytest.raises(AssertionError, match="wrong-result"):
        ircheck.assert_sound(ADD, [configurable])


def test_it_sees_a_fault_that_needs_an_earlier_call():
    steps = iter([unruly.sound, wrong.add_to_subtract])

    def remembering(module):
        return next(steps)(module)

    assert ircheck.assert_sound(ADD, [remembering])
    with pytest.raises(AssertionError, match="wrong-result"):
        ircheck.assert_sound(ADD, [remembering])


def test_a_written_module_that_is_declined_fails_without_the_plugins_help():
    with pytest.raises(AssertionError, match="too little was judged: no"):
        ircheck.assert_sound(ADD, [unruly.declines])


def test_one_pass_does_not_carry_another(verdict):
    program = Program(ADD, ((ircheck.run(ircheck.parse("def @main() { 2 }")),),))
    for each in (unruly.sound, unruly.declines):
        ircheck.assert_sound(program, [each])
    assert "for declines" in verdict()


@pytest.mark.parametrize(("pass_", "enough"), [(unruly.sound, True), (wrong.nothing, False)])
def test_modules_from_the_users_own_strategy_count_as_generated(verdict, pass_, enough):
    @settings(deadline=None)
    @given(st.sampled_from([0, 1]))
    def run(divisor):
        ircheck.assert_sound(ircheck.parse(f"def @main(%x: int32) {{ (%x + 1) / {divisor} }}"), [pass_])

    run()
    assert (verdict() is None) == enough


def test_drawn_pipelines_are_judged_together(verdict):
    program = Program(ADD, ((ircheck.run(ircheck.parse("def @main() { 2 }")),),))
    shown = [ircheck.assert_sound(program, each) for each in ([unruly.sound], [unruly.sound, "eta"], ["eta"])]
    assert (shown, verdict()) == ([True, False, False], None)
