"""Wrong passes and back ends, as a user would write them, and a wrong Dynamo."""

import operator

import torch

from ircheck.targets.torch import dynamo_backend, fx_pass


def is_call(node, *names):
    return isinstance(node, torch.fx.Node) and getattr(node.target, "__name__", node.target) in names


@fx_pass
def cancel_transposes(graph):
    """Wrong unless the second undoes the first."""
    for node in graph.graph.nodes:
        if is_call(node, "permute", "transpose") and is_call(node.args[0], "permute", "transpose"):
            node.replace_all_uses_with(node.args[0].args[0])


@dynamo_backend
def sink_reads(graph, inputs):
    """Delays each copy until its first use, even past a write to what it copies."""
    for node in reversed(list(graph.graph.nodes)):
        if is_call(node, "clone") and node.users:
            min(node.users).prepend(node)
    graph.recompile()
    return graph.forward


@fx_pass
def swap_operands(graph):
    """This one is right."""
    for node in graph.graph.nodes:
        if node.target is operator.mul:
            node.args = node.args[::-1]


def drop_guard(patch=setattr):
    """Dynamo then reuses what it compiled for another value of a Python number."""
    for name in ("EQUALS_MATCH", "CONSTANT_MATCH"):
        patch(torch._dynamo.guards.GuardBuilder, name, lambda *args, **options: None)
