"""A batched product of int32 matrices with one column gives int64.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: int32.
Actual: int64.
"""

import numpy as np
import torch


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor")


def transposed(x):
    axes = list(reversed(range(x.dim())))
    return x.permute(axes).clone(memory_format=torch.contiguous_format).permute(axes)


@compiled
def main(x, y):
    return torch.matmul(x, y)


@compiled
def update(x, y):
    out = main(x, y)
    out = out.clone()
    x.fill_(1)
    y.fill_(1)
    return out


def run(x, y):
    update(x.clone(), y.clone())
    return update(transposed(x), transposed(y))


result = run(
    torch.tensor(
        [
            [[6, 45, 68, 88], [-24, 28, -46, 55]],
            [[3, 22, 158, -14], [72, 56, -168, 15]],
            [[-20, 1138, -21, 88], [240, -558, 477, -52]],
            [[-27, 56, -18, 89], [69, 35, 80, 8]],
        ],
        dtype=torch.int32,
    ),
    torch.tensor([[[6], [4], [1], [6]]], dtype=torch.int32),
)
check(result, np.array([[[812], [252]], [[180], [578]], [[4939], [-627]], [[578], [682]]], "int32"))
