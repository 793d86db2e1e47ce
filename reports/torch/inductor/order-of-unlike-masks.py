"""<= between a bool tensor and a comparison of int8 gives C++ that does not compile.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: CppCompileError, no match for operator<=.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


C = torch.tensor(True, dtype=torch.bool)
C2 = torch.tensor([-2, -38], dtype=torch.int8)


@compiled
def main(x, y, z):
    a = torch.where(C, torch.sub(y, y, out=y.new_empty(y.shape)), C2)
    return x <= torch.eq(a, z)


def run(x, y, z):
    return main(x, y, z)


result = run(
    torch.tensor(
        [
            [
                [True, True],
                [True, True],
                [True, True],
                [True, True],
                [True, True],
                [True, True],
                [True, True],
                [True, True],
            ]
        ],
        dtype=torch.bool,
    ),
    torch.tensor([[0, 0], [-12, 0], [-8, 0], [-4, 0], [36, 0], [24, 0], [36, 0], [-4, 0]], dtype=torch.int8),
    torch.tensor([[5], [-1], [2], [5], [-40], [2], [6], [2]], dtype=torch.int8),
)
