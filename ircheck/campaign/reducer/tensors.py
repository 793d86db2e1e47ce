"""Steps on shapes, dtypes, constants and inputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ircheck import ir
from ircheck.campaign.reducer.containers import types_in
from ircheck.campaign.reducer.convert import Conversion
from ircheck.campaign.reducer.program import PLAIN_DTYPES, Program, walk_values
from ircheck.campaign.reducer.signatures import without
from ircheck.campaign.reducer.values import resized
from ircheck.campaign.reducer.view import Edit, View
from ircheck.ir.dtypes import FLOATS

_SHAPE_ATTRIBUTES = ("shape", "newshape")
_MAX_ARGUMENT_DEPTH = 8
_TRIED_ELEMENTS = 8
Change = Callable[[ir.TensorType], ir.TensorType]


def shrink_tensor_types(view: View) -> Iterator[Edit]:
    """Each change applies to the whole program, so that shapes and dtypes that agreed still do."""
    tensors = [type_ for type_ in types_in(view) if isinstance(type_, ir.TensorType)]
    for change in _changes(view, tensors):
        if any(change(tensor) != tensor for tensor in tensors):
            yield partial(_Retype(change).apply, view.program)


def _changes(view: View, tensors: list[ir.TensorType]) -> Iterator[Change]:
    yield lambda tensor: ir.TensorType((), tensor.dtype)
    shapes = list(dict.fromkeys(tensor.shape for tensor in tensors))
    for shape in shapes:
        for smaller in dict.fromkeys([(), *[without(shape, axis) for axis in range(len(shape))]]):
            yield partial(_with_shape, shape, smaller)
    dims = list(dict.fromkeys(dim for shape in shapes for dim in shape))
    for dim in dims:
        yield partial(_with_dim, dim, ())
        if isinstance(dim, int):
            for size in dict.fromkeys([1, 2, dim // 2, dim - 1]):
                if 0 < size < dim:
                    yield partial(_with_dim, dim, (size,))
        elif isinstance(dim, ir.AnyDim):
            seen = [value for value in walk_values(view.program.args or ()) if isinstance(value, np.ndarray)]
            for size in dict.fromkeys([1, 2, *[size for tensor in seen for size in tensor.shape]]):
                yield partial(_with_dim, dim, (size,))
    for dtype in dict.fromkeys(tensor.dtype for tensor in tensors):
        if dtype not in PLAIN_DTYPES:
            yield partial(_with_dtype, dtype, "float32" if dtype in FLOATS else "int32")


def _with_shape(old: ir.Shape, new: ir.Shape, tensor: ir.TensorType) -> ir.TensorType:
    return ir.TensorType(new, tensor.dtype) if tensor.shape == old else tensor


def _with_dim(old: ir.Dim, new: ir.Shape, tensor: ir.TensorType) -> ir.TensorType:
    shape = [size for dim in tensor.shape for size in (new if dim == old else (dim,))]
    return ir.TensorType(tuple(shape), tensor.dtype)


def _with_dtype(old: str, new: str, tensor: ir.TensorType) -> ir.TensorType:
    return ir.TensorType(tensor.shape, new) if tensor.dtype == old else tensor


@dataclass
class _Retype(Conversion):
    change: Change

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return self.change(new) if isinstance(new, ir.TensorType) else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Constant):
            wanted = self.change(ir.TensorType(new.value.shape, ir.dtype_of(new.value)))
            shape = tuple([dim for dim in wanted.shape if isinstance(dim, int)])
            return ir.Constant(resized(new.value, shape, wanted.dtype))
        if isinstance(new, ir.OpCall):
            return replace(new, attrs=ir.Attrs({name: self._attribute(name, new) for name in new.attrs}))
        if isinstance(new, ir.Cast) and isinstance(old, ir.Cast) and not new.binds:
            return new.value if self.type(ir.type_of(old.value)) == new.type else new
        return new

    def _attribute(self, name: str, call: ir.OpCall) -> object:
        value = call.attrs[name]
        if name in _SHAPE_ATTRIBUTES and isinstance(value, tuple):
            return self.change(ir.TensorType(value, "bool")).shape
        return self.change(ir.TensorType((), value)).dtype if value in ir.DTYPES else value


def keep_one_element(view: View) -> Iterator[Edit]:
    """Shrinking a type keeps the first elements, and an elementwise bug may need another."""
    tensors = [each for each in _tensors(view) if each.size > 1]
    for shape in dict.fromkeys(each.shape for each in tensors):
        alike = [each for each in tensors if each.shape == shape]
        # The other steps have zeroed most of what does not matter.
        weights = np.sum([each.ravel() != 0 for each in alike], axis=0)
        for at in np.argsort(-weights, kind="stable")[:_TRIED_ELEMENTS]:
            yield partial(_as_scalars, view, alike, int(at))


def _as_scalars(view: View, alike: list[ir.Array], at: int) -> Program:
    filled = {id(each): np.full_like(each, each.flat[at]) for each in alike}
    return _Retype(partial(_with_shape, alike[0].shape, ())).apply(_with_tensors(view, filled))


def _tensors(view: View) -> list[ir.Array]:
    constants = [site.expr.value for site in view.sites if isinstance(site.expr, ir.Constant)]
    return [each for each in (*constants, *(view.program.args or ())) if isinstance(each, np.ndarray)]


def shrink_repeated_tensors(view: View) -> Iterator[Edit]:
    """Equal constants and arguments change together, since the failure may need them to stay equal."""
    groups: dict[object, list[ir.Array]] = {}
    for value in _tensors(view):
        groups.setdefault((value.dtype, value.shape, value.tobytes()), []).append(value)
    for group in groups.values():
        for simpler in _simpler_tensors(group[0]) if len(group) > 1 else ():
            yield partial(_with_tensors, view, {id(each): simpler for each in group})


def _with_tensors(view: View, changes: dict[int, ir.Array]) -> Program:
    def changed(expr: ir.Expr) -> ir.Expr:
        return ir.Constant(changes.get(id(expr.value), expr.value)) if isinstance(expr, ir.Constant) else expr

    args = view.program.args
    return Program(ir.rewrite(view.module, changed), args and tuple([changes.get(id(a), a) for a in args]))


def shrink_constants(view: View) -> Iterator[Edit]:
    for site in view.sites:
        if isinstance(site.expr, ir.Constant):
            for tensor in _simpler_tensors(site.expr.value):
                yield partial(view.replaced, site, ir.Constant(tensor))


def shrink_arguments(view: View) -> Iterator[Edit]:
    for args in _simpler_parts(view.program.args or (), _MAX_ARGUMENT_DEPTH):
        yield partial(Program, view.module, args)


def _simpler_parts(values: tuple[ir.Value, ...], depth: int) -> Iterator[tuple[ir.Value, ...]]:
    for index, value in enumerate(values if depth else ()):
        for simpler in _simpler_values(value, depth - 1):
            yield (*values[:index], simpler, *values[index + 1 :])


def _simpler_values(value: ir.Value, depth: int) -> Iterator[ir.Value]:
    """They need not fit: repair puts the simplest value of the right type in place of one that does not."""
    if isinstance(value, np.ndarray):
        yield from _simpler_tensors(value)
    elif isinstance(value, tuple):
        yield from _simpler_parts(value, depth)
    elif isinstance(value, ir.Data):
        yield ()
        yield from (field for field in value.fields if isinstance(field, ir.Data))
        yield from (ir.Data(value.constructor, fields) for fields in _simpler_parts(value.fields, depth))


def _simpler_tensors(tensor: ir.Array) -> Iterator[ir.Array]:
    yield np.zeros_like(tensor)
    yield np.ones_like(tensor)
    for axis, length in enumerate(tensor.shape):
        if length > 1:
            yield from (half.copy() for half in np.array_split(tensor, 2, axis))
    counting = np.arange(tensor.size).reshape(tensor.shape) % 8 + 2
    yield from (np.asarray(numbers).astype(tensor.dtype) for numbers in (counting, -counting))
    length = tensor.size // 2
    while length >= max(tensor.size // 8, 1):
        for start in range(0, tensor.size, length):
            holed = tensor.copy()
            holed.flat[start : start + length] = 0
            yield holed
        length //= 2
