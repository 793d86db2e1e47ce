"""How much of a program does something: only what runs and feeds the result, outside the prelude, counts."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ircheck.generators.profile import ANNOTATIONS, Profile
from ircheck.interpreter import interpret
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import DTYPE_NAME, Array
from ircheck.ir.runs import Budget, Returned, Run
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS
from ircheck.ops.declaration import Result
from ircheck.oracles.compare import difference
from ircheck.oracles.dependence import CAPTURE, REENTRY, Tracer
from ircheck.text import prelude

ACTIVITY_FEATURES: tuple[str, ...] = (
    "closure",
    "ref_write",
    "match",
    "recursion",
    "dynamic_shape",
    "if",
    "tuple",
    "global",
    "polymorphism",
    "nested_pattern",
    "constructor_value",
    "named_dim",
    "match_cast",
    "dataflow",
    "pure_function",
    "fused_function",
    "debug",
    "device",
    "prelude",
)

Inputs = Sequence[Sequence[Value]]


@dataclass(frozen=True, slots=True, eq=False)
class Activity:
    """What a program did on its inputs.

    A node is *live* if, in some run that returned, it fed the result or a `debug` call. `nodes`,
    `operator_calls`, `features` and `branch_varies` speak of live nodes, each counted once. `operators`
    has every (operator, dtype) that ran.
    """

    runs: tuple[Run, ...]
    nodes: int
    operator_calls: int
    features: frozenset[str]
    operators: frozenset[tuple[str, str]]
    result_varies: bool
    branch_varies: bool


def measure_activity(module: n.Module, inputs: Inputs, budget: Budget) -> Activity:
    """Interprets the module on each input."""
    library = [name for name in module.functions if name in prelude().functions]
    tracer = Tracer(module, unmarked=library)
    operators: set[tuple[str, str]] = set()
    runs, turns = [], []
    for args in inputs:
        run, results = _logged_run(module, args, budget, operators)
        runs.append(run)
        if isinstance(run.outcome, Returned):
            turns.append(tracer.retrace(args, results))
    operators.update(
        (call.op, each.dtype) for call in tracer.annotations for each in exposed_tensors(call.type)
    )
    live = tracer.live_nodes()
    features = {feature for node in live for feature in _features(node, library)}
    features.update(
        name for name, mark in (("closure", CAPTURE), ("recursion", REENTRY)) if tracer.live & mark
    )
    values = [run.outcome.value for run in runs if isinstance(run.outcome, Returned)]
    return Activity(
        runs=tuple(runs),
        nodes=tracer.live_count(),
        operator_calls=sum(type(node) is n.OpCall for node in live),
        features=frozenset(features),
        operators=frozenset(operators),
        result_varies=any(difference(values[0], value) is not None for value in values[1:]),
        branch_varies=any(
            one != other
            for first, second in itertools.combinations(turns, 2)
            for node, taken in first.items()
            if tracer.marks[node] & tracer.live
            for one, other in zip(taken, second.get(node, ()), strict=False)
        ),
    )


def count_overhead(module: n.Module, inputs: Inputs, budget: Budget) -> tuple[list[Run], int]:
    """The runs, and the calls, matches and ref operations executed by those that returned a value."""
    tracer = Tracer(module)
    runs = []
    for args in inputs:
        run, results = _logged_run(module, args, budget, set())
        runs.append(run)
        if isinstance(run.outcome, Returned):
            tracer.retrace(args, results)
    return runs, tracer.overhead


def accepted_pairs(profile: Profile) -> frozenset[tuple[str, str]]:
    """Each (operator, dtype) that the profile allows, and so that a long campaign should execute."""
    return frozenset((name, dtype) for name, dtypes in profile.operator_dtypes().items() for dtype in dtypes)


def _logged_run(
    module: n.Module, args: Sequence[Value], budget: Budget, operators: set[tuple[str, str]]
) -> tuple[Run, list[Value]]:
    results: list[Value] = []

    def observe(call: n.OpCall, operands: Sequence[Array], result: Result) -> Result:
        dtype = DTYPE_NAME[operands[OPERATORS[call.op].lead].dtype] if operands else call.attrs["dtype"]
        operators.add((call.op, dtype))
        results.append(result)
        return result

    return interpret(module, args, budget, observe=observe), results


_PLAIN_FEATURES = {
    n.If: "if",
    n.Tuple: "tuple",
    n.RefWrite: "ref_write",
    n.ConstructorRef: "constructor_value",
}


def _features(node: n.Expr, library: Sequence[str]) -> Iterator[str]:
    match node:
        case n.OpCall() if node.op in ANNOTATIONS:
            yield ANNOTATIONS[node.op]
        case n.OpCall():
            for each in (node, *node.args):
                for tensor in exposed_tensors(type_of(each)) if type(each) is not n.Constant else ():
                    for dim in tensor.shape:
                        if type(dim) is not int:
                            yield from ("dynamic_shape",) if dim == ANY else ("dynamic_shape", "named_dim")
        case n.Global():
            yield "prelude" if node.name in library else "global"
        case n.Function():
            kinds = {
                "polymorphism": node.type_params,
                "pure_function": node.pure,
                "fused_function": node.opaque,
            }
            yield from (name for name, present in kinds.items() if present)
        case n.Block() if any(each.flow is not n.Flow.PLAIN for each in node.bindings):
            yield "dataflow"
        case n.Cast() if node.binds:
            yield "match_cast"
        case n.Match():
            yield "match"
            if any(_is_nested(clause.pattern) for clause in node.clauses):
                yield "nested_pattern"
        case _ if type(node) in _PLAIN_FEATURES:
            yield _PLAIN_FEATURES[type(node)]


def _is_nested(pattern: n.Pattern) -> bool:
    compound = n.ConstructorPattern | n.TuplePattern
    return isinstance(pattern, compound) and any(isinstance(field, compound) for field in pattern.fields)
