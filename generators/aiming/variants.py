"""Programs near a trigger. The bug is nearly always one on which the pass should not have fired."""

from collections.abc import Callable, Sequence

from ircheck.choices import Choices
from ircheck.generators.aiming.triggers import read_trigger
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import edited, is_allowed
from ircheck.generators.graphs.graph import Graph
from ircheck.generators.graphs.program import program_of
from ircheck.generators.graphs.spelling import draw_style, spell
from ircheck.generators.graphs.stateful import VALUE_TYPES, Scribe, stateful_module, value_type
from ircheck.generators.graphs.vocabulary import Vocabulary, vocabulary_of
from ircheck.generators.graphs.wiring_edits import fed
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.mutation import mutated_at
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_function
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, TensorType, walk_type

_EDIT_COUNTS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5)
_STEP_COUNTS = (1, 2, 2, 3, 4, 6)
_EDITS_IN_A_STEP = (1, 1, 2, 3)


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
    """
    vocabulary, reading = vocabulary_of(profile), read_trigger(trigger)
    if not reading.whole or not reading.graph.calls:
        return _vary_program(choose, trigger, profile, vocabulary)
    builder, graph = Builder(choose, vocabulary), reading.graph
    for _ in range(choose.one_of(_STEP_COUNTS) if fires else 1):
        made = _with_donor(builder, graph, choose.one_of(donors)) if donors and choose.chance(0.04) else None
        for _ in range(choose.one_of(_EDITS_IN_A_STEP if fires else _EDIT_COUNTS)):
            made = edited(builder, made or graph)
        if made and (not fires or fires(spell(made, reading.style))):
            graph = made
    style = draw_style(choose, vocabulary) if choose.chance(0.05) else reading.style
    return program_of(builder, graph, style, profile, placed=0.08)


def _with_donor(builder: Builder, graph: Graph, donor: n.Module) -> Graph | None:
    """One rewrite may undo what another has checked."""
    reading = read_trigger(donor)
    made = fed(builder, *builder.choose.shuffled([graph, reading.graph])) if reading.whole else None
    return made if made and is_allowed(builder.vocabulary, made) else None


def _vary_program(choose: Choices, trigger: n.Module, profile: Profile, vocabulary: Vocabulary) -> Program:
    way = choose.below(10)
    module = None
    if way < 5:
        module = _with_effects(choose, trigger, vocabulary)
    elif way < 8:
        # These are so dense that a new one is as near to the trigger as an edit is.
        module = stateful_module(choose, vocabulary)
    if module is None:
        return mutated_at(choose.below(1 << 30), 0, [Program(trigger, ())], profile)
    return Program(module, generate_inputs(choose, module, profile.inputs))


def _with_effects(choose: Choices, module: n.Module, vocabulary: Vocabulary) -> n.Module | None:
    """New statements go between those of `@main`, and what they give joins its result."""
    main, value = module.main, value_type(choose, vocabulary)
    body = main.body
    if value is None or main.pure or not isinstance(body, n.Block):
        return None
    refs = [
        each.content for b in body.bindings for each in walk_type(b.var.type) if isinstance(each, RefType)
    ]
    own = [*refs, *[each.var.type for each in body.bindings], *[each.type for each in main.params]]
    suited = [each for each in own if isinstance(each, TensorType) and each in VALUE_TYPES]
    chosen = suited[0] if suited else value
    scribe = Scribe(
        choose, vocabulary, chosen if chosen.dtype in vocabulary.accepts["add"] else value, main.params
    )
    if not refs and "ref" in vocabulary.features:
        scribe.bind(n.RefNew(scribe.atom()))
    share = min(3 / len(body.bindings), 0.6)
    for binding in body.bindings:
        scribe.bindings.append(binding)
        if binding.flow is not n.Flow.PLAIN:
            continue
        # A recursive function may not end on arguments that we make up.
        if binding.var not in walk(binding.value) and not isinstance(binding.value, n.Cast):
            scribe.scope.append(binding.var)
            scribe.history.append(binding.value)
        while choose.chance(share):
            scribe.statement()
    local = {each.var for each in body.bindings if each.flow is n.Flow.LOCAL}
    shown = [each for each in scribe.observed() if each not in local]
    new = n.block(scribe.bindings, n.Tuple((body.result, *shown)))
    main = n.Function(main.params, new, type_of(new), dim_params=main.dim_params, attrs=main.attrs)
    functions = {**module.functions, **scribe.functions, "main": fresh_function(main)}
    return n.Module(functions, {**module.types, **scribe.types}, module.devices)
