"""The part of our language that Relax has. This imports without TVM."""

from ircheck.targets.interface import FEATURES, Support

_MISSING = {"polymorphism", "match", "ref", "device", "prelude", "trap"}
# TVM says that it does not support these.
_DECLINED = {
    "nn.layer_norm": "bfloat16 float64",
    "isfinite": "bfloat16 bool",
    "isnan": "bfloat16 bool",
    "isinf": "bfloat16 bool",
}

SUPPORT = Support(
    features=frozenset(FEATURES) - _MISSING,
    without=frozenset(f"{name} {dtype}" for name, dtypes in _DECLINED.items() for dtype in dtypes.split()),
)
