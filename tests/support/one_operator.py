"""Runs one operator call on both engines, and checks that they agree."""

import numpy as np
import pytest
from support.operator_calls import call_on, module_of

from ircheck.interpreter import interpret
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import array, dtype_of
from ircheck.ir.errors import CheckError
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Trap
from ircheck.ir.types import TensorType
from ircheck.llvm import compile_module
from ircheck.oracles.compare import difference, run_difference
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.rounding import OutOfBound, replay_rounding


def f32(data):
    return array(data, "float32")


def i32(data):
    return array(data, "int32")


def counting(*shape, dtype="float32"):
    """1, 2, 3 and so on."""
    return array(np.arange(1, np.prod(shape) + 1).reshape(shape), dtype)


def _module(name, args, attrs):
    """Every size is `?`, but the length of a vector that decides a rank."""
    types = [TensorType((ANY,) * x.ndim, dtype_of(x)) for x in args]
    if name.startswith("dyn."):
        types[-1] = TensorType(args[-1].shape, types[-1].dtype)
    params, call = call_on(name, types, attrs)
    return module_of(params, call, call.type)


def result_of(name, *args, **attrs):
    module = _module(name, args, attrs)
    native = compile_module(module)(args, DEFAULT_BUDGET, NO_HOOKS, log_rounding=True)
    replayed = replay_rounding(module, args, DEFAULT_BUDGET, native.rounded)
    assert not isinstance(replayed, OutOfBound), (replayed.message, args, attrs)
    assert run_difference(replayed, native) is None, (args, attrs)
    return interpret(module, args).result()


def assert_same(actual, expected, rtol=0):
    assert difference(expected, actual, rtol=rtol) is None


def trap_of(name, *args, **attrs):
    with pytest.raises(Trap) as raised:
        result_of(name, *args, **attrs)
    return raised.value.kind


def hazards_of(name, *args, **attrs):
    return hazards_met(_module(name, args, attrs), args, DEFAULT_BUDGET)


def passes_for_rounding(wrong, name, *args, **attrs):
    """Whether an engine that gave `wrong` would get away with it."""
    replayed = replay_rounding(_module(name, args, attrs), args, DEFAULT_BUDGET, [wrong])
    return not isinstance(replayed, OutOfBound)


def shape_of(name, *shapes, **attrs):
    return call_on(name, [TensorType(shape, "float32") for shape in shapes], attrs)[1].type.shape


def refusal_of(name, *args, **attrs):
    with pytest.raises(CheckError) as raised:
        call_on(name, [TensorType(x.shape, dtype_of(x)) for x in args], attrs)
    assert raised.value.message.startswith(name + " ")
    return raised.value.message
