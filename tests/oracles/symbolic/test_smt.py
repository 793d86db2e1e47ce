"""z3, the constant folder and the ranges of integers must give each primitive one meaning."""

import itertools
import math
import random

import numpy as np
import pytest

from ircheck.ir.dtypes import DTYPES, FLOATS, INTEGERS
from ircheck.ops.accuracy import FORMATS
from ircheck.oracles.symbolic import smt
from ircheck.oracles.symbolic.arithmetic import RANGES, calculate, number, result_range
from ircheck.oracles.symbolic.limits import Undecided, Work
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.terms import Terms

RELATIONS = ("eq", "lt", "le", "same")


def primitives(dtype):
    """The unary and the binary ones that z3 interprets."""
    if dtype == "bool":
        return ["not"], ["and", "or", "xor", "eq", "lt"]
    both = ["add", "sub", "mul", "div", "min", "max", "eq", "lt"]
    if dtype in FLOATS:
        return ["neg", "abs", "sqrt", "floor", "ceil", "trunc", "round"], [*both, "le", "same"]
    return ["neg", "not"], [*both, "rem", "and", "or", "xor", "shl", "shr"]


def edges(dtype):
    if dtype not in FLOATS:
        low, high = RANGES[dtype]
        return sorted({number(x, dtype) for x in (0, 1, 7, -1, -7, low, high, high // 3, 2**24 + 2**16 + 1)})
    form = FORMATS[dtype]
    sizes = (0.0, 0.5 - form.epsilon / 4, 2.5, 128.0, 2.0**31, 2.0**63, form.least, form.largest, math.inf)
    return [number(x, dtype) for x in (*sizes[::2], *[-x for x in sizes], 1 + 2**-8 + 2**-40, math.nan)]


@np.errstate(all="ignore")
def z3_agrees(dtype):
    terms, (unary, binary) = Terms(Work(10**7)), primitives(dtype)
    calls = [(op, [x], dtype) for op in unary for x in edges(dtype)]
    if dtype != "bool":
        calls += [("cast", [x], other) for other in DTYPES[1:] if other != dtype for x in edges(dtype)]
    for op, (x, y) in itertools.product(binary, itertools.product(edges(dtype), repeat=2)):
        undefined = (op in ("div", "rem") and y == 0) or (op in ("shl", "shr") and not 0 <= y < 8)
        if dtype in FLOATS or not undefined:
            calls.append((op, [x, y], "bool" if op in RELATIONS else dtype))
    wrong = []
    for op, operands, result in calls:
        unfolded = terms.make(op, result, tuple(terms.constant(x, dtype) for x in operands))
        folded = terms.constant(calculate(op, operands, dtype, result), result)
        wrong.append(terms.unary("not", terms.make("same", "bool", (unfolded, folded))))
    condition = terms.any_of(wrong)
    answer = Search(10**10)._ask(smt.terms_under(condition), smt.Detail.FLOATS, 10**10)
    return str(answer) == "unsat"


@pytest.mark.parametrize("dtype", DTYPES)
def test_z3_gives_what_the_folder_gives(dtype):
    assert z3_agrees(dtype)


def test_a_wrong_translation_is_noticed(monkeypatch):
    monkeypatch.setitem(smt._ON_SIGNED, "rem", "(bvsmod {0} {1})")
    assert not z3_agrees("int8")


@pytest.mark.parametrize("dtype", INTEGERS)
def test_a_result_lies_in_its_range(dtype):
    source, (unary, binary) = random.Random(0), primitives(dtype)
    for op in [op for op in (*unary, *binary, "cast") if op not in RELATIONS] * 200:
        result = source.choice(INTEGERS) if op == "cast" else dtype
        ranges = [tuple(sorted(source.choices(edges(dtype), k=2))) for _ in range(1 + (op in binary))]
        operands = [source.choice((low, high, source.randint(low, high))) for low, high in ranges]
        low, high = result_range(op, ranges, result)
        assert low <= calculate(op, operands, dtype, result) <= high, (op, ranges, operands)


def test_the_solver_stops_at_its_budget():
    terms = Terms(Work(100))
    x, y = (terms.cast(terms.variable(name, "uint32"), "uint64") for name in "xy")
    factors = terms.compare(
        "eq", terms.binary("mul", x, y), terms.constant(4294967279 * 4294967291, "uint64")
    )
    search = Search(50_000)
    with pytest.raises(Undecided, match="ran out of steps"):
        search.find(factors)
    assert search.steps_left == 0
