"""The generator's context at a site: what is in scope there, and what code may stand there."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ircheck.choices import Choices
from ircheck.generators.building.context import EFFECTFUL_FEATURES, Context
from ircheck.generators.grammar import GRAMMAR
from ircheck.generators.mutation.outline import Outline
from ircheck.generators.mutation.sites import Site
from ircheck.generators.productions import numerics
from ircheck.generators.profile import Palette
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.traverse import pattern_vars, walk
from ircheck.ir.types import (
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    free_names,
    inner_types,
    walk_type,
)

# These bound the work of an edit, however large the user's program is.
_MOST_VARIABLES = 30
_MOST_TYPEDEFS = 8
_MOST_PARTS = 24
_MOST_ELEMENTS = 100
MOST_AXES = 5

# Statements on extreme constants use nothing in scope, and their NaNs would drown the user's values.
_GRAMMAR = replace(
    GRAMMAR, statements=[each for each in GRAMMAR.statements if each[0].__module__ != numerics.__name__]
)
_FEATURE_OF = {TupleType: "tuple", FuncType: "closure", RefType: "ref", DataType: "match"}


def context_at(
    choose: Choices, palette: Palette, module: n.Module, outline: Outline, site: Site, fuel: int
) -> Context:
    """Its scope holds only what the productions can work with. Its `functions` start empty."""
    features, pure = _allowed_at(site, palette.features)
    context = Context(choose, palette, _GRAMMAR, features, fuel, pure=pure, serial=outline.serial)
    context.devices = list(module.devices)
    _admit_typedefs(context, list(module.types.values()))
    context.most_types = len(context.types) + 4
    if "global" in features and site.function not in outline.helpers:
        for name in choose.shuffled(outline.helpers)[:3]:
            signature = module.functions[name].type
            if not signature.generic and all(can_make(context, each) for each in inner_types(signature)):
                context.declare(n.Global(name, signature))
    variables = variables_at(site)
    # A type parameter has no literal, so types that name one need a variable of it in scope.
    witnesses = [var for var in variables if isinstance(var.type, TypeVar) and "polymorphism" in features]
    for var in reversed(witnesses):
        context.declare(var)
    usable = (var for var in variables if var not in witnesses and can_make(context, var.type))
    for var in reversed(list(itertools.islice(usable, _MOST_VARIABLES))):
        context.declare(var)
    for source in context.scope:
        source.pending = False
    return context


def _allowed_at(site: Site, features: frozenset[str]) -> tuple[frozenset[str], bool]:
    """The features that new code may use here, and whether it must have no effect."""
    in_dataflow = False
    for parent, position in site.ancestry():
        if isinstance(parent, n.Block) and position < len(parent.bindings):
            in_dataflow |= parent.bindings[position].flow is not n.Flow.PLAIN
        elif isinstance(parent, n.Function):
            if parent.opaque:
                return features & {"dynamic_shape", "named_dim"}, True
            if in_dataflow:
                return features.difference(EFFECTFUL_FEATURES, ("if", "match", "dataflow")), True
            return (features.difference(EFFECTFUL_FEATURES), True) if parent.pure else (features, False)
    raise AssertionError("every site is in a function")


def variables_at(site: Site) -> list[n.Var]:
    """The variables that new code may use here, nearest first."""
    found: list[n.Var] = []
    captures = False
    for parent, position in site.ancestry():
        if isinstance(parent, n.Block):
            found += _bound_before(parent.bindings, position, captures)
        elif isinstance(parent, n.Match) and position:
            found += pattern_vars(parent.clauses[position - 1].pattern)
        elif isinstance(parent, n.Function):
            found += reversed(parent.params)
            if parent.opaque:
                break
            captures = True
    return found


def _bound_before(bindings: Sequence[n.Binding], position: int, captures: bool) -> Iterator[n.Var]:
    locals_seen = not captures and position < len(bindings) and bindings[position].flow is not n.Flow.PLAIN
    for binding in reversed(bindings[:position]):
        locals_seen &= binding.flow is not n.Flow.PLAIN
        # A recursive function may not end on arguments that we make up.
        recursive = isinstance(binding.value, n.Function) and binding.var in walk(binding.value)
        if not recursive and (locals_seen or binding.flow is not n.Flow.LOCAL):
            yield binding.var


def is_allowed(context: Context, tensor: TensorType) -> bool:
    needed = {"dynamic_shape" if dim == ANY else "named_dim" for dim in tensor.shape if type(dim) is not int}
    return tensor.dtype in context.palette.dtypes and needed <= context.features


def is_small(tensor: TensorType) -> bool:
    sizes = [max(dim, 1) if isinstance(dim, int) else 3 for dim in tensor.shape]
    return len(sizes) <= MOST_AXES and math.prod(sizes) <= _MOST_ELEMENTS


def can_make(context: Context, type_: Type) -> bool:
    """Whether the productions can both build and use a value of this type, within the profile."""
    parts = list(itertools.islice(walk_type(type_), _MOST_PARTS + 1))
    return len(parts) <= _MOST_PARTS and all(_knows(context, part) for part in parts)


def _knows(context: Context, type_: Type) -> bool:
    if isinstance(type_, TensorType):
        return is_allowed(context, type_) and is_small(type_)
    if isinstance(type_, TypeVar):
        return any(source.root.type is type_ for source in context.scope)
    if isinstance(type_, FuncType) and type_.generic:
        return False
    if isinstance(type_, DataType) and type_.name not in context.types:
        return False
    # A type that has no spelling may be a variable's, but must not end up inside another type.
    if not all(map(context.palette.dialect.allows_type, inner_types(type_))):
        return False
    return _FEATURE_OF[type(type_)] in context.features


def _admit_typedefs(context: Context, typedefs: list[n.TypeDef]) -> None:
    """Takes the definitions one by one, each after those that it names."""
    while "match" in context.features and len(context.types) < _MOST_TYPEDEFS:
        waiting = (each for each in typedefs if each.name not in context.types)
        ready = next((each for each in waiting if _is_like_ours(context, each)), None)
        if ready is None:
            return
        context.types[ready.name] = ready


def _is_like_ours(context: Context, typedef: n.TypeDef) -> bool:
    """Each field is a parameter, the type itself or a closed type, and some constructor ends a value."""
    itself = DataType(typedef.name, typedef.type_params)
    fields = [field for each in typedef.constructors for field in each.fields]
    others = [field for field in fields if field != itself and field not in typedef.type_params]
    return (
        len(fields) + len(typedef.constructors) <= _MOST_PARTS
        and (not typedef.type_params or "polymorphism" in context.features)
        and any(itself not in each.fields for each in typedef.constructors)
        and all(not free_names(field) and can_make(context, field) for field in others)
    )
