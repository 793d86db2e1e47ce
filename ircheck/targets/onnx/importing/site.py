"""One node, as the function that converts it sees it."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
import onnx

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, Shape
from ircheck.ir.dtypes import Array
from ircheck.ir.typeof import type_of
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, entry, number, op, tensor_type
from ircheck.targets.kit.importing.formulas import equal
from ircheck.targets.kit.importing.indexing import from_start
from ircheck.targets.kit.importing.shaping import flatten
from ircheck.targets.kit.importing.sized import SizedBlock
from ircheck.targets.kit.importing.types import convert, either

_MOST_BRANCHES = 128
_LONGEST_LIST = 1024


class Surroundings(Protocol):
    """The graph that a node is in."""

    def subgraph(self, graph: onnx.GraphProto, block: SizedBlock, args: Sequence[n.Expr]) -> list[n.Expr]: ...

    def replace(self, name: str, value: n.Expr) -> None: ...


@dataclass(slots=True, eq=False)
class Site:
    """`site[i]` is an input, in a form that may be used many times. `attrs` holds the defaults too."""

    block: SizedBlock
    inputs: Sequence[n.Expr | None]
    attrs: Mapping[str, Any]
    since: int
    node: onnx.NodeProto
    around: Surroundings

    def __getitem__(self, index: int) -> n.Expr:
        value = self.inputs[index]
        if value is None:
            raise IndexError(index)
        return value

    def get(self, index: int) -> n.Expr | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def operands(self) -> list[n.Expr]:
        return [self[index] for index in range(len(self.inputs))]

    def wants(self, output: int) -> bool:
        return output < len(self.node.output) and bool(self.node.output[output])

    @property
    def dtype(self) -> str:
        """The first input's, as are `shape` and `rank`."""
        return tensor_type(self[0]).dtype

    @property
    def shape(self) -> Shape:
        return tensor_type(self[0]).shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def axis(self) -> int:
        return from_front(self.attrs["axis"], self.rank)

    def constant(self, index: int) -> Array | None:
        return self.block.contents.numbers(self[index])

    def scalar(self, index: int) -> n.Expr:
        """An input of one element, at rank 0."""
        return self.block.settled(scalar(self[index]))

    def listed(self, name: str, index: int) -> n.Expr | None:
        """A vector that older opsets give as an attribute, and newer ones as an input."""
        if name in self.attrs:
            return n.Constant(np.array(self.attrs[name], np.int64).reshape(-1))
        return self.get(index)

    def dims(self, vector: n.Expr) -> list[Dim]:
        """What is known of a vector's entries."""
        found = self.block.contents.of(vector)
        if found is not None:
            return list(found.ravel().tolist())
        return [ANY] * length_of(vector)

    def entries(self, vector: n.Expr) -> list[n.Expr]:
        """The entries of a vector of integers, as int64. Those that are known are constants."""
        dims = self.dims(vector)
        if all(isinstance(dim, int) for dim in dims):
            return [number(dim) for dim in dims if isinstance(dim, int)]
        vector = as_dtype(vector if len(tensor_type(vector).shape) == 1 else flatten(vector), "int64")
        return [
            number(dim) if isinstance(dim, int) else self.block.share(entry(vector, at))
            for at, dim in enumerate(dims)
        ]

    def for_axes(
        self,
        axes: n.Expr,
        rank: int,
        build: Callable[[SizedBlock, tuple[int, ...]], n.Expr],
        ordered: bool = False,
    ) -> n.Expr:
        """Our operators need their axes written out, so axes that only the run knows get a branch each."""
        known = self.block.contents.numbers(axes)
        if known is not None:
            return build(self.block, tuple([from_front(axis, rank) for axis in known.ravel().tolist()]))
        count = length_of(axes)
        if not 0 < (math.perm if ordered else math.comb)(rank, count) <= _MOST_BRANCHES:
            raise Unsupported(f"{self.node.op_type} along axes that only the run knows")
        *others, last = (itertools.permutations if ordered else itertools.combinations)(range(rank), count)
        given = from_start(self.block, flatten(axes), number(rank))
        given = self.block.share(given if ordered else op("sort", given))

        def are(option: tuple[int, ...]) -> n.Expr:
            return op("all", equal(given, n.Constant(np.array(option, np.int64))))

        block = self.block.inner()
        block.require(are(last))
        result = block.close(build(block, last))
        for option in others:
            block = self.block.inner()
            result = branch(are(option), block.close(build(block, option)), result)
        return result


# It gives a list for several outputs. An output that it leaves out is refused if something reads it.
Converter: TypeAlias = Callable[[Site], n.Expr | Sequence[n.Expr | None]]


def from_front(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"a tensor of rank {rank} has no axis {axis}")
    return axis % rank


def scalar(value: n.Expr) -> n.Expr:
    return op("reshape", value, newshape=()) if tensor_type(value).shape else value


def length_of(vector: n.Expr) -> int:
    shape = tensor_type(vector).shape
    length = math.prod([dim if isinstance(dim, int) else _LONGEST_LIST + 1 for dim in shape])
    if length > _LONGEST_LIST:
        raise Unsupported("a shape or a list of axes whose length only the run knows")
    return length


def branch(condition: n.Expr, then: n.Expr, otherwise: n.Expr) -> n.Expr:
    joined = either(type_of(then), type_of(otherwise))
    return n.If(condition, convert(then, joined), convert(otherwise, joined))


def fields(block: SizedBlock, whole: n.Expr, count: int) -> list[n.Expr]:
    whole = block.share(whole)
    return [n.Projection(whole, index) for index in range(count)]
