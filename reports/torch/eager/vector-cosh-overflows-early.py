"""The vectorized cosh overflows a little before its result does.

PyTorch 2.13.0+cpu. First wrong stage: torch-plain.
Expected: 2.2448e38.
Actual: inf.
"""

import torch

result = torch.cosh(torch.full((64,), 89.0))
assert result.isfinite().all(), f"expected 2.2448e38, got {result[0]}"
