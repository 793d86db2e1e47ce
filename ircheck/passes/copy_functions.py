"""Copying: the same program, sharing no binder with the original."""

from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_function
from ircheck.ir.stack import tree_work


@tree_work()
def copy_functions(module: n.Module) -> n.Module:
    """Gives every function fresh variables, type parameters and dimensions."""
    return replace(module, functions={name: fresh_function(each) for name, each in module.functions.items()})
