"""minimum and maximum of bools that it knows reach SymPy, which cannot order them.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: ValueError in SymPy.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


@compiled
def main(x, y, z):
    a = y.isinf()
    return torch.maximum(torch.minimum(a, torch.scalar_tensor(x, dtype=torch.bool)), a).tile(z.tolist())


def run(x, y, z):
    return main(x, y, z)


result = run(
    False, torch.tensor([-2, -12, -1, -11], dtype=torch.int32), torch.tensor([2, 1, 1], dtype=torch.int32)
)
