"""A generator that lives across a graph break has no throw.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AttributeError.
"""

import torch

compiled = torch.compile(backend="eager", dynamic=True)


class Result(Exception):
    pass


def on_throw(function):
    def generator():
        try:
            yield
        except Result as thrown:
            yield function(*thrown.args)

    def returning(*args):
        next(started := generator())
        return started.throw(Result(*args))

    return returning


@on_throw
def f(a):
    if torch.full((), False, dtype=torch.bool):
        return ()
    else:
        return ()


@compiled
def main():
    return f(torch.full((), 0, dtype=torch.int32))


def run():
    return main()


result = run()
