"""Constant folding."""

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import Array, array
from ircheck.ir.runs import BudgetExhausted, Trap
from ircheck.ir.stack import tree_work
from ircheck.ir.typeof import cast_to
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS
from ircheck.ops.declaration import tensors_of
from ircheck.ops.evaluate import evaluate
from ircheck.passes.editing import descend, map_bodies, with_bindings, with_children, with_value

_READS_ONLY_SHAPE = ("shape_of", "ndarray_size")
_WORD_BYTES = 8

Known = Array | tuple["Known", ...]


@tree_work()
def fold_constants(module: n.Module, *, max_bytes: int = 4096, max_total_bytes: int = 1 << 20) -> n.Module:
    """Runs operator calls on constants, and takes the branch that a constant condition picks.

    A call stays if it would trap, or make more than `max_bytes`, or take the module's new tensors past
    `max_total_bytes`. Scalars are no larger than the calls that they replace, so they are not counted.
    """
    with np.errstate(all="ignore"):
        return map_bodies(module, _Folder(max_bytes, max_total_bytes).visit)


class _Folder:
    def __init__(self, max_bytes: int, max_total_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.room = max_total_bytes
        self.values: dict[n.Var, Known] = {}

    def visit(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var() | n.Constant():
                return expr
            case n.Block():
                bindings = []
                for binding in expr.bindings:
                    value = self.visit(binding.value)
                    if (known := self.known(value)) is not None:
                        self.values[binding.var] = known
                    bindings.append(with_value(binding, value))
                return with_bindings(expr, bindings, self.visit(expr.result))
            case n.If():
                condition = self.visit(expr.condition)
                if (known := self.known(condition)) is not None:
                    return self.visit(expr.then if known else expr.otherwise)
                return with_children(expr, condition, self.visit(expr.then), self.visit(expr.otherwise))
        expr = descend(expr, self.visit)
        return self.call(expr) if isinstance(expr, n.OpCall) else expr

    def known(self, expr: n.Expr) -> Known | None:
        """The value of `expr`, if it has one for sure and running it does nothing else."""
        match expr:
            case n.Var():
                return self.values.get(expr)
            case n.Constant():
                return expr.value
            case n.Tuple():
                fields = [known for field in expr.fields if (known := self.known(field)) is not None]
                return tuple(fields) if len(fields) == len(expr.fields) else None
            case n.Projection() if isinstance(whole := self.known(expr.value), tuple):
                return whole[expr.index]
            case n.Cast(type=TensorType(shape)) if isinstance(tensor := self.known(expr.value), np.ndarray):
                fits = all(dim in (size, ANY) for dim, size in zip(shape, tensor.shape, strict=True))
                return tensor if fits else None
        return None

    def call(self, call: n.OpCall) -> n.Expr:
        operator = OPERATORS[call.op]
        if operator.transparent:
            return call
        operands: list[Array] = []
        for arg in call.args:
            known = _stand_in(arg) if call.op in _READS_ONLY_SHAPE else None
            if known is None and (known := self.known(arg)) is None:
                return call
            parts = known if isinstance(known, tuple) else (known,)
            operands += [part for part in parts if not isinstance(part, tuple)]
        try:
            result = evaluate(
                operator, operands, call.attrs, min(self.max_bytes, max(self.room, _WORD_BYTES))
            )
        except (Trap, BudgetExhausted):
            return call
        tensors = tensors_of(result)
        self.room -= sum(tensor.nbytes for tensor in tensors if tensor.ndim)
        constants = tuple([n.Constant(tensor) for tensor in tensors])
        return cast_to(n.Tuple(constants) if isinstance(result, tuple) else constants[0], call.type)


def _stand_in(expr: n.Expr) -> Known | None:
    """A tensor of a variable's static shape, which takes no memory."""
    if not (isinstance(expr, n.Var) and isinstance(expr.type, TensorType)):
        return None
    sizes = [dim for dim in expr.type.shape if isinstance(dim, int)]
    if len(sizes) < len(expr.type.shape):
        return None
    try:
        return np.broadcast_to(array(0, expr.type.dtype), sizes)
    except ValueError:  # More elements than NumPy can count.
        return None
