"""Finds the operators and dtypes that ONNX Runtime has no kernels for, by loading a model of each."""

import functools

from ircheck import ops
from ircheck.choices import SeededChoices
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.errors import CheckError
from ircheck.ir.types import TensorType
from ircheck.targets.interface import Support, Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.onnx.exporting import to_onnx
from ircheck.targets.onnx.runtime import OFF, session_of
from ircheck.targets.onnx.spellings import SPELLINGS

_SHAPE = (2, 2, 4, 4)
_TRIES = 4


@functools.cache
def runtime_support() -> Support:
    """A dtype that cannot even be added is left out whole."""
    dtypes = [each for each in DTYPES if each == "bool" or not _lacks("add", each)]
    pairs = [(name, dtype) for name in SPELLINGS for dtype in dtypes if dtype in ops.OPERATORS[name].dtypes]
    return Support(
        dtypes=frozenset(dtypes), without=frozenset(" ".join(pair) for pair in pairs if _lacks(*pair))
    )


def _lacks(name: str, dtype: str) -> bool:
    for seed in range(_TRIES):
        if module := _one_call(name, dtype, seed):
            try:
                session_of(to_onnx(module), OFF)
            except Unsupported:
                return True
            except Fault:
                # That is for a campaign to report.
                pass
            break
    return False


def _one_call(name: str, dtype: str, seed: int) -> n.Module | None:
    """A call that asks for no other dtype unless it must. None unless ONNX can say it."""
    operator = ops.OPERATORS[name]
    pick = operator.pick(SeededChoices(seed), TensorType(_SHAPE, dtype))
    params = tuple([n.Var("x", each.type) for each in pick.args])
    optional = {each.name for each in operator.attributes if each.default is None and "dtype" in each.name}
    attrs = {key: value for key, value in pick.attrs.items() if key not in optional}
    try:
        call = ops.call(name, *([n.Tuple(params)] if operator.variadic else params), **attrs)
    except CheckError:
        return None
    return n.Module({"main": n.Function(params, call, call.type)}) if SPELLINGS.can_say(call) else None
