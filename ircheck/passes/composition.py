"""Composition of two functions, and a pass that puts it to the test."""

from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_function
from ircheck.ir.dims import ANY
from ircheck.ir.errors import InputError
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import free_vars
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import (
    FuncType,
    TensorType,
    TupleType,
    Type,
    TypeVar,
    inner_types,
    instantiate,
    match_dims,
    same_type,
)
from ircheck.passes.closing import Closed, captures_of, free_type_names, witnesses
from ircheck.passes.editing import bind, is_pure_callee, settled, splice
from ircheck.passes.inline import expand_call, is_hidden


@tree_work()
def compose(first: n.Function, second: n.Function) -> n.Function:
    """The function that gives `second(first(...))`. It shares no binder with either.

    Unless `second` has one parameter, `first` must give a tuple with a field for each. The result is pure
    if both are, and has no attributes. Raises InputError if the types do not fit.
    """
    header = fresh_function(first)
    bindings: list[n.Binding] = []
    made = n.Call(fresh_function(first), header.params, header.type_params) if first.opaque else header.body
    between = bind(bindings, splice(bindings, made, n.Flow.PLAIN), "between")
    call = _apply(second, _spread(between, len(second.params)))
    body = n.block(bindings, expand_call(call, second) or replace(call, callee=fresh_function(second)))
    pure = first.pure and second.pure
    return n.Function(header.params, body, type_of(call), header.type_params, header.dim_params, pure)


def _spread(value: n.Var, count: int) -> list[n.Expr]:
    if count == 1:
        return [value]
    if not (isinstance(value.type, TupleType) and len(value.type.fields) == count):
        raise InputError(
            f"cannot compose: the second function takes {count} arguments, but the first gives {value.type}"
        )
    return [n.Projection(value, index) for index in range(count)]


def _apply(function: n.Function, args: list[n.Expr]) -> n.Call:
    signature, given = function.type, [type_of(arg) for arg in args]
    found: dict[TypeVar, Type] = {}
    _match_types(TupleType(signature.params), TupleType(tuple(given)), found)
    for name in signature.type_params:
        if name not in found:
            raise InputError(f"cannot compose: the first function's result does not settle the type {name}")
    for dim, size in match_dims(signature.dim_params, signature.params, given).items():
        if size == ANY and is_hidden(dim, function):
            raise InputError(f"cannot compose: the second function needs a known size for {dim}, but gets ?")
    type_args = tuple([found[name] for name in signature.type_params])
    wanted = instantiate(signature, type_args, given).params
    for param, have, want in zip(function.params, given, wanted, strict=True):
        if not _castable(have, want):
            raise InputError(
                f"cannot compose: the second function takes {want} for %{param.name}, "
                f"but the first gives {have}"
            )
    return n.Call(function, tuple([cast_to(*pair) for pair in zip(args, wanted, strict=True)]), type_args)


def _match_types(pattern: Type, actual: Type, found: dict[TypeVar, Type]) -> None:
    if isinstance(pattern, TypeVar):
        found.setdefault(pattern, actual)
    for inner, given in zip(inner_types(pattern), inner_types(actual), strict=False):
        _match_types(inner, given, found)


def _castable(have: Type, want: Type) -> bool:
    """Whether they are one type, but for `?` in the tensors that a run can look at."""
    if isinstance(have, TupleType) and isinstance(want, TupleType):
        return len(have.fields) == len(want.fields) and all(map(_castable, have.fields, want.fields))
    if isinstance(have, TensorType) and isinstance(want, TensorType):
        fits = all(a == b or ANY in (a, b) for a, b in zip(have.shape, want.shape, strict=False))
        return fits and (have.dtype, len(have.shape)) == (want.dtype, len(want.shape))
    return same_type(have, want)


@tree_work()
def recompose(module: n.Module) -> n.Module:
    """Cuts the block of each global into two functions, and composes them again."""
    functions = {name: _recompose(each, module) for name, each in module.functions.items()}
    return module if functions == module.functions else settled(module, replace(module, functions=functions))


def _recompose(function: n.Function, module: n.Module) -> n.Function:
    body = function.body
    if function.opaque or function.type_params or not isinstance(body, n.Block):
        return function
    head = body.bindings[: len(body.bindings) - len(body.bindings) // 3]
    cut = next((at for at, binding in enumerate(head) if _stays_with_its_uses(binding, module)), len(head))
    if cut == 0:
        return function
    rest = n.Function((), n.block(body.bindings[cut:], body.result), function.result_type, pure=function.pure)
    captures = captures_of(
        free_vars(rest), free_type_names(rest), witnesses(function.dim_params, function.params)
    )
    assert captures is not None, "generic bindings stay with their uses"
    passed = captures.variables[0] if len(captures.variables) == 1 else n.Tuple(captures.variables)
    first = replace(function, body=n.block(head[:cut], passed), result_type=type_of(passed))
    composed = compose(first, Closed(rest, captures).with_body(rest.body))
    return replace(composed, private=function.private, attrs=function.attrs)


def _stays_with_its_uses(binding: n.Binding, module: n.Module) -> bool:
    """A function cannot return a generic value, a claim of purity, or the names that a match_cast binds."""
    if isinstance(binding.value, n.Cast):
        return bool(binding.value.binds)
    generic = isinstance(binding.var.type, FuncType) and binding.var.type.generic
    return generic or is_pure_callee(binding.value, module, ())
