"""`torch.unique` of an empty constant raises.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: DynamicOutputShapeException: aten._unique2.default.
"""

import torch
import torch.nn.functional as F

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


def unique(x):
    values, entries, counts = torch.unique(x, return_inverse=True, return_counts=True)
    size, found = x.shape[0], values.shape[0]
    first = entries.new_zeros(size).scatter_reduce(0, entries, torch.arange(size), "amin", include_self=False)
    values, counts = F.pad(values, (0, size - found)), F.pad(counts, (0, size - found))
    return values, first.int(), entries.int(), torch.full((1,), found, dtype=torch.int32), counts.int()


@compiled
def main():
    return unique(torch.tensor(torch.tensor(0, dtype=torch.int32).shape, dtype=torch.int64).to(torch.int32))[
        :4
    ]


def run():
    return main()


result = run()
