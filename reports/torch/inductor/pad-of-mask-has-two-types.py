"""Padding a comparison of int32, with dynamic sizes, gives C++ that does not compile.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: CppCompileError, operands to ?: have different types.
"""

import torch
import torch.nn.functional as F

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor", dynamic=True)


C = torch.tensor(True, dtype=torch.bool)


@compiled
def main(x, y):
    return F.pad(x == y, (0, 0, 1, 0, 2, 2, 0, 0), value=True)


@compiled
def update(x, y):
    out = main(x, y)
    out = out.clone()
    x.fill_(1)
    y.fill_(1)
    return out


def run(x, y):
    return update(x.clone(), y.clone())


result = run(
    torch.tensor(
        [
            [[[-12], [-7], [12]]],
            [[[8], [-18], [-10]]],
            [[[4], [-4], [13]]],
            [[[-8], [18], [-14]]],
            [[[-20], [-21], [19]]],
            [[[16], [14], [-6]]],
            [[[21], [-13], [9]]],
        ],
        dtype=torch.int32,
    ),
    torch.tensor(
        [
            [
                [[-37, -11, -95], [-25, 57, 40], [-106, 90, 25]],
                [[101, -118, -101], [-23, -27, 10], [45, 91, 119]],
            ],
            [
                [[-42, 81, -117], [-99, 3, 103], [-86, 47, -24]],
                [[-71, -85, -36], [84, -65, -93], [-76, 16, -1]],
            ],
            [[[-68, -59, 82], [-58, -50, 113], [56, -33, 32]], [[-53, 17, 6], [27, 0, 51], [87, -57, -20]]],
            [[[-34, 15, 46], [53, -32, 26], [63, 30, 118]], [[105, 1, -79], [-13, -63, -5], [67, 4, 104]]],
            [[[-90, 109, 44], [72, -77, 88], [85, -8, -97]], [[95, 9, 78], [48, -104, 14], [-70, -94, -4]]],
            [
                [[24, -22, -7], [-69, -78, 11], [107, -74, 31]],
                [[-105, 86, 111], [52, -72, 73], [-18, -100, 97]],
            ],
            [
                [[-107, -39, 68], [75, -60, 116], [-83, -91, -56]],
                [[-30, 70, 29], [120, 77, 18], [-45, -47, 115]],
            ],
        ],
        dtype=torch.int32,
    ),
)
