"""Moves a tensor between layouts: named ones such as NCHW4c, and those that an index map gives."""

import re

from ircheck.ir import nodes as n
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, size_of
from ircheck.targets.kit.importing.formulas import add, divide, multiply
from ircheck.targets.kit.importing.indexing import scatter_elements
from ircheck.targets.kit.importing.shaping import flatten, relaid, sizes_of
from ircheck.targets.kit.importing.sized import SizedBlock, along, merge_axes
from ircheck.targets.relax.importer.site import Site
from ircheck.targets.relax.importer.types import read_dtype, written_sizes


def _letters(layout: str) -> str:
    return re.sub(r"\d", "", layout)


def _beside(plain: str, layout: str) -> str:
    """`plain`, with the inner part of each axis that `layout` splits right after the outer."""
    return "".join(each + each.lower() * (each.lower() in layout) for each in plain)


def to_plain(x: n.Expr, layout: str, plain: str) -> n.Expr:
    x = relaid(x, _letters(layout), _beside(plain, layout))
    for axis, letter in enumerate(plain):
        x = merge_axes(x, axis, axis + 2) if letter.lower() in layout else x
    return x


def from_plain(block: SizedBlock, x: n.Expr, plain: str, layout: str) -> n.Expr:
    factors = {letter.upper(): int(factor) for factor, letter in re.findall(r"(\d+)([a-z])", layout)}
    for axis, letter in reversed(list(enumerate(plain))):
        if factor := factors.get(letter):
            x = block.share(x)
            x = block.split_axis(x, axis, [divide(size_of(x, axis), factor), number(factor)])
    return relaid(x, _beside(plain, layout), _letters(layout))


def layout_transform(site: Site) -> n.Expr:
    """Each element goes where the map says. Places that none goes to hold the padding."""
    x, block, scope = site[0], site.block, site.scope
    old, new = site.attrs.index_map.initial_indices[:], site.attrs.index_map.final_indices[:]
    order = [axis for each in new for axis, index in enumerate(old) if each.same_as(index)]
    if len(order) == len(new) == len(old):
        return op("transpose", x, axes=order)
    if (written := written_sizes(site.call.ty)) is None:
        raise Unsupported("a layout_transform that splits or joins axes of unknown size")
    sizes = [block.settled(as_dtype(scope.scalar(each), "int64")) for each in written]
    for axis, index in enumerate(old):
        counted = along(block.count_up(size_of(x, axis)), axis, site.rank)
        scope.values[index] = scope.bind(as_dtype(counted, read_dtype(index.ty)))
    place, total = number(0), number(1)
    for index, size in zip(new, sizes, strict=True):
        place = add(multiply(place, size), as_dtype(scope.scalar(index), "int64"))
        total = multiply(total, size)
    padding = number(0 if site.attrs.pad_value is None else site.attrs.pad_value.value, site.dtype)
    places = flatten(block.stretch(place, sizes_of(x)))
    return block.reshape(scatter_elements(block, block.full(padding, [total]), places, flatten(x), 0), sizes)
