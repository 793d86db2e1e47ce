"""Range analysis raises on == or != of bools whose ranges it knows.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: [False, True].
Actual: TypeError in SymPy.
"""

import torch

torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor", dynamic=False, fullgraph=True)


@compiled
def main():
    return torch.tensor([False, True], dtype=torch.bool).ne(torch.scalar_tensor(False, dtype=torch.bool))


def run():
    return main()


result = run()
