"""With dynamic sizes, a write to an argument raises if another argument is its detach().

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: no error.
Actual: RuntimeError, Expected !size_bytes_is_heap_allocated_ to be true.
"""

import torch

compiled = torch.compile(backend="aot_eager", dynamic=True)


@compiled
def step(r, y):
    a = r[0].clone()
    r[1].copy_(y)
    return a


x = torch.zeros(3, 5)
result = step((x, x.detach()), torch.ones(3, 5))
