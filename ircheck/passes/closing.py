"""Turns what a function literal captures into parameters: variables, type variables and dimensions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_copy, fresh_function
from ircheck.ir.dims import DimVar
from ircheck.ir.traverse import walk, written_types
from ircheck.ir.types import FuncType, TypeVar, exposed_tensors, free_names


@dataclass(frozen=True, slots=True, eq=False)
class Captures:
    variables: tuple[n.Var, ...]
    type_vars: tuple[TypeVar, ...]
    dims: tuple[DimVar, ...]


def witnesses(dims: Sequence[DimVar], variables: Sequence[n.Var]) -> dict[DimVar, n.Var]:
    """For each dimension, the variable whose shape gives its size."""
    found: dict[DimVar, n.Var] = {}
    for var in variables if dims else ():
        for tensor in exposed_tensors(var.type):
            for dim in tensor.shape:
                if isinstance(dim, DimVar) and dim in dims:
                    found.setdefault(dim, var)
    return found


def free_type_names(function: n.Function) -> list[TypeVar | DimVar]:
    used: dict[TypeVar | DimVar, None] = {}
    bound: set[TypeVar | DimVar] = set()
    for node in walk(function):
        for type_ in written_types(node):
            used.update(dict.fromkeys(free_names(type_)))
        if isinstance(node, n.Function):
            bound.update(node.type_params, node.dim_params)
        elif isinstance(node, n.Cast):
            bound.update(node.binds)
    return [name for name in used if name not in bound]


def captures_of(
    variables: Iterable[n.Var], names: Iterable[TypeVar | DimVar], witness: Mapping[DimVar, n.Var]
) -> Captures | None:
    """Adds a witness for each dimension, since only a tensor can pass one to a function.

    It is None if a variable is generic, which no parameter can be.
    """
    captured = dict.fromkeys(variables)
    if any(isinstance(var.type, FuncType) and var.type.generic for var in captured):
        return None
    pending = [*names, *[name for var in captured for name in free_names(var.type)]]
    found: dict[TypeVar | DimVar, None] = {}
    for name in pending:
        if name not in found:
            found[name] = None
            if isinstance(name, DimVar):
                captured[witness[name]] = None
                pending += free_names(witness[name].type)
    type_vars = tuple([name for name in found if isinstance(name, TypeVar)])
    return Captures(tuple(captured), type_vars, tuple([name for name in found if isinstance(name, DimVar)]))


class Closed:
    """A function that takes its captures first. Its type is known before its body, which may call it."""

    def __init__(self, function: n.Function, captures: Captures) -> None:
        self._open = n.Function(
            (*captures.variables, *function.params),
            n.Tuple(()),
            function.result_type,
            (*captures.type_vars, *function.type_params),
            (*captures.dims, *function.dim_params),
            function.pure,
        )
        self._header = fresh_function(self._open)
        self.type = self._header.type

    def with_body(self, body: n.Expr) -> n.Function:
        old, new = self._open, self._header
        values = dict(zip(old.params, new.params, strict=True))
        names = zip((*old.type_params, *old.dim_params), (*new.type_params, *new.dim_params), strict=True)
        return replace(new, body=fresh_copy(body, values, dict(names)))
