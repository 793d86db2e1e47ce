"""Whole graph programs."""

from collections.abc import Sequence

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.building.context import part
from ircheck.generators.graphs import growth
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import edited, is_allowed
from ircheck.generators.graphs.graph import Graph, joined
from ircheck.generators.graphs.idioms import expand, idioms_in
from ircheck.generators.graphs.inputs import graph_inputs
from ircheck.generators.graphs.needs import may_trap
from ircheck.generators.graphs.placing import place
from ircheck.generators.graphs.spelling import Speller, Style, draw_style
from ircheck.generators.graphs.vocabulary import vocabulary_of
from ircheck.generators.graphs.wiring_edits import fed
from ircheck.generators.profile import DEFAULT, Profile
from ircheck.generators.program import Program
from ircheck.ir.stack import deep_stack

_NODES_PER_STEP = 3
_MOST_STEPS = 80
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
        if not names or not choose.chance(0.95):
            return graph
        made = _with_idiom(builder, graph) if choose.chance(0.1) else growth.grow(builder, graph, names)
        # One trap would make the whole program say nothing.
        return made if made and (not _adds_risk(graph, made) or choose.chance(0.01)) else graph

    for _ in range(count_parts(profile) - _FIXED_PARTS):
        graph = part(choose, grown)
    changed = part(choose, lambda: edited(builder, graph) if choose.chance(0.3) else graph)
    graph = graph if _adds_risk(graph, changed) else changed
    style = part(choose, lambda: draw_style(choose, builder.vocabulary))
    return program_of(builder, graph, style, profile.inputs, placed=0.1)


def _adds_risk(old: Graph, new: Graph) -> bool:
    return any(may_trap(call) for call in new.calls if call not in old.users) and sum(
        map(may_trap, new.calls)
    ) > sum(map(may_trap, old.calls))


def _with_idiom(builder: Builder, graph: Graph) -> Graph | None:
    idioms = idioms_in(builder.vocabulary)
    idiom = expand(builder, builder.choose.one_of(idioms)) if idioms else None
    if idiom is None:
        return None
    made = fed(builder, graph, idiom) or joined([graph, idiom])
    return made if is_allowed(builder.vocabulary, made) else None


def _first_calls(builder: Builder, names: Sequence[str]) -> Graph:
    choose, idioms = builder.choose, idioms_in(builder.vocabulary)
    made = expand(builder, choose.one_of(idioms)) if idioms and choose.chance(0.5) else None
    if made and choose.chance(0.4):
        return edited(builder, made)
    return made or growth.start(builder, names)


def program_of(builder: Builder, graph: Graph, style: Style, count: int, placed: float) -> Program:
    """It has `count` inputs. With the probability `placed`, the graph is in control flow."""
    choose, speller = builder.choose, Speller(graph, style)
    module = part(
        choose,
        lambda: (
            place(builder, speller) if choose.chance(placed) else speller.module(speller.block(speller.names))
        ),
    )
    inputs = part(choose, lambda: graph_inputs(choose, builder.vocabulary, graph, speller.params, count))
    return Program(module, inputs)
