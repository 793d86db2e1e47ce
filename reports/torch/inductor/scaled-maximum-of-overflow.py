"""The pattern for x / y minus its amax gives -inf in place of NaN where a float16 quotient overflows. Neither
is of use.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: nan at [0].
Actual: -inf.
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
compiled = torch.compile(backend="inductor", dynamic=True)


@compiled
def main(x, y):
    a = x / y
    return a.sub(a.amax(0, keepdim=True))


result = main(
    torch.tensor([[-46912.0], [0.04], [torch.inf]], dtype=torch.float16),
    torch.tensor([-0.5], dtype=torch.float16),
)
check(result, np.array([[np.nan], [-np.inf], [-np.inf]], "float16"))
