"""Operator calls: the declaration picks a call around a seed tensor, and this supplies its arguments."""

import math

import numpy as np

from ircheck.generators.building import glue
from ircheck.generators.building.context import EFFECTFUL_FEATURES, Context
from ircheck.generators.building.types import is_static, new_tensor_type
from ircheck.generators.building.values import follow
from ircheck.generators.tensors import draw_in_range
from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs, VirtualDevice
from ircheck.ir.dims import ANY, Dim, DimVar, substitute_dim
from ircheck.ir.errors import CheckError
from ircheck.ir.traverse import free_vars
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import TensorType, TupleType, Type, exposed_tensors, substitute, walk_type
from ircheck.ops import Operator, call
from ircheck.ops.calls import MAX_RANK, type_call
from ircheck.ops.declaration import Pick, Wanted

# The seed's unknown sizes, by axis. The same names each time keep the cache of call types warm.
_STAND_INS = tuple([DimVar(f"axis{axis}") for axis in range(MAX_RANK)])
_TYPICAL_SIZE = 3
_TYPICAL_SIZES: dict[DimVar, Dim] = dict.fromkeys(_STAND_INS, _TYPICAL_SIZE)
_MAX_ELEMENTS = 100
_MAX_RANK = 5


def apply(
    context: Context, operator: Operator, seed: n.Expr, depth: int, keep_type: bool = False
) -> n.Expr | None:
    """A call of `operator` on `seed`, unless the pick breaks the profile or grows too large."""
    seed_type = glue.tensor_of(seed)
    if seed_type.dtype in operator.dtypes and not glue.allows(context, operator.name, seed_type.dtype):
        return None
    shape = [dim if type(dim) is int else _STAND_INS[axis] for axis, dim in enumerate(seed_type.shape)]
    named = TensorType(tuple(shape), seed_type.dtype)
    pick = operator.pick(context.choose, named)
    result = _result_type(context, operator, pick, named)
    if result is None or (keep_type and result != named):
        return None
    bindings = []
    if not isinstance(seed, n.Var) and sum(not is_static(each.type) for each in pick.args) > (
        bool(pick.args) and pick.args[operator.lead].type == named
    ):
        # Other arguments take their sizes from the seed, so it needs a name.
        bindings.append(n.Binding(n.Var(context.fresh_name("s"), seed_type), seed))
        seed = bindings[0].var
    args = []
    for index, wanted in enumerate(pick.args):
        if index != operator.lead:
            arg = _supply(context, wanted, seed, depth, operator.scalar is not None)
        elif wanted.type == named:
            arg = _constrain(context, seed, wanted) or _supply(context, wanted, seed, depth, False)
        else:
            arg = _supply(context, wanted, seed, depth, False)
            if arg and isinstance(wanted.values, str) and wanted.values == "any":
                arg = glue.mix(context, arg, seed)
        if arg is None:
            return None
        args.append(arg)
    context.fuel -= 1
    try:
        made = call(operator.name, *([n.Tuple(tuple(args))] if operator.variadic else args), **pick.attrs)
    except CheckError:
        # A call that is valid for named sizes can be refused for `?`, which says less.
        if is_static(seed_type):
            raise
        return None
    if not context.palette.dialect.allows_call(made):
        return None
    return n.block(bindings, cast_to(made, seed_type) if keep_type else made)


def _result_type(context: Context, operator: Operator, pick: Pick, seed: TensorType) -> Type | None:
    operands: tuple[Type, ...] = tuple([each.type for each in pick.args])
    _, result = type_call(
        operator.name, (TupleType(operands),) if operator.variadic else operands, Attrs(pick.attrs)
    )
    if "tuple" not in context.features and (operator.variadic or isinstance(result, TupleType)):
        return None
    # What has an unknown size may be fed back by a loop, so it may grow only slowly.
    limit = _MAX_ELEMENTS if is_static(seed) else min(_MAX_ELEMENTS, 4 * _elements(seed))
    for tensor in exposed_tensors(TupleType((*operands, result))):
        if tensor.dtype not in context.palette.dtypes or len(tensor.shape) > _MAX_RANK:
            return None
        if _elements(tensor) > limit or ("dynamic_shape" not in context.features and not is_static(tensor)):
            return None
    return result


def _elements(tensor: TensorType) -> int:
    sizes = [substitute_dim(dim, _TYPICAL_SIZES) for dim in tensor.shape]
    return math.prod([max(size, 1) if isinstance(size, int) else _TYPICAL_SIZE for size in sizes])


def _constrain(context: Context, expr: n.Expr, wanted: Wanted) -> n.Expr | None:
    values = wanted.values
    if isinstance(values, np.ndarray):
        return None
    if values == "any" or ("trap" in context.features and context.choose.chance(0.15)):
        return expr
    return (
        glue.within(context, expr, *values) if isinstance(values, tuple) else glue.at_least_one(context, expr)
    )


def _supply(context: Context, wanted: Wanted, seed: n.Expr, depth: int, broadcasts: bool) -> n.Expr | None:
    choose, type_, values = context.choose, wanted.type, wanted.values
    if isinstance(values, np.ndarray):
        context.fuel -= 1
        return n.Constant(values)
    if values == "any" and type(seed) is n.Var and seed.type == type_ and choose.chance(0.15):
        # One tensor as two operands, as in `x * x`.
        context.fuel -= 1
        return seed
    if is_static(type_):
        live = any(source.type == type_ for source in context.visible())
        if choose.chance((0.8 if live else 0.25) * (1 if values == "any" else 0.5)):
            found = _constrain(context, context.expr(type_, depth), wanted)
            if found:
                return found
        return _constant(context, type_, wanted)
    seed_shape = glue.tensor_of(seed).shape
    actual = substitute(type_, dict(zip(_STAND_INS, seed_shape, strict=False)))
    assert isinstance(actual, TensorType)
    # Two `?`s need not agree: only the run can say whether they do, or broadcast.
    if ANY not in actual.shape or ("trap" in context.features and choose.chance(0.4)):
        alike = [source for source in context.tensors() if source.type == actual and source.root is not seed]
        if alike:
            return _constrain(context, follow(context, context.pick(alike), depth), wanted)
    ones = TensorType(tuple([dim if type(dim) is int else 1 for dim in type_.shape]), type_.dtype)
    base = _constant(context, ones, wanted)
    if broadcasts and choose.chance(0.5):
        if not context.palette.dialect.stretches_unknown_sizes:
            return base
        unknown = tuple([dim if type(dim) is int else ANY for dim in type_.shape])
        return n.Cast(base, TensorType(unknown, type_.dtype))
    symbolic = {axis: dim for axis, dim in enumerate(type_.shape) if type(dim) is not int}
    if not isinstance(seed, n.Var) or any(dim not in _STAND_INS for dim in symbolic.values()):
        return None
    if type_.shape == tuple([d if type(d) is int else _STAND_INS[axis] for axis, d in enumerate(seed_shape)]):
        converted = glue.to_dtype(context, seed, type_.dtype)
        varied = converted and glue.mix(context, converted, context.expr(TensorType((), type_.dtype), 0))
        return varied and _constrain(context, varied, wanted)
    axes = {axis: _STAND_INS.index(dim) for axis, dim in symbolic.items()}
    return glue.spread(context, base, seed, axes, exact=values != "any")


def _constant(context: Context, type_: TensorType, wanted: Wanted) -> n.Expr:
    values = wanted.values
    if isinstance(values, tuple):
        context.fuel -= 1
        shape = tuple([dim for dim in type_.shape if isinstance(dim, int)])
        return n.Constant(draw_in_range(context.choose, shape, type_.dtype, *values))
    assert isinstance(values, str)
    return glue.constant(context, type_, None if values == "any" else values)


def operator_call(context: Context, depth: int) -> n.Expr | None:
    """A call of any operator, on a tensor at hand if there is one."""
    choose, palette = context.choose, context.palette
    if not palette.favourite_operators:
        return None
    operator = choose.one_of(palette.favourite_operators)
    accepted = palette.accepts[operator.name]
    at_hand = [(each, each.type) for each in context.tensors() if isinstance(each.type, TensorType)]
    # A scalar leaves most of a kernel that is not elementwise untried.
    if choose.chance(0.3 if operator.scalar else 0.9):
        at_hand = [(each, type_) for each, type_ in at_hand if type_.shape]
    suited = [each for each, type_ in at_hand if type_.dtype in accepted and (type_.shape or each.pending)]
    for attempt in range(2):
        seed: n.Expr | None
        if at_hand and not attempt:
            source = context.pick(suited or [each for each, _ in at_hand])
            seed = follow(context, source, depth)
        else:
            source = None
            seed = context.expr(new_tensor_type(context), 0)
        if glue.tensor_of(seed).dtype not in accepted or choose.chance(0.08):
            favourites = [dtype for dtype in palette.favourite_dtypes if dtype in accepted]
            dtype = choose.one_of(favourites if favourites and choose.chance(0.6) else accepted)
            seed = glue.to_dtype(context, seed, dtype) or glue.constant(context, TensorType((2,), dtype))
        fuel = context.fuel
        made = apply(context, operator, seed, depth)
        if source and (made is None or operator.family == "create"):
            # Such a call says little about its seed, so something else should use that too.
            source.pending = True
        if made:
            return made
        context.fuel = fuel
    return None


def elementwise(context: Context, type_: Type, depth: int) -> n.Expr | None:
    """An expression that maps operators over a tensor, keeping its type."""
    if not isinstance(type_, TensorType):
        return None
    value = context.expr(type_, depth)
    operators = [
        each
        for each in context.palette.favourite_operators
        if each.scalar and type_.dtype in each.dtypes and each.family != "create"
    ]
    if operators and context.choose.chance(0.6):
        made = apply(context, context.choose.one_of(operators), value, depth, keep_type=True)
        if made:
            return made
    return glue.mix(context, value, context.expr(TensorType((), type_.dtype), depth))


def operator_statement(context: Context, depth: int) -> bool:
    made = operator_call(context, depth - 1)
    if made is None:
        return False
    # Left unnamed, a result becomes an operand of the next call.
    while isinstance(type_of(made), TensorType) and context.choose.chance(0.25):
        operator = context.choose.one_of(context.palette.favourite_operators)
        given = glue.tensor_of(made)
        if given.dtype not in operator.dtypes or not (given.shape or operator.scalar):
            break
        made = apply(context, operator, made, depth - 1) or made
    context.bind(made)
    return True


def dataflow_statement(context: Context, depth: int) -> bool:
    first = len(context.bindings)
    with context.restricted(context.effect_free, *EFFECTFUL_FEATURES, "if", "match", "dataflow", pure=True):
        start = len(context.scope)
        for _ in range(context.choose.between(2, 4)):
            operator_statement(context, 1)
        made = context.scope[start:]
    bindings = context.bindings[first:]
    used = {var for each in bindings for var in free_vars(each.value)}
    local = {each.var for each in bindings if each.var in used and not context.choose.chance(0.2)}
    context.bindings[first:] = [
        n.Binding(each.var, each.value, n.Flow.LOCAL if each.var in local else n.Flow.OUTPUT)
        for each in bindings
    ]
    for source in made:
        if source.root not in local:
            source.value = None
            context.scope.append(source)
    return bool(bindings)


def debugged(context: Context, type_: Type, depth: int) -> n.Expr | None:
    shown = all(isinstance(each, TensorType | TupleType) for each in walk_type(type_))
    if not shown or "debug" not in context.palette.accepts:
        return None
    return call("debug", context.expr(type_, depth))


def placed(context: Context, type_: Type, depth: int) -> n.Expr | None:
    if not isinstance(type_, TensorType) or "on_device" not in context.palette.accepts:
        return None
    device = VirtualDevice(device_id=context.choose.below(2))
    if device not in context.devices:
        context.devices.append(device)
    value = context.expr(type_, depth)
    return call("on_device", value, virtual_device=device, constrain_result=context.choose.chance(0.3))
