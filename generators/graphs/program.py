"""Whole graph programs."""

from collections.abc import Sequence

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.building.context import part
from ircheck.generators.graphs import growth
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import edited
from ircheck.generators.graphs.graph import Graph
from ircheck.generators.graphs.idioms import expand, idioms_in
from ircheck.generators.graphs.inputs import graph_inputs
from ircheck.generators.graphs.placing import place
from ircheck.generators.graphs.spelling import Speller, Style, draw_style
from ircheck.generators.graphs.vocabulary import vocabulary_of
from ircheck.generators.profile import DEFAULT, Profile
from ircheck.generators.program import Program
from ircheck.ir.stack import deep_stack

_NODES_PER_STEP = 8
_MOST_STEPS = 60
# The first calls, an edit, the style, the place and the inputs.
_FIXED_PARTS = 5


def graph_at(seed: int, index: int, profile: Profile = DEFAULT) -> Program:
    """Graph program `index` of the campaign `seed`. It is the same in every process."""
    return generate_graph(SeededChoices(f"{seed} graph {index}"), profile)


def count_parts(profile: Profile) -> int:
    return _FIXED_PARTS + min(profile.size // _NODES_PER_STEP, _MOST_STEPS)


@deep_stack()
def generate_graph(choose: Choices, profile: Profile) -> Program:
    builder = Builder(choose, vocabulary_of(profile))
    names = builder.vocabulary.names
    graph = part(choose, lambda: _first_calls(builder, names))

    def grown() -> Graph:
        return growth.grow(builder, graph, names) if names and choose.chance(0.6) else graph

    for _ in range(count_parts(profile) - _FIXED_PARTS):
        graph = part(choose, grown)
    graph = part(choose, lambda: edited(builder, graph) if choose.chance(0.3) else graph)
    style = part(choose, lambda: draw_style(choose, builder.vocabulary))
    return program_of(builder, graph, style, profile, placed=0.1)


def _first_calls(builder: Builder, names: Sequence[str]) -> Graph:
    choose, idioms = builder.choose, idioms_in(builder.vocabulary)
    made = expand(builder, choose.one_of(idioms)) if idioms and choose.chance(0.5) else None
    if made and choose.chance(0.4):
        return edited(builder, made)
    return made or growth.start(builder, names)


def program_of(builder: Builder, graph: Graph, style: Style, profile: Profile, placed: float) -> Program:
    """With the probability `placed`, the graph is in control flow."""
    choose, speller = builder.choose, Speller(graph, style)
    module = part(
        choose,
        lambda: (
            place(builder, speller) if choose.chance(placed) else speller.module(speller.block(speller.names))
        ),
    )
    inputs = part(
        choose, lambda: graph_inputs(choose, builder.vocabulary, graph, speller.params, profile.inputs)
    )
    return Program(module, inputs)
