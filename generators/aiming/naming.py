"""Names for the rewrites that a pass was seen to make."""

import functools
from collections import Counter
from collections.abc import Callable

from ircheck.generators.aiming.normal_form import normal_form
from ircheck.generators.graphs.graph import Graph, operands_of
from ircheck.generators.graphs.leaves import splat_number
from ircheck.generators.graphs.reading import read_again
from ircheck.ir import nodes as n
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import walk
from ircheck.ops import OPERATORS

_MOST_CALLS = 12
_WORDS = {
    "Call": "call",
    "Function": "function",
    "If": "if",
    "Match": "match",
    "Construct": "constructor",
    "RefNew": "ref",
    "RefRead": "ref_read",
    "RefWrite": "ref_write",
    "Cast": "size cast",
    "Projection": "field",
}


@functools.lru_cache(maxsize=1 << 10)
@deep_stack()
def rewrite_key(trigger: n.Module, after: n.Module | None = None) -> str:
    """Such as `transpose(transpose)` or `multiply(_, 1)`. With control flow, such as `call, ref_read`."""
    reading = read_again(trigger)
    if reading.whole and len(reading.graph.calls) <= _MOST_CALLS:
        return _outline(reading.graph, lambda call: call.op, _constant)
    return ", ".join(sorted(_constructs(trigger, after))) or "program"


@deep_stack()
def rewrite_kind(trigger: n.Module) -> str:
    """A coarser name. One rule that takes any elementwise operator has a hundred keys, and a few kinds."""
    reading = read_again(trigger)
    if not reading.whole or len(reading.graph.calls) > _MOST_CALLS:
        return "program"
    graph = reading.graph
    # Folding and sharing each take every operator, and would have a part in every other kind.
    if graph.calls and not any(isinstance(each, n.Var) for each in graph.leaves):
        return "constants"
    if len({(call.op, call.attrs, *operands_of(call)) for call in graph.calls}) < len(graph.calls):
        return "repeats"
    return _outline(graph, _family, lambda _: "_")


def _family(call: n.OpCall) -> str:
    operator = OPERATORS[call.op]
    return "map" if operator.scalar else operator.family


def special_number(constant: n.Constant) -> float | None:
    """The number of a constant that rewrites treat apart from others."""
    number = splat_number(constant.value)
    return number if number in (0, 1, -1) else None


def _constant(constant: n.Constant) -> str:
    number = special_number(constant)
    return "const" if number is None else str(int(number))


def _outline(graph: Graph, name: Callable[[n.OpCall], str], constant: Callable[[n.Constant], str]) -> str:
    seen: set[n.Expr] = set()

    def show(node: n.Expr) -> str:
        if isinstance(node, n.Projection):
            return show(node.value)
        if isinstance(node, n.Constant):
            return constant(node)
        if not isinstance(node, n.OpCall):
            return "_"
        if node in seen:
            return name(node)
        seen.add(node)
        shown = [show(each) for each in operands_of(node)]
        if OPERATORS[node.op].variadic:
            shown = sorted(set(shown), reverse=True)
        while shown and shown[-1] == "_":
            shown.pop()
        return f"{name(node)}({', '.join(shown)})" if shown else name(node)

    return "; ".join(sorted(set(map(show, graph.outputs))))


def _constructs(trigger: n.Module, after: n.Module | None) -> set[str]:
    """Those whose number the pass changed, if that is known and there are any."""
    if after is not None:
        old, new = _census(trigger), _census(after)
        if changed := {word for word in old + new if old[word] != new[word]}:
            return changed
    nodes = [each for function in trigger.functions.values() for each in walk(function.body)]
    return {_WORDS[type(each).__name__] for each in nodes if type(each).__name__ in _WORDS}


def _census(module: n.Module) -> Counter[str]:
    words = {**_WORDS, **{word: word for word in _WORDS.values()}, **dict.fromkeys(OPERATORS, "operator")}
    heads = [line[0][0] for line in normal_form(module) if isinstance(line[0], tuple)]
    return Counter([words[head] for head in heads if head in words])
