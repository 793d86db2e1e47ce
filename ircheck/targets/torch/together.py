"""Many programs share one run of the C++ compiler, and each keeps its own graphs and guards.

Each is first rehearsed: Inductor compiles its graphs up to the C++, and plain PyTorch runs them.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ircheck.ir.values import Value
from ircheck.targets.interface import Executable
from ircheck.targets.torch.kernels import build_at_once, put_off
from ircheck.targets.torch.program import Program
from ircheck.targets.torch.running import Running, forget_compiled_code
from ircheck.targets.torch.stages import INDUCTOR, Stage


def built_together(
    programs: Mapping[int, tuple[Program, Sequence[tuple[Value, ...]]]],
) -> dict[int, Executable]:
    forget_compiled_code()
    built: dict[int, Executable] = {}
    with put_off() as kernels:
        for at, (program, inputs) in programs.items():
            # It will be built alone, and fail again.
            with suppress(Exception):
                running = Running(program, Stage(INDUCTOR))
                running.rehearse(inputs)
                built[at] = running
    build_at_once(kernels)
    return built
