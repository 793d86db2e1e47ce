"""How much arithmetic a program asks for, so that the time allowed can grow with it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ircheck.ir.dims import Dim, DimVar, dim_vars, substitute_dim
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS
from ircheck.oracles.compare import all_parts

# An element of any operator costs about as much as this many products in a sum.
_PRODUCTS_PER_ELEMENT = 50
# A fifth of the speed of the slowest case: sums of products in integers or 16-bit floats, on LLVM.
_PRODUCTS_PER_SECOND = 2e7


class CallWork(NamedTuple):
    """`terms` is the number of products that each element of the result sums, or 0."""

    elements: int
    results: int
    terms: int


def estimated_work(module: Module, args: Sequence[Value]) -> int:
    """The multiply-adds, or their worth, of running each operator call once. It runs nothing."""
    return sum(
        call.elements * _PRODUCTS_PER_ELEMENT + call.results * call.terms for call in call_works(module, args)
    )


def seconds_for(work: int) -> float:
    """What to add to the time allowed for one run on our engines, or for one oracle."""
    return work / _PRODUCTS_PER_SECOND


def call_works(module: Module, args: Sequence[Value]) -> Iterator[CallWork]:
    """A size that the types leave open is taken to be the largest such size of an argument."""
    named: dict[DimVar, Dim] = {}
    open_sizes = [1]
    for arg, wanted in zip(args, module.main.type.params, strict=False):
        tensors = [part for part in all_parts([arg]) if isinstance(part, np.ndarray)]
        if not isinstance(wanted, TensorType):
            open_sizes += [size for each in tensors for size in each.shape]
            continue
        for size, dim in zip(tensors[0].shape, wanted.shape, strict=True):
            if isinstance(dim, DimVar):
                named[dim] = size
            if not isinstance(dim, int):
                open_sizes.append(size)
    usual = max(open_sizes)

    def size_of(dim: Dim) -> int:
        if isinstance(dim, int):
            return dim
        size = substitute_dim(dim, {name: named.get(name, usual) for name in dim_vars(dim)})
        return max(size, 0) if isinstance(size, int) else usual

    for function in module.functions.values():
        for call in walk(function):
            if isinstance(call, OpCall) and not (operator := OPERATORS[call.op]).transparent:
                types = [
                    *exposed_tensors(call.type),
                    *[t for a in call.args for t in exposed_tensors(type_of(a))],
                ]
                shapes = [tuple(map(size_of, each.shape)) for each in types]
                terms = operator.products.terms(shapes[1], shapes[2], call.attrs) if operator.products else 0
                yield CallWork(max(map(math.prod, shapes)), math.prod(shapes[0]), terms)
