"""A write to one of two overlapping arguments raises if their sizes were symbolic, and the program has fixed
them all.

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: no error.
Actual: RuntimeError, Cannot call numel() on tensor with symbolic sizes/strides.
"""

import torch

compiled = torch.compile(backend="aot_eager", dynamic=True)


@compiled
def step(base, view, x):
    base[1].fill_(1)
    # This fixes the size of x, and so that of base, which has the same symbol.
    return view + x.new_empty(3).copy_(x)


base = torch.zeros(3, dtype=torch.int32)
result = step(base, base[1], torch.ones(3))
