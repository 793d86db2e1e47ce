"""Spells `<=` and `>=` with the strict comparisons, for a back end that has only those."""

from ircheck.ir import Expr, Module, OpCall, rewrite
from ircheck.ops import call

OPPOSITES = {"less_equal": "greater", "greater_equal": "less"}


def fewer_comparisons(module: Module) -> Module:
    def respell(expr: Expr) -> Expr:
        if isinstance(expr, OpCall) and expr.op in OPPOSITES:
            return call("logical_not", call(OPPOSITES[expr.op], *expr.args))
        return expr

    return rewrite(module, respell)
