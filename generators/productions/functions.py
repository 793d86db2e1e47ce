"""Functions that do not recurse: closures, globals, and those with attributes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ircheck.generators.building import glue
from ircheck.generators.building.context import EFFECTFUL_FEATURES, Context, Source
from ircheck.generators.building.types import (
    control_type,
    data_type,
    erase_names,
    function_type,
    parameter_type,
    result_type,
    some_type,
    tensor_type,
)
from ircheck.generators.building.values import (
    after,
    follow,
    invoke,
    literal,
    open_result,
    parameters,
    prologue,
    use_of,
)
from ircheck.generators.productions.operators import apply, operator_statement
from ircheck.generators.productions.twins import one_nudged
from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import DimVar
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import (
    DataType,
    FuncType,
    TensorType,
    Type,
)


def choose_global(context: Context) -> bool | None:
    """Whether the next function is a global; None if no function is allowed."""
    kinds = [kind for kind in ("closure", "closure", "global") if kind in context.features]
    return context.choose.one_of(kinds) == "global" if kinds else None


def choose_pure(context: Context) -> bool:
    return "attributes" in context.features and context.choose.chance(0.2)


@contextmanager
def inside(context: Context, is_global: bool, pure: bool) -> Iterator[None]:
    """The scope of a function's body, with only what that kind of function may see and do."""

    def keep(source: Source) -> bool:
        return (not is_global or isinstance(source.root, n.Global)) and (
            not pure or context.effect_free(source)
        )

    with context.restricted(keep, *(EFFECTFUL_FEATURES if pure else ()), pure=pure):
        yield


def new_name(context: Context, type_: FuncType, is_global: bool) -> n.Var | n.Global:
    return n.Global(context.fresh_name("g"), type_) if is_global else n.Var(context.fresh_name("f"), type_)


def define(context: Context, name: n.Var | n.Global, function: n.Function) -> None:
    context.fuel -= 1
    if isinstance(name, n.Var):
        context.bindings.append(n.Binding(name, function))
        return
    if "attributes" in context.features and context.choose.chance(0.4):
        exported = replace(function, attrs=Attrs(global_symbol=name.name))
        function = exported if context.choose.chance(0.4) else replace(function, private=True)
    context.functions[name.name] = function


def publish(context: Context, function: n.Function, is_global: bool) -> Source:
    name = new_name(context, function.type, is_global)
    define(context, name, function)
    source = context.declare(name)
    source.pure = function.pure
    return source


def open_function(
    context: Context, types: Sequence[Type], depth: int, match_cast: bool = False
) -> n.Function:
    """A function that returns whatever its body computes. With `match_cast`, it names its first's sizes."""
    params = parameters(context, types)
    with context.block() as bindings:
        start = prologue(context, depth, params)
        if match_cast:
            context.use(context.scope[start])
            context.bind(n.Cast(params[0], *name_sizes(context, glue.tensor_of(params[0]))))
        operator_statement(context, depth)
        result = open_result(context, start)
    return n.Function(params, n.block(bindings, result), type_of(result))


def function_statement(context: Context, depth: int) -> bool:
    choose = context.choose
    is_global = choose_global(context)
    if is_global is None:
        return False
    pure = choose_pure(context)
    count = choose.one_of((1, 1, 2, 2, 0, 3) if not is_global else (1, 2, 2, 3))
    types = tuple([parameter_type(context, 1 + choose.chance(0.2), is_global, pure) for _ in range(count)])
    result = tensor_type(context, is_global) if pure else result_type(context, 2, is_global)
    with inside(context, is_global, pure):
        if choose.chance(0.2):
            function = open_function(context, types, depth - 1)
        else:
            function = literal(context, FuncType(types, result), depth)
    source = publish(context, replace(function, pure=pure), is_global)
    for _ in range(choose.one_of((1, 0, 0, 2))):
        context.bind(follow(context, source.family[1], depth - 1))
    if is_global and "closure" in context.features and choose.chance(0.35):
        context.bind(_passed_on(context, follow(context, source, 0)))
    return True


def pure_statement(context: Context, depth: int) -> bool:
    """A pure function, perhaps under a second name, and a dataflow block or pure closure that calls it."""
    callers = [each for each in ("dataflow", "closure") if each in context.features]
    if not callers or choose_global(context) is None:
        return False
    is_global = "global" in context.features and (context.choose.chance(0.7) or "closure" not in callers)
    type_ = tensor_type(context, is_global)
    with inside(context, is_global, True):
        function = literal(context, FuncType((type_,), type_), 0)
    callee = follow(context, publish(context, replace(function, pure=True), is_global), 0)
    if "closure" in context.features and context.choose.chance(0.8):
        callee = context.hidden(callee, "f")
    with context.restricted(context.effect_free, *EFFECTFUL_FEATURES, "if", "match", pure=True):
        made = invoke(context, callee, 0)
    if context.choose.one_of(callers) == "closure":
        context.bind(n.Call(n.Function((), made, type_, pure=True), ()))
    else:
        context.bind(made)
        context.bindings[-1] = replace(context.bindings[-1], flow=n.Flow.OUTPUT)
    return True


def _passed_on(context: Context, function: n.Expr) -> n.Expr:
    """Uses a global or a constructor as a value: under a name, in a cell, or as an argument."""
    signature = type_of(function)
    assert isinstance(signature, FuncType)
    form = context.choose.one_of(("name", "ref", "argument", "argument"))
    if form == "argument":
        (param,) = parameters(context, [signature])
        return n.Call(n.Function((param,), invoke(context, param, 1), signature.result), (function,))
    return n.RefNew(function) if form in context.features else function


def factory_statement(context: Context, depth: int) -> bool:
    """A function that makes closures, mostly over a cell of their own, and two of its products."""
    is_global = bool(choose_global(context))
    made = function_type(context, 0, is_global)
    params = parameters(context, [tensor_type(context, is_global) if context.choose.chance(0.6) else made])
    with inside(context, is_global, False), context.block() as bindings:
        start = len(context.scope)
        context.declare(params[0])
        cell = None
        if "ref" in context.features and context.choose.chance(0.6):
            cell = _own_cell(context)
        product = literal(context, made, depth - 1, shown=len(context.scope) - start)
        if cell:
            count = glue.mix(
                context, n.RefRead(cell), glue.constant(context, control_type(context), "nonzero")
            )
            product = replace(product, body=after(n.RefWrite(cell, count), product.body))
    source = publish(context, n.Function(params, n.block(bindings, product), made), is_global)
    first = follow(context, source.family[1], 1)
    context.bind(first, "f")
    assert isinstance(first, n.Call)
    context.bind(n.Call(use_of(source.root), one_nudged(context, first.args)), "f")
    return True


def _own_cell(context: Context) -> n.Expr:
    scalar = control_type(context)
    start = glue.constant(context, scalar) if context.choose.chance(0.6) else context.expr(scalar, 0)
    return context.bind(n.RefNew(start), "r").root


def name_sizes(context: Context, type_: TensorType) -> tuple[TensorType, tuple[DimVar, ...]]:
    """The type with a new name for each size that is not a number, or else for one that is."""
    axes = [axis for axis, dim in enumerate(type_.shape) if type(dim) is not int]
    names = {
        axis: DimVar(context.fresh_name("n")) for axis in axes or [context.choose.below(len(type_.shape))]
    }
    shape = tuple([names.get(axis, dim) for axis, dim in enumerate(type_.shape)])
    return TensorType(shape, type_.dtype), tuple(names.values())


def shaped_source(context: Context) -> Source | None:
    shaped = [each for each in context.tensors() if isinstance(each.type, TensorType) and each.type.shape]
    return context.pick(shaped) if shaped else None


def applied_function(context: Context, type_: Type, depth: int) -> n.Expr:
    """A call whose callee is any expression."""
    params = tuple([some_type(context) for _ in range(context.choose.one_of((1, 0, 2)))])
    known = [s.type for s in context.visible() if isinstance(s.type, FuncType) and not s.type.generic]
    signature = next((each for each in known if each.result == type_), FuncType(params, type_))
    return invoke(context, context.expr(signature, depth + 1), depth + 1)


def constructor_call(context: Context, type_: Type, depth: int) -> n.Expr | None:
    if not isinstance(type_, DataType):
        return None
    chosen = context.choose.one_of(context.types[type_.name].constructors)
    return invoke(context, n.ConstructorRef(chosen, type_.args), depth) if chosen.fields else None


def constructor_statement(context: Context, depth: int) -> bool:
    """Binds a constructor as a function value."""
    type_ = data_type(context, 0)
    if type_ is None:
        return False
    options = [each for each in context.types[type_.name].constructors if each.fields]
    if not options:
        return False
    context.bind(_passed_on(context, n.ConstructorRef(context.choose.one_of(options), type_.args)), "f")
    return True


def fused_statement(context: Context, depth: int) -> bool:
    """A call of a closed group of elementwise operators that a back end owns."""
    choose = context.choose
    source = shaped_source(context) if choose.chance(0.8) else None
    seed = follow(context, source, 0) if source else context.expr(tensor_type(context, closed=True), 0)
    type_ = erase_names(glue.tensor_of(seed))
    params = parameters(context, [type_, TensorType((), type_.dtype)][: choose.one_of((1, 2, 2))])
    with context.restricted(lambda _: False, *sorted(context.features - {"dynamic_shape"}), pure=True):
        for param in params:
            context.declare(param)
        group = _chain(context, params[0])
        if choose.chance(0.4):
            group = glue.mix(context, group, glue.mix(context, params[0], params[0]))
        if params[-1] is not params[0]:
            group = glue.mix(context, group, params[-1])
    attrs = Attrs(Composite="generated.group") if choose.chance(0.3) else Attrs(Primitive=1)
    args = [cast_to(seed, type_), *[context.expr(param.type, depth - 2) for param in params[1:]]]
    context.bind(n.Call(n.Function(params, group, type_of(group), attrs=attrs), tuple(args)))
    return True


def _chain(context: Context, value: n.Expr) -> n.Expr:
    """Exact and inexact operators in any order, since a back end treats the two kinds differently."""
    choose = context.choose
    # Narrower floats round most inexactness away.
    floats = [each for each in ("float32", "float64") if each in context.palette.dtypes]
    if floats and glue.tensor_of(value).dtype not in floats and choose.chance(0.7):
        value = glue.to_dtype(context, value, choose.one_of(floats)) or value
    given = glue.tensor_of(value)
    if math.prod([dim if type(dim) is int else 3 for dim in given.shape]) <= 8:
        # Few elements seldom show a rounding error, so the loop stretches them.
        column = TensorType((8, *[1 for _ in given.shape]), given.dtype)
        value = glue.combine(context, value, glue.constant(context, column)) or value
    for _ in range(choose.between(2, 3)):
        dtype = glue.tensor_of(value).dtype
        operators = [
            each for each in context.palette.favourite_operators if each.scalar and dtype in each.dtypes
        ]
        inexact = [each for each in operators if each.error] if choose.chance(0.7) else []
        if operators:
            value = apply(context, choose.one_of(inexact or operators), value, -1) or value
    return value
