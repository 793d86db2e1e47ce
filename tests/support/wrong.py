"""A user's passes and engines, most of them wrong on purpose."""

import ctypes
import dataclasses

import numpy as np

import ircheck
from ircheck import ir, ops


def _each_call(module, name, change):
    return ir.rewrite(module, lambda e: change(e) if isinstance(e, ir.OpCall) and e.op == name else e)


def swap_subtract(module):
    return _each_call(module, "subtract", lambda call: dataclasses.replace(call, args=call.args[::-1]))


def add_to_subtract(module):
    def change(call):
        return call if call.type.dtype == "bool" else dataclasses.replace(call, op="subtract")

    return _each_call(module, "add", change)


def two_bugs(module):
    return _each_call(swap_subtract(module), "negative", lambda call: call.args[0])


def copy_results(module):
    """Sound, and noisy."""
    print("working")
    return _each_call(module, "add", lambda call: ops.call("copy", call))


def leave_types_to_inference(module):
    return _each_call(module, "add", lambda call: ir.OpCall("copy", (call,)))


def nothing(module):
    return ir.rewrite(module, lambda expr: expr)


def forget_to_return(module):
    pass


def raise_on_add(module):
    return _each_call(module, "add", lambda call: call.no_such_field)


def segfault_on_add(module):
    return _each_call(module, "add", lambda call: ctypes.string_at(8))


def hang_on_add(module):
    def spin(call):
        while True:
            pass

    return _each_call(module, "add", spin)


def drop_first_binding(module):
    body = module.main.body
    body = ir.block(body.bindings[1:], body.result) if isinstance(body, ir.Block) else body
    functions = {**module.functions, "main": dataclasses.replace(module.main, body=body)}
    return dataclasses.replace(module, functions=functions)


def _reverse_params(module):
    main = dataclasses.replace(module.main, params=module.main.params[::-1], attrs=ir.NO_ATTRS)
    return dataclasses.replace(module, functions={**module.functions, "main": main})


reverse_params_silently = ircheck.Pass("silent", _reverse_params)
reverse_params = ircheck.Pass("reverse", _reverse_params, map_args=lambda module, args: args[::-1])


def _reassociate(module):
    def change(call):
        inner, c = call.args
        if not (isinstance(inner, ir.OpCall) and inner.op == "add"):
            return call
        return ops.call("add", inner.args[0], ops.call("add", inner.args[1], c))

    return _each_call(module, "add", change)


reassociate_silently = ircheck.Pass("silent", _reassociate)
reassociate = ircheck.Pass("reassociate", _reassociate, reorders_floats=True)

_SMALL = ircheck.Support(
    frozenset({"if"}), frozenset({"add", "subtract", "less"}), frozenset({"int32", "bool"})
)


def _picky(module, args):
    for function in module.functions.values():
        for node in ir.walk(function.body):
            assert not isinstance(node, ir.Function | ir.Match | ir.RefNew)
            assert not isinstance(node, ir.OpCall) or node.op in _SMALL.operators
    return ircheck.run(module, args)


picky_engine = ircheck.Target.from_function("picky", _picky, _SMALL)


def off_by_one_engine(module, args):
    value = ircheck.run(module, args)
    return value + np.int32(1) if getattr(value, "dtype", None) == np.int32 else value
