"""Passes that misjudge an effect, an alias or a closure."""

import sys
from dataclasses import replace
from pathlib import Path

from ircheck import ir

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    quiet,
    wrong,
)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %set = fn () { ref_write(%r, 50) }; let %f = fn () { %set(); 1 }; "
        "let %a = ref_read(%r); let %b = %f(); let %c = ref_read(%r); (%a, %b, %c, ref_read(%r))",
    ),
)
def reuse_reads(e, g, bug):
    """Reuses a read across calls that write nothing. Bug: does not follow the callee's own calls."""

    def writes(step):
        if isinstance(step, ir.Call) and isinstance(f := g.source(step.callee), ir.Function):
            kinds = ir.RefWrite if bug else ir.RefWrite | ir.Call
            return f.opaque or any(isinstance(node, kinds) for node in ir.walk(f))
        return not (quiet(step) or isinstance(step, ir.RefNew))

    known, out = {}, []
    for binding in e.bindings:
        if isinstance(step := binding.value, ir.RefRead):
            if (first := known.setdefault(g.root(step.ref), binding.var)) is not binding.var:
                binding = ir.Binding(binding.var, first)
        elif writes(step):
            known = {}
        out.append(binding)
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "tidy",
    ir.Block,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %get = fn () { ref_read(%r) }; ref_write(%r, 50); "
        "let %s = ref(%x); let %v = ref_read(%s); ref_write(%s, 1); (%get(), %v)",
    ),
)
def drop_last_writes(e, g, bug):
    """Drops a write to a local reference that is not named again. Bug: an earlier closure may hold it."""
    local = {each.var for each in e.bindings if isinstance(each.value, ir.RefNew)}
    for place, binding in enumerate(e.bindings):
        if not (isinstance(write := binding.value, ir.RefWrite) and write.ref in local):
            continue
        before, after, ref = e.bindings[:place], e.bindings[place + 1 :], write.ref
        holders = [each.value for each in before if ref in ir.free_vars(each.value)]
        harmless = ir.RefRead | ir.RefWrite | ir.Function if bug else ir.RefRead | ir.RefWrite
        if any(
            not isinstance(s, harmless) or (isinstance(s, ir.RefWrite) and s.value is ref) for s in holders
        ):
            continue
        if write.value is not ref and ref not in ir.free_vars(ir.block(list(after), e.result)):
            return ir.Block((*before, ir.Binding(binding.var, ir.Tuple(())), *after), e.result)


@wrong(
    "nested",
    ir.Projection,
    Witness(
        "x: int32[]", "let %r = ref(%x); let %a = (ref_read(%r), ref_write(%r, 50)).0; (%a, ref_read(%r))"
    ),
)
def project_literal_tuples(e, g, bug):
    """Picks a field of a tuple, and keeps the others' effects. Bug: runs all the others before it."""
    if not isinstance(e.value, ir.Tuple):
        return None
    steps = [ir.Binding(ir.Var("field", ir.type_of(field)), field) for field in e.value.fields]
    picked = steps[e.index]
    if bug:
        steps.append(steps.pop(e.index))
    return ir.Block(tuple(steps), picked.var)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "c: bool[], x: int32[]",
        "let %r = ref(%x); let %v = if (%c) { let %u = %x * 2; ref_write(%r, 50); ref_read(%r) + %u } "
        "else { ref_read(%r) + 2 }; %v * 2",
        c=True,
    ),
)
def read_before_branch(e, g, bug):
    """Starts an arm's read before the `if`. Bug: checks only the arm's first step for an effect."""
    for place, binding in enumerate(e.bindings):
        for side in ("then", "otherwise") if isinstance(branch := binding.value, ir.If) else ():
            arm = getattr(branch, side)
            for step in arm.bindings if isinstance(arm, ir.Block) else ():
                if isinstance(step.value, ir.RefRead) and step.value.ref in ir.free_vars(arm):
                    rest = ir.block([each for each in arm.bindings if each is not step], arm.result)
                    moved = ir.Binding(binding.var, replace(branch, **{side: rest}))
                    return ir.Block((*e.bindings[:place], step, moved, *e.bindings[place + 1 :]), e.result)
                if not quiet(arm.bindings[0].value if bug else step.value):
                    break
