"""Takes a function that calls itself as its last step apart, into the three parts of a `while` loop."""

from collections.abc import Callable
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import SIGNED, array
from ircheck.ir.typeof import cast_to, type_of
from ircheck.targets.kit.spelling import constant_in, tensor_of


@dataclass(frozen=True, slots=True, eq=False)
class Loop:
    """Each part is an expression of the function's parameters."""

    goes_on: n.Expr
    # The tuple of the next arguments, where it goes on.
    step: n.Expr
    # Where it does not.
    result: n.Expr
    # The parameter that counts the steps down to 0, if that alone ends the loop.
    counter: n.Var | None


def as_loop(name: str, function: n.Function) -> Loop | None:
    """None unless some last step calls the function, and some other does not."""

    def part(leaf: Callable[[n.Expr, n.Call | None], n.Expr | None]) -> n.Expr | None:
        return _pruned(function.body, name, leaf)

    step = part(lambda _, again: again and n.Tuple(again.args))
    result = part(lambda expr, again: None if again else cast_to(expr, function.result_type))
    goes_on = part(lambda _, again: _TRUE if again else _FALSE)
    if not (step and result and goes_on):
        return None
    return Loop(goes_on, step, result, _counter(function, step, goes_on))


_TRUE, _FALSE = n.Constant(array(True, "bool")), n.Constant(array(False, "bool"))


def _pruned(expr: n.Expr, name: str, leaf: Callable[[n.Expr, n.Call | None], n.Expr | None]) -> n.Expr | None:
    """Replaces each last step, and drops the branches whose steps `leaf` gives None for."""
    match expr:
        case n.Block((*bindings, last), result) if result is last.var:
            return _pruned(n.block(bindings, last.value), name, leaf)
        case n.Block(bindings, result):
            rest = _pruned(result, name, leaf)
            return rest if rest in (None, _TRUE, _FALSE) else rest and n.Block(bindings, rest)
        case n.Cast(value):
            return _pruned(value, name, leaf)
        case n.If(condition, then, otherwise):
            yes, no = _pruned(then, name, leaf), _pruned(otherwise, name, leaf)
            if yes is None or no is None or yes is no:
                return yes or no
            if {yes, no} == {_TRUE, _FALSE}:
                return condition if yes is _TRUE else n.OpCall("logical_not", (condition,), type=type_of(yes))
            return n.If(condition, yes, no)
        case n.Call(n.Global(callee)) if callee == name:
            return leaf(expr, expr)
    return leaf(expr, None)


def _counter(function: n.Function, step: n.Expr, goes_on: n.Expr) -> n.Var | None:
    match goes_on:
        case n.OpCall("logical_not", (n.OpCall("less_equal", (counter, zero)),)) | n.OpCall(
            "greater", (counter, zero)
        ) if isinstance(counter, n.Var) and counter in function.params and constant_in(zero) == 0:
            while isinstance(step, n.Block):
                step = step.result
            match isinstance(step, n.Tuple) and step.fields[function.params.index(counter)]:
                case n.OpCall("subtract", (before, one)) if before is counter and constant_in(one) == 1:
                    return counter if tensor_of(counter).dtype in SIGNED else None
    return None
