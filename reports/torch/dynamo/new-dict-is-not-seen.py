"""After an object's __dict__ is replaced, its attributes keep their old values.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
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


compiled = torch.compile(backend="eager")


class Ref:
    def __init__(self, value):
        self.value = value


@compiled
def main():
    t = Ref(1)

    def f(r):
        r.__dict__ = {"value": 0}
        return (torch.full((), 0, dtype=torch.int16), r.value)

    return f(t)


def run():
    return main()


result = run()
assert len(result) == 2, "expected 2 values"
check(result[0], np.array(0, "int16"))
assert type(result[1]) is int, result[1]
check(np.array(result[1], "int32"), np.array(0, "int32"))
