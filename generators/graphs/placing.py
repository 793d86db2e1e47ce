"""Puts a graph, or its later part, in a branch, a function or a loop, or after an effect."""

from collections.abc import Callable
from dataclasses import replace

from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.graph import Graph, operands_of, tensor_type
from ircheck.generators.graphs.spelling import Speller
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import array
from ircheck.ir.typeof import type_of
from ircheck.ir.types import CONDITION, FuncType, TensorType, TupleType
from ircheck.ops import call

_COUNTER = TensorType((), "int32")


def place(builder: Builder, speller: Speller) -> n.Module:
    """In a plain `@main`, if the profile allows nothing else."""
    vocabulary, graph = builder.vocabulary, speller.graph
    features = vocabulary.features
    static = all(type(dim) is int for each in graph.tensors for dim in tensor_type(each).shape)
    counts = all("int32" in vocabulary.accepts.get(name, ()) for name in ("subtract", "greater"))
    has_params = any(isinstance(each, n.Var) for each in graph.leaves)
    allowed: dict[Callable[[Builder, Speller], n.Module], bool] = {
        _in_branch: "if" in features and (static or vocabulary.dialect.casts_sizes),
        _in_closure: {"closure", "tuple"} <= features and has_params and static,
        _in_global: {"global", "tuple"} <= features and has_params and static,
        _in_loop: {"global", "recursion", "if"} <= features and static and counts,
        _after_write: "ref" in features and has_params,
        _after_debug: "debug" in vocabulary.accepts,
    }
    options = [way for way, suits in allowed.items() if suits]
    if not options:
        return speller.module(speller.block(speller.names))
    return builder.choose.one_of(options)(builder, speller)


def _first_part(builder: Builder, speller: Speller) -> tuple[list[n.Binding], dict[n.Expr, n.Expr]]:
    """The statements for some of the first calls, and the names that outlast them."""
    graph, choose = speller.graph, builder.choose
    early = Graph(tuple(graph.computed[: choose.below(len(graph.computed) or 1)])).users
    later = [node for node in graph.users if node not in early]
    needed = [each for node in later for each in operands_of(node)] + list(graph.outputs)
    wanted = list(dict.fromkeys(each for each in needed if each in early and each not in graph.leaves))
    names = dict(speller.names)
    bindings, _ = speller.statements(wanted, names, named=True)
    local = {each.var for each in bindings if each.flow is n.Flow.LOCAL}
    return bindings, {node: name for node, name in names.items() if name not in local}


def _some_parameter(builder: Builder, graph: Graph) -> n.Expr:
    return builder.choose.one_of([each for each in graph.leaves if isinstance(each, n.Var)])


def _stand_ins(speller: Speller) -> n.Expr:
    """New parameters with the types of the outputs."""
    params = [speller.parameter(each) for each in speller.graph.outputs]
    return params[0] if len(params) == 1 else n.Tuple(tuple(params))


def _in_branch(builder: Builder, speller: Speller) -> n.Module:
    choose = builder.choose
    bindings, names = _first_part(builder, speller)
    condition = speller.parameter(CONDITION)
    other = speller.block(names) if choose.chance(0.3) else _stand_ins(speller)
    body: n.Expr = n.If(condition, *choose.shuffled([speller.block(names), other]))
    if "tuple" in builder.vocabulary.features and choose.chance(0.3):
        # What the branch computed is not in scope after it.
        body = n.Tuple((body, speller.block(names)))
    return speller.module(n.block(bindings, body))


def _in_closure(builder: Builder, speller: Speller) -> n.Module:
    bindings, names = _first_part(builder, speller)
    leaf = _some_parameter(builder, speller.graph)
    param = speller.new_var(leaf, "a")
    body = speller.block({**names, leaf: param})
    function = n.Function((param,), body, type_of(body))
    closure = speller.new_var(function, "f")
    calls = [n.Call(closure, (each,)) for each in (names[leaf], speller.parameter(leaf))]
    return speller.module(n.block([*bindings, n.Binding(closure, function)], n.Tuple(tuple(calls))))


def _in_global(builder: Builder, speller: Speller) -> n.Module:
    params = {leaf: speller.new_var(leaf, "a") for leaf in speller.names}
    body = speller.block(dict(params))
    function = n.Function(tuple(params.values()), body, type_of(body))
    leaf = _some_parameter(builder, speller.graph)
    rows = (speller.names, {**speller.names, leaf: speller.parameter(leaf)})
    calls = [n.Call(n.Global("part", function.type), tuple(row.values())) for row in rows]
    return speller.module(n.Tuple(tuple(calls)), {"part": function})


def _in_loop(builder: Builder, speller: Speller) -> n.Module:
    """An output goes around as a parameter of its type, if there is one."""
    params = {leaf: speller.new_var(leaf, "a") for leaf in speller.names}
    counter = n.Var("i", _COUNTER)
    step = speller.block(dict(params))
    result = speller.new_var(step)
    first = n.Projection(result, 0) if isinstance(result.type, TupleType) else result
    carried = next((each for each in params.values() if each.type == type_of(first)), None)
    signature = FuncType((_COUNTER, *[each.type for each in params.values()]), result.type)
    loop, one = n.Global("loop", signature), n.Constant(array(1, "int32"))
    again = n.Call(
        loop,
        (call("subtract", counter, one), *[first if each is carried else each for each in params.values()]),
    )
    body = n.block([n.Binding(result, step)], n.If(call("greater", counter, one), again, result))
    function = n.Function((counter, *params.values()), _flattened(body), result.type)
    rounds = n.Constant(array(builder.choose.between(2, 3), "int32"))
    return speller.module(n.Call(loop, (rounds, *speller.names.values())), {"loop": function})


def _flattened(body: n.Expr) -> n.Expr:
    """The statements of the first binding's value stand before it."""
    assert isinstance(body, n.Block)
    binding = body.bindings[0]
    if not isinstance(binding.value, n.Block):
        return body
    return n.block([*binding.value.bindings, replace(binding, value=binding.value.result)], body.result)


def _after_write(builder: Builder, speller: Speller) -> n.Module:
    """The two parts read one parameter from a ref, and it is written between them."""
    leaf = _some_parameter(builder, speller.graph)
    made = n.RefNew(speller.names[leaf])
    ref = speller.new_var(made, "r")
    speller.names[leaf] = n.RefRead(ref)
    speller.keep_out_of_dataflow()
    bindings, names = _first_part(builder, speller)
    write = n.RefWrite(ref, speller.parameter(leaf))
    between = n.Binding(speller.new_var(write, "w"), write)
    return speller.module(n.block([n.Binding(ref, made), *bindings, between], speller.block(names)))


def _after_debug(builder: Builder, speller: Speller) -> n.Module:
    bindings, names = _first_part(builder, speller)
    shown = [call("debug", each) for each in list(names.values())[-1:]]
    between = [n.Binding(speller.new_var(each), each) for each in shown]
    return speller.module(n.block([*bindings, *between], speller.block(names)))
