"""The simplifier's table of rewrite rules. `ircheck rules` proves each for each of its dtypes."""

import math

from ircheck.builder import op
from ircheck.ir.dtypes import BOOL, DTYPES, FLOATS, INTEGERS, SIGNED, UNSIGNED
from ircheck.passes.rule import Rule


def algebraic_rules() -> list[Rule]:
    """The first rule that matches is applied. Each side is one nested expression of elementwise calls."""
    bits = BOOL + INTEGERS
    return [
        Rule("add-zero", lambda x: x + 0, lambda x: x, INTEGERS),
        Rule("zero-add", lambda x: 0 + x, lambda x: x, INTEGERS),
        Rule("add-negative-zero", lambda x: x + -0.0, lambda x: x, FLOATS),
        Rule("subtract-zero", lambda x: x - 0, lambda x: x),
        Rule("zero-subtract", lambda x: 0 - x, lambda x: -x, INTEGERS),
        Rule("subtract-self", lambda x: x - x, lambda x: 0, INTEGERS),
        Rule("add-then-subtract", lambda x, y: x + y - y, lambda x, y: x, INTEGERS),
        Rule("subtract-then-add", lambda x, y: x - y + y, lambda x, y: x, INTEGERS),
        Rule("subtract-difference", lambda x, y: x - (x - y), lambda x, y: y, INTEGERS),
        Rule("add-negative", lambda x, y: x + -y, lambda x, y: x - y, INTEGERS),
        Rule("subtract-negative", lambda x, y: x - -y, lambda x, y: x + y, INTEGERS),
        Rule("multiply-one", lambda x: x * 1, lambda x: x),
        Rule("one-multiply", lambda x: 1 * x, lambda x: x),
        Rule("multiply-zero", lambda x: x * 0, lambda x: 0, INTEGERS),
        Rule("double-to-shift", lambda x: x * 2, lambda x: op.left_shift(x, 1), INTEGERS),
        Rule("divide-one", lambda x: x / 1, lambda x: x, INTEGERS),
        Rule("halve-to-shift", lambda x: x / 2, lambda x: op.right_shift(x, 1), UNSIGNED),
        Rule(
            "floor-halve-to-shift", lambda x: op.floor_divide(x, 2), lambda x: op.right_shift(x, 1), INTEGERS
        ),
        Rule("mod-two-to-mask", lambda x: op.floor_mod(x, 2), lambda x: op.bitwise_and(x, 1), INTEGERS),
        Rule("mod-four-to-mask", lambda x: op.floor_mod(x, 4), lambda x: op.bitwise_and(x, 3), INTEGERS),
        Rule("negate-twice", lambda x: op.negative(-x), lambda x: x),
        Rule("abs-twice", lambda x: op.abs(op.abs(x)), lambda x: op.abs(x)),
        Rule("abs-negative", lambda x: op.abs(-x), lambda x: op.abs(x), SIGNED + FLOATS),
        Rule("abs-unsigned", lambda x: op.abs(x), lambda x: x, UNSIGNED),
        Rule("relu-twice", lambda x: op.nn.relu(op.nn.relu(x)), lambda x: op.nn.relu(x)),
        Rule("maximum-self", lambda x: op.maximum(x, x), lambda x: x, DTYPES),
        Rule("minimum-self", lambda x: op.minimum(x, x), lambda x: x, DTYPES),
        Rule("minimum-infinity", lambda x: op.minimum(x, math.inf), lambda x: x, FLOATS),
        Rule("select-lesser", lambda x, y: op.where(x < y, x, y), lambda x, y: op.minimum(x, y), INTEGERS),
        Rule("select-greater", lambda x, y: op.where(x > y, x, y), lambda x, y: op.maximum(x, y), INTEGERS),
        Rule("copy", lambda x: op.copy(x), lambda x: x, DTYPES),
        Rule("floor-integer", lambda x: op.floor(x), lambda x: x, bits),
        Rule("ceil-integer", lambda x: op.ceil(x), lambda x: x, bits),
        Rule("xor-zero", lambda x: op.bitwise_xor(x, 0), lambda x: x, INTEGERS),
        Rule("zero-xor", lambda x: op.bitwise_xor(0, x), lambda x: x, INTEGERS),
        Rule("xor-self", lambda x: op.bitwise_xor(x, x), lambda x: 0, INTEGERS),
        Rule("xor-twice", lambda x, y: op.bitwise_xor(op.bitwise_xor(x, y), y), lambda x, y: x, bits),
        Rule("and-self", lambda x: op.bitwise_and(x, x), lambda x: x, bits),
        Rule("or-self", lambda x: op.bitwise_or(x, x), lambda x: x, bits),
        Rule("flip-twice", lambda x: op.bitwise_not(op.bitwise_not(x)), lambda x: x, bits),
        Rule("and-true", lambda x: op.logical_and(x, True), lambda x: x, BOOL),
        Rule("or-false", lambda x: op.logical_or(x, False), lambda x: x, BOOL),
        Rule("not-twice", lambda x: op.logical_not(op.logical_not(x)), lambda x: x, BOOL),
        Rule("not-less", lambda x, y: op.logical_not(x < y), lambda x, y: x >= y, INTEGERS),
        Rule("not-greater", lambda x, y: op.logical_not(x > y), lambda x, y: x <= y, INTEGERS),
        Rule("not-equal", lambda x, y: op.logical_not(x == y), lambda x, y: x != y),
        Rule("equal-self", lambda x: x == x, lambda x: True, INTEGERS),
        Rule("less-self", lambda x: x < x, lambda x: False),
        Rule("zero-difference", lambda x, y: x - y == 0, lambda x, y: x == y, INTEGERS),
    ]
