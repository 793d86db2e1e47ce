"""Programs of one operator call, made with the operator's own `pick`, and arguments for them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ircheck import ops
from ircheck.generators.tensors import draw_in_range, draw_tensor
from ircheck.ir.attrs import VirtualDevice
from ircheck.ir.dims import ANY, DimVar, substitute_dim
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, ITEM_BYTES, NUMPY_DTYPE, array
from ircheck.ir.nodes import Constant, Function, Module, OpCall, Tuple, Var
from ircheck.ir.types import TensorType


@dataclass
class OneCall:
    module: Module
    call: OpCall
    args: list
    sizes: dict
    # Whether the arguments are what `pick` asked for, so that the call must not trap.
    valid: bool

    def __str__(self):
        types = ", ".join(str(param.type) for param in self.module.main.params)
        return f"{self.call.op}({types}) with {dict(self.call.attrs)} on {self.args}"


def module_of(params, body, result_type, dim_params=()):
    main = Function(tuple(params), body, result_type, dim_params=tuple(dim_params))
    return Module({"main": main}, devices=(VirtualDevice(),))


def call_on(name, types, attrs):
    params = [Var(f"x{number}", each) for number, each in enumerate(types)]
    args = [Tuple(tuple(params))] if ops.OPERATORS[name].variadic else params
    return params, ops.call(name, *args, **attrs)


def draw_call(choose, operator, dtype):
    """The sizes are static, named or `?`. Some calls get values or sizes that may make them trap."""
    shape = [choose.one_of((2, 3, 1, 4, 2, 3, 2, 1, 0)) for _ in range(choose.one_of((1, 2, 0, 2, 3, 4)))]
    spelling = choose.one_of(("static", "named", "unknown"))
    dims = [DimVar("n") if size and spelling != "static" and choose.chance(0.6) else size for size in shape]
    sizes = {dim: size for dim, size in zip(dims, shape, strict=True) if isinstance(dim, DimVar)}
    pick = operator.pick(choose, TensorType(tuple(dims), dtype))
    types = [wanted.type for wanted in pick.args]
    names = [name for name in sizes if any(name in each.shape for each in types)]
    if spelling == "unknown":
        types = [TensorType(tuple(d if isinstance(d, int) else ANY for d in t.shape), t.dtype) for t in types]
        names = []

    valid = not choose.chance(0.3)
    args = []
    for wanted in pick.args:
        own = sizes
        if not valid and spelling == "unknown" and choose.chance(0.5):
            own = {name: choose.below(4) for name in sizes}
        real_shape = tuple(max(substitute_dim(dim, own), 0) for dim in wanted.type.shape)
        values = wanted.values if valid or isinstance(wanted.values, np.ndarray) else "any"
        args.append(_draw_argument(choose, real_shape, wanted.type.dtype, values))
    params, call = call_on(operator.name, types, pick.attrs)
    return OneCall(module_of(params, call, call.type, names), call, args, sizes, valid)


def _draw_argument(choose, shape, dtype, values):
    if isinstance(values, np.ndarray):
        return values
    if isinstance(values, tuple):
        least = INTEGER_RANGE.get(dtype, (-math.inf,))[0]
        return draw_in_range(choose, shape, dtype, max(values[0], least), values[1])
    if values != "any":
        return draw_tensor(choose, shape, dtype, values)
    if dtype in FLOATS and choose.chance(0.2):
        # Every exponent is as likely, from the subnormals to the NaNs.
        noise = np.random.default_rng(choose.below(1 << 30)).bytes(math.prod(shape) * ITEM_BYTES[dtype])
        return np.frombuffer(noise, NUMPY_DTYPE[dtype]).reshape(shape).copy()
    return draw_tensor(choose, shape, dtype, choose.one_of(("plain", "edges")))


def regrouped(case, noise):
    """The call on `(x + noise) - noise` for each float x, and on `x + (noise - noise)`."""
    main = case.module.main

    def rebuilt(blur):
        def operand(param):
            dtype = param.type.dtype
            return blur(param, Constant(array(noise, dtype))) if dtype in FLOATS else param

        operands = tuple(map(operand, main.params))
        args = (Tuple(operands),) if ops.OPERATORS[case.call.op].variadic else operands
        return module_of(main.params, replace(case.call, args=args), main.result_type, main.dim_params)

    return (
        rebuilt(lambda x, n: ops.call("subtract", ops.call("add", x, n), n)),
        rebuilt(lambda x, n: ops.call("add", x, ops.call("subtract", n, n))),
    )
