"""Activations that other compilers have and we lack, spelled with our operators.

Importers and the generator spell them. An exporter knows them again, so a pass sees the real operator.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from ircheck import ops
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS, array
from ircheck.ir.equality import structurally_equal
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors

# It builds an operator call, as `ircheck.ops.call` does.
Call: TypeAlias = Callable[..., n.Expr]


def _dtype(tensor: n.Expr) -> str:
    return exposed_tensors(type_of(tensor))[0].dtype


def _number(value: float, like: n.Expr) -> n.Expr:
    return n.Constant(array(value, _dtype(like)))


def _silu(call: Call, x: n.Expr) -> n.Expr:
    return call("multiply", x, call("sigmoid", x))


def _gelu(call: Call, x: n.Expr) -> n.Expr:
    gate = call("erf", call("multiply", x, _number(0.5**0.5, x)))
    return call("multiply", x, call("add", _number(0.5, x), call("multiply", gate, _number(0.5, x))))


def _gelu_tanh(call: Call, x: n.Expr) -> n.Expr:
    square = call("multiply", call("multiply", _number(0.044715, x), x), x)
    scaled = call("multiply", _number(math.sqrt(2 / math.pi), x), x)
    gate = call("tanh", call("multiply", scaled, call("add", _number(1, x), square)))
    return call("multiply", x, call("multiply", _number(0.5, x), call("add", _number(1, x), gate)))


# Each uses `x` more than once, so that must be a variable or a constant.
ACTIVATIONS: dict[str, Callable[[Call, n.Expr], n.Expr]] = {
    "nn.silu": _silu,
    "nn.gelu": _gelu,
    "nn.gelu_tanh": _gelu_tanh,
}


def read_activation(call: n.OpCall) -> str | None:
    """Which activation of its first argument this is."""
    if call.op != "multiply" or not isinstance(call.args[1], n.OpCall):
        return None
    x = call.args[0]
    if not isinstance(x, n.Var | n.Constant) or _dtype(x) not in FLOATS:
        return None
    spelled = ((name, spell(ops.call, x)) for name, spell in ACTIVATIONS.items())
    return next((name for name, each in spelled if structurally_equal(call, each)), None)
