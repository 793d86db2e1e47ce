"""Writes the innermost loop of an elementwise computation, for the driver in broadcast.ll."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ircheck.ir.dtypes import ITEM_BYTES
from ircheck.llvm.domain import NativeDomain
from ircheck.llvm.emit import Code
from ircheck.ops.domain import Scalar


class Operand(NamedTuple):
    """All that a kernel knows of a tensor. A loop asks only whether the rank is 0."""

    dtype: str
    rank: int


def plan(operands: Sequence[Operand], dtype: str) -> list[int]:
    """What the driver needs to know. The first word is for the loop's address."""
    sizes = [ITEM_BYTES[operand.dtype] if operand.rank else 0 for operand in operands]
    return [0, ITEM_BYTES[dtype], len(operands), *sizes]


def write_loop(code: Code, operands: Sequence[Operand], element: Callable[[list[Scalar]], Scalar]) -> str:
    """Gives the definition of a function that fills one row."""
    domain = NativeDomain(code)
    length = Scalar(domain, "int64", "%length")
    sources: list[Scalar | tuple[str, Scalar, str]] = []
    for which, (dtype, rank) in enumerate(operands):
        start = code.value(f"load {'ptr' if rank else 'i64'}, ptr {code.slot('%cursors', 2 * which)}")
        if rank:
            step = code.value(f"load i64, ptr {code.slot('%cursors', 2 * which + 1)}")
            sources.append((start, Scalar(domain, "int64", step), dtype))
        else:
            sources.append(domain.unbox(start, dtype))

    def fill_row(flat: bool) -> None:
        def fill(at: Scalar) -> None:
            values = [
                each
                if isinstance(each, Scalar)
                else domain.read(each[0], at if flat else at * each[1], each[2])
                for each in sources
            ]
            domain.write("%out", at, element(values))

        domain.repeat(length, fill)
        code.do("ret void")

    steps = [each[1] for each in sources if not isinstance(each, Scalar)]
    # A lone tensor is never stretched. With more, the vectorizer needs a loop in which none is.
    if len(steps) > 1 and code.level == 3:
        stretched = code.label()
        code.guard(domain.product(steps).eq(1).raw, stretched)
        fill_row(flat=True)
        code.start(stretched)
    fill_row(flat=len(steps) == 1)
    return code.finish("ptr noalias %out, i64 %length, ptr %cursors")
