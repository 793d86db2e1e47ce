"""Passes that misjudge an effect, an alias or a closure."""

import sys
from dataclasses import replace
from pathlib import Path

from ircheck import ir

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    filled,
    is_op,
    pure_op,
    quiet,
    wrong,
)


def _total(step):
    """Whether a step of A-normal form has no effect and cannot trap."""
    cheap = is_op(step, "add", "subtract", "multiply", "negative", "abs", "maximum", "minimum", "cast")
    return isinstance(step, ir.Var | ir.Constant) or (cheap and all(map(filled, (step, *step.args))))


def _as_block(expr):
    return expr if isinstance(expr, ir.Block) else ir.Block((), expr)


def _plain(f):
    return isinstance(f, ir.Function) and not (f.attrs or f.type.generic or f.dim_params)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "c: bool[], x: int32[]",
        "let %r = ref(%x); let %old = ref_read(%r); if (%c) { ref_write(%r, 50) } else { () }; "
        "ref_write(%r, %old); "
        "let %v = ref_read(%r); ref_write(%r, %v); ref_read(%r)",
        c=True,
    ),
)
def drop_write_back(e, g, bug):
    """Drops a write of the value just read. Bug: does not look for writes inside a branch between."""
    held, out = {}, []
    for binding in e.bindings:
        value = binding.value
        if isinstance(value, ir.RefRead):
            held[binding.var] = value.ref
        elif isinstance(value, ir.RefWrite) and g.same(held.get(g.root(value.value)), value.ref):
            binding = ir.Binding(binding.var, ir.Tuple(()))
        elif not (quiet(value) or (bug and isinstance(value, ir.If | ir.Match))):
            held = {}
        out.append(binding)
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "tidy",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %f = fn (%a: int32) { let %r = ref(%x); ref_write(%r, ref_read(%r) + %a); "
        "ref_read(%r) + %x * %x }; (%f(1), %f(2))",
    ),
)
def hoist_from_closures(e, g, bug):
    """Runs once a closure's step that needs no parameter. Bug: its calls then share a new reference."""
    for place, binding in enumerate(e.bindings):
        if not (_plain(f := binding.value) and isinstance(f.body, ir.Block)):
            continue
        outer = set(ir.free_vars(f)) - {binding.var}
        for step in f.body.bindings:
            movable = _total(step.value) or (bug and isinstance(step.value, ir.RefNew))
            if movable and set(ir.free_vars(step.value)) <= outer:
                body = ir.block([each for each in f.body.bindings if each is not step], f.body.result)
                rest = ir.Binding(binding.var, replace(f, body=body))
                return ir.Block((*e.bindings[:place], step, rest, *e.bindings[place + 1 :]), e.result)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "c: bool[], x: int32[]",
        "let %f = fn (%a: int32) { debug(%a) }; let %u = %f(%x); let %v = if (%c) { %u } else { %x }; "
        "let %w = %x * %x; let %z = if (%c) { %x } else { %w }; (%v, %z)",
        c=False,
    ),
)
def sink_into_branch(e, g, bug):
    """Moves a step into the one arm that uses it. Bug: a function of operators alone may call `debug`."""

    def movable(step):
        if isinstance(step, ir.Call) and _plain(f := g.source(step.callee)):
            return all(_total(s) or (bug and is_op(s, "debug")) for s in ir.children(_as_block(f.body)))
        return _total(step)

    for place, step in enumerate(e.bindings):
        if len(g.users(step.var)) != 1 or not movable(step.value):
            continue
        for later, user in enumerate(e.bindings[place + 1 :], place + 1):
            for side in ("then", "otherwise") if isinstance(user.value, ir.If) else ():
                if step.var in ir.free_vars(arm := _as_block(getattr(user.value, side))):
                    branch = replace(user.value, **{side: ir.Block((step, *arm.bindings), arm.result)})
                    before = (*e.bindings[:place], *e.bindings[place + 1 : later])
                    return ir.Block(
                        (*before, ir.Binding(user.var, branch), *e.bindings[later + 1 :]), e.result
                    )


@wrong(
    "tidy",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %f = fn () { ref_write(%r, 50); 1 }; let %a = ref_read(%r); let %b = %f(); "
        "let %c = %b - %a; let %d = ref_read(%r) + %f(); (%c, %d)",
    ),
)
def inline_operands(e, g, bug):
    """Puts two steps in the place of their one use. Bug: lets a read change places with a call."""
    for place in range(len(e.bindings) - 2):
        first, second, user = e.bindings[place : place + 3]
        if not (pure_op(user.value) or isinstance(user.value, ir.Tuple)):
            continue
        steps = {each.var: each.value for each in (first, second)}
        kinds = {type(step) for step in steps.values()}
        if not kinds <= {ir.OpCall, ir.Call, ir.RefRead} or any(len(g.users(var)) != 1 for var in steps):
            continue
        order = [operand for operand in ir.children(user.value) if operand in steps]
        if order == list(steps) or (bug and len(order) == 2 and ir.RefRead in kinds):
            whole = ir.Binding(user.var, ir.map_children(user.value, lambda x, steps=steps: steps.get(x, x)))
            return ir.Block((*e.bindings[:place], whole, *e.bindings[place + 3 :]), e.result)
