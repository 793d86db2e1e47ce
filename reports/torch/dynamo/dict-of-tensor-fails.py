"""Reading a tensor's `__dict__` raises an internal error.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AttributeError: 'dict' object has no attribute 'node'.
"""

import torch

compiled = torch.compile(backend="eager", dynamic=True)


def on_tensor(value):
    holder = torch.zeros(1)
    holder.value = value
    return holder


@compiled
def main():
    return on_tensor(torch.full((), 0, dtype=torch.int32)).__dict__["value"]


def run():
    return main()


result = run()
