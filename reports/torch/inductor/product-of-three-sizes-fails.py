"""With dynamic sizes, a write through one of two overlapping views makes a call of mul with three arguments.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: no error.
Actual: TypeError, mul expected 2 arguments, got 3.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor", dynamic=True)


def windows(value):
    base = value.new_zeros((4, *value.shape))
    base[2] = value
    return base[1:3], base[2:]


def marked(x):
    """Its longest axis gets a symbolic size."""
    x = x.clone()
    if x.dim():
        torch._dynamo.maybe_mark_dynamic(x, x.shape.index(max(x.shape)))
    return x


@compiled
def main(x, y):
    r = windows(x)

    def f(a, r=r, y=y):
        torch._dynamo.graph_break()
        r[1][0].mul_(torch.maximum(y - y, ~y).type(torch.float64))
        return torch.flip(r[0][1], [2]) - y.type(torch.float64)

    return f(r[0][1].clone())


def run(x, y):
    return main(marked(x), marked(y))


result = run(
    torch.tensor(
        [[[3.0, -7.0, 5.0], [-7.0, -4.0, 0.0]], [[2.0, 6.0, -9.0], [9.0, 7.0, 2.0]]], dtype=torch.float64
    ),
    torch.tensor(-3, dtype=torch.int32),
)
