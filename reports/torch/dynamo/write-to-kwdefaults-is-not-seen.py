"""A write to the __kwdefaults__ of a function from outside is not seen by its next call.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: [0].
Actual: [35].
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


compiled = torch.compile(backend="eager", fullgraph=True)


def in_keywords(value):
    return lambda *, value=value: value


class BufferRef(torch.nn.Module):
    def __init__(self, value):
        super().__init__()
        self.register_buffer("value", value.clone())


def main():
    r = BufferRef(torch.full((1,), 0, dtype=torch.int32))
    s = in_keywords(r)

    @compiled
    def step(s, r):
        s.__kwdefaults__["value"] = BufferRef(torch.full((1,), 0, dtype=torch.int32))
        r.value.copy_(torch.full((1,), 35, dtype=torch.int32))
        out = s().value.clone()
        return (out,)

    made = step(s, r)
    out = made[0]
    return out


def run():
    return main()


result = run()
check(result, np.array([0], "int32"))
