"""A-normal form: every operand is an atom, and no binding holds a block."""

from ircheck.ir import nodes as n
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import map_children
from ircheck.ops import OPERATORS
from ircheck.passes.editing import ATOMS, bind, map_bodies, splice, with_body


@deep_stack()
def to_a_normal_form(module: n.Module) -> n.Module:
    """Names every intermediate value, in evaluation order.

    A block's result stays unnamed, which keeps tail calls, and so does the tuple of a variadic operator.
    """
    return map_bodies(module, normalize)


def normalize(expr: n.Expr) -> n.Expr:
    bindings: list[n.Binding] = []
    result = _flatten(expr, bindings, n.Flow.PLAIN)
    return n.block(bindings, result)


def _flatten(expr: n.Expr, bindings: list[n.Binding], flow: n.Flow) -> n.Expr:
    """One step on atoms. What has to run before it goes to `bindings`, where new names get `flow`."""

    def atom(operand: n.Expr) -> n.Expr:
        if not isinstance(operand, ATOMS):
            operand = _flatten(operand, bindings, flow)
        return operand if isinstance(operand, ATOMS) else bind(bindings, operand, flow=flow)

    match expr:
        case n.OpCall() if OPERATORS[expr.op].variadic and isinstance(expr.args[0], n.Tuple):
            return map_children(expr, lambda operands: map_children(operands, atom))
        case n.Block():
            inner: list[n.Binding] = []
            for binding in expr.bindings:
                temporary = n.Flow.PLAIN if binding.flow is n.Flow.PLAIN else n.Flow.LOCAL
                value = _flatten(binding.value, inner, temporary)
                inner.append(n.Binding(binding.var, value, binding.flow))
            return _flatten(splice(bindings, n.Block(tuple(inner), expr.result), flow), bindings, flow)
        case n.Function():
            return with_body(expr, normalize)
        case n.If():
            return n.If(atom(expr.condition), normalize(expr.then), normalize(expr.otherwise))
        case n.Match():
            clauses = tuple([n.Clause(clause.pattern, normalize(clause.body)) for clause in expr.clauses])
            return n.Match(atom(expr.subject), clauses, expr.complete, expr.empty_type)
    return map_children(expr, atom)
