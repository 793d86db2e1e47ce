"""Small changes to a graph. A wrong rewrite is mostly one that still fires after such a change."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ircheck.generators.graphs import call_edits as calls
from ircheck.generators.graphs import leaf_edits as leaves
from ircheck.generators.graphs import wiring_edits as wiring
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.graph import Graph
from ircheck.generators.graphs.vocabulary import Vocabulary
from ircheck.ir.typeof import type_of

# None where it does not apply, or the result cannot be typed.
Edit: TypeAlias = Callable[[Builder, Graph], Graph | None]
Edits: TypeAlias = Sequence[tuple[int, Edit]]

OF_TYPES_AND_ATTRIBUTES: Edits = (
    (18, calls.redraw_attribute),
    (8, calls.nudge_attribute),
    (6, calls.step_attribute),
    (4, calls.shift_attributes),
    (6, calls.redraw_call),
    (5, calls.redraw_all),
    (7, leaves.change_dtype),
    (6, leaves.resize),
    (7, leaves.enlarge),
    (3, leaves.enlarge_several),
    (5, leaves.make_symbolic),
    (3, leaves.equalize),
    (5, leaves.change_rank),
    (6, leaves.reshape_leaf),
)
ALL: Edits = (
    *OF_TYPES_AND_ATTRIBUTES,
    (15, leaves.change_constant),
    (4, leaves.change_kind),
    (7, calls.swap_operator),
    (5, calls.swap_operands),
    (6, calls.change_count),
    (4, wiring.second_user),
    (5, wiring.other_operand),
    (3, wiring.share_value),
    (3, wiring.opposite_operand),
    (4, wiring.swap_with_producer),
    (2, wiring.other_field),
    (2, wiring.insert_call),
    (3, wiring.lengthen),
    (3, wiring.double),
)


def edited(builder: Builder, graph: Graph, edits: Edits = ALL, tries: int = 8) -> Graph:
    """The graph after one edit, or as it is if none applies."""
    for _ in range(tries if graph.calls else 0):
        made = builder.choose.weighted(edits)(builder, graph)
        if made and made.outputs != graph.outputs and is_allowed(builder.vocabulary, made):
            return made
    return graph


def is_allowed(vocabulary: Vocabulary, graph: Graph) -> bool:
    return (
        (len(graph.outputs) == 1 or "tuple" in vocabulary.features)
        and all(map(vocabulary.allows_call, graph.calls))
        and all(vocabulary.allows_type(type_of(each)) for each in graph.outputs)
    )
