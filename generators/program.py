"""Whole programs: `@main`, the definitions that it needs, and inputs for it."""

import math
from dataclasses import dataclass
from typing import Any

from ircheck import text
from ircheck.choices import Choices, SeededChoices
from ircheck.generators.building.context import Context, part
from ircheck.generators.building.types import control_type, data_type, new_tensor_type, some_type
from ircheck.generators.building.values import open_result
from ircheck.generators.grammar import GRAMMAR, WITH_GRAPH_PATTERNS
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.productions.functions import name_sizes
from ircheck.generators.profile import DEFAULT, Palette, Profile, draw_palette
from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS, Attrs
from ircheck.ir.dims import DimVar
from ircheck.ir.stack import deep_stack
from ircheck.ir.typeof import type_of
from ircheck.ir.types import CONDITION, TensorType, Type
from ircheck.ir.values import Value

# This many programs in a row leave out the same features.
BATCH = 4
_NODES_PER_STATEMENT = 5
# Hypothesis bounds the size of an example, so a large program has several statements in each part.
_MOST_PARTS = 80
# The palette, the signature, the result and the inputs.
_FIXED_PARTS = 4


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Program:
    """A checked module, and several argument lists for its `@main`."""

    module: n.Module
    inputs: tuple[tuple[Value, ...], ...]

    def __repr__(self) -> str:
        lines = [f"// input: {', '.join(map(text.format_value, args))}" for args in self.inputs]
        return "\n".join([*lines, text.to_text(self.module, inline_constants=True)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would print a dataclass field by field."""
        printer.text(f"\n{self!r}")


def program_at(seed: int, index: int, profile: Profile = DEFAULT) -> Program:
    """Program `index` of the campaign `seed`. It is the same in every process."""
    palette = draw_palette(SeededChoices(f"{seed} batch {index // BATCH}"), profile, profile.swarm)
    return generate_program(SeededChoices(f"{seed} {index}"), profile, palette)


def generate_program(choose: Choices, profile: Profile = DEFAULT, palette: Palette | None = None) -> Program:
    module = generate_module(choose, profile, palette)
    return Program(module, part(choose, lambda: generate_inputs(choose, module, profile.inputs)))


def count_parts(profile: Profile) -> int:
    """How many outermost parts each program has."""
    return _FIXED_PARTS + min(math.ceil(profile.size / _NODES_PER_STATEMENT), _MOST_PARTS)


def new_context(choose: Choices, profile: Profile, palette: Palette) -> Context:
    grammar = WITH_GRAPH_PATTERNS if palette.dialect.graph_patterns else GRAMMAR
    return Context(choose, palette, grammar, palette.features, profile.size)


@deep_stack()
def generate_module(choose: Choices, profile: Profile, palette: Palette | None = None) -> n.Module:
    palette = palette or part(choose, lambda: draw_palette(choose, profile, profile.swarm))
    context = new_context(choose, profile, palette)
    params, names, attrs = part(choose, lambda: _signature(context))
    parts = count_parts(profile) - _FIXED_PARTS
    statements = math.ceil(profile.size / _NODES_PER_STATEMENT / parts)
    for _ in range(parts):
        part(choose, lambda: [context.statement(2, 0.99) for _ in range(statements)])
    result = part(choose, lambda: open_result(context, 0))
    body = n.block(context.bindings, result)
    main = n.Function(params, body, type_of(result), dim_params=names, attrs=attrs)
    return n.Module({**context.functions, "main": main}, context.types, tuple(context.devices))


def _signature(context: Context) -> tuple[tuple[n.Var, ...], tuple[DimVar, ...], Attrs]:
    """A scalar to steer the control flow, mostly a tensor, and at times more."""
    choose = context.choose
    params: list[n.Var] = []
    names: list[DimVar] = []

    def add(type_: Type | None) -> None:
        if type_ is not None:
            params.append(n.Var(context.fresh_name("x"), type_))
            context.declare(params[-1])

    def add_tensors() -> None:
        if not choose.chance(0.92):
            return
        tensor = new_tensor_type(context, unknown=0.55)
        if "named_dim" in context.features and choose.chance(0.35):
            tensor, named = name_sizes(context, tensor)
            names.extend(named)
        add(tensor)
        if names and choose.chance(0.3):
            first, last = names[0], names[-1]
            size = choose.one_of((first, first + 1, first * 2, first + last, first * last))
            add(TensorType((size,), tensor.dtype))

    add(control_type(context))
    part(choose, add_tensors)
    if "match" in context.features:
        add(part(choose, lambda: data_type(context, 0, True, True) if choose.chance(0.35) else None))
    add(part(choose, lambda: some_type(context, 2, closed=True, plain=True) if choose.chance(0.3) else None))
    if "if" in context.features:
        add(part(choose, lambda: CONDITION if choose.chance(0.15) else None))
    attrs = NO_ATTRS
    if "attributes" in context.features and len(params) > 1 and choose.chance(0.25):
        attrs = Attrs(num_input=choose.between(1, len(params) - 1))
        if choose.chance(0.4):
            add(params[-1].type)
    return tuple(params), tuple(names), attrs
