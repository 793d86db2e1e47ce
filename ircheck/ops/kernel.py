"""Runs an operator in a scalar domain: first its shape function, then its `compute`."""

from collections.abc import Mapping, Sequence

from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY, Dim, DimCall, DimVar, terms_of
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ops.declaration import Operator
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.shapes import Condition, ShapeChecks


def run_kernel(
    domain: Domain, operator: Operator, operands: Sequence[Tensor], attrs: Attrs
) -> Tensor | tuple[Tensor, ...]:
    """Relies on the operands' ranks and dtypes alone, so one kernel serves every size."""
    return operator.compute(domain, operands, attrs, result_shape(domain, operator, operands, attrs))


def result_shape(domain: Domain, operator: Operator, operands: Sequence[Tensor], attrs: Attrs) -> Index:
    """Checks the operands' sizes. Gives the first result's shape, or () if that depends on data."""
    sizes: dict[DimVar, Scalar] = {}
    types = []
    for operand in operands:
        names = tuple(DimVar("size") for _ in operand.shape)
        sizes.update(zip(names, operand.shape, strict=True))
        types.append(TensorType(names, operand.dtype))
    checks = ShapeChecks()
    shape = exposed_tensors(operator.rule(checks, types, attrs))[0].shape
    for condition in checks.conditions:
        domain.require(_holds(domain, condition, sizes), "shape-mismatch")
    return () if ANY in shape else tuple(evaluate_dim(domain, dim, sizes) for dim in shape)


def evaluate_dim(domain: Domain, dim: Dim, sizes: Mapping[DimVar, Scalar]) -> Scalar:
    if isinstance(dim, int):
        return domain.index(dim)
    if isinstance(dim, DimVar):
        return sizes[dim]
    if isinstance(dim, DimCall):
        return _apply(dim, evaluate_dim(domain, dim.left, sizes), evaluate_dim(domain, dim.right, sizes))
    terms = []
    for factors, scale in terms_of(dim):
        parts = [evaluate_dim(domain, factor, sizes) for factor in factors]
        terms.append(domain.product(parts if scale == 1 else [*parts, domain.index(scale)]))
    return sum(terms[1:], terms[0])


def _apply(call: DimCall, left: Scalar, right: Scalar) -> Scalar:
    if call.function == "broadcast":
        return left.eq(1).select(right, left)
    if call.function != "floordiv":
        return left.combine(call.function, right)
    divisor = right.ne(0).select(right, 1)
    rounded_up = (left % divisor).ne(0) & ((left ^ divisor) < 0)
    return right.ne(0).select(left / divisor - rounded_up.to("int64"), 0)


def _holds(domain: Domain, condition: Condition, sizes: Mapping[DimVar, Scalar]) -> Scalar:
    left = evaluate_dim(domain, condition.left, sizes)
    right = evaluate_dim(domain, condition.right, sizes)
    if condition.relation == "at_least":
        return left >= right
    if condition.relation == "equal":
        return left.eq(right)
    return left.eq(right) | left.eq(1) | right.eq(1)
