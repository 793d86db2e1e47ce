"""A truncating division of narrow integers gives a C++ int, so a clamp_min of it does not compile.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: CppCompileError, no matching function for call to max_propagate_nan.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor", fullgraph=True)


@compiled
def main(x, y):
    return torch.div(x, y, rounding_mode="trunc").clamp_min(0)


result = main(torch.ones(2, dtype=torch.int16), torch.tensor(9, dtype=torch.int16))
