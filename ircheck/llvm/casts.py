"""Writes the run-time side of shapes: casts, entry checks and the binding of named dimensions."""

from collections.abc import Iterator, Sequence

from ircheck.ir import AnyDim, Dim, DimVar, TensorType, TupleType, Type
from ircheck.ir.dims import dim_vars
from ircheck.ir.types import exposed_tensors
from ircheck.llvm.closures import Scope
from ircheck.llvm.domain import NativeDomain
from ircheck.ops.domain import Scalar
from ircheck.ops.kernel import evaluate_dim


def check_shapes(
    domain: NativeDomain,
    scope: Scope,
    values: Sequence[tuple[str, Type, Type | None]],
    binds: Sequence[DimVar],
) -> None:
    """Each value is a word, the type that it must have, and the type that it is known to have, if any."""
    unbound = set(binds)
    checks = []
    for value in values:
        for word, axis, dim in _open_sizes(domain, *value):
            if isinstance(dim, DimVar) and dim in unbound:
                unbound.remove(dim)
                scope.bind(dim, domain.size_of(word, axis).raw)
            else:
                checks.append((word, axis, dim))
    for word, axis, dim in checks:
        sizes = {name: Scalar(domain, "int64", scope.word(name)) for name in dim_vars(dim)}
        domain.code.perform("expect_size", word, axis, evaluate_dim(domain, dim, sizes).raw)


def check_named_sizes(
    domain: NativeDomain, scope: Scope, words: Sequence[str], types: Sequence[Type]
) -> None:
    """For values that may come from Python, which checks all but the sizes that have names."""
    named = [
        (word, type_, None)
        for word, type_ in zip(words, types, strict=True)
        if any(not isinstance(dim, int | AnyDim) for each in exposed_tensors(type_) for dim in each.shape)
    ]
    check_shapes(domain, scope, named, ())


def _open_sizes(
    domain: NativeDomain, word: str, wanted: Type, known: Type | None
) -> Iterator[tuple[str, int, Dim]]:
    """The tensor, axis and wanted size of each dimension that the types do not settle."""
    if isinstance(wanted, TensorType):
        for axis, dim in enumerate(wanted.shape):
            if not (isinstance(dim, AnyDim) or (isinstance(known, TensorType) and known.shape[axis] == dim)):
                yield word, axis, dim
    elif isinstance(wanted, TupleType):
        for index, field in enumerate(wanted.fields):
            known_field = known.fields[index] if isinstance(known, TupleType) else None
            yield from _open_sizes(domain, domain.code.field(word, index), field, known_field)
