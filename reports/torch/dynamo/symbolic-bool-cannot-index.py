"""Indexing a tuple with a comparison of Python ints raises an assertion once they have become symbolic.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AssertionError, index must be int or SymInt, got SymBool.
"""

import torch

compiled = torch.compile(backend="eager")


def chosen(condition, then, otherwise):
    return (otherwise, then)[condition]


@compiled
def main(n, x):
    return chosen(n > 0, x + 1, x)


main(0, torch.tensor(0.0))
result = main(2, torch.tensor(0.0))
