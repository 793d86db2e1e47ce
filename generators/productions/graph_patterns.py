"""The shapes of code that graph-level passes look for, with the variants that they may overlook."""

import math
from collections.abc import Sequence

from ircheck.generators.building import glue
from ircheck.generators.building.context import EFFECTFUL_FEATURES, Context
from ircheck.generators.building.types import tensor_type
from ircheck.generators.building.values import follow, parameters, use_of
from ircheck.generators.productions.functions import define, inside, name_sizes
from ircheck.generators.productions.operators import apply
from ircheck.generators.productions.stock import SYMBOLIC, Stock
from ircheck.generators.productions.twins import one_nudged
from ircheck.generators.tensors import draw_in_range
from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.targets.activations import ACTIVATIONS
from ircheck.targets.matmul import rank_of

_VIEWS: dict[str, dict[str, object]] = {
    "reshape": {"newshape": (1, -1)},
    "expand_dims": {"axis": 0},
    "transpose": {},
}
_SWAPS = {
    1: (None, (0,)),
    2: (None, (1, 0), (-1, -2)),
    3: ((0, 2, 1), (0, 2, 1), (0, -1, -2), None, (1, 0, 2)),
}


def _matrix(stock: Stock, rows: int, columns: int, batch: int, vector: int | None = None) -> list[int]:
    """The shape of an operand of a product: mostly a matrix, at times a batch, or a vector of that size."""
    form = stock.choose.below(10)
    if form == 9 and vector is not None:
        return [vector]
    return [rows, columns] if form < 7 else [batch if stock.choose.chance(0.8) else 1, rows, columns]


def _untransposed(stock: Stock, shape: Sequence[int]) -> tuple[list[int], Sequence[int] | None]:
    """A shape, and axes that transpose it to `shape`."""
    axes = stock.choose.one_of(_SWAPS[len(shape)])
    order = [axis % len(shape) for axis in axes or range(len(shape))[::-1]]
    return [shape[order.index(axis)] for axis in range(len(shape))], axes


def parallel_products(stock: Stock) -> list[n.Expr]:
    choose, rows, inner, batch = stock.choose, stock.size(), stock.size(), stock.size()
    x = stock.context.hidden(stock.tensor(_matrix(stock, rows, inner, batch, inner)), "x")
    has_bias, has_relu, dtype = choose.chance(0.5), choose.chance(0.3), stock.out_dtype()
    model, results = _matrix(stock, inner, 0, batch, inner), list[n.Expr]()
    for _ in range(choose.one_of((2, 2, 3))):
        columns = stock.size()
        shape = [*model[:-1], columns] if len(model) > 1 else model
        weight = stock.tensor(shape if choose.chance(0.85) else _matrix(stock, inner, columns, batch))
        if results and choose.chance(0.1):
            # This product has to wait for an earlier one.
            results[-1] = stock.context.hidden(results[-1], "y")
            weight = glue.mix(stock.context, weight, results[-1])
        result = stock.matmul(x, weight, dtype if choose.chance(0.85) else stock.out_dtype())
        if has_bias and rank_of(weight) > 1:
            bias = choose.one_of(([columns], [columns], [columns], [1], [1, columns], []))
            result = stock.call("add", result, stock.tensor(bias, glue.tensor_of(result).dtype))
        results.append(stock.call("nn.relu", result) if has_relu else result)
    return results


def product_chain(stock: Stock) -> list[n.Expr]:
    """Three factors. The inner product may be transposed."""
    sizes, batch = [stock.size() for _ in range(4)], stock.size()
    first = _matrix(stock, sizes[0], sizes[1], batch, sizes[1])
    last = _matrix(stock, sizes[2], sizes[3], batch, sizes[2])
    middle, on_left = _matrix(stock, sizes[1], sizes[2], batch), stock.choose.chance(0.5)
    pair, other = ([first, middle], last) if on_left else ([middle, last], first)
    swapped = stock.choose.chance(0.3) and all(len(shape) > 1 for shape in pair)
    if swapped:
        pair = [[*shape[:-2], shape[-1], shape[-2]] for shape in reversed(pair)]
    inner = stock.matmul(stock.tensor(pair[0]), stock.tensor(pair[1]), stock.out_dtype())
    if swapped:
        inner = stock.call("transpose", inner, axes=stock.choose.one_of(_SWAPS[rank_of(inner)][:3]))
    elif not on_left and (len(middle), len(last)) == (3, 1):
        # A batch times a vector is a matrix, whose rows are the batch.
        other = [sizes[0], middle[0]]
    outer = stock.tensor(other, glue.tensor_of(inner).dtype)
    out_dtype = stock.out_dtype() if glue.tensor_of(inner).dtype == stock.dtype else None
    return [stock.matmul(*((inner, outer) if on_left else (outer, inner)), out_dtype)]


def product_of_sum(stock: Stock) -> list[n.Expr]:
    choose, inner, batch = stock.choose, stock.size(), stock.size()
    x = stock.tensor(_matrix(stock, stock.size(), inner, batch, inner))
    shape, axes, swapped = _matrix(stock, inner, stock.size(), batch, inner), None, choose.chance(0.3)
    if swapped:
        shape, axes = _untransposed(stock, shape)
    stretched = choose.one_of((shape[1:], [1, *shape[1:]], [*shape[:-1], 1], shape[-1:]))
    terms = [stock.tensor(shape), stock.tensor(stretched if choose.chance(0.25) else shape)]
    total = stock.call("add", *choose.shuffled(terms))
    return [
        stock.matmul(x, stock.call("transpose", total, axes=axes) if swapped else total, stock.out_dtype())
    ]


def product_of_taken(stock: Stock) -> list[n.Expr]:
    """Columns of a table, or matrices of a batch, are taken and then multiplied."""
    choose, inner, batch, entries = (
        stock.choose,
        stock.size(),
        stock.choose.between(1, 3),
        stock.choose.between(1, 4),
    )
    if choose.chance(0.4):
        table, axis, count = [entries, inner, stock.size()], choose.one_of((0, 0, 0, -3)), batch
        x = [batch if choose.chance(0.8) else 1, stock.size(), inner]
    else:
        table = _matrix(stock, inner, entries, batch, entries)
        axis, count = len(table) - 1 if choose.chance(0.9) else -1, choose.between(1, 4)
        inner = count if len(table) == 1 else inner
        x = _matrix(stock, stock.size(), inner, batch, inner)
    mode = choose.one_of(("fast", "fast", "clip", "wrap"))
    margin = 0 if mode == "fast" else 2
    dtype = choose.one_of(
        [each for each in ("int32", "int64") if each in stock.context.palette.dtypes] or [""]
    )
    if not dtype:
        return []
    indices = n.Constant(draw_in_range(choose, (count,), dtype, -margin, entries - 1 + margin))
    taken = stock.call("take", stock.tensor(table), indices, axis=axis, mode=mode)
    return [stock.matmul(stock.tensor(x), taken, stock.out_dtype())]


def product_of_transposed(stock: Stock) -> list[n.Expr]:
    inner, batch = stock.size(), stock.size()
    x = stock.tensor(_matrix(stock, stock.size(), inner, batch, inner))
    shape, axes = _untransposed(stock, _matrix(stock, inner, stock.size(), batch, inner))
    return [stock.matmul(x, stock.call("transpose", stock.tensor(shape), axes=axes), stock.out_dtype())]


def joined_transposes(stock: Stock) -> list[n.Expr]:
    choose = stock.choose
    shape = [stock.size() for _ in range(choose.one_of((2, 2, 3, 3, 1)))]
    order, along, parts = choose.shuffled(range(len(shape))), choose.below(len(shape)), []
    for _ in range(choose.one_of((2, 2, 3))):
        order = choose.shuffled(order) if choose.chance(0.1) else order
        shape[along] = stock.size()
        given = stock.tensor([shape[order.index(axis)] for axis in range(len(shape))])
        reverses = order == sorted(order, reverse=True) and choose.chance(0.5)
        axes = [axis - len(shape) * choose.chance(0.05) for axis in order]
        parts.append(stock.call("transpose", given, axes=None if reverses else axes))
    return [stock.call("concatenate", n.Tuple(tuple(parts)), axis=along - len(shape) * choose.chance(0.2))]


def reshapes(stock: Stock) -> list[n.Expr]:
    """One after another, perhaps back to the first shape, and then an operator that reads them."""
    choose = stock.choose
    shape = [stock.size() for _ in range(choose.between(1, 3))]
    value = stock.tensor(shape)
    for _ in range(choose.between(1, 3)):
        fixed = [dim for dim in shape if dim != SYMBOLIC]
        loose = [-1] * (SYMBOLIC in shape)
        options = [[*loose, *fixed], [*choose.shuffled(fixed), *loose], [1, -1], [math.prod(fixed), *loose]]
        value = stock.call("reshape", value, newshape=choose.one_of(options))
    return [stock.call("negative", value)]


def activation(stock: Stock) -> list[n.Expr]:
    x = stock.tensor([stock.size() for _ in range(stock.choose.between(1, 2))])
    x = x if isinstance(x, n.Var) else stock.context.hidden(x, "x")
    return [stock.choose.one_of(list(ACTIVATIONS.values()))(stock.call, x)]


def overwritable(stock: Stock) -> list[n.Expr]:
    """Arithmetic whose operands die there, or seem to, while another name for them lives on."""
    choose, context = stock.choose, stock.context
    shape = [stock.size() for _ in range(choose.between(1, 2))]
    values, shown = [stock.tensor(shape) for _ in range(2)], list[n.Expr]()
    for _ in range(choose.between(2, 3)):
        operands = [values[-1], choose.one_of(values)]
        if choose.chance(0.5):
            shown.append(context.hidden(_alias(stock, choose.one_of(operands)), "a"))
        name = choose.one_of(("add", "multiply", "subtract"))
        values.append(context.hidden(stock.call(name, *choose.shuffled(operands)), "u"))
    return [values[-1], *[stock.call("negative", each) if choose.chance(0.7) else each for each in shown]]


def _alias(stock: Stock, value: n.Expr) -> n.Expr:
    form = stock.choose.one_of(("reshape", "tuple", "expand_dims", "name", "dynamic_shape", "transpose"))
    if form == "tuple" and form in stock.context.features:
        return n.Projection(n.Tuple((value,)), 0)
    if form == "dynamic_shape" and form in stock.context.features:
        return n.Cast(value, type_of(value))
    return stock.call(form, value, **_VIEWS[form]) if form in _VIEWS else value


def after_convolution(stock: Stock) -> list[n.Expr]:
    """A convolution and the operators that a change of its layout, or of its weights, has to reach."""
    choose, context = stock.choose, stock.context
    inputs, outputs = choose.between(1, 2), choose.between(1, 3)
    x = stock.tensor([choose.between(1, 2), inputs, choose.between(2, 3), choose.between(2, 3)])
    kernel = [outputs, inputs, choose.between(1, 2), choose.between(1, 2)]
    last = choose.chance(0.15)
    x = stock.call("transpose", x, axes=(0, 2, 3, 1)) if last else x
    value = stock.call("nn.conv2d", x, stock.constant(kernel), data_layout="NHWC" if last else "NCHW")
    if stock.dtype in ("float32", "float64") and choose.chance(0.6):
        axis = (3 if last else 1) if choose.chance(0.85) else choose.below(4)
        length = TensorType((glue.tensor_of(value).shape[axis],), stock.dtype)
        weights = [glue.constant(context, length, "plain" if at < 3 else "positive") for at in range(4)]
        flags = {"center": not choose.chance(0.15), "scale": not choose.chance(0.15)}
        value = n.Projection(stock.call("nn.batch_norm", value, *weights, axis=axis, **flags), 0)
    with context.restricted(context.effect_free, *EFFECTFUL_FEATURES, "if", "match", "dataflow", pure=True):
        for _ in range(2 * bool(context.palette.favourite_operators)):
            operator = choose.one_of(context.palette.favourite_operators)
            given = type_of(value)
            if isinstance(given, TensorType) and glue.allows(context, operator.name, given.dtype):
                value = apply(context, operator, value, -1) or value
    return [value]


def wasteful_statement(context: Context, depth: int) -> bool:
    """A private function with parameters that it ignores, tuples to unpack, and results that nobody reads."""
    choose = context.choose
    types: list[Type] = [tensor_type(context, closed=True) for _ in range(choose.between(2, 3))]
    names: tuple[DimVar, ...] = ()
    if choose.chance(0.6):
        types[-1] = TupleType((types[-1], tensor_type(context, closed=True)))
    args = tuple([context.expr(each, 0) for each in types])
    if "named_dim" in context.features and rank_of(args[0]) and choose.chance(0.5):
        types[0], names = name_sizes(context, glue.tensor_of(args[0]))
    params = parameters(context, types)
    with inside(context, True, False), context.block() as bindings:
        read = [context.declare(param) for param in params if choose.chance(0.7)]
        tensors = [each for source in read for each in source.family if isinstance(each.type, TensorType)]
        wanted = [each.type for each in tensors[:2]] + [TensorType((), context.palette.control_dtype)]
        fields = [follow(context, choose.one_of(tensors), 0)] if tensors else []
        body = n.Tuple((*fields, *[context.expr(each, 1) for each in wanted[-2:]]))
    function = n.Function(params, n.block(bindings, body), type_of(body), dim_params=names)
    name = n.Global(context.fresh_name("g"), function.type)
    define(context, name, function)
    for again in range(choose.one_of((1, 1, 2))):
        results = context.hidden(n.Call(use_of(name), one_nudged(context, args) if again else args), "t")
        context.bind(n.Projection(results, choose.below(len(body.fields))))
    return True
