"""The part of our language that PyTorch has. This imports without it."""

from pathlib import Path

from ircheck.ir.dtypes import DTYPES, INTEGERS
from ircheck.targets.dialect import Dialect
from ircheck.targets.interface import FEATURES, Support
from ircheck.targets.torch.spellings import SPELLINGS, can_say

# PyTorch cannot even add these.
TORCH_DTYPES = frozenset(DTYPES) - {"uint16", "uint32", "uint64"}
_FLOATS_ONLY = ("nn.conv1d", "nn.conv2d", "nn.avg_pool2d")

DIALECT = Dialect(
    "torch",
    Support(
        # Python has nothing like dataflow blocks, attributes or devices; and a run that traps is not judged.
        features=frozenset(FEATURES) - {"dataflow", "attributes", "device", "trap"},
        operators=frozenset(SPELLINGS),
        dtypes=TORCH_DTYPES,
        without=frozenset(f"{name} {dtype}" for name in _FLOATS_ONLY for dtype in INTEGERS),
    ),
    allows_call=can_say,
    defined_edges=TORCH_DTYPES - {"int32", "int64"},
    graph_patterns=True,
    buffer_share=0.45,
    idioms=Path(__file__).with_name("idioms.toml"),
)
