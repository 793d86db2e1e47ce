"""A write through an object's `__dict__`, which was taken outside compiled code, is not seen by a read of the
attribute.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 1.
Actual: 0.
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


compiled = torch.compile(backend="eager", dynamic=False)


class Ref:
    def __init__(self, value):
        self.value = value


def with_dict(value):
    holder = Ref(value)
    return holder, vars(holder)


def main():
    r = with_dict(torch.full((), 0, dtype=torch.int32))

    @compiled
    def step(r):
        r[1]["value"] = torch.full((), 1, dtype=torch.int32)
        out = r[0].value
        out2 = torch.full((), 0.0, dtype=torch.float32)
        return (out, out2)

    made = step(r)
    out = made[0]
    out2 = made[1]
    return (out, out2)


def run():
    return main()


result = run()
assert len(result) == 2, "expected 2 values"
check(result[0], np.array(1, "int32"))
check(result[1], np.array(0.0, "float32"))
