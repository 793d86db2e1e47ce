import pytest
from support.optimizes import module_of

from ircheck.oracles.fuel_trace import check_trace
from ircheck.passes import Trace, partial_evaluate
from ircheck.passes.partial_eval import calls
from ircheck.passes.partial_eval.fuel import TOP, Lattice
from ircheck.passes.partial_eval.trace import Unfolding

COUNT = "def @count(%n: int32) -> int32 { if (%n == 0) { 0 } else { 1 + @count(%n - 1) } }\n"
STATIC = COUNT + "def @main() { @count(5) }"
DYNAMIC = COUNT + "def @main(%n: int32) { @count(%n) }"
RUNAWAY = "def @spin() -> int32 { @spin() } def @main() { @spin() }"


def trace_of(text):
    trace = Trace()
    partial_evaluate(module_of(text), trace)
    return trace


@pytest.mark.parametrize("text", [STATIC, DYNAMIC, RUNAWAY])
def test_real_trace_keeps_the_laws(text):
    assert check_trace(trace_of(text)) is None


def test_trace_links_each_round_to_the_one_before():
    rounds = [each.within for each in trace_of(STATIC).unfoldings if each.function == "count"]
    assert rounds == [None, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(("text", "law"), [(RUNAWAY, "the rank must fall"), (DYNAMIC, "a time must fall")])
def test_progress_on_a_tie_is_caught(monkeypatch, text, law):
    monkeypatch.setattr(Lattice, "meet_level", lambda self, held, offered: (min(held, offered), True))
    assert law in check_trace(trace_of(text))


def test_meet_that_takes_the_offer_is_caught(monkeypatch):
    monkeypatch.setattr(Lattice, "meet_level", lambda self, held, offered: (offered, offered < held))
    assert "greatest lower bound" in check_trace(trace_of(STATIC))


def test_evaluator_that_unrolls_past_a_run_time_test_is_caught(monkeypatch):
    monkeypatch.setattr(calls, "descends", lambda previous, offered: True)
    assert "of count: past a run-time test" in check_trace(trace_of(DYNAMIC))


@pytest.mark.parametrize(
    ("second", "law"),
    [
        (Unfolding("f", None, (3, 3), (2, 2), (2, 2)), "must start from top"),
        (Unfolding("f", 1, (3, 3), (2, 2), (2, 2)), "must come first"),
        (Unfolding("f", 0, (4, 4), (2, 2), (2, 2)), "the fuel that the enclosing one left"),
        (Unfolding("f", None, TOP, (2, 2), TOP), "top must give way at the first call"),
        (Unfolding("f", None, TOP, (2, 2), (1, 2)), "top must give way to the fuel offered"),
        (Unfolding("f", 0, (3, 3), (TOP, 2), (3, 2)), "inside a sequence"),
        (Unfolding("f", 0, (3, 3), (-1, 2), (-1, 2)), "negative"),
        (Unfolding("f", 0, (3, 3), (2,), (2,)), "keep its length"),
    ],
)
def test_each_broken_law_is_named(second, law):
    assert law in check_trace(Trace([Unfolding("f", None, TOP, (3, 3), (3, 3)), second]))
