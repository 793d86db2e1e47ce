"""Inputs for a neural network.

On others it saturates, and rounding explains any result; or it traps on a token that it does not know.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, DimVar, substitute_dim
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, Array, dtype_of
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.ir.values import Value

Inputs = Sequence[tuple[Value, ...]]

# A program with no larger float tensor is taken for no network.
_SMALL = 64
# One with so many constants holds trained weights, and is too dear to run on inputs that show nothing.
_TRAINED = 1 << 16
# With so many floats in an input, a second one of the same shapes would only saturate again, at length.
_HEAVY = 1 << 20
# For each input: the size of a batch, that of the other open axes, and how much each of those differs.
# Sizes that differ show a mixed-up axis, images need large ones, and equal ones suit any model.
_SIZES = ((2, 7, 2), (1, 32, 0), (4, 4, 0))
_MOST_ELEMENTS = 1 << 26
# What these give is an index if their operand is one.
_KEEP_INDICES = frozenset({
    "add", "broadcast_to", "cast", "concatenate", "dyn.reshape", "expand_dims", "multiply", "reshape",
    "squeeze", "stack", "strided_slice", "take", "tile", "transpose", "where",
})  # fmt: skip
_READ_AT_INDICES = ("take", "gather", "scatter_elements")


def with_network_inputs(module: n.Module, inputs: Inputs) -> Inputs:
    """What to run a file on, given the inputs that were generated for it as for any program."""
    constants = [each.value for each in walk(module.main.body) if isinstance(each, n.Constant)]
    weights, limits = list(_float_sizes(tuple(constants))), _index_limits(module.main)
    is_network = max(weights, default=0) > _SMALL
    usual = _usual_inputs(module.main, limits) if is_network or limits else []
    if usual and sum(weights) > _TRAINED:
        return usual
    return [*_fewer_if_heavy(inputs), *usual, *_scaled_as_weights(usual or inputs)]


def _fewer_if_heavy(inputs: Inputs) -> Inputs:
    sizes = [list(_float_sizes(args)) for args in inputs]
    return [x for at, x in enumerate(inputs) if sum(sizes[at]) <= _HEAVY or sizes[at] not in sizes[:at]]


def _usual_inputs(main: n.Function, limits: Mapping[n.Var, int]) -> Inputs:
    types = [param.type for param in main.params if isinstance(param.type, TensorType)]
    if len(types) < len(main.params):
        return []
    random, rows = np.random.RandomState(0), []
    for batch, other, gap in _SIZES:
        leading = {each.shape[0] for each in types if len(each.shape) > 1}
        sizes: dict[DimVar, Dim] = {
            name: batch if name in leading else other + gap * at for at, name in enumerate(main.dim_params)
        }
        shapes = [
            [
                _size(dim, sizes, other if axis or len(each.shape) == 1 else batch)
                for axis, dim in enumerate(each.shape)
            ]
            for each in types
        ]
        if all(min(shape, default=0) >= 0 and math.prod(shape) <= _MOST_ELEMENTS for shape in shapes):
            triples = zip(main.params, types, shapes, strict=True)
            rows.append(tuple([_usual(random, shape, t.dtype, limits.get(p)) for p, t, shape in triples]))
    return rows


def _size(dim: Dim, sizes: Mapping[DimVar, Dim], unnamed: int) -> int:
    size = unnamed if dim is ANY else substitute_dim(dim, sizes)
    assert isinstance(size, int), size
    return size


def _usual(random: np.random.RandomState, shape: list[int], dtype: str, limit: int | None) -> Array:
    """Integers that index nothing are taken for a mask, whose rows start with ones, or else for counts."""
    drawn: object
    if dtype in FLOATS:
        drawn = random.uniform(-1, 1, shape)
    elif limit and dtype in INTEGER_RANGE:
        drawn = random.randint(0, min(limit, INTEGER_RANGE[dtype][1]), shape)
    elif dtype in ("int8", "uint8"):
        drawn = random.randint(*INTEGER_RANGE[dtype], shape)
    elif len(shape) > 1:
        drawn = np.arange(shape[-1]) <= random.randint(shape[-1] // 2, shape[-1] + 1, [*shape[:-1], 1])
    else:
        drawn = random.randint(0, 2, shape) if dtype == "bool" else random.randint(1, 4, shape)
    return np.asarray(drawn).astype(NUMPY_DTYPE[dtype])


def _index_limits(main: n.Function) -> dict[n.Var, int]:
    """For each parameter that serves as an index, the shortest axis that it indexes."""
    bindings = [each for expr in walk(main.body) if isinstance(expr, n.Block) for each in expr.bindings]
    definitions = {each.var: each.value for each in bindings}
    limits: dict[n.Expr, int] = {}
    pending = [
        (call.args[1], size)
        for call in walk(main.body)
        if isinstance(call, n.OpCall) and call.op in _READ_AT_INDICES and call.attrs["axis"] is not None
        if call.attrs.get("mode", "fast") == "fast" and isinstance(table := type_of(call.args[0]), TensorType)
        if isinstance(size := table.shape[call.attrs["axis"]], int)
    ]
    while pending:
        index, size = pending.pop()
        if size < limits.get(index, math.inf):
            limits[index] = size
            pending += [(source, size) for source in _sources(index, definitions)]
    return {param: limits[param] for param in main.params if param in limits}


def _sources(index: n.Expr, definitions: Mapping[n.Var, n.Expr]) -> Sequence[n.Expr]:
    match index:
        case n.Var() if index in definitions:
            return [definitions[index]]
        case n.Cast():
            return [index.value]
        case n.Tuple():
            return index.fields
        case n.OpCall() if index.op in _KEEP_INDICES:
            skipped = {"where": 0, "take": 1, "dyn.reshape": 1}.get(index.op)
            return [arg for at, arg in enumerate(index.args) if at != skipped]
    return []


def _scaled_as_weights(inputs: Inputs) -> Inputs:
    """The largest of `inputs` twice, scaled as weights are. The second has no negative variance."""
    sizes = [max(_float_sizes(args), default=0) for args in inputs]
    if max(sizes) <= _SMALL:
        return []
    random = np.random.RandomState(0)

    def scaled(value: Value, least_in_vector: float) -> Value:
        if isinstance(value, tuple):
            return tuple([scaled(each, least_in_vector) for each in value])
        if not isinstance(value, np.ndarray) or dtype_of(value) not in FLOATS or not value.size:
            return value
        # For a square matrix this is the usual root of the number of terms in each sum.
        drawn = random.uniform(-1 if value.ndim > 1 else least_in_vector, 1, value.shape) / value.size**0.25
        return np.asarray(drawn).astype(value.dtype)

    largest = inputs[sizes.index(max(sizes))]
    return [tuple([scaled(each, least) for each in largest]) for least in (-1, 0.1)]


def _float_sizes(value: Value) -> Iterator[int]:
    if isinstance(value, tuple):
        for each in value:
            yield from _float_sizes(each)
    elif isinstance(value, np.ndarray) and dtype_of(value) in FLOATS:
        yield value.size
