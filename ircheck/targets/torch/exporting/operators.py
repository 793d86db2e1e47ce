"""Constants and operator calls, on tensors or on Python's own numbers."""

import functools
import math
from collections.abc import Callable

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import Array, dtype_of
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type, exposed_tensors
from ircheck.ops import OPERATORS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.scripts import elements_code, tuple_code
from ircheck.targets.kit.spelling import constant_in, on_floats, tensor_of
from ircheck.targets.torch.dialect import TORCH_DTYPES
from ircheck.targets.torch.exporting.writer import Writer
from ircheck.targets.torch.spellings import SPELLINGS
from ircheck.targets.torch.spellings.arithmetic import INFIX
from ircheck.targets.torch.spellings.code import is_static, number_code

# Dynamo is slow to trace a long list.
_LONGEST_INLINE = 12
_LARGEST_IN_RANGE = 1 << 16
# Python's integers would not drop the bits that are shifted out.
_ON_NUMBERS = {name: f"({{0}} {sign} {{1}})" for name, sign in INFIX.items() if sign != "<<"} | {
    "negative": "(-{0})",
    "abs": "abs({0})",
    "logical_not": "(not {0})",
}
_ON_INTEGERS = {
    "floor_divide": "({0} // {1})",
    "floor_mod": "({0} % {1})",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
    "bitwise_not": "(~{0})",
    # A float holds the quotient of two int32 closely enough.
    "divide": "int({0} / {1})",
    "mod": "int(math.fmod({0}, {1}))",
}
_ON_TRUTHS = {"logical_and": "min({0}, {1})", "logical_or": "max({0}, {1})"}
# With a Python number first, these call the tensor's reflected method.
_REFLECTED = {name: f"({{0}} {sign} {{1}})" for name, sign in INFIX.items()}
_REFLECTED_ON_INTEGERS = {name: _ON_INTEGERS[name] for name in ("floor_divide", "floor_mod")}
# Their second operand may be a Python number.
_TAKE_NUMBERS = {*INFIX, "divide", "floor_divide", "floor_mod", "mod"}
# These turn a tensor's elements into sizes.
_READ_ELEMENTS = ("arange", "dyn.reshape", "dyn.tile", "dyn.zeros", "argwhere", "unique")


def is_number(type_: Type, numbers: tuple[str, ...]) -> bool:
    return isinstance(type_, TensorType) and not type_.shape and type_.dtype in numbers


def tensor_code(value: Array) -> str:
    _require_dtype(dtype_of(value))
    made = f"tensor({elements_code(value).replace('np.', 'torch.')}" if value.size else f"zeros({value.shape}"
    return f"torch.{made}, dtype=torch.{dtype_of(value)})"


def _as_range(value: Array) -> range | None:
    if value.ndim != 1 or value.size < 2 or dtype_of(value) not in ("int32", "int64"):
        return None
    first, second, *_ = numbers = value.tolist()
    steps = range(first, numbers[-1] + (1 if second > first else -1), second - first or 1)
    return steps if max(map(abs, numbers)) < _LARGEST_IN_RANGE and list(steps) == numbers else None


def _require_dtype(dtype: str) -> None:
    if dtype not in TORCH_DTYPES:
        raise Unsupported(f"PyTorch has almost no operators on {dtype}")


class Operators:
    """`expression` writes any expression, and gives its code."""

    def __init__(self, writer: Writer, expression: Callable[[n.Expr], str]) -> None:
        self._writer = writer
        self._expression = expression
        self._numbers = writer.style.numbers

    def constant(self, constant: n.Constant) -> str:
        if is_number(type_of(constant), self._numbers):
            return number_code(constant.value.item())
        value = constant.value
        is_uniform = value.size and value.tobytes() == value.flat[0].tobytes() * value.size
        if is_uniform and self._writer.style.sometimes("full", 2):
            _require_dtype(dtype_of(value))
            return f"torch.full({value.shape}, {number_code(value.item(0))}, dtype=torch.{dtype_of(value)})"
        if (steps := _as_range(value)) and not self._writer.style.sometimes("no arange", 4):
            return f"torch.arange({steps.start}, {steps.stop}, {steps.step}, dtype=torch.{dtype_of(value)})"
        if constant.value.size <= _LONGEST_INLINE and not self._writer.style.sometimes("globals", 4):
            return tensor_code(constant.value)
        name = self._writer.name("C")
        self._writer.preamble.append(f"{name} = {tensor_code(constant.value)}")
        return name

    def call(self, call: n.OpCall) -> str:
        writer, operator = self._writer, OPERATORS[call.op]
        write: Callable[..., str] = functools.partial(SPELLINGS.of(call, "PyTorch").write, writer.style, call)
        if operator.transparent:
            return write(self._expression(call.args[0]))
        for tensor in exposed_tensors(call.type):
            _require_dtype(tensor.dtype)
        if on_numbers := self._on_numbers(call):
            return on_numbers.format(*writer.in_order([self._part(each) for each in call.args]))
        if reflected := self._reflected(call):
            return reflected.format(number_code(constant_in(call.args[0])), self._expression(call.args[1]))
        writer.breaks |= call.op in _READ_ELEMENTS and not is_static(call)
        return self._as_numbers(writer.filled(write, self._operands(call)), call.type)

    def _part(self, expr: n.Expr) -> Callable[[], str]:
        return functools.partial(self._expression, expr)

    def _on_numbers(self, call: n.OpCall) -> str | None:
        if not all(is_number(type_of(each), self._numbers) for each in (call, *call.args)):
            return None
        given, made = tensor_of(call.args[0]).dtype if call.args else "", tensor_of(call).dtype
        if call.op == "cast":
            return {"int32": "int({0})", "bool": "bool({0})", "float64": "float({0})"}[made]
        if call.op == "where" and given == "bool":
            return "chosen({0}, {1}, {2})"
        if call.op in _ON_TRUTHS and self._writer.style.sometimes("truths as numbers", 3):
            return _ON_TRUTHS[call.op]
        return _ON_NUMBERS.get(call.op) or (_ON_INTEGERS.get(call.op) if given == "int32" else None)

    def _reflected(self, call: n.OpCall) -> str | None:
        if call.op not in (*_REFLECTED, *_REFLECTED_ON_INTEGERS) or not tensor_of(call.args[1]).shape:
            return None
        if type(constant_in(call.args[0])) not in (int, float) or self._writer.style.pick(
            "reflected", True, False
        ):
            return None
        return _REFLECTED.get(call.op) or (None if on_floats(call) else _REFLECTED_ON_INTEGERS[call.op])

    def _operands(self, call: n.OpCall) -> list[str]:
        args = call.args
        if OPERATORS[call.op].variadic:
            if not isinstance(args[0], n.Tuple):
                whole, types = (
                    self._writer.fixed(self._expression(args[0])),
                    exposed_tensors(type_of(args[0])),
                )
                return [self._as_tensor(f"{whole}[{at}]", each) for at, each in enumerate(types)]
            args = args[0].fields
        parts: list[Callable[[], str]] = [functools.partial(self._tensor, each) for each in args]
        if self._takes_number(call):
            value = constant_in(args[1])
            parts[1] = self._part(args[1]) if value is None else functools.partial(number_code, value)
        return self._writer.in_order(parts)

    def _takes_number(self, call: n.OpCall) -> bool:
        if call.op == "power" and not tensor_of(call.args[1]).shape:
            # PyTorch multiplies these out, and so may round and overflow otherwise on a higher power.
            return constant_in(call.args[1]) in (0, 1, 2, 3) and self._writer.style.pick("power", False, True)
        if (
            call.op not in _TAKE_NUMBERS
            or tensor_of(call.args[1]).shape
            or tensor_of(call.args[1]).dtype == "bool"
        ):
            return False
        value = constant_in(call.args[1])
        # A Python number makes PyTorch multiply by the reciprocal, which may be inexact.
        if on_floats(call) and call.op not in INFIX and (value is None or abs(math.frexp(value)[0]) != 0.5):
            return False
        if value is None:
            return is_number(type_of(call.args[1]), self._numbers)
        return not self._writer.style.sometimes("scalars as tensors", 4)

    def _tensor(self, expr: n.Expr) -> str:
        return self._as_tensor(self._expression(expr), type_of(expr))

    def _as_tensor(self, code: str, type_: Type) -> str:
        if not is_number(type_, self._numbers):
            return code
        assert isinstance(type_, TensorType)
        made = self._writer.style.pick("to tensor", "tensor({}", "full((), {}", "scalar_tensor({}")
        return f"torch.{made.format(code)}, dtype=torch.{type_.dtype})"

    def _as_numbers(self, code: str, type_: Type) -> str:
        if not any(is_number(each, self._numbers) for each in exposed_tensors(type_)):
            return code
        self._writer.breaks = True
        if isinstance(type_, TupleType):
            whole = self._writer.fixed(code)
            return tuple_code([self._as_numbers(f"{whole}[{at}]", x) for at, x in enumerate(type_.fields)])
        return f"{code}.item()"
