"""Passes that misjudge an effect, an alias or a closure."""

import sys
from pathlib import Path

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    filled,
    floating,
    is_op,
    wrong,
)


@wrong(
    "lets",
    ir.Block,
    Witness(
        "c: bool[], x: int32[]",
        "let %a = if (%c) { %x } else { debug(%x) }; let %b = if (%c) { %x } else { 1 }; %x",
        c=False,
    ),
)
def drop_unused_branches(e, g, bug):
    """Drops an `if` or a `match` whose value is unused. Bug: looks for effects in the first arm only."""

    def dead(binding):
        if not isinstance(binding.value, ir.If | ir.Match) or g.users(binding.var):
            return False
        arms = ir.children(binding.value)[1 : 2 if bug else None]
        nodes = [node for arm in arms for node in ir.walk(arm)]
        return not any(isinstance(node, ir.RefWrite | ir.Call) or is_op(node, "debug") for node in nodes)

    if len(kept := [each for each in e.bindings if not dead(each)]) < len(e.bindings):
        return ir.block(kept, e.result)


@wrong(
    "lets",
    ir.If,
    Witness(
        "x: int32[], y: int32[]",
        "(if (%y == 0) { %x } else { %x / %y }, if (%y == 0) { %x } else { %x * %y })",
        y=0,
    ),
)
def branch_to_select(e, g, bug):
    """Runs two cheap arms and selects one. Bug: an integer division may trap in the arm not taken."""
    cheap = ["add", "subtract", "multiply", "negative", "abs", "maximum", "minimum", "nn.relu", "cast"]
    divisions = ["divide", "floor_divide", "mod", "floor_mod"]

    def safe(step):
        if isinstance(step, ir.Var | ir.Constant):
            return True
        total = is_op(step, *cheap) or (is_op(step, *divisions) and (bug or floating(step)))
        return total and g.admits(step) and all(map(safe, step.args))

    arms = [arm if isinstance(arm, ir.Block) else ir.Block((), arm) for arm in (e.then, e.otherwise)]
    steps = [step for arm in arms for step in ir.children(arm)]
    if isinstance(ir.type_of(e), ir.TensorType) and filled(e) and len(steps) <= 8 and all(map(safe, steps)):
        chosen = call("where", e.condition, arms[0].result, arms[1].result)
        return ir.block([*arms[0].bindings, *arms[1].bindings], chosen)


@wrong("nested", ir.Call, Witness("x: int32[]", "(fn (%a: int32, %b: int32) { %b })(debug(%x), 2)"))
def apply_literals(e, g, bug):
    """Turns a function that is called where it stands into lets. Bug: drops an unused argument's effects."""
    f = e.callee
    if isinstance(f, ir.Function) and not (f.opaque or f.type.generic):
        used = ir.free_vars(f.body) if bug else f.params
        return ir.block(
            [ir.Binding(p, arg) for p, arg in zip(f.params, e.args, strict=True) if p in used], f.body
        )


@wrong(
    "lets",
    ir.RefRead,
    Witness(
        "x: int32[]",
        "let %r = ref(%x); let %s = ref(1); let %t = (%r, 1); ref_write(%t.0, 50); (ref_read(%r), "
        "ref_read(%s))",
    ),
)
def promote_constant_refs(e, g, bug):
    """Reads the first value of a reference that nothing writes. Bug: misses an escape in a tuple or data."""
    harmless = ir.RefRead | ir.Tuple | ir.Construct if bug else ir.RefRead
    made = g.values.get(e.ref)
    if isinstance(made, ir.RefNew) and all(isinstance(user, harmless) for user in g.users(e.ref)):
        return made.value
