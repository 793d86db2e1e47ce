"""The simplest ways to a value of a wanted type: from something in scope, or by building one."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from ircheck.generators.building import glue
from ircheck.generators.building.context import CALL, READ, Context, Source, part
from ircheck.generators.building.types import is_static
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import (
    UNIT,
    DataType,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    free_names,
    substitute,
)


def use_of(name: n.Var | n.Global) -> n.Expr:
    """Each use of a global is a node of its own."""
    return name if isinstance(name, n.Var) else n.Global(name.name, name.type)


def follow(context: Context, source: Source, depth: int) -> n.Expr:
    """The expression that reaches `source`, with new arguments for each call on the way."""
    context.use(source)
    expr = use_of(source.root)
    for step in source.steps:
        if step == CALL:
            expr = invoke(context, expr, depth)
        else:
            expr = n.RefRead(expr) if step == READ else n.Projection(expr, step)
    return expr


def invoke(context: Context, callee: n.Expr, depth: int) -> n.Call:
    signature = type_of(callee)
    assert isinstance(signature, FuncType), signature
    return n.Call(callee, tuple([context.expr(param, depth - 1) for param in signature.params]))


def leaf(context: Context, type_: Type, depth: int) -> n.Expr:
    """Below depth 0 it calls nothing and builds as little as it can, so that generation ends."""
    kind = type(type_)
    may_call = depth >= 0 and context.fuel > 0
    alike = [s for s in context.visible() if type(s.type) is kind and (may_call or CALL not in s.steps)]
    exact = [source for source in alike if source.type == type_]
    if not isinstance(type_, TensorType):
        if exact and (kind is TypeVar or not context.choose.chance(0.1 if kind is RefType else 0.35)):
            return follow(context, context.pick(exact), depth)
        return introduce(context, type_, depth)
    roll = context.choose.below(20)
    if roll >= 17:
        return introduce(context, type_, depth)
    if exact and (roll < 14 or context.fuel <= 0):
        return follow(context, context.pick(exact), depth)
    if not alike or context.fuel <= 0:
        return introduce(context, type_, depth)
    return fit(context, follow(context, context.pick(alike), depth), type_)


def fit(context: Context, expr: n.Expr, wanted: TensorType) -> n.Expr:
    """A `wanted` that depends on the tensor `expr`."""
    return glue.convert(context, expr, wanted) or glue.mix(context, _tensor(context, wanted), expr)


def introduce(context: Context, type_: Type, depth: int) -> n.Expr:
    if isinstance(type_, TensorType):
        return _tensor(context, type_)
    context.fuel -= 1
    match type_:
        case TupleType():
            return n.Tuple(tuple([context.expr(field, depth - 1) for field in type_.fields]))
        case RefType():
            return n.RefNew(context.expr(type_.content, depth - 1))
        case DataType():
            return construct(context, type_, depth)
        case FuncType():
            return _constructor_value(context, type_) or literal(context, type_, depth)
    # A type parameter has no literal, but its function always takes a value of it.
    return follow(context, next(each for each in context.scope if each.type is type_ and not each.steps), -1)


def _tensor(context: Context, type_: TensorType) -> n.Expr:
    if is_static(type_):
        return glue.constant(context, type_)
    if not free_names(type_):
        shape = tuple([context.choose.one_of((2, 1, 3)) if dim == ANY else dim for dim in type_.shape])
        return n.Cast(glue.constant(context, TensorType(shape, type_.dtype)), type_)
    # No constant has a named size, so it comes from a tensor that has.
    for source in reversed(context.scope):
        if source.type == type_ and CALL not in source.steps:
            return follow(context, source, -1)
    return glue.constant(context, type_)


def construct(context: Context, type_: DataType, depth: int, length: int = 3) -> n.Expr:
    """A value whose spine is spelled out for up to `length` constructors. The rest may be unknown."""
    options = context.types[type_.name].constructors
    ending = [each for each in options if type_ not in each.field_types(type_.args)]
    if depth < 0 or length == 0 or context.fuel <= 0:
        chosen = context.choose.one_of(ending)
    else:
        growing = [each for each in options if each not in ending]
        chosen = context.choose.one_of([*ending, *growing, *growing, *growing])
    context.fuel -= 1
    args = [
        construct(context, type_, depth, length - 1)
        if field == type_ and not context.choose.chance(0.25)
        else context.expr(field, depth - 1)
        for field in chosen.field_types(type_.args)
    ]
    return n.Construct(chosen, tuple(args), type_.args)


def _constructor_value(context: Context, type_: FuncType) -> n.Expr | None:
    made = type_.result
    if isinstance(made, DataType) and type_.params:
        for each in context.types[made.name].constructors:
            if each.field_types(made.args) == type_.params and context.choose.chance(0.8):
                return n.ConstructorRef(each, made.args)
    return None


def parameters(context: Context, types: Sequence[Type]) -> tuple[n.Var, ...]:
    return tuple([context.new_var("p", type_) for type_ in types])


def literal(context: Context, type_: FuncType, depth: int, shown: int = 0) -> n.Function:
    params = parameters(context, type_.params)
    return n.Function(params, body(context, type_.result, depth - 1, params, shown), type_.result)


def after(effect: n.Expr, value: n.Expr) -> n.Expr:
    return n.block([n.Binding(n.Var("_", type_of(effect)), effect)], value)


def without_functions(context: Context) -> AbstractContextManager[None]:
    """The scope of what is written to a cell: a closure that could reach its own cell might never return."""
    return context.restricted(lambda each: not context.holds(each.root.type, FuncType))


def write(context: Context, depth: int) -> n.Expr | None:
    """A write to a ref within reach. The new content mostly depends on the old, so that order shows."""
    refs = [s for s in context.visible() if type(s.type) is RefType and (depth > 0 or CALL not in s.steps)]
    if not refs or "ref" not in context.features:
        return None
    source = context.pick(refs)
    assert isinstance(source.type, RefType)
    content = source.type.content
    if context.holds(content, FuncType):
        with without_functions(context):
            value = context.expr(content, depth)
    elif isinstance(content, TensorType) and context.choose.chance(0.7):
        old = n.RefRead(follow(context, source, depth))
        with context.restricted(lambda each: each.root is not source.root):
            value = glue.mix(context, old, context.expr(TensorType((), content.dtype), depth))
    else:
        value = context.expr(content, depth)
    context.fuel -= 1
    ref = context.expr(source.type, depth) if context.choose.chance(0.2) else follow(context, source, depth)
    for each in source.family:
        each.dynamic = True
    return n.RefWrite(ref, value)


def prologue(context: Context, depth: int, bound: Sequence[n.Var]) -> int:
    """Starts the open block: declares `bound`, adds some statements, and says where its sources begin."""
    start = len(context.scope)
    for var in bound:
        context.declare(var)
    while depth >= 0 and part(context.choose, lambda: context.statement(depth, 0.3)):
        pass
    if depth >= -1 and "ref" in context.features and context.choose.chance(0.45):
        written = write(context, depth - 1)
        if written:
            context.discard(written)
    return start


def body(context: Context, type_: Type, depth: int, bound: Sequence[n.Var] = (), shown: int = 0) -> n.Expr:
    """A block of that type, in which `bound` are in scope. It also takes in the last `shown` sources."""
    with context.block() as bindings:
        start = part(context.choose, lambda: prologue(context, depth, bound))
        result = part(context.choose, lambda: conclude(context, type_, depth, start - shown))
    return n.block(bindings, result)


def conclude(context: Context, type_: Type, depth: int, start: int) -> n.Expr:
    """The open block's result, which takes in what the block has left unused."""
    own = [each for each in context.scope[start:] if each.pending and each.type == type_ and not each.steps]
    if own and not context.choose.chance(0.2):
        result = follow(context, own[-1], depth)
    elif type_ == UNIT:
        result = write(context, depth) or n.Tuple(())
    else:
        result = context.expr(type_, depth)
    if isinstance(type_, TensorType):
        for left in leftovers(context, depth, start):
            result = glue.mix(context, result, left)
    return result


def leftovers(context: Context, depth: int, start: int, whole_data: bool = False) -> list[n.Expr]:
    """Tensors, and data if `whole_data`, that show the sources from `start` on that nothing has used.

    Cells are read last, after the calls that may write to them.
    """
    found = []
    own = context.scope[start:]
    for source in sorted(own, key=lambda each: READ in each.steps and CALL not in each.steps):
        type_ = source.type
        called = CALL in source.steps
        if not (source.pending or (whole_data and READ in source.steps and not called)):
            continue
        if isinstance(type_, TensorType):
            found.append(follow(context, source, min(depth, 0)))
        elif isinstance(type_, DataType):
            if whole_data and context.is_plain(type_) and not free_names(type_):
                found.append(follow(context, source, min(depth, 0)))
            elif depth >= 0 and part(context.choose, lambda: context.choose.chance(0.95)):
                found.append(_unpack(context, follow(context, source, 0)))
        elif called and (type_ == UNIT or isinstance(type_, TypeVar)):
            context.discard(follow(context, source, min(depth, 0)))
    return found


def _unpack(context: Context, subject: n.Expr) -> n.Expr:
    """A scalar that tells the constructors apart and depends on their fields."""
    type_ = type_of(subject)
    assert isinstance(type_, DataType), type_
    clauses = []
    dtype = context.palette.control_dtype
    for tag, each in enumerate(context.types[type_.name].constructors):
        fields = parameters(context, each.field_types(type_.args))
        with context.block() as bindings:
            start = len(context.scope)
            for var in fields:
                context.declare(var)
            result: n.Expr = glue.number(context, tag, dtype)
            for left in leftovers(context, -1, start):
                result = glue.mix(context, result, left)
        clauses.append(n.Clause(n.ConstructorPattern(each, fields), n.block(bindings, result)))
    return n.Match(subject, tuple(clauses))


def open_result(context: Context, start: int, depth: int = 0) -> n.Expr:
    """A result of whatever type shows all that the open block has left unused."""
    several = "tuple" in context.features
    parts = leftovers(context, depth, start, whole_data=several)
    if not parts:
        at_hand = context.tensors()
        scalar = TensorType((), context.palette.control_dtype)
        parts = [follow(context, at_hand[0], -1) if at_hand else glue.constant(context, scalar)]
    result = parts[0]
    if several and len(parts) > 1:
        result = n.Tuple(tuple(parts))
    else:
        for other in parts[1:]:
            result = glue.mix(context, result, other)
    local: list[DimVar] = [
        name for each in context.bindings if isinstance(each.value, n.Cast) for name in each.value.binds
    ]
    return cast_to(result, substitute(type_of(result), dict.fromkeys(local, ANY))) if local else result
