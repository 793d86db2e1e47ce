"""A sum of float64 comparisons with dtype=torch.bool gives C++ that does not compile.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: True.
Actual: CppCompileError, no matching function for call.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


@compiled
def main(x):
    return torch.gt(x, torch.tensor(2.0, dtype=torch.float64)).sum(0, dtype=torch.bool)


def run(x):
    return main(x)


result = run(torch.tensor([-0.0, 0.7433332220334337, -1.7976931348623157e308, 3.5], dtype=torch.float64))
