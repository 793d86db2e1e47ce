"""The operator calls that TVM 0.19 refuses, or cannot run, though they have a meaning here."""

from ircheck.generators.building.types import is_static
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import SIGNED
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors
from ircheck.ops import OPERATORS

_ONLY_STATIC = frozenset(
    {"abs", "sign", "sin", "cos", "erf", "trunc", "isnan", "isinf", "isfinite", "reverse", "any"}
    | {"collapse_sum_like", "nn.log_softmax", "nn.batch_norm", "qnn.quantize", "qnn.dequantize"}
)
_TAKE_SCALARS = frozenset(
    {"full", "arange", "zeros_like", "ones_like", "full_like", "expand_dims", "cast_like"}
)


def has_defined_edges(dtype: str) -> bool:
    """TVM promises nothing of infinities, NaN or wide overflow, so a run on other edges shows nothing."""
    return dtype in ("int8", "int16", "uint8", "uint16")


def runs_on_tvm(call: n.OpCall) -> bool:
    operator = OPERATORS[call.op]
    operands = [tensor for arg in call.args for tensor in exposed_tensors(type_of(arg))]
    tensors = operands + exposed_tensors(call.type)
    if any(0 in tensor.shape for tensor in tensors) or call.attrs.get("axis") == ():
        return False
    if call.op in _ONLY_STATIC and not all(map(is_static, tensors)):
        return False
    if call.op == "nn.batch_norm" and call.attrs["axis"] < -1:
        return False
    if call.op == "gather" and operands[1].dtype not in SIGNED:
        return False
    on_scalar = bool(operands) and not operands[operator.lead].shape
    return not on_scalar or operator.scalar is not None or call.op in _TAKE_SCALARS
