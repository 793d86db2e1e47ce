"""Scouts near a lead: a graph that gets some way into a pass's rule, and fails its next test."""

import functools
from collections.abc import Sequence

from ircheck.choices import Choices
from ircheck.generators.aiming.scouts import Hints
from ircheck.generators.graphs import call_edits, leaf_edits, wiring_edits
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import ALL, Edits, edited
from ircheck.generators.graphs.graph import Graph, apart, joined
from ircheck.generators.graphs.reading import read_again
from ircheck.generators.graphs.spelling import spell
from ircheck.generators.graphs.vocabulary import vocabulary_of
from ircheck.generators.profile import Profile
from ircheck.ir.nodes import Module
from ircheck.ir.stack import tree_work

_GRAPHS = 48
_EDIT_COUNTS = (1, 1, 2, 2, 2, 3, 3, 4)


@tree_work()
def scout_near(choose: Choices, lead: Module, profile: Profile, hints: Hints) -> Module:
    vocabulary, reading = vocabulary_of(profile), read_again(lead)
    builder = Builder(choose, vocabulary)
    edits = _edits([name for name in vocabulary.names if name in hints.operators], hints.numbers)
    graphs = []
    for _ in range(_GRAPHS if "tuple" in vocabulary.features else 1):
        graph = reading.graph
        for _ in range(choose.one_of(_EDIT_COUNTS)):
            graph = edited(builder, graph, edits, tries=2)
        graphs.append(apart(graph))
    return spell(joined(graphs), reading.style)


def _edits(favourites: Sequence[str], numbers: Sequence[float]) -> Edits:
    """What a rule asks next is mostly one more operator, a certain number, or the same value twice."""
    return (
        (10, functools.partial(_one_more_call, favourites)),
        (5, wiring_edits.share_value),
        (5, functools.partial(leaf_edits.give_number, numbers=numbers)),
        (3, call_edits.plain_attribute),
        (1, functools.partial(call_edits.give_attribute, numbers=numbers)),
        (2, call_edits.redraw_attribute),
        (1, call_edits.redraw_all),
        (1, leaf_edits.change_dtype),
        (1, leaf_edits.make_symbolic),
        (6, lambda builder, graph: builder.choose.weighted(ALL)(builder, graph)),
    )


def _one_more_call(favourites: Sequence[str], builder: Builder, graph: Graph) -> Graph | None:
    choose = builder.choose
    unused = [name for name in favourites if all(call.op != name for call in graph.calls)]
    name = choose.one_of((choose.chance(0.7) and unused) or favourites or builder.vocabulary.names)
    values = graph.leaves if graph.leaves and choose.chance(0.85) else graph.tensors
    return wiring_edits.insert_after(builder, graph, choose.one_of(values), name)
