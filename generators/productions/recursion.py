"""Recursive functions that end.

A *driver* says what shrinks (a counter, a data structure or a cell) and a *form* says where the recursive
calls stand. Everything else in the function is ordinary generated code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.types import (
    applied,
    control_type,
    define_type,
    parameter_type,
    result_type,
    tensor_type,
)
from ircheck.generators.building.values import follow, introduce, parameters, use_of
from ircheck.generators.productions.branches import condition, data_value, dynamic_scalar
from ircheck.generators.productions.functions import choose_global, choose_pure, define, inside, new_name
from ircheck.generators.productions.rounds import Round
from ircheck.generators.productions.twins import one_nudged
from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_copy
from ircheck.ir.dtypes import INTEGERS, SIGNED
from ircheck.ir.types import UNIT, DataType, FuncType, RefType, TensorType, Type
from ircheck.ops import call


@dataclass(frozen=True, slots=True)
class _Driver:
    types: tuple[Type, ...]
    body: Callable[[Round, Sequence[n.Var]], n.Expr]
    # Makes the driver's arguments for a call from outside.
    start: Callable[[], Sequence[n.Expr]]


def small_count(context: Context, dynamic: float = 0.65) -> n.Expr:
    """From 0 to 5. `dynamic` is the chance that it depends on the input."""
    dtype = context.palette.control_dtype
    if context.choose.chance(dynamic):
        value = dynamic_scalar(context, (dtype,)) or context.expr(control_type(context), 0)
        count = glue.within(context, value, 0, context.choose.one_of((3, 2, 4)))
        if count:
            return count
    return glue.number(context, context.choose.one_of((2, 1, 3, 3, 4, 0, 5)), dtype)


def can_count(context: Context) -> bool:
    dtype = context.palette.control_dtype
    needed = ("add", "subtract", "less", "less_equal", "equal")
    return (
        "if" in context.features
        and dtype in INTEGERS
        and all(glue.allows(context, op, dtype) for op in needed)
    )


def _counter(context: Context, is_global: bool, pure: bool) -> _Driver | None:
    """Counts down to zero, up to a bound, or down from far away to a bound that is near."""
    if not can_count(context):
        return None
    choose, dtype = context.choose, context.palette.control_dtype
    kind = choose.one_of(("down", "down", "down", "up", "up", "far") if dtype == "int32" else ("down", "up"))

    def plus(value: n.Expr, amount: int) -> n.Expr:
        context.fuel -= 2
        return call("add" if amount > 0 else "subtract", value, glue.number(context, abs(amount), dtype))

    def body(round_: Round, params: Sequence[n.Var]) -> n.Expr:
        counter, *bound = params
        context.declare(counter).pending = False
        context.fuel -= 4
        stride = 1 if kind == "up" else -1
        steps = [[plus(counter, stride), *bound]]
        if kind != "far" and dtype in SIGNED and choose.chance(0.3):
            steps.append([plus(counter, stride * choose.between(1, 2)), *bound])
        if kind == "up":
            return n.If(call("less", counter, bound[0]), round_.go_on(steps), round_.stop())
        test = (
            call("equal", counter, *bound)
            if bound
            else call("less_equal", counter, glue.number(context, 0, dtype))
        )
        return n.If(test, round_.stop(), round_.go_on(steps))

    def start() -> Sequence[n.Expr]:
        if kind == "down":
            return [small_count(context)]
        if kind == "up":
            return [glue.number(context, choose.below(2), dtype), small_count(context, 0.8)]
        far = choose.one_of((30, 1000, 1_000_000, 2**31 - 1))
        return [
            glue.number(context, far, dtype),
            call("subtract", glue.number(context, far, dtype), small_count(context, 0.9)),
        ]

    return _Driver((control_type(context),) * (1 if kind == "down" else 2), body, start)


def _structure(context: Context, is_global: bool, pure: bool) -> _Driver | None:
    """Walks down a recursive data type."""
    if "match" not in context.features:
        return None

    def recursive(typedef: n.TypeDef) -> bool:
        itself = DataType(typedef.name, typedef.type_params)
        return any(itself in each.fields for each in typedef.constructors) and (
            not pure or context.is_plain(itself)
        )

    at_hand = [
        each.type
        for each in context.visible()
        if isinstance(each.type, DataType) and recursive(context.types[each.type.name]) and not each.type.args
    ]
    if at_hand:
        type_ = context.choose.one_of(at_hand)
    else:
        known = next(filter(recursive, context.types.values()), None)
        type_ = applied(context, known or define_type(context, pure, recursive=True), 0, is_global, pure)

    def body(round_: Round, params: Sequence[n.Var]) -> n.Expr:
        clauses = []
        for each in context.types[type_.name].constructors:
            fields = parameters(context, each.field_types(type_.args))
            steps = [[field] for field in fields if field.type == type_]
            others = [field for field in fields if field.type != type_]
            made = round_.go_on(steps, others) if steps else round_.stop(others)
            clauses.append(n.Clause(n.ConstructorPattern(each, fields), made))
        context.fuel -= 2
        return n.Match(params[0], tuple(clauses))

    def start() -> Sequence[n.Expr]:
        alike = [each for each in context.visible() if each.type == type_]
        if alike and not context.choose.chance(0.2):
            return [follow(context, context.pick(alike), 0)]
        return [data_value(context, type_, 0)]

    return _Driver((type_,), body, start)


def _cell(context: Context, is_global: bool, pure: bool) -> _Driver | None:
    """Counts in a ref, so that the arguments show no progress. No other code can see the ref meanwhile."""
    if is_global or pure or "ref" not in context.features or not can_count(context):
        return None
    dtype = context.palette.control_dtype
    cell = n.Var(context.fresh_name("r"), RefType(control_type(context)))
    context.bindings.append(n.Binding(cell, n.RefNew(small_count(context, 0.4))))

    def body(round_: Round, params: Sequence[n.Var]) -> n.Expr:
        context.fuel -= 10
        test = call("less", glue.number(context, 0, dtype), n.RefRead(cell))
        count = n.RefWrite(cell, call("subtract", n.RefRead(cell), glue.number(context, 1, dtype)))
        return n.If(test, round_.go_on([[]], before=count), round_.stop())

    def start() -> Sequence[n.Expr]:
        if not any(each.root is cell for each in context.scope):
            context.declare(cell)
        return []

    return _Driver((), body, start)


def recursion_statement(context: Context, depth: int) -> bool:
    choose = context.choose
    is_global = choose_global(context)
    if is_global is None:
        return False
    pure = choose_pure(context)
    drivers = (_counter, _counter, _structure, _counter, _structure, _cell)
    driver = choose.one_of(drivers)(context, is_global, pure) or _counter(context, is_global, pure)
    if driver is None:
        return False
    result = (
        result_type(context, 1, is_global)
        if not pure and choose.chance(0.3)
        else tensor_type(context, is_global)
    )
    loop = context.palette.dialect.loops_only
    state = [result] if result != UNIT and (loop or choose.chance(0.75 if driver.types else 0.3)) else []
    if choose.chance(0.35):
        state.append(parameter_type(context, 1, is_global, pure))
    elif "closure" in context.features and not pure and choose.chance(0.2):
        state.append(FuncType((), control_type(context)))
    watched = None if is_global or pure or loop else _watched_cell(context)
    # A loop that only reads leaves an optimizer free to remember what the cell holds.
    without = ("recursion", "ref") if watched and choose.chance(0.7) else ("recursion",)
    signature = FuncType((*driver.types, *state), result)
    mutual = is_global and not loop and choose.chance(0.3)
    names = [new_name(context, signature, is_global) for _ in range(1 + mutual)]
    for index, name in enumerate(names):
        own, free = parameters(context, driver.types), parameters(context, state)
        with inside(context, is_global, pure), context.restricted(lambda _: True, *without):
            made = driver.body(Round(context, names[index - 1], free, result, min(depth - 1, 1)), own)
            if watched and isinstance(result, TensorType):
                made = _read_first(context, watched, made)
        define(context, name, n.Function((*own, *free), made, result, pure=pure))
    _call_from_outside(context, names[0], driver, state, depth - 1)
    if watched:
        context.bind(n.RefRead(watched))
    return True


def _watched_cell(context: Context) -> n.Var | None:
    """At times a cell whose content only the run knows."""
    if not {"ref", "if"} <= context.features or not context.choose.chance(0.25):
        return None
    scalar = control_type(context)
    cell = context.hidden(n.RefNew(context.expr(scalar, -1)), "r")
    context.discard(n.If(condition(context, 0), n.RefWrite(cell, context.expr(scalar, -1)), n.Tuple(())))
    return cell


def _read_first(context: Context, cell: n.Var, body: n.Expr) -> n.Expr:
    """Each round reads the cell before its test."""
    with context.block() as bindings:
        content = context.hidden(n.RefRead(cell), "v")
    return n.block(bindings, glue.mix(context, body, content))


def _call_from_outside(
    context: Context, name: n.Var | n.Global, driver: _Driver, state: Sequence[Type], depth: int
) -> None:
    """At times twice, with nearly the same arguments: two calls that an optimizer must not confuse."""

    def call_with(*args: n.Expr) -> None:
        context.fuel -= 2
        context.dynamic_uses += 1
        context.bind(n.Call(use_of(name), args))

    twice = bool(driver.types) and context.choose.chance(0.7 if FuncType in map(type, state) else 0.25)
    own = driver.start()
    free = tuple(
        [
            introduce(context, each, 0) if twice and context.choose.chance(0.6) else context.expr(each, depth)
            for each in state
        ]
    )
    call_with(*own, *free)
    if twice and free:
        context.fuel -= 4
        call_with(*map(fresh_copy, own), *one_nudged(context, free))
    elif twice:
        call_with(*driver.start())
