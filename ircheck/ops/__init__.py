"""The operators: one declaration for each, one file for each family."""

from ircheck.ops import (  # noqa: F401  (importing a family declares its operators)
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
    search,
    sets,
    softmax,
    statistical,
    ternary,
    unary,
)
from ircheck.ops.calls import call, lookup
from ircheck.ops.declaration import OPERATORS, Operator, declare

__all__ = ["OPERATORS", "Operator", "call", "declare", "lookup"]
