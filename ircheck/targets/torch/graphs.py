"""What Dynamo hands its graphs to: the user's passes and then a stage, with a count of what really runs."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd

from ircheck.targets.torch.program import GraphPass

Compiler = Callable[[Any, list[Any]], Any]


class Counting:
    """A back end. `ran` counts the calls of its graphs, and `ran_rewritten` of those that a pass changed."""

    def __init__(self, passes: Sequence[GraphPass], last: Compiler) -> None:
        self.ran = self.ran_rewritten = self.rewritten = self.unfinished = 0
        self.rehearsing = False
        # The code of a graph before and after a pass.
        self.first_change: tuple[str, str] | None = None
        self._passes = passes
        self._last = last
        self.__name__ = "ircheck"

    def __call__(self, graph: Any, inputs: list[Any]) -> Callable[..., Any]:
        before = self.rewritten
        made = self._through(self._passes, graph, inputs)
        changed = self.rewritten > before

        def counted(*args: Any) -> Any:
            if self.rehearsing:
                return graph.forward(*args)
            self.ran += 1
            self.ran_rewritten += changed
            return made(*args)

        return counted

    def _through(self, passes: Sequence[GraphPass], graph: Any, inputs: list[Any]) -> Any:
        if not passes:
            return self._last(graph, inputs)
        if passes[0].level == "aten":
            return aot_autograd(fw_compiler=lambda inner, _: self._on_aten(passes, inner))(graph, inputs)
        made = self._apply(passes[0], graph, inputs)
        return self._through(passes[1:], made, inputs) if isinstance(made, torch.fx.GraphModule) else made

    def _on_aten(self, passes: Sequence[GraphPass], graph: Any) -> Any:
        for each in passes:
            graph = self._apply(each, graph, [])
        return torch._functorch.aot_autograd.make_boxed_func(graph.forward)

    def _apply(self, pass_: GraphPass, graph: Any, inputs: list[Any]) -> Any:
        """The new graph; or, from a back end that gives no graph, the function that it made."""
        before, earlier = _outline(graph), self.first_change
        # This stands if the pass raises.
        self.first_change = earlier or (_code(graph), "")
        self.unfinished += 1
        if pass_.level == "backend":
            made = pass_.function(graph, inputs)
            if not callable(made):
                raise TypeError(f"a back end must return something to call, and this one gave {made!r:.60}")
            owner = getattr(made, "__self__", None)
            # Dynamo's graphs generate their code lazily, so `forward` may go by another name.
            is_forward = isinstance(owner, torch.fx.GraphModule) and made.__name__.endswith("forward")
            made = owner if is_forward else made
        else:
            made = pass_.function(graph)
            # PyTorch's own passes give a `PassResult`, and many give a count or nothing.
            made = getattr(made, "graph_module", made)
            made = made if isinstance(made, torch.fx.GraphModule) else graph
            made.graph.lint()
            made.recompile()
        self.unfinished -= 1
        is_graph = isinstance(made, torch.fx.GraphModule)
        changed = not is_graph or _outline(made) != before
        self.rewritten += changed
        if not (earlier or changed):
            self.first_change = None
        elif is_graph and not earlier:
            self.first_change = self.first_change[0], _code(made)
        return made


def _code(graph: Any) -> str:
    """Without the statements that only free memory."""
    return re.sub(r";  .* = None", "", graph.graph.python_code("self").src).strip()


def _outline(graph: Any) -> list[str]:
    """What it does, whatever its nodes are called. Unused results do not count: many passes drop them."""
    needed: set[Any] = set()
    for node in reversed(graph.graph.nodes):
        writes = (
            str(getattr(node.target, "__name__", node.target)).partition(".")[0].endswith(("_", "setitem"))
        )
        if node in needed or writes or node.op in ("placeholder", "output"):
            needed.update([node, *node.all_input_nodes])
    places = {node: at for at, node in enumerate(each for each in graph.graph.nodes if each in needed)}
    return [
        f"{node.op} {node.target} {torch.fx.map_arg((node.args, node.kwargs), lambda x: f'%{places[x]}')}"
        for node in places
    ]
