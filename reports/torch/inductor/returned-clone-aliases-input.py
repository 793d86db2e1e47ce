"""The clone of an input that was just written is returned as the input itself, so a later write changes it.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: [[5, -6], [7, -8]].
Actual: [[1, 2], [3, 4]].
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


def row_holding(value):
    row = value.new_zeros((3, *value.shape))[1]
    return row.copy_(value)


def marked(x):
    """Its longest axis gets a symbolic size."""
    x = x.clone()
    if x.dim():
        torch._dynamo.maybe_mark_dynamic(x, x.shape.index(max(x.shape)))
    return x


def main(x, y):
    r = row_holding(y)

    @compiled
    def step(r, y, x):
        torch._dynamo.graph_break()

        def f():
            torch._dynamo.graph_break()
            r[:, 1:] = torch._foreach_neg([y])[0][:, 1:2]
            return r.clone()

        v = f()
        r.data.copy_(x)
        return (v,)

    made = step(r, y, x)
    v = made[0]
    return v


def run(x, y):
    return main(marked(x), marked(y))


result = run(
    torch.tensor([[1, 2], [3, 4]], dtype=torch.int64), torch.tensor([[5, 6], [7, 8]], dtype=torch.int64)
)
check(result, np.array([[5, -6], [7, -8]], "int64"))
