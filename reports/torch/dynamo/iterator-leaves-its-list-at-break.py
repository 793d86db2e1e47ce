"""A list's iterator that lives across a graph break no longer sees appends to the list.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 0.
Actual: StopIteration.
"""

import torch

compiled = torch.compile(backend="eager")


def with_iterator(value):
    items = [value]
    return items, iter(items), [None]


def newest(items, unread, last):
    for _ in range(len(items) - len(last) + 1):
        last.append(next(unread))
    return last[-1]


@compiled
def main():
    r = with_iterator(torch.tensor(0, dtype=torch.int32))
    t = with_iterator(r)
    t[0].append(r)
    torch._dynamo.graph_break()
    r[0].append(torch.tensor(0, dtype=torch.int32))
    torch._dynamo.graph_break()
    return newest(*r)


@compiled
def update():
    out = main()
    out = out.clone()
    return out


def run():
    return update()


result = run()
