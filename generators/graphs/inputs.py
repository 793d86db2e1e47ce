"""Inputs that tell a wrong graph from a right one."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.generators.graphs.graph import Graph, operands_of, tensor_type
from ircheck.generators.graphs.leaves import large_size, splat_number
from ircheck.generators.graphs.needs import Need, need_of
from ircheck.generators.graphs.vocabulary import MOST_ELEMENTS, Vocabulary, elements
from ircheck.generators.tensors import draw_tensor
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, DimVar, dim_vars, substitute_dim
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, Array
from ircheck.ir.errors import CheckError
from ircheck.ir.types import CONDITION, TensorType, TupleType, Type, exposed_tensors
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS
from ircheck.ops.calls import type_call

# The first input shows what moved where, the third meets no hazard, and the others are at some edge.
_FLAVOURS = (
    ("distinct",),
    ("ties", "wide", "ties", "edges", "negative", "wide", "edges"),
    ("tame", "tame", "ties"),
    ("wide",),
    ("ties",),
    ("edges", "edges", "negative"),
)
_SMALL_SIZES = (2, 3, 1, 4, 5, 6, 2, 3, 1, 7, 8, 0)
_TRIES = 16


def graph_inputs(
    choose: Choices, vocabulary: Vocabulary, graph: Graph, params: Mapping[n.Var, n.Expr | None], count: int
) -> tuple[tuple[Value, ...], ...]:
    """`params` says which node of the graph each parameter is like, if any."""
    needs = {var: need_of(graph, node) if node else "any" for var, node in params.items()}
    marks = _marks(graph)
    source = np.random.default_rng(choose.below(1 << 30))
    turn = choose.below(2)
    rows = []
    for number in range(count):
        flavour = choose.one_of(_FLAVOURS[number % len(_FLAVOURS)])
        # A compiler that leaves edges undefined learns nothing from them, but a pass on its format may.
        tamed = "far" if flavour in ("edges", "wide") and choose.chance(0.3) else flavour
        sizes, types = _draw_sizes(choose, graph)
        row = []
        for var, node in params.items():
            type_ = types[node] if node else var.type
            assert isinstance(type_, TensorType)
            dims = [substitute_dim(dim, sizes) for dim in type_.shape]
            shape = tuple([max(dim, 0) if isinstance(dim, int) else 2 for dim in dims])
            own = flavour if type_.dtype in vocabulary.dialect.defined_edges else tamed
            if node is None and type_ == CONDITION:
                row.append(np.array((number + turn) % 2 == 0))
            elif own == "edges" and needs[var] == "any":
                row.append(draw_tensor(choose, shape, type_.dtype, "edges"))
            else:
                row.append(_draw(source, shape, type_.dtype, own, needs[var], marks))
        rows.append(tuple(row))
    return tuple(rows)


def _marks(graph: Graph) -> list[float]:
    """The numbers that the graph may compare its inputs to."""
    found = [splat_number(each.value) for each in graph.leaves if isinstance(each, n.Constant)]
    found += [value for call in graph.calls for value in call.attrs.values() if isinstance(value, float)]
    return [each for each in found if each is not None and abs(each) < 1 << 20]


def _draw_sizes(choose: Choices, graph: Graph) -> tuple[dict[DimVar, Dim], dict[n.Expr, Type]]:
    """Sizes for what is symbolic, which suit every call if such are found, and then each node's type."""
    types: dict[n.Expr, Type] = {each: tensor_type(each) for each in graph.tensors}
    dims = graph.sizes()
    if all(type(dim) is int for dim in dims):
        return {}, types
    names = list(dict.fromkeys(name for dim in dims for name in dim_vars(dim)))
    known = [dim for each in graph.tensors for dim in tensor_type(each).shape if isinstance(dim, int)]
    for attempt in range(_TRIES):
        usual = choose.one_of(known if known and attempt % 2 else _SMALL_SIZES)
        usual = large_size(choose) if choose.chance(0.1) else usual

        def size(usual: int = usual, share: float = 0.4 * (1 - attempt / _TRIES)) -> int:
            return choose.one_of((1, 1, 1, *_SMALL_SIZES)) if choose.chance(share) else usual

        sizes: dict[DimVar, Dim] = {name: size() for name in names}
        for leaf in graph.leaves:
            old = tensor_type(leaf)
            shape = [size() if dim == ANY else substitute_dim(dim, sizes) for dim in old.shape]
            types[leaf] = TensorType(tuple(shape), old.dtype)
        if _typed(graph, types):
            return sizes, types
    return dict.fromkeys(names, 2), {each: tensor_type(each) for each in graph.tensors}


def _typed(graph: Graph, types: dict[n.Expr, Type]) -> bool:
    for node in graph.users:
        operands = tuple([types[each] for each in operands_of(node)])
        if isinstance(node, n.Projection):
            types[node] = exposed_tensors(operands[0])[node.index]
        elif isinstance(node, n.OpCall):
            try:
                taken = (TupleType(operands),) if OPERATORS[node.op].variadic else operands
                types[node] = type_call(node.op, taken, node.attrs)[1]
            except CheckError:
                return False
        for each in exposed_tensors(types[node]):
            if elements(each) > MOST_ELEMENTS or any(isinstance(dim, int) and dim < 0 for dim in each.shape):
                return False
    return True


def _draw(
    source: np.random.Generator,
    shape: tuple[int, ...],
    dtype: str,
    flavour: str,
    need: Need,
    marks: Sequence[float],
) -> Array:
    count = math.prod(shape)
    if dtype == "bool":
        # All but one are alike at times, or `all` and `any` of many would never vary.
        share = source.choice((0.5, 0.5, 0.5, 1 / (count + 1), count / (count + 1), 1, 0))
        return np.asarray(source.random(shape) < share)
    low, high = INTEGER_RANGE.get(dtype, (-math.inf, math.inf))
    if isinstance(need, tuple) or need == "fixed":
        first, last = (1, 2) if need == "fixed" else need
        numbers: Array = source.integers(int(max(first, low)), int(min(last, high)) + 1, count)
    elif dtype in FLOATS:
        numbers = _floats(source, count, flavour, marks)
        if need == "positive" and (flavour != "ties" or source.random() < 0.5):
            numbers = abs(numbers)
    elif flavour == "wide":
        numbers = source.integers(int(low), int(high), count, NUMPY_DTYPE[dtype], endpoint=True)
        numbers >>= (source.integers(0, 8 * numbers.itemsize, count) * source.integers(0, 2, count)).astype(
            dtype
        )
    else:
        numbers = _integers(source, count, flavour, marks)
        numbers = abs(numbers) if not low or need == "positive" else numbers
    with np.errstate(over="ignore"):
        made = numbers.astype(NUMPY_DTYPE[dtype])
    if need in ("nonzero", "positive"):
        made[made == 0] = 1
    return made.reshape(shape)


def _floats(source: np.random.Generator, count: int, flavour: str, marks: Sequence[float]) -> Array:
    if flavour == "ties":
        return source.choice([0, 0, -0.0, 1, -1, 2, 0.5, -0.5, 1.5, 2.5, -1.5, *marks, *marks], count)
    if flavour in ("wide", "far"):
        digits = source.choice((2, 3) if flavour == "far" else (2, 4, 8))
        return np.asarray(source.choice((-1, 1), count) * 10.0 ** source.uniform(-2, digits, count))
    low, high = {"tame": (0.25, 2), "negative": (-8, -0.25)}.get(
        flavour, (-4, 4) if source.random() < 0.7 else (-9, 9)
    )
    return source.uniform(low, high, count)


def _integers(source: np.random.Generator, count: int, flavour: str, marks: Sequence[float]) -> Array:
    if flavour == "ties":
        near = [int(mark) + step for mark in marks for step in (0, 0, 1, -1)]
        return source.choice([0, 0, 1, -1, 2, -2, *near], count)
    reach = 700 if flavour == "far" else min(max(count, 12), 120)
    low, high = {"tame": (1, 7), "negative": (-reach, 0)}.get(flavour, (-reach, reach + 1))
    return source.choice(np.arange(low, high), count, replace=count > high - low)
