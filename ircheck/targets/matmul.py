"""NumPy's `matmul` takes vectors and operands of two ranks; ours take neither.

`spell_matmul` says such a product with our operators, and `read_matmul` knows it again for an exporter.
"""

from collections.abc import Callable

from ircheck.ir import nodes as n
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors

_PRODUCTS = {2: "nn.matmul", 3: "nn.batch_matmul"}
MAX_MATMUL_RANK = max(_PRODUCTS)


def rank_of(tensor: n.Expr) -> int:
    return len(exposed_tensors(type_of(tensor))[0].shape)


def spell_matmul(call: Callable[..., n.Expr], x: n.Expr, y: n.Expr, out_dtype: str | None) -> n.Expr:
    """NumPy's product. `call` builds an operator call, as `ircheck.ops.call` does."""
    rank = max(rank_of(x), rank_of(y), 2)
    added = [rank - 2 + side for side, operand in enumerate((x, y)) if rank_of(operand) == 1]
    matrices = [call("expand_dims", v, axis=side) if rank_of(v) == 1 else v for side, v in enumerate((x, y))]
    operands = [call("expand_dims", each, axis=0) if rank_of(each) < rank else each for each in matrices]
    product = call(_PRODUCTS[rank], *operands, out_dtype=out_dtype)
    return call("squeeze", product, axis=added) if added else product


def read_matmul(call: n.OpCall) -> tuple[n.Expr, n.Expr, str | None] | None:
    """The operands and `out_dtype` of a product that needed more than one call to spell."""
    product, added = (call.args[0], call.attrs["axis"]) if call.op == "squeeze" else (call, ())
    if not isinstance(product, n.OpCall) or product.op not in _PRODUCTS.values():
        return None
    rank, attrs = rank_of(product), product.attrs
    if attrs["transpose_a"] or attrs["transpose_b"] or not {rank - 2, rank - 1}.issuperset(added or ()):
        return None
    operands = list(product.args)
    for side in (0, 1):
        if rank_of(operands[1 - side]) == 3 == rank and (matrix := _before_expanding(operands[side], 0)):
            operands[side] = matrix
        if rank - 2 + side in (added or ()):
            vector = _before_expanding(operands[side], side)
            if vector is None or rank_of(vector) != 1:
                return None
            operands[side] = vector
    x, y = operands
    whole = rank_of(x) == rank_of(y) == rank or (product is not call and not added)
    return None if whole else (x, y, attrs["out_dtype"])


def _before_expanding(expr: n.Expr, axis: int) -> n.Expr | None:
    if not isinstance(expr, n.OpCall) or expr.op != "expand_dims":
        return None
    return expr.args[0] if (expr.attrs["axis"], expr.attrs["num_newaxis"]) == (axis, 1) else None
