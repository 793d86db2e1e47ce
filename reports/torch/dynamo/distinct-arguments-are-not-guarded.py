"""Code that was compiled for two lists, dicts or objects is reused for one given twice, so a write through
one name is not seen through the other.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 1.
Actual: 0.
"""

import torch


@torch.compile(backend="eager")
def step(read, written, x):
    written[0] = x
    return read[0] + 0


step([torch.zeros(1)], [torch.zeros(1)], torch.ones(1))
both = [torch.zeros(1)]
result = step(both, both, torch.ones(1))
assert result.item() == 1, f"expected 1, got {result.item()}"
