"""Programs at or near the idioms of a dialect. They stand in for triggers where scouting is dear."""

import functools

from ircheck.choices import SeededChoices
from ircheck.generators.graphs import leaf_edits
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import edited, is_allowed
from ircheck.generators.graphs.graph import Graph, joined, tensor_type
from ircheck.generators.graphs.idioms import Idiom, dialect_idioms, expand
from ircheck.generators.graphs.needs import may_trap
from ircheck.generators.graphs.program import program_of
from ircheck.generators.graphs.spelling import draw_style
from ircheck.generators.graphs.vocabulary import Vocabulary, vocabulary_of
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir.stack import tree_work

# A call of an optimizer costs more than a few more nodes do.
_MOST_GRAPHS = 4
_EDIT_COUNTS = (0, 0, 0, 1, 1, 1, 2, 2)
# What rules most often fail to check, and how often a graph gets it on top of its other edits.
_OVERSIGHTS = ((0.15, leaf_edits.equalize), (0.25, leaf_edits.reshape_leaf), (0.25, leaf_edits.make_symbolic))
_TRIES = 3


@tree_work()
def idiom_at(seed: int, index: int, profile: Profile) -> Program | None:
    """A few side by side. The idioms take turns. None if the profile leaves too little of these."""
    choose, vocabulary = SeededChoices(f"{seed} idiom {index}"), vocabulary_of(profile)
    builder, idioms = Builder(choose, vocabulary), _in_turn(seed, vocabulary)
    count = choose.between(1, _MOST_GRAPHS) if "tuple" in vocabulary.features else 1
    drawn = (
        [idioms[index % len(idioms)], *[choose.one_of(idioms) for _ in range(count - 1)]] if idioms else []
    )
    if not (graphs := [graph for each in drawn if (graph := _near(builder, each))]):
        return None
    # One trap would make the whole program say nothing.
    safe = [graph for graph in graphs if not any(map(may_trap, graph.calls))]
    graphs = safe if graphs[0] in safe else graphs[:1]
    return program_of(builder, joined(graphs), draw_style(choose, vocabulary), profile.inputs, placed=0.08)


def _near(builder: Builder, idiom: Idiom) -> Graph | None:
    choose = builder.choose
    if not (graph := next(filter(None, (expand(builder, idiom) for _ in range(_TRIES))), None)):
        return None
    for _ in range(choose.one_of(_EDIT_COUNTS)):
        graph = edited(builder, graph)
    for share, edit in _OVERSIGHTS:
        graph = edited(builder, graph, ((1, edit),)) if choose.chance(share) else graph
    return _consumed(builder, graph) if choose.chance(0.6) else graph


@functools.lru_cache(maxsize=4)
def _in_turn(seed: int, vocabulary: Vocabulary) -> list[Idiom]:
    return SeededChoices(f"{seed} turns").shuffled(dialect_idioms(vocabulary))


def _consumed(builder: Builder, graph: Graph) -> Graph:
    """Many rules spare a graph's outputs. A negation takes their place, and hides nothing."""
    negated = [
        builder.call("logical_not" if tensor_type(each).dtype == "bool" else "negative", [each], {}) or each
        for each in graph.outputs
    ]
    made = Graph(tuple(negated))
    return made if is_allowed(builder.vocabulary, made) else graph
