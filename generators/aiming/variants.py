"""Programs near a trigger. The bug is nearly always one on which the pass should not have fired."""

from collections.abc import Callable, Sequence

from ircheck.choices import Choices
from ircheck.generators.aiming.effects import with_effects
from ircheck.generators.graphs import call_edits, leaf_edits
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import ALL, Edits, edited, is_allowed
from ircheck.generators.graphs.graph import Graph, apart, joined, tensor_type
from ircheck.generators.graphs.needs import may_trap
from ircheck.generators.graphs.program import program_of
from ircheck.generators.graphs.reading import read_again
from ircheck.generators.graphs.spelling import draw_style, spell
from ircheck.generators.graphs.stateful import stateful_module
from ircheck.generators.graphs.vocabulary import MOST_ELEMENTS, elements, vocabulary_of
from ircheck.generators.graphs.wiring_edits import fed
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.mutation import mutated_at
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work

_EDIT_COUNTS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5)
_STEP_COUNTS = (1, 2, 2, 3, 4, 6)
_OPENING = ((leaf_edits.change_dtype, 0.5), (call_edits.redraw_all, 0.3))
_MOST_EARLIER = 4
_EDITS_IN_A_STEP = (1, 1, 2, 2, 3)
_INSISTING_SHARE, _TRIES = 0.4, 3
_NEIGHBOURS, _NEIGHBOURS_SHARE = 12, 0.35
_SMALL_STEPS: Edits = (
    (6, call_edits.step_attribute),
    (1, call_edits.shift_attributes),
    (2, call_edits.redraw_attribute),
    (3, call_edits.swap_operator),
    (1, call_edits.swap_operands),
    (2, leaf_edits.change_constant),
)


@tree_work()
def vary(
    choose: Choices,
    trigger: n.Module,
    profile: Profile,
    donors: Sequence[n.Module] = (),
    fires: Callable[[n.Module], bool] | None = None,
) -> Program:
    """A few things change at a time, so that the pass mostly still fires. A donor may feed the trigger.

    With `fires` it goes further, in steps, and takes back each step after which the pass no longer fires.
    The program then holds the last few steps side by side.
    """
    vocabulary, reading = vocabulary_of(profile), read_again(trigger)
    if not reading.whole or not reading.graph.calls:
        return _vary_program(choose, trigger, profile, fires)
    builder, graph = Builder(choose, vocabulary), reading.graph
    steps = []
    # A trigger's dtype and shapes are accidents, which most variants would otherwise keep.
    opening = [edit for edit, share in _OPENING if fires and choose.chance(share)]
    for first in [*opening, *[None] * (choose.one_of(_STEP_COUNTS) if fires else 1)]:
        # The edits that a rule mostly refuses are nearest to its bug, so some get more than one try.
        only = first or (choose.weighted(ALL) if fires and choose.chance(_INSISTING_SHARE) else None)
        for _ in range(_TRIES if only else 1):
            if only:
                made = edited(builder, graph, [(1, only)], tries=2)
            else:
                count = choose.one_of(_EDITS_IN_A_STEP if fires else _EDIT_COUNTS)
                made = _step(builder, graph, donors, count)
            if made is not graph and (not fires or fires(spell(made, reading.style))):
                graph = made
                steps.append(made)
                break
    if "tuple" in vocabulary.features:
        # Judging a program costs more than running a few small graphs in it.
        others = [each for each in steps[:-1] if _is_safe(each)][-_MOST_EARLIER:]
        if fires and choose.chance(_NEIGHBOURS_SHARE):
            others = _neighbours(builder, choose.one_of([graph, *others])) or others
        graph = joined([*map(apart, others), graph])
    style = draw_style(choose, vocabulary) if choose.chance(0.05) else reading.style
    return program_of(builder, graph, style, 2 * profile.inputs, placed=0.08)


def _step(builder: Builder, graph: Graph, donors: Sequence[n.Module], edits: int) -> Graph:
    if donors and builder.choose.chance(0.04):
        graph = _with_donor(builder, graph, builder.choose.one_of(donors)) or graph
    for _ in range(edits):
        graph = edited(builder, graph)
    return graph


def _neighbours(builder: Builder, graph: Graph) -> list[Graph]:
    """Each is one small step away. Running them costs less than asking whether the pass fires on each."""
    made = (edited(builder, graph, _SMALL_STEPS, tries=2) for _ in range(_NEIGHBOURS * _is_safe(graph)))
    return [each for each in made if each is not graph and _is_safe(each)]


def _is_safe(graph: Graph) -> bool:
    """It is small, and takes no part in a trap that would hide the other graphs' results."""
    small = sum(elements(tensor_type(each)) for each in graph.tensors) <= MOST_ELEMENTS
    return small and all(type(dim) is int for dim in graph.sizes()) and not any(map(may_trap, graph.calls))


def _with_donor(builder: Builder, graph: Graph, donor: n.Module) -> Graph | None:
    """One rewrite may undo what another has checked."""
    reading = read_again(donor)
    made = fed(builder, *builder.choose.shuffled([graph, reading.graph])) if reading.whole else None
    return made if made and is_allowed(builder.vocabulary, made) else None


def _vary_program(
    choose: Choices, trigger: n.Module, profile: Profile, fires: Callable[[n.Module], bool] | None
) -> Program:
    vocabulary, way = vocabulary_of(profile), choose.below(10)
    # These are so dense that a new one is about as near to the trigger as an edit is.
    module = (way < 3 and stateful_module(choose, vocabulary)) or trigger
    for _ in range(choose.one_of(_STEP_COUNTS) if way < 9 else 0):
        made = with_effects(choose, module, vocabulary)
        if made and (not fires or fires(made)):
            module = made
    if module is trigger:
        return mutated_at(choose.below(1 << 30), 0, [Program(trigger, ())], profile)
    return Program(module, generate_inputs(choose, module, profile.inputs))
