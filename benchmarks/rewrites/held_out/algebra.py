"""Rewrites of arithmetic, each wrong for one dtype, attribute, operand order or second user."""

import sys
from pathlib import Path

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    dtype,
    either_order,
    floating,
    integer,
    is_op,
    number,
    rank,
    reduced,
    reshaped,
    shape,
    wrong,
)


@wrong(
    "lets",
    "multiply",
    Witness(
        "m: bool[2], x: float32[2], i: int32[2]",
        '(%x * cast(%m, dtype="float32"), cast(%m, dtype="int32") * %i)',
        m=[False, True],
        x=[float("inf"), 1],
    ),
)
def mask_to_select(e, g, bug):
    """Makes a select of a product with a mask. Bug: a float times 0 may be NaN or -0.0."""
    for x, value in either_order(e) if bug or integer(e) else ():
        if (mask := g.producer(value, "cast")) and dtype(mask.args[0]) == "bool":
            return call("where", mask.args[0], x, number(0, e))


@wrong(
    "tidy",
    "sum",
    Witness(
        "x: int32[2, 2], v: int32[2], c: int32[2, 1]",
        "(sum(%x * %v, axis=[1]), sum(%x * %c, axis=[1]))",
        x=[[1, 2], [3, 4]],
        v=[1, 5],
    ),
)
def factor_out_of_sum(e, g, bug):
    """Multiplies after a sum by what is constant along it. Bug: aligns a lower rank at the left."""
    if not (integer(e) and (axes := reduced(e)) and (product := g.producer(e.args[0], "multiply"))):
        return None
    for x, factor in either_order(product):
        ones = (1,) * (rank(product) - rank(factor))
        sizes = shape(factor) + ones if bug else ones + shape(factor)
        if shape(x) == shape(product) and all(sizes[axis] == 1 for axis in axes):
            kept = [size for axis, size in enumerate(sizes) if e.attrs["keepdims"] or axis not in axes]
            return call("multiply", again(e, x), reshaped(factor, kept))


@wrong(
    "nested",
    "mod floor_mod",
    Witness("x: int32[2]", "(floor_mod(floor_mod(%x, 2), 4), mod(mod(%x, 6), 3))", x=[7, -5]),
)
def merge_remainders(e, g, bug):
    """Keeps the last of two remainders. Bug: lets either modulus be a multiple of the other."""
    if integer(e) and (inner := g.producer(e.args[0], e.op)):
        a, b = g.scalar(inner.args[1]), g.scalar(e.args[1])
        if a > 0 and b > 0 and (a % b == 0 or (bug and b % a == 0)):
            return call(e.op, inner.args[0], e.args[1])


@wrong(
    "nested",
    "cast",
    Witness(
        "x: float32[2]", '(cast(floor(%x), dtype="int32"), cast(floor(%x), dtype="uint8"))', x=[-1.5, 2.5]
    ),
)
def rounding_into_cast(e, g, bug):
    """Lets a cast to an integer do the rounding. Bug: it floors only where negatives saturate."""
    inner = g.producer(e.args[0], "floor", "trunc")
    if inner and floating(inner) and integer(e) and (bug or inner.op == "trunc" or dtype(e).startswith("u")):
        return again(e, inner.args[0])


@wrong(
    "lets",
    "less less_equal greater greater_equal",
    Witness(
        "x: int32[1], y: int32[1], z: int32[1]",
        "(%z < maximum(%x, %y), maximum(%x, %y) < %z)",
        x=[1],
        y=[5],
        z=[3],
    ),
)
def compare_each_candidate(e, g, bug):
    """Compares both operands of an extreme. Bug: on the right-hand side, "both" becomes "either"."""
    for side, arg in enumerate(e.args):
        if (extreme := g.producer(arg, "maximum", "minimum")) and integer(extreme):
            below = e.op.startswith("less") == (bug or side == 0)
            tests = [call(e.op, *e.args[:side], x, *e.args[side + 1 :]) for x in extreme.args]
            return call("logical_and" if below == (extreme.op == "maximum") else "logical_or", *tests)


@wrong(
    "lets",
    "negative",
    Witness(
        "x: float32[2], y: float32[2]",
        "let %p = %x * 3f; (%p + %y, negative(%p), negative(%y * 2f))",
        x=[1, 2],
    ),
)
def negate_scale_in_place(e, g, bug):
    """Negates a product's constant in place of the product. Bug: its last use need not be its only one."""
    var = e.args[0]
    if not is_op(product := g.values.get(var), "multiply"):
        return None
    free = is_op(g.users(var)[-1], "negative") if bug else len(g.users(var)) == 1
    for x, scale in either_order(product) if free else ():
        if isinstance(g.source(scale), ir.Constant):
            return g.redefine(var, call("multiply", x, call("negative", scale)))
