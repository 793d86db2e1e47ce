"""The plainer statements and expressions: lets, refs, casts, and code that repeats earlier code."""

from ircheck.generators.building import glue
from ircheck.generators.building.context import READ, Context
from ircheck.generators.building.types import (
    control_type,
    define_type,
    erase_names,
    is_static,
    new_tensor_type,
    ref_type,
    some_type,
    tensor_type,
)
from ircheck.generators.building.values import after, follow, introduce, literal, write
from ircheck.generators.productions.branches import match
from ircheck.generators.productions.functions import name_sizes, shaped_source
from ircheck.generators.productions.operators import apply, elementwise
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.typeof import cast_to
from ircheck.ir.types import UNIT, DataType, FuncType, TensorType, TupleType, Type
from ircheck.ops import OPERATORS


def let_statement(context: Context, depth: int) -> bool:
    context.bind(context.expr(some_type(context, 2), depth))
    return True


def chain_statement(context: Context, depth: int) -> bool:
    made = elementwise(context, tensor_type(context), depth - 1)
    return made is not None and bool(context.bind(made))


def constant_statement(context: Context, depth: int) -> bool:
    """A subexpression that depends on nothing."""
    type_ = tensor_type(context, closed=True)
    with context.restricted(lambda _: False):
        made = elementwise(context, type_, depth - 1)
    return made is not None and bool(context.bind(made, "c"))


def alias_statement(context: Context, depth: int) -> bool:
    sources = [s for s in context.visible() if not (isinstance(s.type, FuncType) and s.type.generic)]
    if "closure" not in context.features:
        sources = [source for source in sources if not isinstance(source.type, FuncType)]
    return bool(sources and context.bind(follow(context, context.pick(sources), 0), "a"))


def ref_statement(context: Context, depth: int) -> bool:
    choose = context.choose
    if choose.chance(0.4):
        content = some_type(context, 2) if choose.chance(0.6) else ref_type(context, 0).content
    else:
        content = tensor_type(context)
    context.bind(n.RefNew(context.expr(content, depth - 1)), "r")
    return not choose.chance(0.6) or write_statement(context, depth)


def write_statement(context: Context, depth: int) -> bool:
    made = write(context, depth - 1)
    if made is None:
        return ref_statement(context, depth)
    context.discard(made)
    return True


def read_statement(context: Context, depth: int) -> bool:
    """Keeps what a cell holds now, which later writes must not change."""
    contents = [source for source in context.visible() if source.steps[-1:] == (READ,)]
    return bool(contents and context.bind(follow(context, context.pick(contents), depth)))


def cast_statement(context: Context, depth: int) -> bool:
    """Forgets a size, or claims one."""
    source = shaped_source(context)
    if source is None or not context.palette.dialect.casts_sizes:
        return False
    value = follow(context, source, 0)
    type_ = glue.tensor_of(value)
    shape = list(erase_names(type_).shape)
    axis = context.choose.below(len(shape))
    claims = shape[axis] == ANY and "trap" in context.features and context.choose.chance(0.2)
    shape[axis] = context.choose.between(1, 3) if claims else ANY
    forgotten = cast_to(value, erase_names(type_) if claims else TensorType(tuple(shape), type_.dtype))
    if claims:
        context.bind(n.Cast(forgotten, TensorType(tuple(shape), type_.dtype)))
    else:
        context.bind(cast_to(forgotten, type_) if context.choose.chance(0.2) else forgotten)
    return True


def widen_statement(context: Context, depth: int) -> bool:
    """Forgets the sizes inside a tuple or a value of a data type."""
    source = shaped_source(context)
    if source is None or not context.palette.dialect.casts_sizes or context.pure:
        return False
    assert isinstance(source.type, TensorType)
    sharp = new_tensor_type(context) if ANY in source.type.shape else source.type
    wide = TensorType((ANY, *sharp.shape[1:]), sharp.dtype)
    if {"match", "polymorphism"} <= context.features:
        generic = [each for each in context.types.values() if each.type_params]
        typedef = context.choose.one_of(generic) if generic else define_type(context, generic=True)
        count = len(typedef.type_params)
        chosen = max(typedef.constructors, key=lambda each: typedef.type_params[0] in each.fields)
        args = (sharp,) * count
        value = n.Construct(
            chosen, tuple([context.expr(each, -1) for each in chosen.field_types(args)]), args
        )
        context.bind(n.Cast(value, DataType(typedef.name, (wide,) * count)), "d")
        made = match(context, wide, 1)
        return made is not None and bool(context.bind(made))
    if "tuple" not in context.features:
        return False
    pair = context.expr(TupleType((sharp, control_type(context))), 0)
    return bool(context.bind(n.Cast(pair, TupleType((wide, control_type(context))))))


def match_cast_statement(context: Context, depth: int) -> bool:
    source = shaped_source(context)
    if source is None:
        return False
    value = follow(context, source, 0)
    type_, names = name_sizes(context, glue.tensor_of(value))
    context.bind(n.Cast(value, type_, names))
    choose = context.choose
    if "closure" in context.features and not context.pure and choose.chance(0.5):
        context.bind(literal(context, FuncType((), type_), 0), "f")
    if "trap" in context.features and choose.chance(0.6):
        # Another tensor is claimed to have those sizes.
        context.bind(n.Cast(introduce(context, erase_names(type_), 0), type_))
    return True


def size_statement(context: Context, depth: int) -> bool:
    """Asks for sizes that only the run knows."""
    unknown = [
        each for each in context.tensors() if isinstance(each.type, TensorType) and not is_static(each.type)
    ]
    name = context.choose.one_of(("shape_of", "ndarray_size"))
    if not unknown:
        return False
    source = context.pick(unknown)
    pending, tensor = source.pending, follow(context, source, 0)
    source.pending = pending
    if not glue.allows(context, name, glue.tensor_of(tensor).dtype):
        return False
    made = apply(context, OPERATORS[name], tensor, 0)
    return made is not None and bool(context.bind(made))


def after_write(context: Context, type_: Type, depth: int) -> n.Expr | None:
    """An operand with an effect, so that the order of evaluation matters."""
    effect = write(context, depth)
    if effect is None:
        return None
    if type_ == UNIT:
        return effect
    return after(effect, context.expr(type_, depth))


def projected(context: Context, type_: Type, depth: int) -> n.Expr:
    fields = context.choose.shuffled([type_, some_type(context)])
    return n.Projection(context.expr(TupleType(tuple(fields)), depth + 1), fields.index(type_))
