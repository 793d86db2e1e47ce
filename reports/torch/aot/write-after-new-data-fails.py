"""A write to an argument whose .data was just replaced raises an assertion. Its message says that this is not
supported.

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: no error.
Actual: AssertionError, Encountered a set_ on a graph input.
"""

import torch

compiled = torch.compile(backend="aot_eager")


@compiled
def step(r, x):
    r.data = x.clone()
    r.add_(1)
    return r


result = step(torch.zeros(1), torch.ones(1))
