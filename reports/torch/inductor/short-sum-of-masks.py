"""A short sum with dtype=torch.bool gives C++ that does not compile.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: all true.
Actual: CppCompileError, no match for operator+.
"""

import torch


@torch.compile
def main(x, y):
    return (x < y).sum(0, dtype=torch.bool)


assert main(torch.zeros(3, 32), torch.ones(3, 32)).all()
