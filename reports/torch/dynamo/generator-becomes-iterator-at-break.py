"""A generator that lives across a graph break becomes a plain iterator, which has no send.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AttributeError.
"""

import torch

compiled = torch.compile(backend="eager", dynamic=False)


def coroutine(value):
    def holding(value):
        # Dynamo runs a generator to its end at a graph break, so this one has an end.
        while (sent := (yield value)) is not None:
            if sent:
                [value] = sent

    holder = holding(value)
    next(holder)
    return holder


def f(r):
    r.send([0])
    torch._dynamo.graph_break()
    return ()


@compiled
def main():
    return f(coroutine(0))


def run():
    return main()


result = run()
