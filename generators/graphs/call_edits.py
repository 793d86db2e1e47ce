"""Edits of one call, or of calls that are alike: attributes, the operator, and the order of operands."""

import functools
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias

from ircheck.choices import Choices
from ircheck.generators.graphs.builder import ANYTHING, Builder, Free, Operand, spelled
from ircheck.generators.graphs.graph import LEAVES, Graph, operands_of, tensor_type
from ircheck.generators.graphs.idioms import operator_classes
from ircheck.generators.graphs.leaves import RANKS, large_size
from ircheck.generators.graphs.rebuilding import Change, becomes, freed, like, rebuilt
from ircheck.generators.graphs.vocabulary import ranks_of
from ircheck.ir import nodes as n
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS
from ircheck.ops.attributes import REQUIRED

# It gets the call as it was, and its operands as they now are.
_Remake: TypeAlias = Callable[[n.OpCall, list[n.Expr]], n.Expr | None]
_TRIES = 6


def _remade(
    builder: Builder, graph: Graph, call: n.OpCall, remake: _Remake, keys: Collection[str] = ()
) -> Graph | None:
    """Calls that are alike, in `keys` or else in all, often have to stay so for a rewrite to fire."""
    keys = keys or call.attrs
    alike = [
        each
        for each in graph.calls
        if each.op == call.op and all(repr(each.attrs[key]) == repr(call.attrs[key]) for key in keys)
    ]
    for chosen in builder.choose.shuffled([[call], alike]) if len(alike) > 1 else [alike]:
        if made := rebuilt(builder, graph, {each: functools.partial(remake, each) for each in chosen}):
            return made
    return None


def _with_attributes(builder: Builder, graph: Graph) -> n.OpCall | None:
    """Each attribute is about as likely as another."""
    options = [(1 + len(each.attrs), each) for each in graph.calls if each.attrs]
    return builder.choose.weighted(options) if options else None


def _fitted(
    builder: Builder, graph: Graph, name: str, call: n.OpCall, operands: list[n.Expr], **how: Any
) -> n.OpCall | None:
    """The leaves that only this call uses are made again, but for its lead operand."""
    loose = [
        isinstance(each, LEAVES) and at != OPERATORS[call.op].lead and len(graph.users.get(each, ())) == 1
        for at, each in enumerate(operands)
    ]
    if not operands:
        builder.seed = tensor_type(call)
    anew = [ANYTHING if free else each for each, free in zip(operands, loose, strict=True)]
    alike = builder.fit(name, freed(operands, loose), **how) if builder.choose.chance(0.7) else None
    return alike or builder.fit(name, anew, **how)


def _set(builder: Builder, graph: Graph, call: n.OpCall, changed: Mapping[str, Any]) -> Graph | None:
    def remake(old: n.OpCall, operands: list[n.Expr]) -> n.Expr | None:
        attrs = {**old.attrs, **changed}
        made = builder.call(old.op, operands, attrs)
        return made or _fitted(builder, graph, old.op, old, operands, pinned=changed, preferred=old.attrs)

    return _remade(builder, graph, call, remake, changed)


def _drawn_attributes(builder: Builder, call: n.OpCall) -> dict[str, Any]:
    """Those of a new pick that differ from the call's."""
    operator, operands = OPERATORS[call.op], operands_of(call)
    seed = tensor_type(operands[operator.lead] if operands else call)
    defaults = {each.name: each.default for each in operator.attributes if each.default is not REQUIRED}
    drawn = defaults | builder.pick(operator, seed).attrs
    return {key: value for key, value in drawn.items() if value != call.attrs[key]}


def redraw_attribute(builder: Builder, graph: Graph) -> Graph | None:
    """One attribute gets a value from the operator's `pick`. Rare values are as likely as common ones."""
    call, choose = _with_attributes(builder, graph), builder.choose
    if call is None:
        return None
    drawn: dict[str, Any] = {}
    for _ in range(_TRIES):
        drawn = _drawn_attributes(builder, call) | drawn
    for key in choose.shuffled(list(drawn))[:2]:
        if made := _set(builder, graph, call, {key: drawn[key]}):
            return made
    return None


def plain_attribute(builder: Builder, graph: Graph) -> Graph | None:
    """Some attributes of a call go back to their defaults, or some rows of a table to zeros."""
    call, choose = _with_attributes(builder, graph), builder.choose
    if call is None:
        return None
    plain = {}
    for each in OPERATORS[call.op].attributes:
        value = call.attrs[each.name]
        if each.default is not REQUIRED:
            plain[each.name] = each.default
        elif isinstance(value, tuple) and value and all(map(_is_list, value)):
            kept = {choose.below(len(value)) for _ in range(2)}
            plain[each.name] = tuple([row if at in kept else (0,) * len(row) for at, row in enumerate(value)])
    changed = {key: value for key, value in plain.items() if value != call.attrs[key] and choose.chance(0.7)}
    return _set(builder, graph, call, changed) if changed else None


def give_attribute(builder: Builder, graph: Graph, numbers: Sequence[float]) -> Graph | None:
    """An attribute that is a number becomes one of these."""
    options = [(x, key) for x in graph.calls for key, value in x.attrs.items() if type(value) in (int, float)]
    if not (options and numbers):
        return None
    call, key = builder.choose.one_of(options)
    return _set(builder, graph, call, {key: type(call.attrs[key])(builder.choose.one_of(numbers))})


def nudge_attribute(builder: Builder, graph: Graph) -> Graph | None:
    """A near miss: one number in one attribute changes."""
    call, choose = _with_attributes(builder, graph), builder.choose
    keys = (
        [key for key, value in call.attrs.items() if isinstance(value, int | float | tuple)] if call else []
    )
    for _ in range(3 if keys else 0):
        assert call
        key = choose.one_of(keys)
        value = _nudged(
            choose, call.attrs[key], len(tensor_type(operands_of(call)[0]).shape) if call.args else 1
        )
        if value != call.attrs[key] and (made := _set(builder, graph, call, {key: value})):
            return made
    return None


def step_attribute(builder: Builder, graph: Graph) -> Graph | None:
    """A whole number goes up or down by one, at times with those after it. Each is as likely as another."""
    choose = builder.choose
    options = [
        (count, (call, key))
        for call in graph.calls
        for key, value in call.attrs.items()
        if (count := _count_numbers(value))
    ]
    if not options:
        return None
    (call, key), step = choose.weighted(options), choose.one_of((1, 1, 1, -1, 2))

    def stepped(value: Any) -> Any:
        if not isinstance(value, tuple):
            return not value if type(value) is bool else value + step if type(value) is int else value
        first = choose.below(len(value) or 1)
        places = range(first, len(value) if choose.chance(0.25) else first + 1)
        return tuple([stepped(each) if at in places else each for at, each in enumerate(value)])

    return _set(builder, graph, call, {key: stepped(call.attrs[key])})


def _count_numbers(value: Any) -> int:
    return sum(map(_count_numbers, value)) if isinstance(value, tuple) else isinstance(value, int)


def shift_attributes(builder: Builder, graph: Graph) -> Graph | None:
    """Two lists, such as a slice's bounds, move together at one place. That tends to keep the shape."""
    choose = builder.choose
    options = [
        (call, keys)
        for call in graph.calls
        for keys in itertools.combinations([key for key in call.attrs if _is_list(call.attrs[key])], 2)
        if len(call.attrs[keys[0]]) == len(call.attrs[keys[1]])
    ]
    for _ in range(_TRIES if options else 0):
        call, keys = choose.one_of(options)
        at, step = choose.below(len(call.attrs[keys[0]])), choose.one_of((1, -1))
        moved = {key: tuple([x + step * (i == at) for i, x in enumerate(call.attrs[key])]) for key in keys}
        made = builder.call(call.op, operands_of(call), {**call.attrs, **moved})
        if made and made.type == call.type:
            return rebuilt(builder, graph, {call: becomes(made)})
    return None


def _is_list(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and all(type(each) is int for each in value)


def _nudged(choose: Choices, value: Any, rank: int) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, float):
        return choose.one_of((value + 1, value - 1, -value, value * 2, value / 2, 0.0))
    if isinstance(value, int):
        if choose.chance(0.1):
            return large_size(choose, 32)
        return choose.one_of((value + 1, value - 1, value - rank if value >= 0 else value + rank, -value, 0))
    if not isinstance(value, tuple) or not value:
        return value
    items, at, way = list(value), choose.below(len(value)), choose.below(8)
    if way < 5:
        items[at] = _nudged(choose, items[at], rank)
    elif way < 7:
        other = choose.below(len(items))
        items[at], items[other] = items[other], items[at]
    else:
        items[at : at + 1] = [] if choose.chance(0.5) else [items[at], _nudged(choose, items[at], rank)]
    return tuple(items)


def _picked_again(builder: Builder, graph: Graph) -> _Remake:
    """Calls that were alike mostly get the same new attributes."""
    drawn: dict[object, Mapping[str, Any]] = {}

    def remake(old: n.OpCall, operands: list[n.Expr]) -> n.Expr | None:
        made = _fitted(builder, graph, old.op, old, operands, preferred=drawn.get((old.op, old.attrs)))
        if made:
            drawn[old.op, old.attrs] = made.attrs
        return made

    return remake


def redraw_call(builder: Builder, graph: Graph) -> Graph | None:
    call = _with_attributes(builder, graph)
    return _remade(builder, graph, call, _picked_again(builder, graph)) if call else None


def redraw_all(builder: Builder, graph: Graph) -> Graph | None:
    """The same operators, wired alike, on a new type and with new attributes."""
    params = [each for each in graph.leaves if isinstance(each, n.Var)]
    changes: dict[n.Expr, Change] = {}
    if params:
        old = tensor_type(params[0])
        user = next((each for each in graph.users[params[0]] if isinstance(each, n.OpCall)), None)
        same_rank = user is None or builder.choose.chance(0.4)
        builder.draw_seed(
            (old.dtype,), (len(old.shape),) if same_rank else ranks_of(user.op) if user else RANKS
        )
        shape = builder.seed.shape
        for each in params:
            if tensor_type(each).shape == old.shape:
                changes[each] = functools.partial(_parameter, TensorType(shape, tensor_type(each).dtype))
    remake = _picked_again(builder, graph)
    changes |= {
        each: functools.partial(remake, each)
        for each in graph.calls
        if each.attrs and builder.choose.chance(0.8)
    }
    return rebuilt(builder, graph, changes)


def _parameter(type_: TensorType, _: list[n.Expr]) -> n.Expr:
    return n.Var("x", type_)


@functools.cache
def _siblings(name: str, declared: int) -> list[tuple[int, str]]:
    """The fewer operators share a class or a family, the likelier each."""
    own = OPERATORS[name]
    family = tuple([each.name for each in OPERATORS.values() if each.family == own.family])
    groups = [members for members in (*operator_classes().values(), family) if name in members]
    return [
        (max(120 // len(members), 1), other)
        for members in groups
        for other in members
        if other != name
        and (len(OPERATORS[other].arguments), OPERATORS[other].variadic) == (len(own.arguments), own.variadic)
    ]


def swap_operator(builder: Builder, graph: Graph) -> Graph | None:
    call = builder.choose.one_of(graph.calls)
    siblings = _siblings(call.op, len(OPERATORS))
    if not siblings:
        return None
    name = builder.choose.weighted(siblings)

    def remake(old: n.OpCall, operands: list[n.Expr]) -> n.Expr | None:
        offered = {key: spelled(OPERATORS[name], key, value) for key, value in old.attrs.items()}
        attrs = {key: value for key, value in offered.items() if value is not REQUIRED}
        made = builder.call(name, operands, attrs) if len(attrs) == len(OPERATORS[name].attributes) else None
        return made or _fitted(builder, graph, name, old, operands, preferred=attrs)

    return _remade(builder, graph, call, remake)


def swap_operands(builder: Builder, graph: Graph) -> Graph | None:
    options = [each for each in graph.calls if len(set(operands_of(each))) > 1]
    if not options:
        return None
    call = builder.choose.one_of(options)
    first, second = builder.choose.shuffled(range(len(operands_of(call))))[:2]

    def remake(old: n.OpCall, operands: list[n.Expr]) -> n.Expr | None:
        if max(first, second) < len(operands):
            operands[first], operands[second] = operands[second], operands[first]
        loose = [isinstance(each, LEAVES) and len(graph.users.get(each, ())) == 1 for each in operands]
        return builder.call(old.op, operands, old.attrs) or builder.repeat(old, freed(operands, loose))

    return _remade(builder, graph, call, remake)


def change_count(builder: Builder, graph: Graph) -> Graph | None:
    """One operand fewer, or more, for an operator that takes any number."""
    choose = builder.choose
    options = [each for each in graph.calls if OPERATORS[each.op].variadic]
    if not options:
        return None

    def remake(old: n.OpCall, operands: list[n.Expr]) -> n.Expr | None:
        parts: list[Operand] = list(operands)
        if len(parts) > 1 and choose.chance(0.3):
            del parts[choose.below(len(parts))]
            return (
                builder.fit(old.op, parts, old.attrs)
                if len(parts) > 1
                else builder.call(old.op, operands[:1], old.attrs)
            )
        for _ in range(choose.one_of((1, 1, 1, 2, 3, 7, 15))):
            model = choose.one_of(operands)
            parts.insert(choose.below(len(parts) + 1), _another(builder, model) or model)
        return builder.fit(old.op, parts, old.attrs)

    return _remade(builder, graph, choose.one_of(options), remake)


def _another(builder: Builder, model: n.Expr) -> n.Expr | Free | None:
    """Something like `model`, which may share a parameter with it."""
    if isinstance(model, n.OpCall) and builder.choose.chance(0.6):
        fresh = [
            n.Var("x", each.type) if isinstance(each, n.Var) and builder.choose.chance(0.6) else each
            for each in operands_of(model)
        ]
        return builder.call(model.op, fresh, model.attrs)
    return like(model) if builder.choose.chance(0.7) else None
