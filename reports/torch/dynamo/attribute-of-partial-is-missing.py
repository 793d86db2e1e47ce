"""An attribute that was just set on a functools.partial is taken to be missing.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 0.0.
Actual: an error on None.
"""

from functools import partial

import torch

compiled = torch.compile(backend="eager")


class Thunk:
    def __init__(self, function, args):
        self.function, self.args = function, args

    @property
    def result(self):
        return self.function(*self.args)


def on_demand(function):
    return lambda *args: getattr(Thunk(function, args), "result", None)


def on_partial(value):
    holder = partial(abs)
    holder.value = value
    return holder


@compiled
def main():
    r = on_partial(0)

    @on_demand
    def f(r):
        return r.value

    f = partial(f, r)
    return torch.tensor(f(), dtype=torch.int32).type(torch.float32)


def run():
    return main()


result = run()
