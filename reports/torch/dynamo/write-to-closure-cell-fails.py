"""After a write to cell_contents through __closure__, a call of the closure raises an assertion.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AssertionError.
"""

import torch

compiled = torch.compile(backend="eager")


def polled(function):
    return lambda *args: next(iter(lambda: [function(*args)], None))[0]


def closing(value):
    return lambda: value


@compiled
def main():
    t = closing(torch.tensor(0, dtype=torch.int32))

    @polled
    def f(r):
        r.__closure__[0].cell_contents = torch.tensor(0, dtype=torch.int32)
        return r()

    return f(t)


def run():
    return main()


result = run()
