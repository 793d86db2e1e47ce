"""`yield from` gives `None` in place of what the generator returns.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AttributeError: 'NoneType' object has no attribute 'sum'.
"""

import torch

compiled = torch.compile(backend="eager")


def delegating(function):
    def inner(*args):
        yield from ()
        return function(*args)

    def outer(*args):
        yield (yield from inner(*args))

    return lambda *args: next(outer(*args))


@compiled
def main():
    t = torch.full((), 0, dtype=torch.int32)

    @delegating
    def f(a):
        return torch.full((1,), 0.0, dtype=torch.float32)

    return f(t).sum()


def run():
    main()
    return main()


result = run()
