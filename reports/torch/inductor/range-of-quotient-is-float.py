"""Range analysis gives float bounds to a truncating division of integers, and raises on a floor division of
its result.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: TypeError, cannot determine truth value of Relational.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


@compiled
def main():
    a = torch.div(torch.arange(-9, 0, 2, dtype=torch.int64), 2, rounding_mode="trunc")
    return torch.div(a, 3, rounding_mode="floor")


result = main()
