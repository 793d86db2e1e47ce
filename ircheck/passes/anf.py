"""A-normal form: every operand is an atom, and no binding holds a block."""

from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import children
from ircheck.ops import OPERATORS
from ircheck.passes.editing import (
    ATOMS,
    bind,
    descend,
    map_bodies,
    splice,
    with_bindings,
    with_body,
    with_children,
    with_value,
)


@tree_work()
def to_a_normal_form(module: n.Module) -> n.Module:
    """Names every intermediate value, in evaluation order.

    A block's result stays unnamed, which keeps tail calls, and so do the tuple of a variadic operator and
    an opaque function that is called where it stands.
    """
    return map_bodies(module, normalize)


def normalize(expr: n.Expr) -> n.Expr:
    bindings: list[n.Binding] = []
    result = _flatten(expr, bindings, n.Flow.PLAIN)
    return with_bindings(expr, bindings, result) if type(expr) is n.Block else n.block(bindings, result)


def _flatten(expr: n.Expr, bindings: list[n.Binding], flow: n.Flow) -> n.Expr:
    """One step on atoms. What has to run before it goes to `bindings`, where new names get `flow`."""

    def atom(operand: n.Expr) -> n.Expr:
        if isinstance(operand, ATOMS):
            return operand
        step = _flatten(operand, bindings, flow)
        return step if isinstance(step, ATOMS) else bind(bindings, step, flow=flow)

    match expr:
        case n.OpCall():
            if OPERATORS[expr.op].variadic and type(expr.args[0]) is n.Tuple:
                return descend(expr, lambda operands: descend(operands, atom))
        case n.Block():
            inner: list[n.Binding] = []
            for binding in expr.bindings:
                temporary = n.Flow.PLAIN if binding.flow is n.Flow.PLAIN else n.Flow.LOCAL
                step = _flatten(binding.value, inner, temporary)
                inner.append(with_value(binding, step))
            return _flatten(splice(bindings, n.Block(tuple(inner), expr.result), flow), bindings, flow)
        case n.Call(callee=n.Function(opaque=True)):
            return descend(expr, lambda operand: operand if operand is expr.callee else atom(operand))
        case n.Function():
            return with_body(expr, normalize)
        case n.If() | n.Match():
            subject, *branches = children(expr)
            return with_children(expr, atom(subject), *map(normalize, branches))
    return descend(expr, atom)
