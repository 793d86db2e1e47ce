"""remove_noop_ops drops the copy of an input, so a write of that copy into another input sees a later write
to the first.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 0.
Actual: 1.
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


def marked(x):
    """Its longest axis gets a symbolic size."""
    x = x.clone()
    if x.dim():
        torch._dynamo.maybe_mark_dynamic(x, x.shape.index(max(x.shape)))
    return x


@compiled
def main(x, y):
    return y


@compiled
def update(x, y):
    out = main(x, y)
    out = out.clone()
    out = x.copy_(out)
    y.fill_(1)
    return out


def run(x, y):
    return update(marked(x), marked(y))


result = run(torch.tensor(0, dtype=torch.int32), torch.tensor(0, dtype=torch.int32))
check(result, np.array(0, "int32"))
