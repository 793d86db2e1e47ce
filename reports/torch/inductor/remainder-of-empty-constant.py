"""Constant folding raises on an empty constant modulo 0.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: an empty tensor.
Actual: ZeroDivisionError.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


@compiled
def main():
    t = torch.zeros((0,), dtype=torch.float32)
    t2 = torch.zeros((0,), dtype=torch.int32)
    t3 = torch.zeros((0,), dtype=torch.float32)
    return t.clone().scatter_(0, t2.long() % t.shape[0], t3)


def run():
    return main()


result = run()
