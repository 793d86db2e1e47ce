"""A number in a function's __annotations__ is not guarded, so the code is reused for another.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 0.0.
Actual: -3.0.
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


def annotated(value):
    def holder(x: value):
        pass

    return holder


C = torch.tensor([0.0, -3.0], dtype=torch.float32)


def main(k):
    r1 = annotated(k)

    @compiled
    def step(r1):
        out = (
            C.flatten()
            .index_select(
                0,
                (torch.tensor(r1.__annotations__["x"], dtype=torch.int32).long() % C.flatten().shape[0])[
                    None
                ],
            )
            .squeeze(0)
        )
        return (out,)

    made = step(r1)
    out = made[0]
    return out


def run(k):
    return main(k)


run(-3)
result = run(0)
check(result, np.array(0.0, "float32"))
