"""Passes that misjudge an effect, an alias or a closure."""

import sys
from pathlib import Path

from ircheck import ir

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    pure_op,
    quiet,
    wrong,
)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "c: bool[], x: int32[]",
        "let %a = ref(0); let %b = if (%c) { %a } else { ref(1) }; ref_write(%a, %x); let %u = "
        "ref_read(%a); ref_write(%b, 77); let %v = ref_read(%a); (%u, %v)",
        c=True,
    ),
)
def forward_stores(e, g, bug):
    """Reads a reference's value off the last write. Bug: another variable may hold the same cell."""
    known, out = {}, []
    for binding in e.bindings:
        value = binding.value
        if isinstance(value, ir.RefWrite):
            known = {**(known if bug else {}), g.root(value.ref): value.value}
        elif isinstance(value, ir.RefRead):
            if g.root(value.ref) in known:
                binding = ir.Binding(binding.var, known[g.root(value.ref)])
        elif not quiet(value):
            known = {}
        out.append(binding)
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "tidy",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(0); let %get = fn () { ref_read(%r) }; ref_write(%r, 50); let %v = %get(); "
        "ref_write(%r, 2); ref_write(%r, %x); (%v, ref_read(%r))",
    ),
)
def drop_dead_stores(e, g, bug):
    """Drops a write that the next overwrites. Bug: a call may read a reference that it is not given."""
    pending, out = None, list(e.bindings)
    for place, binding in enumerate(e.bindings):
        value = binding.value
        if isinstance(value, ir.RefWrite):
            if pending is not None and g.same(out[pending].value.ref, value.ref):
                out[pending] = ir.Binding(out[pending].var, ir.Tuple(()))
            pending = place
        elif bug and isinstance(value, ir.Call):
            if any(isinstance(ir.type_of(arg), ir.RefType) for arg in value.args):
                pending = None
        elif not quiet(value):
            pending = None
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "tidy",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %a = ref(%x); let %b = ref(%x); ref_write(%a, 50); (ref_read(%b), %x * %x, %x * %x)",
    ),
)
def number_values(e, g, bug):
    """Reuses a step with the same operands. Bug: two new references with one first value are two cells."""
    seen, out = {}, []
    for binding in e.bindings:
        value, operands = binding.value, ir.children(binding.value)
        reusable = pure_op(value) or isinstance(value, ir.Tuple) or (bug and isinstance(value, ir.RefNew))
        if reusable and all(isinstance(each, ir.Var) for each in operands):
            head = (value.op, repr(dict(value.attrs))) if pure_op(value) else type(value)
            first = seen.setdefault((head, binding.var.type, *map(g.root, operands)), binding.var)
            if first is not binding.var:
                binding = ir.Binding(binding.var, first)
        out.append(binding)
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %v = ref_read(%r); let %f = fn () { %v + 1 }; ref_write(%r, 50); let "
        "%w = ref_read(%r); let %y = %w * 2; (%f(), %y)",
    ),
)
def sink_reads(e, g, bug):
    """Moves a read to its one use, if nothing between writes. Bug: a use in a closure runs later."""
    for place, read in enumerate(e.bindings):
        if not isinstance(read.value, ir.RefRead) or len(g.users(read.var)) != 1:
            continue
        for later, user in enumerate(e.bindings[place + 1 :], place + 1):
            if not quiet(user.value):
                break
            if read.var not in ir.free_vars(user.value):
                continue
            if pure_op(user.value) or (bug and isinstance(user.value, ir.Function) and not user.value.pure):
                moved = ir.Binding(user.var, ir.fresh_copy(user.value, {read.var: read.value}))
                before, between = e.bindings[:place], e.bindings[place + 1 : later]
                return ir.Block((*before, *between, moved, *e.bindings[later + 1 :]), e.result)
