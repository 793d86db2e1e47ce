"""Named dimensions, whose sizes differ from path to path, and the checks that use them."""

from collections.abc import Mapping, Sequence
from typing import Any

from ircheck.ir.dims import AnyDim, Dim, DimVar, dim_vars, substitute_dim
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.oracles.symbolic.guards import Guards
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import Cases, Scope, Symbolic, cases_of


def combinations(
    choices: Sequence[Cases], within: Term, guards: Guards
) -> list[tuple[Term, tuple[Any, ...]]]:
    """One case of each choice, in all the ways that are possible `within` a guard."""
    found: list[tuple[Term, tuple[Any, ...]]] = [(guards.true, ())]
    for cases in choices:
        guards.terms.work.spend(len(found) * len(cases) // 4)
        found = [
            (whole, (*chosen, case))
            for guard, chosen in found
            for inner, case in cases
            if guards.both(within, whole := guards.both(guard, inner)) is not guards.false
        ]
    return found


def sizes_of(dim: Dim, named: Mapping[Any, Cases], guards: Guards) -> dict[Any, Term]:
    """Each size that a dimension can have, with its guard."""
    names = list(dict.fromkeys(dim_vars(dim)))
    sizes: dict[Any, Term] = {}
    for guard, chosen in combinations([named[name] for name in names], guards.true, guards):
        size = substitute_dim(dim, dict(zip(names, chosen, strict=True)))
        sizes[size] = guards.either(sizes.get(size, guards.false), guard)
    return sizes


def shapes_fit(value: Symbolic, type_: Type, binds: Sequence[DimVar], scope: Scope, guards: Guards) -> Term:
    """Gives each name in `binds` its sizes. The guard says that every tensor has its type's shape."""
    axes = _axes(value, type_, guards)
    for actual, dim in reversed(axes):
        if isinstance(dim, DimVar) and dim in binds:
            scope[dim] = [(guard, size) for size, guard in actual.items()]
    fits = guards.true
    for actual, dim in axes:
        wanted = sizes_of(dim, scope, guards)
        equal = [guards.both(guard, wanted[size]) for size, guard in actual.items() if size in wanted]
        fits = guards.both(fits, guards.any_of(equal))
    return fits


def _axes(value: Symbolic, type_: Type, guards: Guards) -> list[tuple[dict[int, Term], Dim]]:
    if isinstance(type_, TupleType):
        assert isinstance(value, tuple)
        return [axis for pair in zip(value, type_.fields, strict=True) for axis in _axes(*pair, guards)]
    axes: list[tuple[dict[int, Term], Dim]] = []
    for axis, dim in enumerate(type_.shape if isinstance(type_, TensorType) else ()):
        if not isinstance(dim, AnyDim):
            sizes: dict[int, Term] = {}
            for guard, tensor in cases_of(value, guards):
                sizes[tensor.shape[axis]] = guards.either(sizes.get(tensor.shape[axis], guards.false), guard)
            axes.append((sizes, dim))
    return axes
