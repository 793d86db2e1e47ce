"""Chains of given operators, and dense random graphs."""

import functools
from collections.abc import Sequence

from ircheck.generators.graphs.builder import ANYTHING, Builder, Operand
from ircheck.generators.graphs.graph import LEAVES, Graph, call_behind, operands_of, rewired, tensor_type
from ircheck.generators.graphs.vocabulary import MOST_AXES, Vocabulary, dtypes_beside, dtypes_given, ranks_of
from ircheck.ir import nodes as n
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops import OPERATORS

_ANY_RANK = tuple(range(MOST_AXES + 1))


def _chooses_dtype(name: str) -> bool:
    return any(each.name == "dtype" for each in OPERATORS[name].attributes) and bool(
        OPERATORS[name].arguments
    )


def _takes(vocabulary: Vocabulary, name: str, position: int) -> tuple[str, ...]:
    return dtypes_beside(name, position) or vocabulary.accepts[name]


@functools.lru_cache(maxsize=1 << 12)
def _leading_to(name: str, accepted: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str, ...]:
    """The dtypes of a lead operand for which the result can have one of the `wanted`."""
    if _chooses_dtype(name):
        return accepted
    return tuple([dtype for dtype in accepted if not dtypes_given(name, dtype).isdisjoint(wanted)])


def chain(builder: Builder, names: Sequence[str], tries: int = 8) -> Graph | None:
    """Each operator feeds the next. What the last one takes is worked back to the first one's operand."""
    choose, vocabulary = builder.choose, builder.vocabulary
    if not all(name in vocabulary.accepts for name in names):
        return None
    counts = [2 if OPERATORS[name].variadic else len(OPERATORS[name].arguments) for name in names]
    if not all(counts[1:]):
        return None
    for attempt in range(tries):
        positions = [
            choose.below(count)
            if count > 1 and choose.chance(0.7 if attempt else 0.5)
            else OPERATORS[name].lead
            for name, count in zip(names, counts, strict=True)
        ]
        wanted = [vocabulary.dtypes]
        for at in reversed(range(len(names))):
            name = names[at]
            beside = dtypes_beside(name, positions[at]) if at else None
            wanted.insert(0, beside or _leading_to(name, vocabulary.accepts[name], wanted[0]))
        if not wanted[0]:
            if max(counts[1:], default=1) == 1:
                return None
            continue
        ranks = [set(ranks_of(name)) for name in names]
        # Where an operator changes the rank, only trying finds one that suits the next.
        shared = tuple(sorted(set.intersection(*ranks))) if attempt % 2 == 0 else ()
        builder.draw_seed(wanted[0], shared or ranks_of(names[0]))
        if made := _forward(builder, names, positions, wanted[1:]):
            return Graph((made,))
    return None


def _forward(
    builder: Builder, names: Sequence[str], positions: Sequence[int], gives: Sequence[tuple[str, ...]]
) -> n.Expr | None:
    value: n.Expr | None = None
    for name, position, dtypes in zip(names, positions, gives, strict=True):
        made = builder.fit(name) if value is None else builder.apply(name, value, position)
        if made is None:
            return None
        value = builder.field(made)
        if tensor_type(value).dtype not in dtypes and dtypes:
            if isinstance(value, n.Projection):
                assert isinstance(made.type, TupleType)
                value = n.Projection(made, (value.index + 1) % len(made.type.fields))
            elif key := next((each for each in ("dtype", "out_dtype") if each in made.attrs), None):
                attrs = {**made.attrs, key: builder.choose.one_of(dtypes)}
                value = builder.call(name, operands_of(made), attrs) or value
    return value


def _with_output(builder: Builder, graph: Graph, call: n.OpCall | None) -> Graph | None:
    """Outputs that the call uses stop being outputs, unless it would hide what was wrong with them."""
    if call is None:
        return None
    made, operands = builder.field(call), operands_of(call)
    result, operator = tensor_type(made), OPERATORS[call.op]
    hides = operator.family == "create" or result.dtype != tensor_type(operands[operator.lead]).dtype
    if "tuple" in builder.vocabulary.features and builder.choose.chance(0.5 if hides else 0):
        return Graph((*graph.outputs, made))
    return Graph((*[each for each in graph.outputs if each not in operands], made))


def extend(builder: Builder, graph: Graph, name: str) -> Graph | None:
    """One more call, on an output."""
    made = builder.apply(name, builder.choose.one_of(graph.outputs))
    return _with_output(builder, graph, made)


def branch(builder: Builder, graph: Graph, name: str) -> Graph | None:
    """A second user for some value."""
    made = builder.apply(name, builder.choose.one_of(graph.tensors))
    return Graph((*graph.outputs, builder.field(made))) if made else None


def join(builder: Builder, graph: Graph, name: str) -> Graph | None:
    """A call on two values of the graph, which closes a diamond or uses one value twice."""
    choose, operator = builder.choose, OPERATORS[name]
    if len(operator.arguments) < 2 and not operator.variadic:
        return extend(builder, graph, name)
    first = choose.one_of(graph.outputs)
    alike = [each for each in graph.tensors if tensor_type(each).dtype == tensor_type(first).dtype]
    others = [each for each in alike if each is not first and type(each) is not n.Constant] or alike
    outputs = [each for each in others if each in graph.outputs]
    second = first if choose.chance(0.1) else choose.one_of(outputs or others)
    operands: list[Operand] = [*[ANYTHING] * operator.lead, *choose.shuffled([first, second])]
    made = builder.fit(name, operands, tries=2)
    return _with_output(builder, graph, made)


def twin(builder: Builder, graph: Graph, name: str) -> Graph | None:
    """Another field of a call, or a call beside one that has the same operator and shares an operand."""
    choose = builder.choose
    old = call_behind(choose.one_of(graph.computed or graph.outputs))
    if old is None:
        return None
    made: n.OpCall | None = old
    if not isinstance(old.type, TupleType):
        kept = choose.below(len(operands_of(old)) or 1) if choose.chance(0.3) else OPERATORS[old.op].lead
        operands = [each if at == kept else ANYTHING for at, each in enumerate(operands_of(old))]
        made = builder.repeat(old, operands) if choose.chance(0.6) else builder.fit(old.op, operands)
    return Graph((*graph.outputs, builder.field(made))) if made else None


def producer_of(builder: Builder, name: str, wanted: TensorType) -> n.Expr | None:
    """A call on new leaves whose result has just that type."""
    choose, shape = builder.choose, wanted.shape
    dtypes = _leading_to(name, builder.vocabulary.accepts[name], (wanted.dtype,))
    for attempt in range(6 if dtypes else 0):
        sizes = list(shape)
        if attempt % 3 == 1:
            sizes = choose.shuffled(sizes)
        elif attempt and sizes and choose.chance(0.5):
            del sizes[choose.below(len(sizes))]
        elif attempt:
            sizes.insert(choose.below(len(sizes) + 1), choose.between(1, 3))
        same = wanted.dtype in dtypes and not _chooses_dtype(name)
        builder.seed = TensorType(tuple(sizes), wanted.dtype if same else choose.one_of(dtypes))
        hoped = {"dtype": wanted.dtype, "newshape": shape, "shape": shape}
        pinned = {each.name: hoped[each.name] for each in OPERATORS[name].attributes if each.name in hoped}
        made = builder.fit(name, pinned=pinned, tries=1)
        if made and tensor_type(value := builder.field(made)) == wanted:
            return value
    return None


def deepen(builder: Builder, graph: Graph, name: str) -> Graph | None:
    """Backward: a call takes the place of a leaf."""
    leaves = [each for each in graph.leaves if isinstance(each, n.Var) or builder.choose.chance(0.3)]
    leaf = builder.choose.one_of(leaves) if leaves else None
    made = leaf and producer_of(builder, name, tensor_type(leaf))
    if made is None:
        return None
    if isinstance(leaf, n.Constant) and builder.choose.chance(0.5):
        # What a pass sees before constants are folded.
        type_ = tensor_type(leaf)
        made = rewired(Graph((made,)), lambda _, __, old: leaf if _is_leaf_of(old, type_) else old).outputs[0]
    return rewired(graph, lambda user, at, old: made if old is leaf else old)


def _is_leaf_of(node: n.Expr, type_: TensorType) -> bool:
    return isinstance(node, LEAVES) and tensor_type(node) == type_


_STEPS = (extend, extend, extend, extend, join, join, deepen, deepen, branch, twin)


def grow(builder: Builder, graph: Graph, names: Sequence[str]) -> Graph:
    """One more call of one of these operators. It keeps to one for a while, or the easy ones would win."""
    choose = builder.choose
    for _ in range(3):
        name = choose.one_of(names)
        for _ in range(3):
            grown = choose.one_of(_STEPS)(builder, graph, name)
            if grown and (len(grown.outputs) == 1 or "tuple" in builder.vocabulary.features):
                return grown
    return graph


def start(builder: Builder, names: Sequence[str]) -> Graph:
    """One call, or a bare parameter if none can be made."""
    for _ in range(4 if names else 0):
        if made := chain(builder, [builder.choose.one_of(names)], tries=2):
            return made
    builder.draw_seed(builder.vocabulary.dtypes, _ANY_RANK)
    return Graph((n.Var("x", builder.seed),))
