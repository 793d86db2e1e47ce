"""Scalar arithmetic in LLVM IR: the half of the domain that needs no control flow.

A scalar's `raw` is an operand: a Python int for an integer constant, else text. Nothing here can give
poison, and nothing here carries a fast-math flag. At level 0 it keeps to what the fast instruction selector
knows, which excludes comparing and selecting i1.
"""

import functools
import operator
import struct
from abc import ABC
from collections.abc import Callable

import numpy as np

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, ITEM_BYTES, SIGNED, array
from ircheck.llvm.emit import Code
from ircheck.llvm.runtime import libm
from ircheck.ops.domain import Binary, Domain, Relation, Scalar, Unary

_HALVES = ("float16", "bfloat16")
_BITS = {dtype: 8 * size for dtype, size in ITEM_BYTES.items()} | {"bool": 1}
LLVM_TYPE = {dtype: f"i{bits}" for dtype, bits in _BITS.items()} | {"float32": "float", "float64": "double"}

_EXACT_INTRINSICS = {"abs": "fabs"} | {name: name for name in ("floor", "ceil", "trunc", "round", "sqrt")}
_FLOAT_RELATIONS = {"eq": "oeq", "ne": "une", "lt": "olt", "le": "ole"}
_FOLDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
}
# The right operands that change nothing.
_NEUTRAL = {"add": 0, "sub": 0, "or": 0, "xor": 0, "mul": 1, "div": 1}


class Arithmetic(Domain, ABC):
    def __init__(self, code: Code) -> None:
        self.code = code

    def _make(self, dtype: str, instruction: str) -> Scalar:
        return Scalar(self, dtype, self.code.pure(instruction))

    def _convert(self, instruction: str, x: Scalar, dtype: str) -> Scalar:
        return self._make(dtype, f"{instruction} {typed(x)} to {LLVM_TYPE[dtype]}")

    def _call(self, dtype: str, callee: str, *args: Scalar) -> Scalar:
        return self._make(dtype, f"call {LLVM_TYPE[dtype]} {callee}({', '.join(map(typed, args))})")

    def _libm(self, name: str, *args: Scalar) -> Scalar:
        dtype = args[0].dtype
        return self._call(dtype, libm(name + "f" if dtype == "float32" else name), *args)

    def unbox(self, word: str, dtype: str) -> Scalar:
        bits = self.cast(Scalar(self, "uint64", word), _bits_dtype(dtype) if dtype != "bool" else "uint8")
        if dtype == "bool":
            return self._convert("trunc", bits, dtype)
        return self._reinterpret(bits, dtype)

    def box(self, x: Scalar) -> str:
        """A scalar's word: its bits, with zeros above them."""
        bits = x if x.dtype == "bool" else self._reinterpret(x, _bits_dtype(x.dtype))
        return str(self.cast(bits, "uint64").raw)

    def _reinterpret(self, x: Scalar, dtype: str) -> Scalar:
        if LLVM_TYPE[x.dtype] != LLVM_TYPE[dtype]:
            return self._convert("bitcast", x, dtype)
        return self.constant(x.raw, dtype) if type(x.raw) is int else Scalar(self, dtype, x.raw)

    def constant(self, value: int | float, dtype: str) -> Scalar:
        if dtype in INTEGER_RANGE:
            low, high = INTEGER_RANGE[dtype]
            return Scalar(self, dtype, (int(value) - low) % (high - low + 1) + low)
        if dtype == "bool":
            return Scalar(self, dtype, int(bool(value)))
        return Scalar(self, dtype, _float_literal(float(value).hex(), dtype))

    def unary(self, name: Unary, x: Scalar) -> Scalar:
        dtype = x.dtype
        if dtype in _HALVES:
            return self.unary(name, x.to("float32")).to(dtype)
        if name == "not":
            return x ^ -1
        if name == "neg":
            return self._make(dtype, f"fneg {typed(x)}") if dtype in FLOATS else 0 - x
        if name in _EXACT_INTRINSICS:
            return self._call(dtype, f"@llvm.{_EXACT_INTRINSICS[name]}.f{_BITS[dtype]}", x)
        return self._libm(name, x)

    def binary(self, name: Binary, x: Scalar, y: Scalar) -> Scalar:
        dtype = x.dtype
        assert dtype == y.dtype, (name, dtype, y.dtype)
        if dtype not in FLOATS:
            return self._integer_binary(name, x, y)
        if dtype in _HALVES:
            return self.binary(name, x.to("float32"), y.to("float32")).to(dtype)
        if name in ("min", "max"):
            return self._call(dtype, self.code.arithmetic(f"{name}_{LLVM_TYPE[dtype]}"), x, y)
        if name in ("rem", "pow"):
            return self._libm("fmod" if name == "rem" else name, x, y)
        return self._make(dtype, f"f{name} {typed(x)}, {y.raw}")

    def _integer_binary(self, name: Binary, x: Scalar, y: Scalar) -> Scalar:
        dtype = x.dtype
        # Index arithmetic is full of constants, and level 0 would compile every one of these.
        if type(x.raw) is int:
            if type(y.raw) is int and name in _FOLDS:
                return self.constant(_FOLDS[name](x.raw, y.raw), dtype)
            if name in ("add", "mul", "and", "or", "xor"):
                x, y = y, x
        if type(y.raw) is int:
            if _NEUTRAL.get(name) == y.raw or (name == "and" and dtype == "bool" and y.raw):
                return x
            if y.raw == 0 and name in ("mul", "and"):
                return y
        if name in ("min", "max"):
            return self.select(x < y, *((x, y) if name == "min" else (y, x)))
        if name in ("div", "rem"):
            return self._divide(name, x, y)
        instruction: str = name
        if name in ("shl", "shr"):
            y = y & (_BITS[dtype] - 1)
            instruction = "shl" if name == "shl" else "ashr" if dtype in SIGNED else "lshr"
        return self._make(dtype, f"{instruction} {typed(x)}, {y.raw}")

    def _divide(self, name: str, x: Scalar, y: Scalar) -> Scalar:
        instruction, wide = (f"s{name}", "int64") if x.dtype in SIGNED else (f"u{name}", "uint64")
        if type(y.raw) is int and y.raw > 0:
            return self._make(x.dtype, f"{instruction} {typed(x)}, {y.raw}")
        return self._call(wide, self.code.arithmetic(instruction), x.to(wide), y.to(wide)).to(x.dtype)

    def compare(self, name: Relation, x: Scalar, y: Scalar) -> Scalar:
        dtype = x.dtype
        assert dtype == y.dtype, (name, dtype, y.dtype)
        if type(x.raw) is int and type(y.raw) is int:
            return self.constant(_FOLDS[name](x.raw, y.raw), "bool")
        if dtype == "bool" or dtype in _HALVES:
            wide = "uint8" if dtype == "bool" else "float32"
            return self.compare(name, x.to(wide), y.to(wide))
        if dtype in FLOATS:
            return self._make("bool", f"fcmp {_FLOAT_RELATIONS[name]} {typed(x)}, {y.raw}")
        sign = "" if name in ("eq", "ne") else "s" if dtype in SIGNED else "u"
        return self._make("bool", f"icmp {sign}{name} {typed(x)}, {y.raw}")

    def select(self, condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
        assert condition.dtype == "bool" and then.dtype == otherwise.dtype, (then.dtype, otherwise.dtype)
        if type(condition.raw) is int:
            return then if condition.raw else otherwise
        if then.dtype == "bool":
            return otherwise ^ (condition & (then ^ otherwise))
        return self._make(then.dtype, f"select i1 {condition.raw}, {typed(then)}, {typed(otherwise)}")

    def cast(self, x: Scalar, dtype: str) -> Scalar:
        source = x.dtype
        if source == dtype:
            return x
        if dtype == "bool":
            return x.ne(0)
        if source in _HALVES:
            bits = self._convert("zext", x, "uint32")
            return self._call("float32", self.code.arithmetic(f"from_{source}"), bits).to(dtype)
        if dtype in _HALVES:
            bits = self._call("uint32", self.code.arithmetic(f"to_{dtype}"), x.to("float32"))
            return self._convert("trunc", bits, dtype)
        if source in FLOATS:
            if dtype in FLOATS:
                return self._convert("fpext" if dtype == "float64" else "fptrunc", x, dtype)
            sign = "s" if dtype in SIGNED else "u"
            return self._call(dtype, f"@llvm.fpto{sign}i.sat.i{_BITS[dtype]}.f{_BITS[source]}", x)
        if dtype in FLOATS:
            if source == "uint64":
                return self._convert("uitofp", x, dtype)
            return self._convert("sitofp", x.to("int64" if source in ("int64", "uint32") else "int32"), dtype)
        if type(x.raw) is int:
            return self.constant(x.raw, dtype)
        if _BITS[source] == _BITS[dtype]:
            return Scalar(self, dtype, x.raw)
        widen = "sext" if source in SIGNED else "zext"
        return self._convert(widen if _BITS[source] < _BITS[dtype] else "trunc", x, dtype)


def typed(x: Scalar) -> str:
    return f"{LLVM_TYPE[x.dtype]} {x.raw}"


def _bits_dtype(dtype: str) -> str:
    return f"uint{_BITS[dtype]}"


@functools.lru_cache(maxsize=1024)
def _float_literal(exact: str, dtype: str) -> str:
    """Takes the value in hexadecimal, because a cache would take 0.0 for -0.0."""
    with np.errstate(all="ignore"):
        value = array(float.fromhex(exact), "float64" if dtype == "float64" else "float32")
        if dtype in _HALVES:
            return str(array(value, dtype).view(np.uint16))
    return "0x" + struct.pack(">d", float(value)).hex()
