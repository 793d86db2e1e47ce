"""A write to `vars(f)` of a function from outside raises an assertion.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: no error.
Actual: AssertionError: Expected attribute mutation for UserFunctionVariable() in store_attr.
"""

import torch

compiled = torch.compile(backend="eager")


def on_function(value):
    def holder():
        pass

    holder.value = value
    return holder


def main():
    r = on_function(0)

    @compiled
    def step(r):
        vars(r)["value"] = 0
        return ((),)

    made = step(r)
    made[0]
    return ()


def run():
    return main()


result = run()
