"""== between a bool tensor and a comparison of int8 gives C++ that does not compile.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: CppCompileError, no match for operator==.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor", fullgraph=True)


def strided(x):
    return torch.stack([torch.ones_like(x), x], -1)[..., 1]


def offset(x):
    return torch.stack([torch.ones_like(x), x])[1]


@compiled
def main(x, y):
    return (y < torch.tensor([7], dtype=torch.int8)) == x


@compiled
def update(x, y):
    out = main(x, y)
    out = out.clone()
    x.fill_(1)
    y.fill_(1)
    return out


def run(x, y):
    update(offset(x), offset(y))
    return update(strided(x), strided(y))


result = run(
    torch.tensor([[[True, True], [True, True]], [[False, True], [True, False]]], dtype=torch.bool),
    torch.tensor(
        [[[[-1, -3], [-11, -7]], [[-6, 10], [11, -2]]], [[[14, 3], [5, 8]], [[9, -12], [-16, 1]]]],
        dtype=torch.int8,
    ),
)
