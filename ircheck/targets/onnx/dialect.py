"""The part of our language that ONNX has. This imports without ONNX."""

from pathlib import Path

from ircheck.ir.dtypes import INTEGERS
from ircheck.ir.nodes import OpCall
from ircheck.targets.dialect import Dialect
from ircheck.targets.interface import Support
from ircheck.targets.onnx.spellings import SPELLINGS

_LACKING = {
    "nn.avg_pool2d": INTEGERS,
    "nn.max_pool2d": ("int64", "uint64"),
    **dict.fromkeys(("nn.conv1d", "nn.conv2d"), tuple([each for each in INTEGERS if each[-1] != "8"])),
}


def _can_say(call: OpCall) -> bool:
    return SPELLINGS.can_say(call)


DIALECT = Dialect(
    "onnx",
    Support(
        features=frozenset({"if", "tuple", "global", "recursion", "dynamic_shape", "named_dim"}),
        operators=frozenset(SPELLINGS),
        without=frozenset(f"{name} {dtype}" for name, dtypes in _LACKING.items() for dtype in dtypes),
    ),
    allows_call=_can_say,
    loops_only=True,
    # ONNX says little of NaN, and nothing of overflow.
    defined_edges=frozenset(),
    idioms=Path(__file__).with_name("idioms.toml"),
)
