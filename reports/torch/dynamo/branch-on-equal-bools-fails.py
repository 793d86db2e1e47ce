"""A branch on == between a bool and a comparison of Python ints raises once they have become symbolic.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: TypeError, BooleanAtom not allowed in this context.
"""

import torch

compiled = torch.compile(backend="eager")


@compiled
def main(n, x):
    if (n > 1) == True:  # noqa: E712
        return x + 1
    return x


main(2, torch.tensor(0.0))
result = main(3, torch.tensor(0.0))
