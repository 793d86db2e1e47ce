"""One variant: which edits it gets and where, and its inputs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.building.context import Context
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.mutation import calls, edits
from ircheck.generators.mutation.outline import Outline, outline_of
from ircheck.generators.mutation.retyping import retyped_variant
from ircheck.generators.mutation.sites import Site, is_fixed, list_sites, replaced, steers, with_child
from ircheck.generators.mutation.surroundings import context_at
from ircheck.generators.profile import Palette, Profile, draw_palette
from ircheck.generators.program import Program
from ircheck.ir import nodes as n
from ircheck.ir.equality import structurally_equal
from ircheck.ir.errors import InputError
from ircheck.ir.stack import tree_work
from ircheck.ir.types import exposed_tensors
from ircheck.ir.values import Value

# An edit gives an expression of the site's type, or None where it does not apply.
_Edit: TypeAlias = Callable[[Context, Site], n.Expr | None]

_ANYTHING: tuple[type, ...] = (object,)
# Each edit with its weight, and the kinds of expression that it takes.
_EDITS: Sequence[tuple[int, tuple[_Edit, tuple[type, ...]]]] = (
    (12, (edits.insert_statements, _ANYTHING)),
    (6, (calls.wrap_in_operator, _ANYTHING)),
    (3, (edits.add_branch, _ANYTHING)),
    (6, (calls.swap_operator, (n.OpCall,))),
    (8, (calls.change_attributes, (n.OpCall,))),
    (1, (edits.bypass_call, (n.OpCall,))),
    (5, (edits.change_constant, (n.Constant,))),
    (5, (edits.use_variable, (n.Var, n.Constant))),
    (4, (edits.swap_operands, (n.OpCall, n.Call, n.Construct, n.Tuple))),
    (3, (edits.swap_branches, (n.If, n.Match))),
    (2, (edits.swap_constructor, (n.Construct,))),
)
_EDIT_COUNTS = (1, 2, 2, 3, 3, 4)
_TRIES = 40
# Inputs with more elements than this are a model's weights, which are not worth making up.
_MOST_FRESH_ELEMENTS = 1 << 20


@tree_work()
def variant_at(seed: int, index: int, originals: Sequence[Program], profile: Profile) -> Program:
    """As `mutated_at`, but about half are parts of an original with other attributes, shapes and dtypes."""
    choose = SeededChoices(f"{seed} variant {index}")
    module = originals[index % len(originals)].module if originals else n.Module({})
    made = (
        retyped_variant(choose, module, profile)
        if "main" in module.functions and choose.chance(0.5)
        else None
    )
    return made or mutated_at(seed, index, originals, profile)


@tree_work()
def mutated_at(seed: int, index: int, originals: Sequence[Program], profile: Profile) -> Program:
    """Variant `index` of the campaign `seed`. The originals take turns. It is the same in every process."""
    if not originals:
        raise InputError("there is no program to mutate")
    original = originals[index % len(originals)]
    module = original.module
    if "main" not in module.functions:
        raise InputError("a program to mutate needs a @main")
    choose = SeededChoices(f"{seed} mutant {index}")  # Another word would change what each seed gives.
    outline = outline_of(module)
    palette = _palette(choose, profile, outline)
    variant = _Variant(choose, palette, max(profile.size // 4, 10), module, outline)
    for _ in range(choose.one_of(_EDIT_COUNTS)):
        variant.edit()
    return Program(variant.module, _inputs(choose, original, profile.inputs))


def _palette(choose: Choices, profile: Profile, outline: Outline) -> Palette:
    """Swarm testing narrows the favourites only: a dropped feature would hide the user's own values."""
    features = draw_palette(choose, profile, swarm=False).features
    if not outline.fits_prelude:
        features -= {"prelude"}
    if not choose.chance(0.15):
        features -= {"trap"}
    return replace(draw_palette(choose, profile, profile.swarm), features=features)


@dataclass(slots=True)
class _Variant:
    choose: Choices
    palette: Palette
    # The nodes that one edit may add.
    fuel: int
    module: n.Module
    outline: Outline
    # A second swap or change of one kind could undo the first.
    spent: set[_Edit] = field(default_factory=set)

    def edit(self) -> None:
        choose, sites = self.choose, list_sites(self.module, self.outline.editable)
        suited = {_ANYTHING: sites}
        for _ in range(_TRIES):
            edit, kinds = choose.weighted(_EDITS)
            if kinds not in suited:
                suited[kinds] = [each for each in sites if isinstance(each.expr, kinds)]
            if edit in self.spent or not suited[kinds]:
                continue
            site = choose.one_of(suited[kinds])
            if is_fixed(site) or (steers(site) and not choose.chance(0.1)):
                continue
            if self.apply(edit, site):
                if kinds != _ANYTHING:
                    self.spent.add(edit)
                return
        self.apply(edits.prepend_statement, next(each for each in sites if each.function == "main"))

    def apply(self, edit: _Edit, site: Site) -> bool:
        module = self.module
        context = context_at(self.choose, self.palette, module, self.outline, site, self.fuel)
        made = edit(context, site)
        if made is None or structurally_equal(made, site.expr) or _leaves_dialect(context, site, made):
            return False
        # A name on both sides is the prelude's, and the module keeps its own copy.
        functions = {**context.functions, **replaced(module, site, made).functions}
        self.module = n.Module(functions, {**context.types, **module.types}, tuple(context.devices))
        self.outline = replace(self.outline, serial=context.serial)
        return True


def _leaves_dialect(context: Context, site: Site, made: n.Expr) -> bool:
    """A dialect may need an operand to be a constant, or operands to come in one order."""
    pairs = [(site.expr, made)]
    if site.parent and isinstance(parent := site.parent.expr, n.OpCall):
        pairs.append((parent, with_child(parent, site.position, made)))
    return any(calls.in_dialect(context, old) and not calls.in_dialect(context, new) for old, new in pairs)


def _inputs(choose: Choices, original: Program, count: int) -> tuple[tuple[Value, ...], ...]:
    """About half are the original's, if it has as many."""
    own = choose.shuffled(original.inputs)
    tensors = [tensor for param in original.module.main.params for tensor in exposed_tensors(param.type)]
    elements = sum(math.prod([dim for dim in each.shape if isinstance(dim, int)]) for each in tensors)
    if own and (not original.module.main.params or elements > _MOST_FRESH_ELEMENTS):
        return tuple(own[:count])
    kept = own[: (count + choose.below(2)) // 2]
    try:
        return (*kept, *generate_inputs(choose, original.module, count - len(kept)))
    except InputError:
        if not own:
            raise
        return tuple(own[:count])
