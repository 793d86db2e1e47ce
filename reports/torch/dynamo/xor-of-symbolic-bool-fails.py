"""^ on a comparison of Python ints raises once they have become symbolic.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: TypeError.
"""

import torch

compiled = torch.compile(backend="eager")


@compiled
def main(x3):
    v = (x3 > 0) ^ False
    return torch.tensor([0], dtype=torch.int32)


def run(x3):
    return main(x3)


run(0)
result = run(1)
