"""Conditions, `if`, patterns and `match`, and the traps that a branch may guard."""

from collections.abc import Callable

from ircheck.generators.building import glue
from ircheck.generators.building.context import CALL, Context
from ircheck.generators.building.types import control_type, data_type, some_type, tensor_type
from ircheck.generators.building.values import body, construct, follow
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import FLOATS, INTEGERS, array
from ircheck.ir.traverse import pattern_vars
from ircheck.ir.typeof import type_of
from ircheck.ir.types import CONDITION, DataType, TensorType, TupleType, Type

_ORDERINGS = ("less", "greater", "less_equal", "greater_equal")
_CONNECTIVES = ("logical_and", "logical_or", "logical_xor")


def dynamic_scalar(context: Context, dtypes: tuple[str, ...] | None = None) -> n.Expr | None:
    """A scalar at hand that may depend on the input."""
    scalars = [
        each
        for each in context.tensors()
        if each.dynamic
        and isinstance(each.type, TensorType)
        and not each.type.shape
        and (dtypes is None or each.type.dtype in dtypes)
    ]
    if not scalars:
        return None
    source = context.choose.one_of(scalars)
    pending = source.pending
    expr = follow(context, source, 0)
    # A test or a count shows little of a value, so something else should use it too.
    source.pending = pending
    return expr


def condition(context: Context, depth: int) -> n.Expr:
    """Mostly one that some inputs meet and some do not."""
    choose = context.choose
    left = None if choose.chance(0.2) else dynamic_scalar(context)
    if left is None:
        left = context.expr(control_type(context), depth)
    type_ = glue.tensor_of(left)
    if type_ == CONDITION:
        return left
    name = choose.one_of(_ORDERINGS if type_.dtype in FLOATS else (*_ORDERINGS * 2, "equal", "not_equal"))
    if choose.chance(0.2):
        right = context.expr(type_, depth)
    else:
        right = glue.number(
            context, choose.one_of((1, 0, 1) if type_.dtype in FLOATS else (2, 1, 3, 0)), type_.dtype
        )
    test = glue.operate(context, name, left, right) or context.expr(CONDITION, -1)
    if depth > 0 and choose.chance(0.1):
        return glue.operate(context, choose.one_of(_CONNECTIVES), test, condition(context, depth - 1)) or test
    return test


def branch(context: Context, type_: Type, depth: int) -> n.Expr:
    return n.If(condition(context, depth), body(context, type_, depth), body(context, type_, depth))


def subject(context: Context, depth: int) -> n.Expr | None:
    """Data to match on, alone or in a tuple."""
    choose = context.choose
    at_hand = [
        s for s in context.visible() if type(s.type) is DataType and (depth > 0 or CALL not in s.steps)
    ]
    if at_hand and not choose.chance(0.15):
        value = follow(context, context.pick(at_hand), depth)
    else:
        type_ = data_type(context, 1)
        if type_ is None:
            return None
        value = data_value(context, type_, depth)
        if type_.args and not context.palette.dialect.infers_type_arguments:
            # Only a let can spell out the type arguments.
            var = context.new_var("d", type_)
            value = n.block([n.Binding(var, value)], var)
    if "tuple" in context.features and choose.chance(0.35):
        other = follow(context, context.pick(at_hand), 0) if at_hand and choose.chance(0.5) else None
        return n.Tuple(tuple(choose.shuffled([value, other or context.expr(some_type(context), depth)])))
    return value


def data_value(context: Context, type_: DataType, depth: int) -> n.Expr:
    """Data whose constructor, half of the time, only the run knows."""
    if "if" in context.features and context.choose.chance(0.5):
        return n.If(condition(context, 0), construct(context, type_, 0, 2), construct(context, type_, 0, 2))
    return construct(context, type_, max(depth, 0))


def _irrefutable(context: Context, type_: Type) -> n.Pattern:
    if isinstance(type_, TupleType) and not context.choose.chance(0.3):
        return n.TuplePattern(tuple([_irrefutable(context, field) for field in type_.fields]))
    if context.choose.chance(0.5 if isinstance(type_, DataType) else 0.1):
        return n.Wildcard()
    return context.new_var("m", type_)


def _refutable(context: Context, type_: Type, depth: int) -> n.Pattern:
    if isinstance(type_, TupleType):
        return n.TuplePattern(tuple([_refutable(context, field, depth) for field in type_.fields]))
    if depth <= 0 or not isinstance(type_, DataType):
        return _irrefutable(context, type_)
    options = context.types[type_.name].constructors
    nesting = [each for each in options if depth > 1 and DataType in map(type, each.field_types(type_.args))]
    chosen = context.choose.one_of(nesting or options)
    fields = [_refutable(context, field, depth - 1) for field in chosen.field_types(type_.args)]
    return n.ConstructorPattern(chosen, tuple(fields))


def _patterns(context: Context, type_: Type) -> list[n.Pattern]:
    """Patterns that together cover the type: perhaps some deep ones, then one for each constructor."""
    choose = context.choose
    if not isinstance(type_, DataType):
        deep = [_refutable(context, type_, choose.between(1, 2)) for _ in range(choose.between(1, 2))]
        return [*deep, _irrefutable(context, type_)]
    patterns = [_refutable(context, type_, 2) for _ in range(choose.one_of((0, 0, 0, 1, 1, 2)))]
    for index, each in enumerate(choose.shuffled(context.types[type_.name].constructors)):
        if index and choose.chance(0.2 * index):
            return [*patterns, _irrefutable(context, type_)]
        fields = [_irrefutable(context, field) for field in each.field_types(type_.args)]
        patterns.append(n.ConstructorPattern(each, tuple(fields)))
    return patterns


def match(context: Context, type_: Type, depth: int) -> n.Expr | None:
    value = subject(context, depth)
    if value is None:
        return None
    patterns = _patterns(context, type_of(value))
    complete = not context.choose.chance(0.3)
    if not complete and len(patterns) > 1 and "trap" in context.features and context.choose.chance(0.6):
        patterns.pop()
    clauses = [n.Clause(each, body(context, type_, depth - 1, pattern_vars(each))) for each in patterns]
    return n.Match(value, tuple(clauses), complete)


def _failed_division(context: Context) -> n.Expr | None:
    dividend = context.expr(control_type(context), 0)
    name = context.choose.one_of(("divide", "mod", "floor_divide", "floor_mod"))
    return glue.operate(context, name, dividend, glue.number(context, 0, context.palette.control_dtype))


def _failed_match(context: Context) -> n.Expr | None:
    type_ = data_type(context, 0) if "match" in context.features else None
    if type_ is None:
        return None
    value = construct(context, type_, 0, 1)
    assert isinstance(value, n.Construct)
    clauses = [
        n.Clause(n.ConstructorPattern(each, tuple([n.Wildcard() for _ in each.fields])), result)
        for each in context.types[type_.name].constructors
        if each is not value.constructor
        for result in [context.expr(control_type(context), -1)]
    ]
    return n.Match(value, tuple(clauses), complete=False) if clauses else None


def _failed_cast(context: Context) -> n.Expr | None:
    if "dynamic_shape" not in context.features:
        return None
    dtype = context.palette.control_dtype
    unknown = n.Cast(
        glue.constant(context, TensorType((context.choose.one_of((3, 1, 0)),), dtype)),
        TensorType((ANY,), dtype),
    )
    return n.Cast(unknown, TensorType((2,), dtype))


def _failed_index(context: Context) -> n.Expr | None:
    dtype = context.palette.control_dtype
    if dtype not in ("int32", "int64"):
        return None
    indices = n.Constant(array([context.choose.one_of((2, -1, 100))], dtype))
    return glue.operate(context, "gather", glue.constant(context, TensorType((2,), dtype)), indices, axis=0)


_FAILURES: tuple[Callable[[Context], n.Expr | None], ...] = (
    _failed_division,
    _failed_match,
    _failed_cast,
    _failed_index,
)


def guarded_trap(context: Context, type_: Type, depth: int) -> n.Expr | None:
    """A branch that few inputs take holds a sure trap, or a division by the very value that it tests."""
    choose = context.choose
    tested = dynamic_scalar(context, INTEGERS)
    if not isinstance(tested, n.Var) or not isinstance(type_, TensorType):
        return None
    dtype = glue.tensor_of(tested).dtype
    if choose.chance(0.3):
        test = glue.operate(context, "not_equal", tested, glue.number(context, 0, dtype))
        risky = glue.operate(context, "divide", context.expr(tested.type, 0), tested)
    else:
        test = glue.operate(
            context, "equal", tested, glue.number(context, choose.one_of((99, 9, 5, 2)), dtype)
        )
        risky = choose.one_of(_FAILURES)(context)
    if test is None or risky is None:
        return None
    return n.If(test, glue.mix(context, context.expr(type_, 0), risky), body(context, type_, depth))


def branch_statement(context: Context, depth: int) -> bool:
    if not context.choose.chance(0.35):
        context.bind(branch(context, some_type(context, 2), depth - 1))
        return True
    # Each arm uses the test itself, whose value it may take for known.
    type_ = tensor_type(context)
    test = context.bind(condition(context, 0), "c")
    arms = []
    for _ in range(2):
        test.pending = True
        arms.append(body(context, type_, depth - 2, shown=1))
    test.pending = context.choose.chance(0.5)
    context.bind(n.If(test.root, *arms))
    return True


def match_statement(context: Context, depth: int) -> bool:
    made = match(
        context, some_type(context) if context.choose.chance(0.3) else tensor_type(context), depth - 1
    )
    return made is not None and bool(context.bind(made))


def trap_statement(context: Context, depth: int) -> bool:
    made = guarded_trap(context, tensor_type(context), depth - 1)
    return made is not None and bool(context.bind(made))


def data_statement(context: Context, depth: int) -> bool:
    type_ = data_type(context, 1)
    return type_ is not None and bool(context.bind(data_value(context, type_, depth - 1), "d"))
