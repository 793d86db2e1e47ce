"""The ways to compile a Relax module, and running what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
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
     hazards.REPEATED_INDEX, hazards.SHIFT_RANGE, hazards.WIDE_OVERFLOW, hazards.ZERO_SIGN)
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


def catch_prints() -> None:
    """From now on `R.print` is a `debug` call, as it is when imported."""

    def show(_: str, *values: Any) -> None:
        _SHOWN.append(_ours(values[0] if len(values) == 1 else values))

    tvm.register_global_func("relax.run.print", show, override=True)


def parts_of(mod: Any) -> list[Any]:
    found: list[Any] = []
    for function in mod.functions.values():
        if isinstance(function, relax.Function):
            relax.analysis.post_order_visit(function.body, found.append)
    return found


def contains(mod: Any, kind: type) -> bool:
    return any(isinstance(each, kind) for each in parts_of(mod))


def lacks_shapes(mod: Any) -> bool:
    """Whether an operator has an operand or a result of unknown shape. TVM makes no kernel for most such."""
    calls = [x for x in parts_of(mod) if isinstance(x, tvm.ir.Call) and isinstance(x.op, tvm.ir.Op)]
    types = [x.ty for call in calls if call.op.has_attr("FLegalize") for x in (call, *call.args)]
    return any(isinstance(x, relax.TensorType) and (x.shape is None or x.dtype is None) for x in types)


def compile_relax(mod: Any, build: Build, entry: str = "main") -> "Machine":
    """`mod` must have no local function."""
    running: list[str] = []
    try:
        return Machine(_compiled(mod, build, _Tracker(running)), mod, entry)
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


def _compiled(mod: Any, build: Build, tracker: Any) -> Any:
    target = tvm.target.Target(QUICK_TARGET if build.quick else "llvm")
    pipeline = relax.get_default_pipeline(target) if build.fused else relax.get_pipeline("default")
    disabled = build.disabled_passes(mod)
    if not build.quick:
        with tvm.transform.PassContext(disabled_pass=disabled, instruments=[tracker]):
            return relax.build(mod, target, relax_pipeline=pipeline, exec_mode=build.exec_mode)
    with tvm.transform.PassContext(config=QUICK_CONFIG, disabled_pass=disabled, instruments=[tracker]):
        with target, _KERNELS.serving_folds(target):
            lowered = pipeline(mod)
        return relax.build(_KERNELS.linked(lowered, target), target, relax_pipeline=None)


class Machine:
    """A loaded program."""

    def __init__(self, executable: Any, mod: Any, entry: str) -> None:
        # Given the executable itself, TVM would run a C compiler on an empty stub beside linked kernels.
        self._machine = relax.VirtualMachine(executable.mod, tvm.cpu())
        self._entry = str(mod[entry].attrs.get("global_symbol", entry))
        self._params, self._result = [each.ty for each in mod[entry].params], mod[entry].ret_ty

    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run:
        _SHOWN.clear()
        result = _ours(self._machine[self._entry](*_all_theirs(args, self._params)), self._result)
        return Run(Returned(result), tuple(_SHOWN))


def _fields(declared: Any, count: int) -> list[Any]:
    return declared.fields[:count] if isinstance(declared, relax.TupleType) else []


def _all_theirs(values: Sequence[Any], declared: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([_theirs(*pair) for pair in zip_longest(values, declared[: len(values)])])


def _theirs(value: Any, declared: Any) -> Any:
    if isinstance(declared, tvm.ir.StringType):
        return ""
    if isinstance(value, tuple):
        return _all_theirs(value, _fields(declared, len(value)))
    if isinstance(declared, relax.ShapeType):
        return tvm_ffi.Shape(value.tolist())
    return value.item() if isinstance(declared, tvm.ir.PrimType) else tvm.runtime.tensor(value)


def _ours(value: Any, declared: Any = None) -> Value:
    if isinstance(value, tvm.runtime.Tensor):
        copy: Value = value.numpy()
        return copy
    if isinstance(value, tvm_ffi.Shape):
        return np.array(value, np.int64)
    if isinstance(value, tvm_ffi.Array | tuple | list):
        return tuple([_ours(*pair) for pair in zip_longest(value, _fields(declared, len(value)))])
    if isinstance(value, int | float):
        return np.array(value, str(declared) if isinstance(declared, tvm.ir.PrimType) else None)
    # `R.null_value()` is imported as an empty tuple.
    if isinstance(value, str) or (value is None and isinstance(declared, relax.AnyType)):
        return ()
    if value is None:
        raise Fault("wrong-result", "a null in place of a value", "the run gave a null in place of a value")
    raise Unsupported("a result that is not made of tensors and tuples")
