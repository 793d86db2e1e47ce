"""Hypothesis strategies for types, values, data type definitions and whole programs.

They run the same code as `program_at`, filter nothing, and work in any `@given` with default settings.
"""

from typing import Any

from hypothesis import strategies as st

from ircheck import text
from ircheck.generators.building.types import define_type, new_tensor_type, some_type
from ircheck.generators.drawn_choices import DrawnChoices, DrawnParts
from ircheck.generators.graphs import program as graph_programs
from ircheck.generators.inputs import generate_inputs, generate_values
from ircheck.generators.profile import DEFAULT, Profile, draw_palette
from ircheck.generators.program import Program, count_parts, generate_module, generate_program, new_context
from ircheck.ir.nodes import Module, TypeDef
from ircheck.ir.types import Type
from ircheck.ir.values import Value

__all__ = ["graphs", "inputs", "modules", "programs", "type_definitions", "types", "values"]

_EMPTY = Module({})


class _ShownModule(Module):
    """Hypothesis would print a dataclass field by field."""

    __slots__ = ()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"\n{text.to_text(self, inline_constants=True)}")


@st.composite
def programs(draw: st.DrawFn, profile: Profile = DEFAULT) -> Program:
    """Checked modules, each with `profile.inputs` argument lists for its `@main`."""
    return generate_program(DrawnParts(draw, count_parts(profile)), profile)


@st.composite
def graphs(draw: st.DrawFn, profile: Profile = DEFAULT) -> Program:
    """Programs that are dense graphs of operators, as `graph_at` makes them."""
    return graph_programs.generate_graph(DrawnParts(draw, graph_programs.count_parts(profile)), profile)


@st.composite
def modules(draw: st.DrawFn, profile: Profile = DEFAULT) -> Module:
    """Checked modules with a `@main`."""
    made = generate_module(DrawnParts(draw, count_parts(profile)), profile)
    return _ShownModule(made.functions, made.types, made.devices)


@st.composite
def inputs(draw: st.DrawFn, module: Module) -> tuple[Value, ...]:
    """Argument lists for the `@main` of any checked module."""
    return generate_inputs(DrawnChoices(draw), module, 1)[0]


@st.composite
def values(draw: st.DrawFn, type_: Type, module: Module = _EMPTY) -> Value:
    """Values of a type that holds no function or ref. `module` defines the data types in it."""
    return generate_values(DrawnChoices(draw), module, [type_], 1)[0][0]


@st.composite
def types(draw: st.DrawFn, module: Module = _EMPTY, profile: Profile = DEFAULT, plain: bool = True) -> Type:
    """Types over the data types of `module`. Plain ones hold no function or ref, so they have `values`."""
    choose = DrawnChoices(draw)
    context = new_context(choose, profile, draw_palette(choose, profile, swarm=False))
    context.types, context.most_types = dict(module.types), 0
    for _ in range(2):
        context.declare(context.new_var("x", new_tensor_type(context, unknown=0.3)))
    return some_type(context, 3, closed=True, plain=plain)


@st.composite
def type_definitions(draw: st.DrawFn, profile: Profile = DEFAULT) -> TypeDef:
    """Definitions of data types, perhaps generic or recursive, that name no other data type."""
    choose = DrawnChoices(draw)
    context = new_context(choose, profile, draw_palette(choose, profile, swarm=False))
    context.declare(context.new_var("x", new_tensor_type(context, unknown=0.3)))
    return define_type(context)
