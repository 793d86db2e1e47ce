"""Programs at or near the idioms of a dialect. They stand in for triggers where scouting is dear."""

import functools

from ircheck.choices import SeededChoices
from ircheck.generators.graphs import leaf_edits
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import edited, is_allowed
from ircheck.generators.graphs.graph import Graph, tensor_type
from ircheck.generators.graphs.idioms import Idiom, dialect_idioms, expand
from ircheck.generators.graphs.program import program_of
from ircheck.generators.graphs.spelling import draw_style
from ircheck.generators.graphs.vocabulary import Vocabulary, vocabulary_of
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir.stack import tree_work

_EDIT_COUNTS = (0, 0, 0, 1, 1, 1, 2, 2, 3)
_TRIES = 3


@tree_work()
def idiom_at(seed: int, index: int, profile: Profile) -> Program | None:
    """The idioms take turns. None if the profile leaves too little of this one."""
    choose, vocabulary = SeededChoices(f"{seed} idiom {index}"), vocabulary_of(profile)
    builder, idioms = Builder(choose, vocabulary), _in_turn(seed, vocabulary)
    attempts = (expand(builder, idioms[index % len(idioms)]) for _ in range(_TRIES if idioms else 0))
    if not (graph := next(filter(None, attempts), None)):
        return None
    for _ in range(choose.one_of(_EDIT_COUNTS)):
        graph = edited(builder, graph)
    if choose.chance(0.25):
        graph = edited(builder, graph, ((1, leaf_edits.make_symbolic),))
    if choose.chance(0.6):
        graph = _consumed(builder, graph)
    return program_of(builder, graph, draw_style(choose, vocabulary), profile.inputs, placed=0.08)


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
