"""reinplace_inplaceable_ops makes an update of a view in place, although it reads the same tensor reversed.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: -14 at [2, 0].
Actual: -21.
"""

from functools import partial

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
compiled = torch.compile(backend="inductor", fullgraph=True)


def with_diagonal(value):
    base = value.new_zeros((*value.shape, 2, 2))
    base[..., 0, 0] = value
    return base, base.diagonal(0, -2, -1)


def transposed(x):
    axes = list(reversed(range(x.dim())))
    return x.permute(axes).clone(memory_format=torch.contiguous_format).permute(axes)


@compiled
def main(x):
    r = with_diagonal(x)

    def f(r, s, b):
        t = r[0][..., 0, 0]
        torch._foreach_add_([r[1][..., 0]], [t.index_select(0, torch.arange(t.shape[0] - 1, -1, -1))])
        return s[0][..., 0, 0] * True

    f = partial(f, r)
    a = f(r, r[0][..., 0, 0] * True)
    return f(r, r[0][..., 0, 0] * True)


def run(x):
    main(x)
    return main(transposed(x))


result = run(
    torch.tensor([[-9, -7, -4, 3], [-9, -3, 9, 7], [2, 7, -5, 9], [-2, 9, 4, -2]], dtype=torch.int64)
)
check(result, np.array([[-22, 4, 0, 2], [-14, 8, 8, 32], [-14, 8, 8, 32], [-22, 4, 0, 2]], "int64"))
