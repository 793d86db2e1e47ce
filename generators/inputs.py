"""Arguments for any checked module. Successive inputs differ on purpose, so that branches go both ways."""

import math
from collections.abc import Sequence

from ircheck.choices import Choices
from ircheck.generators.tensors import draw_tensor
from ircheck.ir.dims import AnyDim, Dim, DimVar, dim_vars, substitute_dim
from ircheck.ir.dtypes import INTEGER_RANGE, Array, array
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.types import DataType, TensorType, TupleType, Type, walk_type
from ircheck.ir.values import Data, Value

# Each input takes its integers, sizes and depths from a different row, or stratum.
_INTEGERS = ((0, 0, -1, -2, -7), (1, 2, 2, 3), (4, 5, 6, 7, 11))
_SIZES = ((1, 1, 1, 1, 1, 0), (2, 2, 3), (3, 4, 4, 5))
_LARGEST_USUAL = max(_SIZES[-1])
_DEPTHS = (0, 2, 3)
_STRATA = 3
_MAX_HEIGHT = 16
_MAX_RAISES = 10_000
_MAX_BORROWED = 64
# A size that would fill a tensor's open axes with more elements than this is not borrowed.
_MAX_BORROWED_ELEMENTS = 1 << 16
_MAX_ELEMENTS = 1 << 26


def generate_inputs(choose: Choices, module: Module, count: int) -> tuple[tuple[Value, ...], ...]:
    """`count` argument lists for `@main`. Raises InputError if it takes a function or a ref."""
    if "main" not in module.functions:
        raise InputError("the module has no @main to make inputs for")
    return generate_values(choose, module, [param.type for param in module.main.params], count)


def generate_values(
    choose: Choices, module: Module, types: Sequence[Type], count: int
) -> tuple[tuple[Value, ...], ...]:
    maker = _Maker(choose, module, types)
    for type_ in types:
        if not maker.fits(type_, _MAX_HEIGHT):
            raise InputError(
                f"cannot make an input of type {type_}: only tensors, tuples and finite data of them will do"
            )
    first = choose.below(_STRATA)
    turns = [choose.below(_STRATA) for _ in types]
    rows = []
    for index in range(first, first + count):
        maker.choose_sizes(index)
        rows.append(tuple([maker.root(each, index + turn) for each, turn in zip(types, turns, strict=True)]))
    return tuple(rows)


class _Maker:
    def __init__(self, choose: Choices, module: Module, types: Sequence[Type]) -> None:
        tensors = [inner for each in types for inner in walk_type(each) if isinstance(inner, TensorType)]
        dims = [dim for tensor in tensors for dim in tensor.shape]
        self.names = list(dict.fromkeys(name for dim in dims for name in dim_vars(dim)))
        self.computed = [dim for dim in dims if not isinstance(dim, int | AnyDim | DimVar)]
        self.known_sizes = [
            dim
            for dim in dims
            if isinstance(dim, int) and 0 < dim <= _MAX_BORROWED
            if all(
                _elements(each, dim) <= max(_elements(each, _LARGEST_USUAL), _MAX_BORROWED_ELEMENTS)
                for each in tensors
            )
        ]
        self.choose = choose
        self.module = module
        self.known: dict[tuple[Type, int], bool] = {}
        self.sizes: dict[DimVar, Dim] = {}
        self.usual_size = 1

    def choose_sizes(self, stratum: int) -> None:
        # A `?` may have to equal a size that another parameter spells out.
        borrows = self.known_sizes and self.choose.chance(0.2)
        self.usual_size = self.choose.one_of(self.known_sizes if borrows else _SIZES[stratum % _STRATA])
        self.sizes = {name: self.unknown_size() for name in self.names}
        # A dimension such as `n - 4` rules small sizes out: raise whichever name helps most.
        if not _shortfall(self.computed, self.sizes, 0):
            return
        for _ in range(_MAX_RAISES):
            raised = [{**self.sizes, name: self.sizes[name] + 1} for name in self.names]
            best = min(raised, key=self.shortfall)
            if self.shortfall(best) >= self.shortfall(self.sizes):
                break
            self.sizes = best
        if _shortfall(self.computed, self.sizes, 0):
            dims = ", ".join(map(str, self.computed))
            raise InputError(f"found no sizes that keep all of {dims} from being negative")

    def shortfall(self, sizes: dict[DimVar, Dim]) -> tuple[int, int]:
        """How far the computed sizes are below zero, and below the usual size."""
        return _shortfall(self.computed, sizes, 0), _shortfall(self.computed, sizes, self.usual_size)

    def unknown_size(self) -> int:
        # Programs mostly need their `?`s to agree, or to broadcast.
        return self.choose.one_of((1, 1, 2, 3)) if self.choose.chance(0.15) else self.usual_size

    def fits(self, type_: Type, height: int) -> bool:
        """Whether some value of the type nests no more than `height` constructors."""
        if isinstance(type_, TupleType):
            return all(self.fits(field, height) for field in type_.fields)
        if not isinstance(type_, DataType):
            return isinstance(type_, TensorType)
        if (type_, height) not in self.known:
            self.known[type_, height] = height > 0 and any(
                all(self.fits(field, height - 1) for field in each.field_types(type_.args))
                for each in self.module.types[type_.name].constructors
            )
        return self.known[type_, height]

    def root(self, type_: Type, stratum: int) -> Value:
        if isinstance(type_, TensorType):
            return self.tensor(type_, stratum)
        least = next(height for height in range(_MAX_HEIGHT + 1) if self.fits(type_, height))
        return self.value(type_, stratum, least + _DEPTHS[stratum % _STRATA])

    def value(self, type_: Type, stratum: int, height: int) -> Value:
        if isinstance(type_, TensorType):
            return self.tensor(type_, stratum)
        if isinstance(type_, TupleType):
            return tuple([self.value(field, stratum + at, height) for at, field in enumerate(type_.fields)])
        assert isinstance(type_, DataType), type_
        options = [
            (each.name, fields)
            for each in self.module.types[type_.name].constructors
            for fields in [each.field_types(type_.args)]
            if all(self.fits(field, height - 1) for field in fields)
        ]
        growing = [option for option in options if type_ in option[1]]
        if growing and self.choose.chance(0.8):
            options = growing
        name, fields = options[stratum % len(options)]
        return Data(name, tuple([self.value(field, self.choose.below(12), height - 1) for field in fields]))

    def tensor(self, type_: TensorType, stratum: int) -> Array:
        dtype = type_.dtype
        if not type_.shape and dtype == "bool":
            return array(stratum % 2, dtype)
        if not type_.shape and dtype in INTEGER_RANGE and not self.choose.chance(0.06):
            number = self.choose.one_of(_INTEGERS[stratum % _STRATA])
            return array(number if INTEGER_RANGE[dtype][0] else abs(number), dtype)
        shape = [
            self.unknown_size() if isinstance(dim, AnyDim) else _size(dim, self.sizes) for dim in type_.shape
        ]
        if math.prod([max(size, 1) for size in shape]) > _MAX_ELEMENTS:
            raise InputError(f"an input of type {type_} is too large to make up: write a case for it")
        return draw_tensor(self.choose, tuple(shape), dtype)


def _elements(type_: TensorType, open_size: int) -> int:
    sizes = [substitute_dim(dim, dict.fromkeys(dim_vars(dim), open_size)) for dim in type_.shape]
    return math.prod([max(size, 1) if isinstance(size, int) else open_size for size in sizes])


def _size(dim: Dim, sizes: dict[DimVar, Dim]) -> int:
    size = substitute_dim(dim, sizes)
    assert isinstance(size, int), size
    return size


def _shortfall(dims: Sequence[Dim], sizes: dict[DimVar, Dim], least: int) -> int:
    return sum(max(0, least - _size(dim, sizes)) for dim in dims)
