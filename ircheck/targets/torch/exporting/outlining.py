"""Moves the middle of `@main` into a function, so that compiled code is handed refs and closures."""

from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.traverse import free_vars
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType


def outlined(main: n.Function, after_last: bool) -> tuple[n.Function, n.Function] | None:
    """The new `@main`, and the function in it. The refs are made before that is called, and read after.

    The function's parameters are `@main`'s own variables, which Python's scopes allow and ours would not.
    """
    body = main.body
    if not isinstance(body, n.Block):
        return None
    places = [at for at, each in enumerate(body.bindings) if isinstance(each.var.type, RefType)]
    if not places:
        return None
    cut = places[-1] + 1 if after_last else next(at + 1 for at in places if at + 1 not in places)
    middle = list(body.bindings[cut:])
    fields = list(body.result.fields if isinstance(body.result, n.Tuple) else [body.result])
    computed = max((at + 1 for at, each in enumerate(fields) if not _only_looks(each)), default=0)
    for at in range(computed):
        middle.append(n.Binding(n.Var("out", type_of(fields[at])), fields[at]))
        fields[at] = middle[-1].var
    if not middle:
        return None
    result = n.Tuple(tuple(fields)) if isinstance(body.result, n.Tuple) else fields[0]
    made = n.Tuple(tuple([each.var for each in middle if each.var in free_vars(result)]))
    inside = n.block(middle, made)
    function = n.Function(tuple(free_vars(inside)), inside, type_of(made))
    step, both = n.Var("step", function.type), n.Var("made", type_of(made))
    call = [n.Binding(step, function), n.Binding(both, n.Call(step, function.params))]
    taken = [n.Binding(x, n.Projection(both, at)) for at, x in enumerate(made.fields) if isinstance(x, n.Var)]
    return replace(main, body=n.block([*body.bindings[:cut], *call, *taken], result)), function


def _only_looks(expr: n.Expr) -> bool:
    return isinstance(expr.ref if isinstance(expr, n.RefRead) else expr, n.Var)
