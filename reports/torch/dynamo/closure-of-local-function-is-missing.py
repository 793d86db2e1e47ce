"""A function that is made in compiled code is taken to have no __closure__.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: Unsupported, for an AttributeError that the program does not raise.
"""

import torch

compiled = torch.compile(backend="eager", fullgraph=True)


def cell_of(value):
    return (lambda: value).__closure__[0]


@compiled
def main(x):
    return cell_of(x).cell_contents + 1


result = main(torch.tensor(0.0))
