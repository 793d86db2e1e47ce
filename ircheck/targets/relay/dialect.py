"""The part of our language that TVM 0.19's Relay takes and can run. This imports without TVM."""

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import DTYPES, SIGNED
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, Type, exposed_tensors
from ircheck.ops import BUILT_IN, OPERATORS
from ircheck.targets.dialect import NARROW_INTEGERS, Dialect
from ircheck.targets.interface import FEATURES, Support

_MISSING = {"named_dim", "dataflow", "attributes", "debug", "device", "trap"}
# Relay lacks the first two, and its meaning of the others has not been held against ours.
OPERATORS_SAID = BUILT_IN - {
    "expm1", "log1p", "sinh", "cosh", "asin", "acos", "atan", "asinh", "acosh", "atanh", "scatter_elements",
}  # fmt: skip
_ONLY_STATIC = frozenset(
    {"abs", "sign", "sin", "cos", "erf", "trunc", "isnan", "isinf", "isfinite", "reverse", "any"}
    | {"collapse_sum_like", "nn.log_softmax", "nn.batch_norm", "qnn.quantize", "qnn.dequantize"}
)
_TAKE_SCALARS = frozenset(
    {"full", "arange", "zeros_like", "ones_like", "full_like", "expand_dims", "cast_like"}
)


def _runs(call: n.OpCall) -> bool:
    operator = OPERATORS[call.op]
    operands = [tensor for arg in call.args for tensor in exposed_tensors(type_of(arg))]
    tensors = operands + exposed_tensors(call.type)
    if any(0 in tensor.shape for tensor in tensors) or call.attrs.get("axis") == ():
        return False
    if call.op in _ONLY_STATIC and any(type(dim) is not int for each in tensors for dim in each.shape):
        return False
    if call.op == "nn.batch_norm" and call.attrs["axis"] < -1:
        return False
    if call.op == "gather" and operands[1].dtype not in SIGNED:
        return False
    on_scalar = bool(operands) and not operands[operator.lead].shape
    return not on_scalar or operator.scalar is not None or call.op in _TAKE_SCALARS


def _has_a_spelling(type_: Type) -> bool:
    return not isinstance(type_, RefType)


DIALECT = Dialect(
    "relay",
    Support(
        features=frozenset(FEATURES) - _MISSING,
        # TVM does not know the operators of installed packages.
        operators=OPERATORS_SAID,
        dtypes=frozenset(DTYPES) - {"bfloat16"},
    ),
    allows_call=_runs,
    allows_type=_has_a_spelling,
    casts_sizes=False,
    infers_type_arguments=False,
    higher_order_generics=False,
    # TVM promises nothing of infinities, NaN or wide overflow.
    defined_edges=NARROW_INTEGERS,
)
