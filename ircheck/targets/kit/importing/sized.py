"""A block that follows arithmetic on sizes, so that what it shapes keeps its static and named sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, dim_product
from ircheck.ir.traverse import walk
from ircheck.ir.types import TensorType
from ircheck.ops.families.reshaping import COPY, COPY_REST, INFER, MERGE, SPLIT
from ircheck.targets.kit.importing import shaping
from ircheck.targets.kit.importing.contents import Contents
from ircheck.targets.kit.importing.expressions import Block, known, op, tensor_type, vector_of
from ircheck.targets.kit.importing.types import convert


@dataclass(slots=True, eq=False, kw_only=True)
class SizedBlock(Block):
    """A size is an int64 of rank 0. Inner blocks share what is known."""

    definitions: dict[n.Var, n.Expr]
    contents: Contents

    @staticmethod
    def new() -> "SizedBlock":
        definitions: dict[n.Var, n.Expr] = {}
        return SizedBlock(definitions=definitions, contents=Contents(definitions))

    def inner(self) -> "SizedBlock":
        return SizedBlock(definitions=self.definitions, contents=self.contents)

    def bind(self, value: n.Expr, name: str = "t", flow: n.Flow | None = None) -> n.Var:
        var = Block.bind(self, value, name, flow)
        self.definitions[var] = value
        return var

    def close(self, result: n.Expr) -> n.Expr:
        """Arithmetic on sizes that nothing needs any more is left out."""
        spare = {each.var for each in self.bindings if self.contents.followed.get(each.var) is not None}
        if spare:
            kept = []
            spare.difference_update(walk(result))
            for binding in reversed(self.bindings):
                if binding.var not in spare or (isinstance(binding.value, n.Cast) and binding.value.binds):
                    kept.append(binding)
                    spare.difference_update(walk(binding.value))
            self.bindings = kept[::-1]
        return Block.close(self, result)

    def settled(self, value: n.Expr) -> n.Expr:
        """A constant if its elements are known, and in any case a form that may be used twice."""
        found = self.contents.numbers(value)
        return self.share(value) if found is None else n.Constant(found)

    def dim(self, size: n.Expr) -> Dim:
        found = self.contents.of(size)
        dim: Dim = ANY if found is None else found.item()
        return ANY if isinstance(dim, int) and dim < 0 else dim

    def count_up(self, stop: n.Expr) -> n.Expr:
        """`stop` is not negative."""
        return self._typed(shaping.count_up(self.settled(stop)), [stop])

    def reshape(self, x: n.Expr, sizes: Sequence[n.Expr]) -> n.Expr:
        sizes = [self.settled(size) for size in sizes]
        return self._typed(shaping.reshape(x, sizes), sizes)

    def stretch(self, x: n.Expr, sizes: Sequence[n.Expr]) -> n.Expr:
        """Broadcasts x against a tensor of these sizes."""
        sizes = [self.settled(size) for size in sizes]
        shape, own = known(sizes), tensor_type(x).shape
        if shape is not None and len(shape) >= len(own):
            pairs = zip(reversed(own), reversed(shape), strict=False)
            if all(dim in (1, size) for dim, size in pairs):
                return x if own == shape else op("broadcast_to", x, shape=shape)
        x = self.share(x)
        return op("where", self._typed(op("dyn.zeros", vector_of(sizes), dtype="bool"), sizes), x, x)

    def full(self, value: n.Expr, sizes: Sequence[n.Expr]) -> n.Expr:
        sizes = [self.settled(size) for size in sizes]
        if (shape := known(sizes)) is not None and min(shape, default=0) >= 0:
            return op("full", value, shape=shape)
        zeros = op("dyn.zeros", vector_of(sizes), dtype=tensor_type(value).dtype)
        return op("full_like", self._typed(zeros, sizes), value)

    def split_axis(self, x: n.Expr, axis: int, sizes: Sequence[n.Expr]) -> n.Expr:
        """Replaces an axis by several, whose sizes multiply to its own."""
        dims = [self.dim(size) for size in sizes]
        if len(dims) == 1:
            return x
        codes = [dim if isinstance(dim, int) else INFER for dim in dims]
        if len(codes) == 2 and 0 not in codes and max(codes) > 0:
            return op("reshape", x, newshape=[*[COPY] * axis, SPLIT, *codes, COPY_REST])
        x = self.share(x)
        own = shaping.sizes_of(x)
        return self.reshape(x, [*own[:axis], *sizes, *own[axis + 1 :]])

    def _typed(self, value: n.Expr, sizes: Sequence[n.Expr]) -> n.Expr:
        found = tensor_type(value)
        shape = [self.dim(size) if dim is ANY else dim for dim, size in zip(found.shape, sizes, strict=True)]
        return convert(value, TensorType(tuple(shape), found.dtype))


def merge_axes(x: n.Expr, start: int, stop: int) -> n.Expr:
    """Makes one axis of those from `start` up to `stop`."""
    shape = tensor_type(x).shape
    if stop == start:
        return shaping.expand(x, start)
    if stop - start > 1 and all(isinstance(dim, int) for dim in shape):
        merged = (*shape[:start], dim_product(shape[start:stop]), *shape[stop:])
        return op("reshape", x, newshape=merged, allowzero=0 in merged)
    for _ in range(stop - start - 1):
        x = op("reshape", x, newshape=[*[COPY] * start, MERGE, COPY_REST])
    return x


def move_axis(x: n.Expr, source: int, target: int) -> n.Expr:
    rank = len(tensor_type(x).shape)
    order = [axis for axis in range(rank) if axis != source % rank]
    order.insert(target % rank, source % rank)
    return x if order == sorted(order) else op("transpose", x, axes=order)


def along(vector: n.Expr, axis: int, rank: int) -> n.Expr:
    """A vector in a shape that broadcasts along this axis of a tensor of that rank."""
    return shaping.expand(vector, 1, rank - 1 - axis % rank)
