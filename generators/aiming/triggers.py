"""Cuts a module that a pass rewrote down to small ones that it still rewrites."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ircheck.generators.aiming.effects import is_checked
from ircheck.generators.aiming.naming import rewrite_key, special_number
from ircheck.generators.graphs.graph import Graph, joined, operands_of, rewired, tensor_type
from ircheck.generators.graphs.needs import need_of
from ircheck.generators.graphs.reading import Reading, read, read_again
from ircheck.generators.graphs.spelling import spell
from ircheck.generators.mutation.sites import list_sites, replaced
from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import count_nodes, free_vars, reachable_globals
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, free_names

_MOST_CALLS = 40
# With this many known, a program with control flow is cut only a little: the pass takes most of them.
_ENOUGH_PROGRAMS = 6
_FEW_CALLS = 3
# A graph that holds a known trigger may hide another, so one scout in so many is searched all over.
_RECHECK_EVERY = 4


@tree_work()
def find_triggers(
    module: n.Module, fires: Callable[[n.Module], bool], known: Sequence[n.Module] = (), most: int = 3
) -> list[n.Module]:
    """The pass fires on `module`, and on each module given back. There are none if the `known` explain it."""
    search = _Search(fires)
    reading = read(module)
    graphs = [each for each in known if read_again(each).whole]
    counts = Counter(map(rewrite_key, graphs))
    # One trigger may be in a corner from which few variants fire, so a second is welcome.
    settled = [read_again(each).graph for each in graphs if counts[rewrite_key(each)] > 1]
    # The operator calls of any program are tried as a graph first, since graphs are varied best.
    if reading.graph.calls:
        found = search.in_graph(reading, [each for each in settled if each.calls], most)
        if found is not None:
            return found
    if len(known) - len(graphs) >= _ENOUGH_PROGRAMS:
        search.calls_left = _FEW_CALLS
    return [search.in_program(module)]


class _Search:
    def __init__(self, fires: Callable[[n.Module], bool]) -> None:
        self._fires = fires
        self.calls_left = _MOST_CALLS

    def fires(self, module: n.Module) -> bool:
        self.calls_left -= 1
        return self._fires(module)

    def in_graph(self, reading: Reading, known: list[Graph], most: int) -> list[n.Module] | None:
        """None if the pass goes by something that graphs leave out, such as a dead binding."""

        def fires(graph: Graph) -> bool:
            return self.fires(spell(graph, reading.style))

        parts = reading.graph.parts()
        unexplained = _without(parts, known)
        if not unexplained and not reading.whole:
            return None
        found: list[n.Module] = []
        while unexplained and len(found) < most and self.calls_left > _MOST_CALLS // 3:
            if not fires(joined(unexplained)):
                if len(unexplained) == len(parts) or not (found or reading.whole):
                    return None
                break
            part, unexplained = _first_firing(unexplained, fires)
            trigger = self._cut(part, fires) if part else None
            if trigger:
                found.append(spell(trigger, reading.style))
                unexplained = _without(unexplained, [trigger])
        if not found and known and len(reading.graph.users) % _RECHECK_EVERY == 0:
            explained = [each for each in parts if _holds_any(each, known) and len(each.calls) > 1]
            part = _first_firing(explained, fires)[0] if explained else None
            found += [spell(self._cut(part, fires), reading.style)] if part else []
        return found

    def _cut(self, graph: Graph, fires: Callable[[Graph], bool]) -> Graph:
        """Each cut is tried once, which is why the nodes are named by their place in the first graph."""
        refused: set[object] = set()
        origin: dict[n.Expr, n.Expr] = {node: node for node in graph.users}
        while self.calls_left > 0:
            for (way, node), smaller, moved in _cuts(graph):
                key = way, origin.get(node, node)
                if key in refused:
                    continue
                if self.calls_left > 0 and fires(smaller):
                    origin |= {new: origin.get(old, old) for old, new in moved.items()}
                    graph = smaller
                    break
                refused.add(key)
            else:
                break
        return graph

    def in_program(self, module: n.Module) -> n.Module:
        for cuts in (_fewer_statements, _fewer_results, _simpler_expressions):
            skipped = 0
            while self.calls_left > 0:
                smaller = next((each for at, each in enumerate(cuts(module)) if at >= skipped), None)
                if smaller is None:
                    break
                smaller = _pruned(smaller)
                if count_nodes(smaller) < count_nodes(module) and is_checked(smaller) and self.fires(smaller):
                    module = smaller
                else:
                    skipped += 1
        return module


def _first_firing(parts: list[Graph], fires: Callable[[Graph], bool]) -> tuple[Graph | None, list[Graph]]:
    """By halving. Also the parts after it, which have not been ruled out."""
    low, high, confirmed = 0, len(parts), False
    while high - low > 1:
        middle = (low + high) // 2
        confirmed = fires(joined(parts[low:middle]))
        low, high = (low, middle) if confirmed else (middle, high)
    return parts[low] if confirmed or fires(parts[low]) else None, parts[high:]


def _cuts(graph: Graph) -> Iterator[tuple[tuple[str, n.Expr], Graph, dict[n.Expr, n.Expr]]]:
    """Each with a name, and with the nodes that it had to make anew."""
    outputs = graph.outputs
    for output in outputs:
        others = [each for each in outputs if each is not output]
        if others:
            yield ("drop", output), Graph(tuple(others)), {}
    for output in outputs:
        whole = output.value if isinstance(output, n.Projection) else output
        inner = [each for each in operands_of(whole) if each in graph.computed]
        if inner:
            yield (
                ("peel", output),
                Graph(tuple(dict.fromkeys([*[each for each in outputs if each is not output], *inner]))),
                {},
            )
    for node in reversed(graph.tensors):
        if not isinstance(node, n.Var) and node not in outputs and need_of(graph, node) != "fixed":
            param = n.Var("x", tensor_type(node))
            moved: dict[n.Expr, n.Expr] = {node: param}
            yield ("parameter", node), rewired(graph, lambda user, at, old: old, moved), moved


def _without(parts: list[Graph], known: list[Graph]) -> list[Graph]:
    by_root: dict[str, list[Graph]] = {}
    for each in known:
        by_root.setdefault(each.calls[-1].op, []).append(each)
    return [
        part
        for part in parts
        if not _holds_any(
            part,
            [each for op in dict.fromkeys(call.op for call in part.calls) for each in by_root.get(op, ())],
        )
    ]


def _holds_any(graph: Graph, patterns: Sequence[Graph]) -> bool:
    def holds(pattern: Graph) -> bool:
        bound: dict[n.Expr, n.Expr] = {}
        for root in pattern.outputs:
            matches = ((node, dict(bound)) for node in graph.computed if node not in bound.values())
            found = next((trial for node, trial in matches if _matches(root, node, trial)), None)
            if found is None:
                return False
            bound = found
        return True

    return any(map(holds, patterns))


def _matches(pattern: n.Expr, node: n.Expr, bound: dict[n.Expr, n.Expr]) -> bool:
    """By operators, special constants and shared values. Varying a trigger finds its attributes and types."""
    if isinstance(pattern, n.Constant):
        return isinstance(node, n.Constant) and special_number(pattern) == special_number(node)
    if pattern in bound:
        return bound[pattern] is node
    bound[pattern] = node
    if isinstance(pattern, n.Var):
        return True
    if type(pattern) is not type(node) or getattr(pattern, "op", None) != getattr(node, "op", None):
        return False
    ours, theirs = operands_of(pattern), operands_of(node)
    return len(ours) == len(theirs) and all(_matches(*pair, bound) for pair in zip(ours, theirs, strict=True))


def _with_body(module: n.Module, body: n.Expr, added: Sequence[n.Var] = ()) -> n.Module:
    main = replace(module.main, params=(*module.main.params, *added), body=body, result_type=type_of(body))
    return replace(module, functions={**module.functions, "main": main})


def _fewer_statements(module: n.Module) -> Iterator[n.Module]:
    """A run of `@main`'s statements goes, with all that needs them but tensors, which become parameters."""
    body = module.main.body
    bindings = body.bindings if isinstance(body, n.Block) else ()
    result = body.result if isinstance(body, n.Block) else body
    fields = result.fields if isinstance(result, n.Tuple) else (result,)
    uses = [set(free_vars(each)) for each in (*[binding.value for binding in bindings], *fields)]
    for length in dict.fromkeys((len(bindings) // 2, len(bindings) // 4, 1)):
        for end in range(len(bindings), 0, -length) if length else ():
            gone: set[n.Var] = set()
            kept, added = [], []
            for at, binding in enumerate(bindings):
                if not (end - length <= at < end or uses[at] & gone):
                    kept.append(binding)
                elif isinstance(binding.var.type, TensorType) and not free_names(binding.var.type):
                    added.append(binding.var)
                else:
                    gone.add(binding.var)
            left = [
                each
                for each, used in zip(fields, uses[len(bindings) :], strict=True)
                if not used & gone and each not in added
            ]
            yield _with_body(module, n.block(kept, n.Tuple(tuple(left))), added)


def _fewer_results(module: n.Module) -> Iterator[n.Module]:
    body = module.main.body
    if isinstance(body, n.Block) and isinstance(body.result, n.Tuple):
        # Names cost nothing to keep, and they show what a wrong rewrite did.
        names = tuple([each for each in body.result.fields if isinstance(each, n.Var | n.RefRead)])
        yield _with_body(module, n.Block(body.bindings, n.Tuple(names)))


def _simpler_expressions(module: n.Module) -> Iterator[n.Module]:
    """An inner block loses its statements, or a branch takes the place of its `if`."""
    for site in list_sites(module, list(module.functions)):
        expr = site.expr
        if isinstance(expr, n.If):
            yield from (replaced(module, site, each) for each in (expr.then, expr.otherwise))
        elif isinstance(expr, n.Block) and expr is not module.main.body:
            for at in range(len(expr.bindings)):
                yield replaced(
                    module, site, n.block(expr.bindings[:at] + expr.bindings[at + 1 :], expr.result)
                )


def _pruned(module: n.Module) -> n.Module:
    """Without the functions and the parameters that nothing uses."""
    main = module.main
    used = set(free_vars(main.body))
    params = [each for each in main.params if each in used or free_names(each.type) or main.attrs]
    functions = {name: module.functions[name] for name in reachable_globals(module, ["main"])}
    return replace(module, functions={**functions, "main": replace(main, params=tuple(params))})
