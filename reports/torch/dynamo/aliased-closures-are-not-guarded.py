"""Code that was compiled for one closure given twice is reused for two closures, and reads the first one's
cell for both.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 1.0.
Actual: 0.0.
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


compiled = torch.compile(backend="eager")


def accessors(value):
    def get():
        return value

    def put(new):
        nonlocal value
        value = new

    return get, put


C = torch.tensor(0.0, dtype=torch.float32)
C2 = torch.tensor(1.0, dtype=torch.float32)


def main():
    r = accessors(C)

    @compiled
    def f(s, r2):
        return torch.maximum(s[0](), r2[0]())

    torch._dynamo.graph_break()
    a = f(r, r)
    return f(r, accessors(C2))


def run():
    return main()


result = run()
check(result, np.array(1.0, "float32"))
