"""getattr with a default runs a property twice, with its writes.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: -8.
Actual: 64.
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


class Thunk:
    def __init__(self, function, args):
        self.function, self.args = function, args

    @property
    def result(self):
        return self.function(*self.args)


def on_demand(function):
    return lambda *args: getattr(Thunk(function, args), "result", None)


class SlotRef:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


C = torch.tensor(1, dtype=torch.int32)
C2 = torch.tensor(-8, dtype=torch.int32)


def main():
    r = SlotRef(C)

    @compiled
    def step(r):

        @on_demand
        def f(r=r):
            r.value = C2.clone().mul_(r.value)
            return r.value

        out = f()
        return (out,)

    made = step(r)
    out = made[0]
    return out


def run():
    return main()


result = run()
check(result, np.array(-8, "int32"))
