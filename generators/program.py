"""Whole programs: `@main`, the definitions that it needs, and inputs for it."""

from dataclasses import dataclass

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.context import Context
from ircheck.generators.datatypes import control_type, data_type, new_tensor_type, some_type
from ircheck.generators.functions import name_sizes
from ircheck.generators.grammar import GRAMMAR
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.profile import DEFAULT, Profile, draw_palette
from ircheck.generators.values import open_result
from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS, Attrs
from ircheck.ir.dims import DimVar
from ircheck.ir.stack import deep_stack
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, Type
from ircheck.ir.values import Value


@dataclass(frozen=True, slots=True, eq=False)
class Program:
    """A checked module, and several argument lists for its `@main`."""

    module: n.Module
    inputs: tuple[tuple[Value, ...], ...]


def program_at(seed: int, index: int, profile: Profile = DEFAULT) -> Program:
    """Program `index` of the campaign `seed`. It is the same in every process."""
    return generate_program(SeededChoices(f"{seed} {index}"), profile)


def generate_program(choose: Choices, profile: Profile = DEFAULT) -> Program:
    module = generate_module(choose, profile)
    return Program(module, generate_inputs(choose, module, profile.inputs))


def new_context(choose: Choices, profile: Profile) -> Context:
    palette = draw_palette(choose, profile)
    return Context(choose, palette, GRAMMAR, palette.features, profile.size)


@deep_stack()
def generate_module(choose: Choices, profile: Profile) -> n.Module:
    context = new_context(choose, profile)
    params, names = _parameters(context)
    attrs = NO_ATTRS
    if "attributes" in context.features and len(params) > 1 and choose.chance(0.3):
        attrs = Attrs(num_input=choose.between(1, len(params) - 1))
    context.statements(depth=2, more=1 - 1 / (profile.size + 2))
    result = open_result(context, 0)
    body = n.block(context.bindings, result)
    main = n.Function(params, body, type_of(result), dim_params=names, attrs=attrs)
    return n.Module({**context.functions, "main": main}, context.types, tuple(context.devices))


def _parameters(context: Context) -> tuple[tuple[n.Var, ...], tuple[DimVar, ...]]:
    """A scalar to steer the control flow, mostly a tensor, and at times more."""
    choose = context.choose
    params: list[n.Var] = []
    names: tuple[DimVar, ...] = ()

    def add(type_: Type | None) -> None:
        if type_ is not None:
            params.append(n.Var(context.fresh_name("x"), type_))
            context.declare(params[-1])

    add(control_type(context))
    if choose.chance(0.92):
        tensor = new_tensor_type(context, unknown=0.5)
        if "named_dim" in context.features and choose.chance(0.35):
            tensor, names = name_sizes(context, tensor)
        add(tensor)
        if names and choose.chance(0.3):
            first, last = names[0], names[-1]
            size = choose.one_of((first, first + 1, first * 2, first + last, first * last))
            add(TensorType((size,), tensor.dtype))
    if "match" in context.features and choose.chance(0.35):
        add(data_type(context, 0, closed=True, plain=True))
    if choose.chance(0.4):
        add(some_type(context, 2, closed=True, plain=True))
    if "if" in context.features and choose.chance(0.15):
        add(TensorType((), "bool"))
    return tuple(params), names
