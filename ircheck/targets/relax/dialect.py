"""The part of our language that Relax has. This imports without TVM."""

from ircheck.targets.dialect import NARROW_INTEGERS, Dialect
from ircheck.targets.interface import FEATURES, Support
from ircheck.targets.relax.spellings import SPELLINGS, can_say

_MISSING = {"polymorphism", "match", "ref", "device", "prelude", "trap"}
# TVM says that it does not support these.
_DECLINED = {
    "nn.layer_norm": "bfloat16 float64",
    "isfinite": "bfloat16 bool",
    "isnan": "bfloat16 bool",
    "isinf": "bfloat16 bool",
}

DIALECT = Dialect(
    "relax",
    Support(
        features=frozenset(FEATURES) - _MISSING,
        operators=frozenset({*SPELLINGS, "debug", "on_device"}),
        without=frozenset(
            f"{name} {dtype}" for name, dtypes in _DECLINED.items() for dtype in dtypes.split()
        ),
    ),
    allows_call=can_say,
    stretches_unknown_sizes=False,
    # TVM takes floats to be finite, and promises nothing of wide overflow.
    defined_edges=NARROW_INTEGERS,
    tames_constants=True,
    graph_patterns=True,
)
