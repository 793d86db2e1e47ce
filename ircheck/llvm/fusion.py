"""Finds the fused functions that can be one loop, and writes that loop."""

from dataclasses import dataclass

from ircheck.ir import Block, Constant, Expr, OpCall, TensorType, Var, type_of
from ircheck.llvm.elementwise import Operand, write_loop
from ircheck.llvm.emit import Code
from ircheck.ops import OPERATORS
from ircheck.ops.domain import Scalar


@dataclass(frozen=True, slots=True)
class FusedLoop:
    """`inputs` are the variables and constants that the loop reads, and `operands` describes them."""

    inputs: list[Expr]
    operands: list[Operand]
    dtype: str
    inexact: bool
    code: Code
    definition: str


class _Group:
    """Elementwise calls in the order in which they run, each with the nodes that give its operands."""

    def __init__(self) -> None:
        self.inputs: dict[Expr, Operand] = {}
        self.calls: dict[OpCall, list[Expr]] = {}
        self._bound: dict[Var, Expr] = {}

    def add(self, expr: Expr) -> Expr | None:
        """The input or call that gives `expr`, or None if that is not elementwise."""
        match expr:
            case Var() if expr in self._bound:
                return self._bound[expr]
            case Var() | Constant():
                type_ = type_of(expr)
                if not isinstance(type_, TensorType):
                    return None
                self.inputs[expr] = Operand(type_.dtype, len(type_.shape))
                return expr
            case OpCall() if OPERATORS[expr.op].scalar:
                args = [node for arg in expr.args if (node := self.add(arg)) is not None]
                if len(args) < len(expr.args):
                    return None
                self.calls[expr] = args
                return expr
            case Block():
                for binding in expr.bindings:
                    node = self.add(binding.value)
                    if node is None:
                        return None
                    self._bound[binding.var] = node
                return self.add(expr.result)
            case _:
                return None


def fuse(body: Expr, level: int) -> FusedLoop | None:
    """One loop for the body of a fused function, if that means the same unless the result is empty."""
    group = _Group()
    result = group.add(body)
    if not (isinstance(result, OpCall) and isinstance(result.type, TensorType) and result.type.shape):
        return None
    # What does not feed the result has its own shape, which the loop would not cover.
    used = {result, *[arg for args in group.calls.values() for arg in args]}
    if len(used) < len(group.inputs) + len(group.calls):
        return None

    def element(values: list[Scalar]) -> Scalar:
        known = dict(zip(group.inputs, values, strict=True))
        for call, args in group.calls.items():
            scalar = OPERATORS[call.op].scalar
            assert scalar
            known[call] = scalar([known[arg] for arg in args], call.attrs)
        return known[result]

    code, operands = Code(level), list(group.inputs.values())
    definition = write_loop(code, operands, element)
    # The loop meets traps element by element, not call by call. That cannot show while they are alike.
    if len(code.traps) > 1:
        return None
    inexact = any(OPERATORS[call.op].is_inexact(call.type) for call in group.calls)
    return FusedLoop(list(group.inputs), operands, result.type.dtype, inexact, code, definition)
