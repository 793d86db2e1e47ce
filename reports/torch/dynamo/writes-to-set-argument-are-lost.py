"""Writes to a set of objects from outside are not made to the real set.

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


compiled = torch.compile(backend="eager", dynamic=False, fullgraph=True)


class Ref:
    def __init__(self, value):
        self.value = value


def swap_member(members, value):
    members.pop()
    members.add(Ref(value))


def main():
    r = {Ref(torch.tensor(0.0, dtype=torch.float32))}

    @compiled
    def step(r):
        swap_member(r, torch.tensor(1.0, dtype=torch.float32))
        return ()

    step(r)
    return next(iter(r)).value


def run():
    return main()


result = run()
check(result, np.array(1.0, "float32"))
