"""A cell is written by a roundabout way, then read. An optimizer that loses track of it gives a stale value.

The way is a chain of carriers. Each wraps the one before it (in a tuple, data, a cell or a closure), or
hides it behind something that only the run knows.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.types import control_type
from ircheck.generators.building.values import after, parameters, use_of
from ircheck.generators.productions.branches import condition
from ircheck.generators.productions.functions import define, new_name
from ircheck.generators.productions.recursion import can_count, small_count
from ircheck.ir import nodes as n
from ircheck.ir.types import UNIT, DataType, FuncType, RefType, TupleType, Type
from ircheck.ops import call

_THUNK = FuncType((), UNIT)


@dataclass(frozen=True, slots=True)
class _Carrier:
    type: Type
    # Given True, a value that leads to the cell; given False, a harmless decoy.
    make: Callable[[bool], n.Expr]
    # Code that follows such a value and writes to what it finds. It names nothing else but globals.
    use: Callable[[n.Expr], n.Expr]


def _bare(context: Context, cell: n.Var) -> _Carrier:
    scalar = control_type(context)

    def use(ref: n.Expr) -> n.Expr:
        context.fuel -= 2
        value = glue.constant(context, scalar, "nonzero")
        if context.choose.chance(0.2):
            alias = context.new_var("a", cell.type)
            return n.block(
                [n.Binding(alias, ref)], n.RefWrite(alias, glue.mix(context, n.RefRead(alias), value))
            )
        if isinstance(ref, n.Var) and context.choose.chance(0.7):
            value = glue.mix(context, n.RefRead(ref), value)
        return n.RefWrite(ref, value)

    return _Carrier(cell.type, lambda real: cell if real else n.RefNew(glue.constant(context, scalar)), use)


def _in_tuple(context: Context, inner: _Carrier) -> _Carrier:
    return _Carrier(
        TupleType((inner.type,)),
        lambda real: n.Tuple((inner.make(real),)),
        lambda value: inner.use(n.Projection(value, 0)),
    )


def _in_data(context: Context, inner: _Carrier) -> _Carrier:
    name = context.fresh_name("T")
    box = n.Constructor(f"{name}a", name, (inner.type,))
    context.types[name] = n.TypeDef(name, (), (box,))

    def use(value: n.Expr) -> n.Expr:
        fields = parameters(context, box.fields)
        return n.Match(value, (n.Clause(n.ConstructorPattern(box, fields), inner.use(fields[0])),))

    return _Carrier(DataType(name), lambda real: n.Construct(box, (inner.make(real),)), use)


def _in_cell(context: Context, inner: _Carrier) -> _Carrier:
    return _Carrier(
        RefType(inner.type),
        lambda real: n.RefNew(inner.make(real)),
        lambda value: inner.use(n.RefRead(value)),
    )


def _in_closure(context: Context, inner: _Carrier) -> _Carrier:
    """The closure captures the inner value, or makes it itself."""
    captured = context.hidden(inner.make(True), "a") if context.choose.chance(0.55) else None

    def make(real: bool) -> n.Expr:
        return n.Function((), inner.use(captured or inner.make(True)) if real else n.Tuple(()), UNIT)

    return _Carrier(_THUNK, make, lambda value: n.Call(value, ()))


def _chosen(context: Context, inner: _Carrier) -> _Carrier:
    """A branch gives the value, or leaves it in a cell."""
    real, decoy = inner.make(True), inner.make(False)
    if context.choose.chance(0.6):
        chosen = context.hidden(_either(context, real, decoy), "a")
        return _Carrier(inner.type, lambda real: chosen if real else inner.make(False), inner.use)
    slot = context.hidden(n.RefNew(decoy), "r")
    context.discard(_either(context, n.RefWrite(slot, real), n.Tuple(())))
    return _Carrier(inner.type, lambda real: n.RefRead(slot) if real else inner.make(False), inner.use)


def _either(context: Context, one: n.Expr, other: n.Expr) -> n.Expr:
    context.fuel -= 3
    return n.If(condition(context, 0), *context.choose.shuffled([one, other]))


def _by_global(context: Context, inner: _Carrier) -> _Carrier:
    params = parameters(context, [inner.type])
    function = n.Function(params, inner.use(params[0]), UNIT)
    name = new_name(context, function.type, is_global=True)
    define(context, name, function)
    return _Carrier(inner.type, inner.make, lambda value: n.Call(use_of(name), (value,)))


def _by_inner_function(context: Context, inner: _Carrier) -> _Carrier:
    context.fuel -= 2
    return _Carrier(inner.type, inner.make, lambda value: n.Call(n.Function((), inner.use(value), UNIT), ()))


def _by_chosen_function(context: Context, carrier: _Carrier) -> Callable[[n.Expr], n.Expr]:
    (used,), unused = parameters(context, [carrier.type]), parameters(context, [carrier.type])
    functions = n.Function((used,), carrier.use(used), UNIT), n.Function(unused, n.Tuple(()), UNIT)
    chosen = context.hidden(_either(context, *functions), "f")
    return lambda value: n.Call(chosen, (value,))


def _by_loop(context: Context, carrier: _Carrier, is_global: bool) -> Callable[[n.Expr], n.Expr]:
    """Uses the value before each test, in each round, or at the end."""
    dtype = context.palette.control_dtype
    counter, value = parameters(context, [control_type(context), carrier.type])
    name = new_name(context, FuncType((counter.type, value.type), UNIT), is_global)
    test = call("less_equal", counter, glue.number(context, 0, dtype))
    again = n.Call(use_of(name), (call("subtract", counter, glue.number(context, 1, dtype)), value))
    effect = carrier.use(value)
    bodies = (
        n.If(test, effect, again),
        n.If(test, n.Tuple(()), after(effect, again)),
        n.If(test, n.Tuple(()), after(again, effect)),
        after(effect, n.If(test, n.Tuple(()), again)),
    )
    context.fuel -= 10
    define(context, name, n.Function((counter, value), context.choose.one_of(bodies), UNIT))
    return lambda given: n.Call(use_of(name), (small_count(context, 0.9), given))


_LINKS = (
    (_in_closure, "closure"),
    (_in_closure, "closure"),
    (_in_tuple, "tuple"),
    (_in_tuple, "tuple"),
    (_in_data, "match"),
    (_in_cell, "ref"),
    (_in_cell, "ref"),
    (_by_global, "global"),
    (_chosen, "if"),
)


_SHORT_WAYS = (
    ((_in_closure, "closure"),),
    ((_by_global, "global"), (_in_closure, "closure")),
    ((_by_global, "global"), (_in_closure, "closure")),
    ((_in_tuple, "tuple"),),
    ((_in_cell, "ref"),),
)


def _hidden_use(context: Context, carrier: _Carrier) -> tuple[_Carrier, Callable[[n.Expr], n.Expr]]:
    """Sees to it that the write is in code that an optimizer cannot unfold."""
    form = context.choose.one_of(("chosen", "closure", "recursion", "recursion"))
    if form in context.features and context.can_spell(carrier.type):
        if form == "closure":
            return carrier, _by_chosen_function(context, carrier)
        kinds = [kind for kind in ("closure", "global") if kind in context.features]
        if kinds and can_count(context) and not context.palette.dialect.loops_only:
            return carrier, _by_loop(context, carrier, context.choose.one_of(kinds) == "global")
    return _chosen(context, carrier), carrier.use


def escape_statement(context: Context, depth: int) -> bool:
    choose, scalar = context.choose, control_type(context)
    cell = context.hidden(n.RefNew(context.expr(scalar, 0)), "r")
    carrier = _bare(context, cell)
    if "closure" in context.features and choose.chance(0.25):
        carrier = _by_inner_function(context, carrier)
    if "global" in context.features and context.can_spell(carrier.type) and choose.chance(0.3):
        carrier = _by_global(context, carrier)
    if "closure" in context.features and choose.chance(0.55):
        carrier = _in_closure(context, carrier)
    for _ in range(choose.one_of((1, 1, 1, 0, 2))):
        link, feature = choose.one_of(_LINKS)
        if feature in context.features and (link is _in_closure or context.can_spell(carrier.type)):
            context.fuel -= 3
            carrier = link(context, carrier)
    _write_unseen(context, cell, carrier)
    context.dynamic_uses += 1
    context.bind(n.RefRead(cell))
    return True


def reread_statement(context: Context, depth: int) -> bool:
    """The way is short and in plain sight, but what stands twice around or in it is not the same twice."""
    choose = context.choose
    cell = context.hidden(n.RefNew(context.expr(control_type(context), -1)), "r")
    carrier = _bare(context, cell)
    for link, feature in choose.one_of(_SHORT_WAYS):
        if feature in context.features and (link is _in_closure or context.can_spell(carrier.type)):
            context.fuel -= 3
            carrier = link(context, carrier)
    named = context.hidden(carrier.make(True), "a")
    context.bind(n.RefRead(cell))
    if "if" in context.features and choose.chance(0.35):
        context.discard(_either(context, carrier.use(named), n.Tuple(())))
    else:
        for _ in range(2):
            context.discard(carrier.use(named))
    context.bind(n.RefRead(cell))
    context.fuel -= 6
    return True


def _write_unseen(context: Context, cell: n.Var, carrier: _Carrier) -> None:
    choose, scalar = context.choose, control_type(context)
    carrier, use = _hidden_use(context, carrier)
    if choose.chance(0.5):
        # The cell has escaped already, and what it holds is known once more.
        context.discard(n.RefWrite(cell, context.expr(scalar, -1)))
    if choose.chance(0.25):
        context.bind(n.RefRead(cell))
    for _ in range(1 + choose.chance(0.3)):
        effect = use(carrier.make(True))
        context.discard(_either(context, effect, n.Tuple(())) if choose.chance(0.3) else effect)
