"""Replaces the operators that are defined by others with those definitions."""

from collections.abc import Container

from ircheck.ir import nodes as n
from ircheck.ir.stack import deep_stack
from ircheck.ops import OPERATORS
from ircheck.passes.editing import descend, map_bodies


def simplify_inference(module: n.Module) -> n.Module:
    """Spells out `nn.batch_norm`, `nn.layer_norm` and `nn.dropout` as they run at inference time."""
    return _lower(module, ("nn.batch_norm", "nn.layer_norm", "nn.dropout"))


def legalize_qnn(module: n.Module) -> n.Module:
    """Spells out `qnn.quantize` and `qnn.dequantize`."""
    return _lower(module, ("qnn.quantize", "qnn.dequantize"))


@deep_stack()
def _lower(module: n.Module, names: Container[str]) -> n.Module:
    def visit(expr: n.Expr) -> n.Expr:
        expr = descend(expr, visit)
        return OPERATORS[expr.op].rewrite(expr) if isinstance(expr, n.OpCall) and expr.op in names else expr

    return map_bodies(module, visit)
