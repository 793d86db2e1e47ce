"""Our own engines, declared as any user's target is."""

import functools

from ircheck.interpreter import interpret
from ircheck.ir.nodes import Module
from ircheck.llvm import compile_module
from ircheck.passes import PASSES
from ircheck.targets.interface import Executable, Target

# The engines that every case file runs on.
ENGINES = ("interp", "pe", "llvm")
OPTIMIZING_ENGINES = ("llvm-O1", "llvm-O2", "llvm-O3")


def _interpreted(module: Module) -> Executable:
    return functools.partial(interpret, module)


def _partially_evaluated(module: Module) -> Executable:
    return _interpreted(PASSES["dce"](PASSES["pe"](module)))


def _native(name: str, level: int) -> Target:
    return Target(name, functools.partial(compile_module, opt_level=level), keeps_traps=True, lockstep=True)


TARGETS: dict[str, Target] = {
    each.name: each
    for each in (
        Target("interp", _interpreted, keeps_traps=True),
        Target("pe", _partially_evaluated),
        _native("llvm", 0),
        *[_native(name, level) for level, name in enumerate(OPTIMIZING_ENGINES, 1)],
    )
}
