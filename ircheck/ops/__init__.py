"""The operators: one declaration for each, in `families/`, and what those share."""

from ircheck.ops.calls import call, lookup
from ircheck.ops.declaration import OPERATORS, Operator, declare
from ircheck.ops.families import (  # noqa: F401  (importing a family declares its operators)
    annotation,
    binary,
    convolution,
    create,
    datatype,
    index,
    joining,
    linear_algebra,
    manipulate,
    nn,
    normalization,
    padding,
    partial_sums,
    pooling,
    quantization,
    reshaping,
    scatter,
    search,
    sets,
    softmax,
    statistical,
    ternary,
    unary,
)

# Our own operators, without those of installed packages.
BUILT_IN = frozenset(OPERATORS)

__all__ = ["BUILT_IN", "OPERATORS", "Operator", "call", "declare", "lookup"]
