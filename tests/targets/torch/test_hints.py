import operator

import pytest

from ircheck.campaign.aiming.hints import hints_in
from ircheck.generators import PROFILES
from ircheck.generators.aiming import Hints, scout_at
from ircheck.ir import OpCall, walk
from ircheck.targets.torch import fx_pass

torch = pytest.importorskip("torch")


def finds_squares(graph_module):
    return [node for node in graph_module.graph.nodes if node.target in (operator.mul, torch.abs)]


def test_the_functions_that_an_fx_pass_names_are_hints():
    assert hints_in(fx_pass(finds_squares)).operators == {"multiply", "abs"}


def test_scouts_for_a_dear_pass_keep_more_to_its_hints():
    def share(dear):
        hints = Hints(frozenset({"abs", "multiply"}), dear=dear)
        scouts = [scout_at(0, number, PROFILES["torch"], hints) for number in range(10)]
        calls = [each.op for scout in scouts for each in walk(scout.main) if isinstance(each, OpCall)]
        return sum(name in hints.operators for name in calls) / len(calls)

    assert share(dear=True) > 1.5 * share(dear=False)
