"""Passes that misjudge an effect, an alias or a closure."""

import itertools
import sys
from pathlib import Path

from ircheck import ir

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    is_op,
    quiet,
    wrong,
)


def _leaf_callee(step, g):
    """The function that a step calls, if it is known, and calls nothing and shows nothing itself."""
    if not isinstance(step, ir.Call) or step.type_args:
        return None
    f = g.source(step.callee)
    f = g.module.functions[f.name] if isinstance(f, ir.Global) else f
    if isinstance(f, ir.Function) and not f.opaque:
        return None if any(isinstance(node, ir.Call) or is_op(node, "debug") for node in ir.walk(f)) else f


@wrong(
    "lets",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(1); let %f = fn (%a: int32) { ref_read(%r) + %a }; "
        "let %h = fn (%b: int32) { %b * %b }; "
        "let %u = %f(%x); ref_write(%r, 50); (%u, %f(%x), %h(%x), %h(%x))",
    ),
)
def reuse_calls(e, g, bug):
    """Reuses a call of a function with no effect. Bug: one that only reads may give another value."""
    stateful = ir.RefNew | ir.RefWrite if bug else ir.RefNew | ir.RefWrite | ir.RefRead
    seen, out = {}, []
    for binding in e.bindings:
        f = _leaf_callee(step := binding.value, g)
        if f and not any(isinstance(node, stateful) for node in ir.walk(f)):
            first = seen.setdefault((f, binding.var.type, *map(g.root, step.args)), binding.var)
            if first is not binding.var:
                binding = ir.Binding(binding.var, first)
        out.append(binding)
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "tidy",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %f = fn (%s: ref(int32)) { ref_write(%s, 50); 1 }; "
        "let %h = fn () { let %t = ref(%x); ref_write(%t, 2); ref_read(%t) }; "
        "let %a = %f(%r); let %b = %h(); ref_read(%r)",
    ),
)
def drop_private_calls(e, g, bug):
    """Drops an unused call that writes only its own references. Bug: a parameter counts as its own."""

    def dead(binding):
        if g.users(binding.var) or not (f := _leaf_callee(binding.value, g)):
            return False
        written = [g.root(node.ref) for node in ir.walk(f) if isinstance(node, ir.RefWrite)]
        steps = [step for node in ir.walk(f) if isinstance(node, ir.Block) for step in node.bindings]
        made = [step.var for step in steps if isinstance(step.value, ir.RefNew)]
        return all(ref in made or (bug and ref in f.params) for ref in written)

    if len(kept := [each for each in e.bindings if not dead(each)]) < len(e.bindings):
        return ir.block(kept, e.result)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %saved = ref(ref_read(%r)); ref_write(%r, 50); "
        "let %s = ref(%x); let %t = ref(ref_read(%s)); (ref_read(%saved), ref_read(%t))",
    ),
)
def elide_copies(e, g, bug):
    """Shares a reference with a copy that is only read. Bug: the original may be written later."""

    def constant(ref):
        made = isinstance(g.values.get(ref), ir.RefNew)
        return made and all(isinstance(user, ir.RefRead) for user in g.users(ref))

    def shared(binding):
        if not (isinstance(binding.value, ir.RefNew) and constant(binding.var)):
            return binding
        read = g.source(binding.value.value)
        elided = isinstance(read, ir.RefRead) and (bug or constant(read.ref))
        return ir.Binding(binding.var, read.ref) if elided else binding

    if (out := tuple(map(shared, e.bindings))) != e.bindings:
        return ir.Block(out, e.result)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "c: bool[], x: int32[]",
        "let %r = ref(%x); let %a = if (%c) { 1 } else { 2 }; ref_write(%r, 50); "
        "let %b = if (%c) { ref_read(%r) } else { %a }; let %d = if (%c) { %b + 1 } else { 3 }; (%a, %d)",
        c=True,
    ),
)
def merge_branches(e, g, bug):
    """Moves an `if` up into one on the same condition. Bug: of the steps between, heeds only the values."""

    def arm(first, second, side):
        a, b = ir.Var("first", first.var.type), ir.Var("second", second.var.type)
        later = ir.fresh_copy(getattr(second.value, side), {first.var: a})
        return ir.Block((ir.Binding(a, getattr(first.value, side)), ir.Binding(b, later)), ir.Tuple((a, b)))

    branches = [(place, each) for place, each in enumerate(e.bindings) if isinstance(each.value, ir.If)]
    for (place, first), (later, second) in itertools.pairwise(branches):
        between, needed = e.bindings[place + 1 : later], ir.free_vars(second.value)
        if not g.same(first.value.condition, second.value.condition) or any(
            step.var in needed or isinstance(step.value, ir.Cast) or not (bug or quiet(step.value))
            for step in between
        ):
            continue
        merged = ir.If(first.value.condition, arm(first, second, "then"), arm(first, second, "otherwise"))
        pair = ir.Var("pair", ir.type_of(merged))
        fields = [ir.Binding(each.var, ir.Projection(pair, i)) for i, each in enumerate((first, second))]
        steps = (*e.bindings[:place], ir.Binding(pair, merged), *fields, *between, *e.bindings[later + 1 :])
        return ir.Block(steps, e.result)
