"""Writes a condition in SMT-LIB, which z3 reads far faster than its Python API builds terms."""

import enum
from collections.abc import Hashable, Sequence

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, ITEM_BYTES, NUMPY_DTYPE, SIGNED, array
from ircheck.oracles.symbolic.arithmetic import Number, number
from ircheck.oracles.symbolic.terms import Term


class Detail(enum.IntEnum):
    """How much z3 is told. The rest is uninterpreted, so what it proves with less also holds with more."""

    SUMS = 0
    PRODUCTS = 1
    FLOATS = 2


# The bits of the exponent and of the significand.
_FORMATS = {"float16": "5 11", "bfloat16": "8 8", "float32": "8 24", "float64": "11 53"}
_ON_BOOLS = {"not": "(not {0})", "eq": "(= {0} {1})", "lt": "(and (not {0}) {1})"} | {
    op: f"({op} {{0}} {{1}})" for op in ("and", "or", "xor")
}
_ON_UNSIGNED = {
    "neg": "(bvneg {0})",
    "not": "(bvnot {0})",
    "eq": "(= {0} {1})",
    "lt": "(bvult {0} {1})",
    "div": "(bvudiv {0} {1})",
    "rem": "(bvurem {0} {1})",
    "shr": "(bvlshr {0} {1})",
    "min": "(ite (bvult {0} {1}) {0} {1})",
    "max": "(ite (bvult {0} {1}) {1} {0})",
} | {op: f"(bv{op} {{0}} {{1}})" for op in ("add", "sub", "mul", "and", "or", "xor", "shl")}
_ON_SIGNED = {op: form.replace("bvu", "bvs").replace("bvlshr", "bvashr") for op, form in _ON_UNSIGNED.items()}
# z3 leaves the order of the zeros open in fp.min, and drops NaNs.
_FIRST_IS_LESS = "(or (fp.lt {0} {1}) (and (fp.eq {0} {1}) (fp.isNegative {0})))"
_FIRST_IS_GREATER = "(or (fp.gt {0} {1}) (and (fp.eq {0} {1}) (fp.isPositive {0})))"
# A remainder stays uninterpreted, like the transcendental functions: its circuit is too large to build.
_ON_FLOATS = {
    "neg": "(fp.neg {0})",
    "abs": "(fp.abs {0})",
    "sqrt": "(fp.sqrt RNE {0})",
    "floor": "(fp.roundToIntegral RTN {0})",
    "ceil": "(fp.roundToIntegral RTP {0})",
    "trunc": "(fp.roundToIntegral RTZ {0})",
    "round": "(fp.roundToIntegral RNA {0})",
    "eq": "(fp.eq {0} {1})",
    "lt": "(fp.lt {0} {1})",
    "le": "(fp.leq {0} {1})",
    "min": f"(ite (or (fp.isNaN {{0}}) {_FIRST_IS_LESS}) {{0}} {{1}})",
    "max": f"(ite (or (fp.isNaN {{0}}) {_FIRST_IS_GREATER}) {{0}} {{1}})",
} | {op: f"(fp.{op} RNE {{0}} {{1}})" for op in ("add", "sub", "mul", "div")}
# Steps for each pair of bits.
_INTEGER_CIRCUITS = {"mul": 5, "div": 15, "rem": 15}
_FLOAT_CIRCUITS = {"div": 400, "sqrt": 200, "mul": 50} | dict.fromkeys(
    ("add", "sub", "cast", "floor", "ceil", "trunc", "round"), 15
)


def terms_under(root: Term) -> list[Term]:
    """Operands first."""
    found, pending = {root}, [root]
    while pending:
        fresh = {arg for arg in pending.pop().args if arg not in found}
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda term: term.serial)


def detail_of(term: Term) -> Detail:
    """The least detail at which a term has all the meaning that it can be given."""
    if (term.args and term.args[0].dtype in FLOATS) or (term.op == "cast" and term.dtype in FLOATS):
        return Detail.SUMS if term.op == "call" else Detail.FLOATS
    product = term.op == "mul" and all(arg.op != "constant" for arg in term.args)
    return Detail.PRODUCTS if product or term.op in ("div", "rem") else Detail.SUMS


def circuit_steps(terms: Sequence[Term], detail: Detail) -> int:
    """Roughly what it takes z3 to turn the terms into gates."""
    steps = 0
    for term in terms:
        if Detail.SUMS < detail_of(term) <= detail:
            width = max(_width(term.dtype), _width(term.args[0].dtype))
            factors = _FLOAT_CIRCUITS if detail_of(term) is Detail.FLOATS else _INTEGER_CIRCUITS
            steps += factors.get(term.op, 0) * width * width
    return steps


def name_of(term: Term) -> str:
    return f"t{term.serial}"


def from_bits(bits: int, dtype: str) -> Number:
    if dtype in FLOATS:
        return float(array(bits, f"uint{_width(dtype)}").view(NUMPY_DTYPE[dtype]).item())
    return number(bits, dtype)


def script(terms: Sequence[Term], detail: Detail) -> str:
    """Asserts the last of the terms. Each variable is declared under its term's name, as bits or a Bool."""
    writer = _Writer(detail)
    lets = [f"(let (({name_of(term)} {writer.expression(term)}))" for term in terms]
    return "\n".join([*writer.declarations, "(assert", *lets, name_of(terms[-1]) + ")" * (len(lets) + 1)])


def _width(dtype: str) -> int:
    return 8 * ITEM_BYTES[dtype]


def _bits(value: Number, dtype: str) -> str:
    if dtype in FLOATS:
        # One pattern stands for all NaNs.
        value = array(value, dtype).view(f"uint{_width(dtype)}").item() if value == value else -1
    return f"(_ bv{value % (1 << _width(dtype))} {_width(dtype)})"


def _double(value: int) -> str:
    return f"((_ to_fp 11 53) {_bits(float(value), 'float64')})"


class _Writer:
    def __init__(self, detail: Detail) -> None:
        self.detail = detail
        self.declarations: list[str] = []
        self._functions: dict[Hashable, str] = {}

    def expression(self, term: Term) -> str:
        op, dtype, args = term.op, term.dtype, [name_of(arg) for arg in term.args]
        if op == "constant":
            return (
                str(bool(term.value)).lower()
                if dtype == "bool"
                else self._read(_bits(term.value, dtype), dtype)
            )
        if op == "variable":
            sort = "Bool" if dtype == "bool" else f"(_ BitVec {_width(dtype)})"
            self.declarations.append(f"(declare-const {name_of(term)} {sort})")
            return self._read(name_of(term), dtype)
        if op in ("select", "guard", "same"):
            return f"({'=' if op == 'same' else 'ite'} {' '.join(args)})"
        source = term.args[0].dtype
        if detail_of(term) <= self.detail:
            if op == "cast":
                return _cast(args[0], source, dtype)
            integers = _ON_SIGNED if source in SIGNED else _ON_UNSIGNED
            forms = _ON_FLOATS if source in FLOATS else _ON_BOOLS if source == "bool" else integers
            if op in forms:
                return forms[op].format(*args)
        return f"({self._function(term)} {' '.join(args)})"

    def _read(self, bits: str, dtype: str) -> str:
        return f"((_ to_fp {_FORMATS[dtype]}) {bits})" if self._is_float(dtype) else bits

    def _is_float(self, dtype: str) -> bool:
        return dtype in FLOATS and self.detail is Detail.FLOATS

    def _sort(self, dtype: str) -> str:
        if self._is_float(dtype):
            return f"(_ FloatingPoint {_FORMATS[dtype]})"
        return "Bool" if dtype == "bool" else f"(_ BitVec {_width(dtype)})"

    def _function(self, term: Term) -> str:
        key = (term.op, term.value, term.args[0].dtype, term.dtype)
        if key not in self._functions:
            name = self._functions[key] = f"f{len(self._functions)}"
            operands = " ".join(self._sort(arg.dtype) for arg in term.args)
            self.declarations.append(f"(declare-fun {name} ({operands}) {self._sort(term.dtype)})")
        return self._functions[key]


def _cast(x: str, source: str, dtype: str) -> str:
    if dtype in FLOATS:
        if _width(dtype) == 16 and source != "float32":
            x, source = _cast(x, source, "float32"), "float32"
        unsigned = "" if source in FLOATS or source in SIGNED else "_unsigned"
        return f"((_ to_fp{unsigned} {_FORMATS[dtype]}) RNE {x})"
    width = _width(dtype)
    if source in FLOATS:
        (low, high), wide = INTEGER_RANGE[dtype], _cast(x, source, "float64")
        inside = f"((_ fp.to_{'s' if dtype in SIGNED else 'u'}bv {width}) RTZ {wide})"
        inside = f"(ite (fp.geq {wide} {_double(high + 1)}) {_bits(high, dtype)} {inside})"
        inside = f"(ite (fp.leq {wide} {_double(low)}) {_bits(low, dtype)} {inside})"
        return f"(ite (fp.isNaN {x}) {_bits(0, dtype)} {inside})"
    if width <= _width(source):
        return f"((_ extract {width - 1} 0) {x})"
    return f"((_ {'sign' if source in SIGNED else 'zero'}_extend {width - _width(source)}) {x})"
