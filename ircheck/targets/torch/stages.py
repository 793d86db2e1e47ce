"""The stages of torch.compile, and the parts of each that can be switched off to find the guilty one."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch

PLAIN, DYNAMO, AOT = "torch-plain", "torch-dynamo", "torch-aot"
DECOMPOSED, INDUCTOR = "torch-decomposed", "torch-inductor"
# PyTorch's name for each. Each does all that the one before it does.
STAGES = {
    PLAIN: None,
    DYNAMO: "eager",
    AOT: "aot_eager",
    DECOMPOSED: "aot_eager_decomp_partition",
    INDUCTOR: "inductor",
}
# Without this, Inductor does not round 16-bit floats between fused operators.
INDUCTOR_OPTIONS = {"emulate_precision_casts": True}
_PASSES = ("reorder_for_locality", "reinplace_inplaceable_ops", "remove_noop_ops")
_OPTIONS: dict[str, dict[str, Any]] = {
    "fusion": {"max_fusion_size": 1},
    "buffer-reuse": {"allow_buffer_reuse": False, "inplace_buffers": False},
    "vectorization": {"cpp.simdlen": 1},
    "layout-optimization": {"layout_optimization": False},
    "pattern-matcher": {"pattern_matcher": False},
    "constant-folding": {"joint_graph_constant_folding": False},
}
# The last are tried first.
INDUCTOR_SWITCHES = (*_OPTIONS, *_PASSES)
# What PyTorch's bisector calls them.
_SUBSYSTEMS = {"lowerings": "lowering", "decomposition": "decomposition"}


def operator_switches(stage: str) -> list[str]:
    if stage == DECOMPOSED:
        from torch._inductor.decomposition import select_decomp_table

        return _named("decomposition", select_decomp_table())
    if stage == INDUCTOR:
        from torch._inductor.lowering import lowerings

        return _named("lowering", lowerings)
    return []


def _named(kind: str, table: Any) -> list[str]:
    operators = [each for each in table if isinstance(each, torch._ops.OpOverload)]
    return sorted({f"{kind}-{_stem(str(x))}" for x in operators if x.namespace in ("aten", "prims")})


def _stem(text: str) -> str:
    """Of an operator, as in `aten.sum.dim_IntList`, or of a node that calls it, as in `sum_1`."""
    operator = re.search(r"(?:aten|prims)\.(\w+)", text)
    return (operator[1] if operator else re.sub(r"_\d+$", "", text)).strip("_")


def advice(switch: str) -> str:
    if switch in _PASSES or switch in _OPTIONS:
        return f"torch.compile(..., options={_OPTIONS.get(switch, {'disabled_passes': switch})})"
    kind, _, operator = switch.partition("-")
    return f"it is right without the {kind} of {operator}; torch._inductor.compiler_bisector shows the same"


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    switched_off: frozenset[str] = frozenset()

    def compiler(self) -> Callable[[Any, list[Any]], Any]:
        backend: Callable[..., Any] = torch._dynamo.lookup_backend(STAGES[self.name])
        if self.name != INDUCTOR:
            return backend
        options: dict[str, Any] = {**INDUCTOR_OPTIONS}
        options["disabled_passes"] = " ".join(each for each in _PASSES if each in self.switched_off)
        for switch in self.switched_off & _OPTIONS.keys():
            options |= _OPTIONS[switch]
        return functools.partial(backend, config_patches=options)

    @contextlib.contextmanager
    def switched(self) -> Iterator[None]:
        """Answers the question that PyTorch asks its bisector before each lowering and decomposition."""
        if not self.switched_off:
            yield
            return
        from torch._inductor.compiler_bisector import CompilerBisector

        def is_off(backend: str, subsystem: str, describe: Callable[[], str] = str) -> bool:
            return (
                subsystem in _SUBSYSTEMS
                and f"{_SUBSYSTEMS[subsystem]}-{_stem(describe())}" in self.switched_off
            )

        with mock.patch.object(CompilerBisector, "disable_subsystem", is_off):
            yield
