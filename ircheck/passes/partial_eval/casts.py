"""Casts and named dimensions. A value keeps the type that the source gave it, and stays static under it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ircheck.inference.casts import hidden_names
from ircheck.ir import (
    AnyDim,
    Cast,
    DataType,
    DimVar,
    Projection,
    TensorType,
    TupleType,
    Type,
    dtype_of,
)
from ircheck.ir.dims import substitute_dim
from ircheck.ir.types import exposed_tensors, match_dims, substitute
from ircheck.passes.partial_eval.let_list import LetList
from ircheck.passes.partial_eval.values import Application, Compound, Partial


class Casts:
    def __init__(self, lets: LetList) -> None:
        self._lets = lets
        # The residual program's names whose size is known. Types never use this: it would sharpen them.
        self._sizes: dict[DimVar, int] = {}

    def cast(self, value: Partial, wanted: Type) -> Partial:
        if value.type == wanted:
            return value
        lets, static = self._lets, value.static
        if isinstance(static, Compound) and isinstance(wanted, TupleType):
            pairs = zip(self.fields(value), wanted.fields, strict=True)
            return lets.tuple_of([self.cast(field, type_) for field, type_ in pairs])
        if not self._surely_fits(_sharpest_type(value), wanted):
            return lets.emit(Cast(lets.use(value), wanted), wanted, value.harmless)
        if isinstance(static, np.ndarray):
            return lets.tensor(static, wanted)
        widened = lets.defer(lambda: Cast(lets.use(value), wanted), wanted, static, value.harmless)
        widened.born = value.born
        return widened

    def match_cast(self, value: Partial, wanted: Type, binds: tuple[DimVar, ...]) -> Partial:
        sizes = match_dims(binds, [wanted], [_sharpest_type(value)])
        self._sizes.update({name: size for name, size in sizes.items() if isinstance(size, int)})
        checked = self._lets.emit(Cast(self._lets.use(value), wanted, binds), wanted, value.harmless)
        return self._with_static_parts(checked, value)

    def fields(self, value: Partial) -> Sequence[Partial]:
        """Of any tuple, or of a data value whose constructor is known."""
        static, type_ = value.static, value.type
        if not isinstance(static, Compound):
            assert isinstance(type_, TupleType)
            return [self.project(value, index) for index in range(len(type_.fields))]
        if static.type is type_ or static.constructor is None:
            return static.fields
        assert isinstance(type_, DataType)
        pairs = zip(static.fields, static.constructor.field_types(type_.args), strict=True)
        return [self.cast(field, wanted) for field, wanted in pairs]

    def project(self, value: Partial, index: int) -> Partial:
        if isinstance(value.static, Compound):
            return value.static.fields[index]
        assert isinstance(value.type, TupleType)
        lets, type_ = self._lets, value.type.fields[index]
        harmless = value.harmless or isinstance(type_, TensorType)
        return lets.defer(lambda: Projection(lets.use(value), index), type_, None, harmless)

    def bind_dimensions(self, call: Application, names: dict[object, object]) -> Application:
        """Does what entering the function does: adds its dimensions to `names`, and checks the arguments."""
        function = call.closure.function
        if (renaming := _renaming(call)) is not None:
            names.update(renaming.items())
            return call
        fresh = tuple([DimVar(name.name) for name in function.dim_params])
        names.update(zip(function.dim_params, fresh, strict=True))
        wanted = [substitute(param.type, names) for param in function.params]
        places = [index for index, arg in enumerate(call.args) if arg.type != wanted[index]]
        given = self._lets.tuple_of([call.args[index] for index in places])
        checked = self.match_cast(given, TupleType(tuple([wanted[index] for index in places])), fresh)
        bound = dict(zip(places, self.fields(checked), strict=True))
        return replace(call, args=[bound.get(index, arg) for index, arg in enumerate(call.args)])

    def _with_static_parts(self, checked: Partial, original: Partial) -> Partial:
        if isinstance(original.static, Compound) and isinstance(checked.type, TupleType):
            pairs = zip(self.fields(checked), original.static.fields, strict=True)
            return self._lets.tuple_of([self._with_static_parts(*pair) for pair in pairs])
        if original.static is not None and self._surely_fits(_sharpest_type(original), checked.type):
            return self.cast(original, checked.type)
        return checked

    def _surely_fits(self, actual: Type, wanted: Type) -> bool:
        return all(
            isinstance(dim, AnyDim) or size == dim or size == substitute_dim(dim, self._sizes)
            for have, want in zip(exposed_tensors(actual), exposed_tensors(wanted), strict=True)
            for size, dim in zip(have.shape, want.shape, strict=True)
        )


def can_bind_dimensions(call: Application) -> bool:
    """Whether casts can stand for the call: none may change a size inside data, a function or a reference."""
    function = call.closure.function
    if not function.dim_params or _renaming(call) is not None:
        return True
    hidden = hidden_names(TupleType((*function.type.params, function.result_type)))
    return not any(name in hidden for name in function.dim_params)


def _renaming(call: Application) -> dict[DimVar, DimVar] | None:
    """Where the arguments give each dimension a name of its own, the body's types need no cast."""
    function = call.closure.function
    patterns = [param.type for param in function.params]
    sizes = match_dims(function.dim_params, patterns, [arg.type for arg in call.args])
    renaming = {name: size for name, size in sizes.items() if isinstance(size, DimVar)}
    distinct = set(renaming.values()).difference(call.closure.names.values())
    return renaming if len(distinct) == len(sizes) else None


def _sharpest_type(value: Partial) -> Type:
    static = value.static
    if isinstance(static, np.ndarray):
        return TensorType(static.shape, dtype_of(static))
    if isinstance(static, Compound) and static.constructor is None:
        return TupleType(tuple([_sharpest_type(field) for field in static.fields]))
    return value.type
