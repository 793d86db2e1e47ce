"""`If`, `Loop` and `Scan`. A loop is a function that calls itself last."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import onnx

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.typeof import type_of
from ircheck.ir.types import FuncType, TensorType, TupleType, Type, inner_types, substitute
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import add, equal, less
from ircheck.targets.kit.importing.shaping import expand
from ircheck.targets.kit.importing.sized import SizedBlock, move_axis
from ircheck.targets.kit.importing.types import convert, either, without_sizes
from ircheck.targets.matmul import rank_of
from ircheck.targets.onnx.importing.site import Converter, Site, branch, fields, from_front, scalar

# From the iteration's number and the state, it gives the next state and then one row of each stack.
Step: TypeAlias = Callable[[SizedBlock, n.Expr, Sequence[n.Expr]], list[n.Expr]]


def _if(site: Site) -> list[n.Expr]:
    condition, graphs = site.scalar(0), (site.attrs["then_branch"], site.attrs["else_branch"])
    if isinstance(condition, n.Constant):
        # The other branch may have another rank, or make no sense for these shapes.
        return site.around.subgraph(graphs[0] if condition.value else graphs[1], site.block, ())
    arms = []
    for graph in graphs:
        block = site.block.inner()
        results = site.around.subgraph(graph, block, ())
        arms.append(block.close(results[0] if len(results) == 1 else n.Tuple(tuple(results))))
    whole = branch(condition, *arms)
    return [whole] if len(results) == 1 else fields(site.block, whole, len(results))


def _types_outside(block: SizedBlock, values: Sequence[n.Expr]) -> list[Type]:
    casts = [each.value for each in block.bindings if isinstance(each.value, n.Cast)]
    named = {name: ANY for cast in casts for name in cast.binds}
    return [substitute(type_of(each), named) for each in values]


def repeat(
    outer: SizedBlock,
    start: Sequence[n.Expr],
    going: Callable[[n.Expr, Sequence[n.Expr]], n.Expr],
    step: Step,
) -> list[n.Expr]:
    """The last state, and then the stacks."""
    types, widened = None, [type_of(each) for each in start]
    while types != widened:
        types, block, index = widened, outer.inner(), n.Var("i", TensorType((), "int64"))
        state = [n.Var("state", each) for each in types]
        results = step(block, index, state)
        pairs = list(zip(types, _types_outside(block, results), strict=False))
        if any(without_sizes(old) != without_sizes(new) for old, new in pairs):
            raise Unsupported("a loop whose state changes its rank, or grows as a sequence")
        widened = [either(*pair) for pair in pairs]
    rows = [block.share(expand(row, 0)) for row in results[len(state) :]]
    stacks = [n.Var("stack", _stack_type(row)) for row in rows]
    carried = [*state, *stacks]
    signature = FuncType(
        (index.type, *[each.type for each in carried]), TupleType(tuple([each.type for each in carried]))
    )
    function = n.Var("loop", signature)

    def call(*args: n.Expr) -> n.Expr:
        return n.Call(function, tuple([convert(*pair) for pair in zip(args, signature.params, strict=True)]))

    grown = [_grown(*pair, index) for pair in zip(stacks, rows, strict=True)]
    again = block.close(call(add(index, 1), *results[: len(state)], *grown))
    body = n.If(going(index, state), again, n.Tuple(tuple(carried)))
    outer.bindings.append(n.Binding(function, n.Function((index, *carried), body, signature.result)))
    return fields(outer, call(number(0), *start, *map(_no_rows, stacks)), len(carried))


def _stack_type(row: n.Expr) -> TensorType:
    found = tensor_type(row)
    return TensorType((ANY, *[dim if isinstance(dim, int) else ANY for dim in found.shape[1:]]), found.dtype)


def _no_rows(stack: n.Expr) -> n.Expr:
    found = tensor_type(stack)
    return op("zeros", shape=[0 if dim is ANY else dim for dim in found.shape], dtype=found.dtype)


def _grown(stack: n.Expr, row: n.Expr, index: n.Expr) -> n.Expr:
    """Only the first row can give the sizes that the types leave open."""
    joined = op("concatenate", n.Tuple((stack, row)))
    return branch(equal(index, 0), row, joined) if ANY in tensor_type(stack).shape[1:] else joined


def _as_declared(value: n.Expr, info: onnx.ValueInfoProto) -> n.Expr:
    """Exporters declare a loop's counter and condition with rank 0 or 1."""
    return expand(value, 0, len(info.type.tensor_type.shape.dim))


def _loop(site: Site) -> list[n.Expr]:
    graph = site.attrs["body"]
    limit = site.get(0) and site.scalar(0)
    condition = site.get(1) and site.scalar(1)

    def going(index: n.Expr, state: Sequence[n.Expr]) -> n.Expr:
        allowed = state[0] if condition else number(True, "bool")
        return op("logical_and", less(index, limit), allowed) if limit else allowed

    def step(block: SizedBlock, index: n.Expr, state: Sequence[n.Expr]) -> list[n.Expr]:
        controls = map(_as_declared, (index, state[0]), graph.input)
        again, *results = site.around.subgraph(graph, block, [*controls, *state[1:]])
        return [scalar(again), *results]

    start = [condition or number(True, "bool"), *[site[at] for at in range(2, len(site.inputs))]]
    return repeat(site.block, start, going, step)[1:]


def scan(block: SizedBlock, start: Sequence[n.Expr], walked: Sequence[n.Expr], step: Step) -> list[n.Expr]:
    """Walks the first axis of each of `walked`, whose rows follow the state."""
    walked = [block.share(each) for each in walked]
    length = block.settled(size_of(walked[0], 0))
    for other in walked[1:]:
        if tensor_type(other).shape[0] != block.dim(length) or block.dim(length) is ANY:
            block.require(equal(size_of(other, 0), length))

    def with_rows(inner: SizedBlock, index: n.Expr, state: Sequence[n.Expr]) -> list[n.Expr]:
        rows = [inner.share(op("take", each, index, axis=0)) for each in walked]
        return step(inner, index, [*state, *rows])

    results = repeat(block, start, lambda index, _: less(index, length), with_rows)
    for at, stack in enumerate(map(tensor_type, results[len(start) :]), len(start)):
        results[at] = convert(results[at], TensorType((block.dim(length), *stack.shape[1:]), stack.dtype))
    return results


def _scan_once(site: Site, block: SizedBlock, operands: Sequence[n.Expr]) -> list[n.Expr]:
    def setting(name: str, at: int) -> int:
        return int(site.attrs[name][at]) if name in site.attrs else 0

    def turned(x: n.Expr, backward: int) -> n.Expr:
        return op("reverse", x, axis=0) if backward else x

    count = len(operands) - site.attrs["num_scan_inputs"]
    walked = [
        turned(
            move_axis(x, from_front(setting("scan_input_axes", at), rank_of(x)), 0),
            setting("scan_input_directions", at) or setting("directions", at),
        )
        for at, x in enumerate(operands[count:])
    ]
    graph = site.attrs["body"]
    results = scan(
        block, operands[:count], walked, lambda inner, _, args: site.around.subgraph(graph, inner, args)
    )
    stacks = [
        move_axis(
            turned(x, setting("scan_output_directions", at)),
            0,
            from_front(setting("scan_output_axes", at), rank_of(x)),
        )
        for at, x in enumerate(results[count:])
    ]
    return [*results[:count], *stacks]


def _scan(site: Site) -> list[n.Expr]:
    if site.since > 8:
        return _scan_once(site, site.block, site.operands())
    if site.get(0):
        raise Unsupported("Scan with sequence lengths")
    batched = [site[at] for at in range(1, len(site.inputs))]
    return scan(site.block, (), batched, lambda block, _, operands: _scan_once(site, block, operands))


# A sequence is a tuple, so its length and the positions in it must be known.


def _items(site: Site) -> list[n.Expr]:
    type_ = type_of(site[0])
    if not isinstance(type_, TupleType):
        raise Unsupported("an operand that is no sequence")
    return fields(site.block, site[0], len(inner_types(type_)))


def _position(site: Site, index: int, default: int) -> int:
    position = site.scalar(index) if site.get(index) else number(default)
    if not isinstance(position, n.Constant):
        raise Unsupported("a position in a sequence that only the run knows")
    return int(position.value)


def _sequence_insert(site: Site) -> n.Expr:
    items = _items(site)
    position = _position(site, 2, len(items))
    items.insert(position if position == len(items) else from_front(position, len(items)), site[1])
    return n.Tuple(tuple(items))


def _sequence_erase(site: Site) -> n.Expr:
    items = _items(site)
    del items[_position(site, 1, -1)]
    return n.Tuple(tuple(items))


CONTROL: dict[str, Converter] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
    "ConcatFromSequence": lambda site: op(
        "stack" if site.attrs["new_axis"] else "concatenate", site[0], axis=site.attrs["axis"]
    ),
    "SequenceAt": lambda site: _items(site)[_position(site, 1, 0)],
    "SequenceConstruct": lambda site: n.Tuple(tuple(site.operands())),
    "SequenceEmpty": lambda site: n.Tuple(()),
    "SequenceErase": _sequence_erase,
    "SequenceInsert": _sequence_insert,
    "SequenceLength": lambda site: number(len(_items(site))),
    # Only a graph's input or `Optional` can make an optional value, and both are refused.
    "OptionalGetElement": lambda site: site[0],
    "OptionalHasElement": lambda site: number(site.get(0) is not None, "bool"),
}
