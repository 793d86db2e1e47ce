"""Builds many of Inductor's kernels in one run of the C++ compiler, whose start costs more than a kernel."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import CppPythonBindingsCodeCache
from torch._inductor.exc import CppCompileError

_SWITCH = """
extern "C" void kernel(int64_t which, const int64_t* words, const double* reals) {{
    switch (which) {{ {} }}
}}
"""


@dataclass(slots=True, eq=False)
class Kernel:
    """If it is called before it has been built with others, Inductor builds it alone."""

    types: Sequence[str]
    source: str
    built: Callable[..., None] | None = None

    def __call__(self, *args: Any) -> None:
        self.built = self.built or CppPythonBindingsCodeCache.load_pybinding(self.types, self.source)
        self.built(*args)


@contextlib.contextmanager
def put_off() -> Iterator[list[Kernel]]:
    """Collects the kernels that Inductor would build meanwhile."""
    kernels: dict[str, Kernel] = {}
    found: list[Kernel] = []

    def collect(_: object, types: Sequence[str], source: str) -> Kernel:
        if source not in kernels:
            found.append(kernels.setdefault(source, Kernel(types, source)))
        return kernels[source]

    with mock.patch.object(AsyncCompile, "cpp_pybinding", collect):
        yield found


def build_at_once(kernels: Sequence[Kernel]) -> None:
    """Leaves out those that the C++ compiler complains of."""
    if not kernels:
        return
    parts = [f'#line 1 "kernel_{at}"\n{_renamed(each.source, at)}' for at, each in enumerate(kernels)]
    cases = " ".join(f"case {at}: return kernel_{at}({_unpacked(x.types)});" for at, x in enumerate(kernels))
    try:
        entry = CppPythonBindingsCodeCache.load_pybinding(
            ["int64_t", "const int64_t*", "const double*"],
            "\n".join([*parts, '#line 1 "switch"', _SWITCH.format(cases)]),
        )
    except CppCompileError as error:
        if named := set(re.findall(r"^kernel_(\d+):\d+:\d+: +(?:error|required from)", error.output, re.M)):
            build_at_once([each for at, each in enumerate(kernels) if str(at) not in named])
        return
    for at, kernel in enumerate(kernels):
        kernel.built = _through(entry, at)


def _renamed(source: str, number: int) -> str:
    return re.sub(r"\bkernel\(", f"kernel_{number}(", source, count=1)


def _unpacked(types: Sequence[str]) -> str:
    is_real = [each.split()[-1] in ("float", "double") for each in types]
    return ", ".join(f"({x}){'reals' if is_real[at] else 'words'}[{at}]" for at, x in enumerate(types))


def _through(entry: Callable[..., None], number: int) -> Callable[..., None]:
    def call(*args: Any) -> None:
        words = [
            x.data_ptr() if isinstance(x, torch.Tensor) else x if isinstance(x, int) else 0 for x in args
        ]
        reals = [0 if isinstance(x, torch.Tensor) else x for x in args]
        entry(number, torch.tensor(words, dtype=torch.int64), torch.tensor(reals, dtype=torch.float64))

    return call
