"""A write to an argument raises an assertion if another argument views it as another dtype.

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: no error.
Actual: AssertionError.
"""

import torch

compiled = torch.compile(backend="aot_eager", fullgraph=True)


def with_bits(value):
    base = value.clone()
    alike = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    return base, base.view(alike[base.element_size()])


C = torch.tensor(0.0, dtype=torch.float32)


def main():
    r = with_bits(C)

    @compiled
    def step(r):
        r[1].view(r[0].dtype).data.copy_(r[0])
        return ((),)

    made = step(r)
    made[0]
    return ()


def run():
    return main()


result = run()
