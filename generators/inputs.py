"""Arguments for any checked module. Successive inputs differ on purpose, so that branches go both ways."""

from collections.abc import Sequence

from ircheck.choices import Choices
from ircheck.generators.tensors import draw_tensor
from ircheck.ir.dims import AnyDim, Dim, DimVar, substitute_dim
from ircheck.ir.dtypes import INTEGER_RANGE, Array, array
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.types import DataType, TensorType, TupleType, Type, free_names, walk_type
from ircheck.ir.values import Data, Value

# Each input takes its integers, sizes and depths from a different row, or stratum.
_INTEGERS = ((0, 0, -1, -2, -7), (1, 2, 2, 3), (4, 5, 6, 7, 11))
_SIZES = ((1, 1, 1, 1, 1, 0), (2, 2, 3), (3, 4, 4, 5))
_DEPTHS = (0, 2, 3)
_STRATA = 3
_MAX_HEIGHT = 16


def generate_inputs(choose: Choices, module: Module, count: int) -> tuple[tuple[Value, ...], ...]:
    """`count` argument lists for `@main`. Raises InputError if it takes a function or a ref."""
    if "main" not in module.functions:
        raise InputError("the module has no @main to make inputs for")
    return generate_values(choose, module, [param.type for param in module.main.params], count)


def generate_values(
    choose: Choices, module: Module, types: Sequence[Type], count: int
) -> tuple[tuple[Value, ...], ...]:
    maker = _Maker(choose, module)
    for type_ in types:
        if not maker.fits(type_, _MAX_HEIGHT):
            raise InputError(
                f"cannot make an input of type {type_}: only tensors, tuples and finite data of them will do"
            )
    first = choose.below(_STRATA)
    turns = [choose.below(_STRATA) for _ in types]
    rows = []
    for index in range(first, first + count):
        maker.choose_sizes(types, index)
        rows.append(tuple([maker.root(each, index + turn) for each, turn in zip(types, turns, strict=True)]))
    return tuple(rows)


class _Maker:
    def __init__(self, choose: Choices, module: Module) -> None:
        self.choose = choose
        self.module = module
        self.known: dict[tuple[Type, int], bool] = {}
        self.sizes: dict[DimVar, Dim] = {}
        self.usual_size = 1

    def choose_sizes(self, types: Sequence[Type], stratum: int) -> None:
        self.usual_size = self.choose.one_of(_SIZES[stratum % _STRATA])
        names = dict.fromkeys(name for each in types for name in free_names(each) if isinstance(name, DimVar))
        self.sizes = {name: self.unknown_size() for name in names}
        if not names:
            return
        tensors = [inner for each in types for inner in walk_type(each) if isinstance(inner, TensorType)]
        dims = [dim for tensor in tensors for dim in tensor.shape if not isinstance(dim, int | AnyDim)]
        # A dimension such as `n - 4` rules small sizes out: raise whichever name helps most.
        for _ in range(10_000):
            if not _shortfall(dims, self.sizes):
                return
            raised = [{**self.sizes, name: self.sizes[name] + 1} for name in names]
            self.sizes = min(raised, key=lambda sizes: _shortfall(dims, sizes))
        raise InputError(f"found no sizes that keep all of {', '.join(map(str, dims))} from being negative")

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
        return draw_tensor(self.choose, tuple(shape), dtype)


def _size(dim: Dim, sizes: dict[DimVar, Dim]) -> int:
    size = substitute_dim(dim, sizes)
    assert isinstance(size, int), size
    return size


def _shortfall(dims: Sequence[Dim], sizes: dict[DimVar, Dim]) -> int:
    return sum(max(0, -_size(dim, sizes)) for dim in dims)
