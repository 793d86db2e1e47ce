"""The ways to compile a Relax module, and running what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tvm
import tvm_ffi
from tvm import relax

from ircheck.ir.runs import Budget, Hooks, Returned, Run
from ircheck.ir.values import Value
from ircheck.ops import hazards
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.relax.errors import ERRORS
from ircheck.targets.relax.export import DEBUG_FUNCTION
from ircheck.targets.relax.kernels import KernelCache

# These take two thirds off the time of a build. Relax itself still checks the shapes that it is given.
QUICK_TARGET = {"kind": "llvm", "opt-level": 0}
QUICK_CONFIG = {"tirx.disable_assert": True}
PLANNING = "StaticPlanBlockMemory"
# What TVM's kernels leave undefined.
UNDEFINED = frozenset(
    (hazards.CAST_RANGE, hazards.DIVISION_OVERFLOW, hazards.EMPTY_EXTREME, hazards.NON_FINITE,
     hazards.SHIFT_RANGE, hazards.WIDE_OVERFLOW, hazards.ZERO_SIGN)
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Build:
    """`share` is the number of programs in a thousand that `--target relax` gives it."""

    share: int
    fused: bool = False
    quick: bool = True
    exec_mode: str = "bytecode"
    # Whether storage is shared even in a module that has an `if`.
    plans_branches: bool = True

    def disabled_passes(self, mod: Any) -> list[str]:
        return [] if self.plans_branches or not contains(mod, relax.If) else [PLANNING]


BUILDS = {
    "relax": Build(745),
    "relax-fused": Build(245, fused=True),
    "relax-stock": Build(4, quick=False),
    "relax-stock-fused": Build(4, fused=True, quick=False),
    "relax-native": Build(2, quick=False, exec_mode="compiled"),
    "relax-unplanned": Build(0, plans_branches=False),
    "relax-fused-unplanned": Build(0, fused=True, plans_branches=False),
}
_KERNELS = KernelCache()
# The arguments of the latest run's `debug` calls.
_SHOWN: list[Value] = []
tvm.register_global_func(DEBUG_FUNCTION, lambda value: _SHOWN.append(_ours(value)), override=True)


def contains(mod: Any, kind: type) -> bool:
    found: list[bool] = []
    for function in mod.functions.values():
        if isinstance(function, relax.Function):
            relax.analysis.post_order_visit(function.body, lambda e: found.append(isinstance(e, kind)))
    return any(found)


def compile_relax(mod: Any, build: Build) -> "Machine":
    """`mod` must have no local function."""
    running: list[str] = []
    try:
        return _compiled(mod, build, _Tracker(running))
    except Exception as error:
        if running and isinstance(fault := ERRORS.explain(error), Fault):
            raise Fault(fault.kind, fault.cause, f"the build's pass {running[-1]} raises {fault}") from None
        raise


@tvm.instrument.pass_instrument
class _Tracker:
    """Keeps the names of the passes that have begun and not ended."""

    def __init__(self, running: list[str]) -> None:
        self._running = running

    def run_before_pass(self, mod: Any, info: Any) -> None:
        self._running.append(info.name)

    def run_after_pass(self, mod: Any, info: Any) -> None:
        self._running.pop()


def _compiled(mod: Any, build: Build, tracker: Any) -> "Machine":
    target = tvm.target.Target(QUICK_TARGET if build.quick else "llvm")
    pipeline = relax.get_default_pipeline(target) if build.fused else relax.get_pipeline("default")
    if not build.quick:
        with tvm.transform.PassContext(instruments=[tracker]):
            return Machine(relax.build(mod, target, relax_pipeline=pipeline, exec_mode=build.exec_mode))
    disabled = build.disabled_passes(mod)
    with tvm.transform.PassContext(config=QUICK_CONFIG, disabled_pass=disabled, instruments=[tracker]):
        with target, _KERNELS.serving_folds(target):
            lowered = pipeline(mod)
        return Machine(relax.build(_KERNELS.linked(lowered, target), target, relax_pipeline=None))


class Machine:
    """A loaded program."""

    def __init__(self, executable: Any) -> None:
        # Given the executable itself, TVM would run a C compiler on an empty stub beside linked kernels.
        self._machine = relax.VirtualMachine(executable.mod, tvm.cpu())

    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run:
        _SHOWN.clear()
        result = _ours(self._machine["main"](*map(_theirs, args)))
        return Run(Returned(result), tuple(_SHOWN))


def _theirs(value: Value) -> Any:
    return tuple(map(_theirs, value)) if isinstance(value, tuple) else tvm.runtime.tensor(value)


def _ours(value: Any) -> Value:
    if isinstance(value, tvm.runtime.Tensor):
        copy: Value = value.numpy()
        return copy
    if isinstance(value, tvm_ffi.Array | tuple | list):
        return tuple(map(_ours, value))
    if value is None:
        raise Fault("wrong-result", "a null in place of a value", "the run gave a null in place of a value")
    raise Unsupported("a result that is not made of tensors and tuples")
