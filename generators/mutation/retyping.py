"""Variants with other attributes, shapes and dtypes, which an edit in place cannot give."""

from ircheck.choices import Choices
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import ALL, OF_TYPES_AND_ATTRIBUTES, edited, is_allowed
from ircheck.generators.graphs.graph import Graph, call_behind, operands_of, tensor_type, with_operands
from ircheck.generators.graphs.leaf_edits import resized
from ircheck.generators.graphs.program import program_of
from ircheck.generators.graphs.reading import read_again
from ircheck.generators.graphs.vocabulary import vocabulary_of
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir import nodes as n
from ircheck.ir.dims import Dim

# In a larger graph, most edits would be far from what a pass looks at.
_MOST_CALLS = 12
_SMALL_SIZES = (8, 4, 6, 12)


def retyped_variant(choose: Choices, module: n.Module, profile: Profile) -> Program | None:
    """Some of the module's operator calls, as a program of their own. None if the profile lacks them."""
    reading, builder = read_again(module), Builder(choose, vocabulary_of(profile))
    graph: Graph | None = reading.graph
    if not reading.graph.calls:
        return None
    if len(reading.graph.calls) > _MOST_CALLS or choose.chance(0.2):
        graph = _window(choose, reading.graph)
    if graph and not is_allowed(builder.vocabulary, graph):
        large = dict.fromkeys(
            dim for dim in graph.sizes() if isinstance(dim, int) and dim > max(_SMALL_SIZES)
        )
        sizes: dict[Dim, Dim] = {dim: choose.one_of(_SMALL_SIZES) for dim in large}
        graph = resized(builder, graph, sizes)
    if graph is None or not is_allowed(builder.vocabulary, graph):
        return None
    for _ in range(choose.one_of((1, 2, 2, 3, 4))):
        graph = edited(builder, graph, OF_TYPES_AND_ATTRIBUTES if choose.chance(0.6) else ALL)
    return program_of(builder, graph, reading.style, profile.inputs, placed=0.05)


def _window(choose: Choices, graph: Graph) -> Graph:
    """A call and some that feed it. Parameters stand for the rest."""
    root = choose.one_of(graph.computed)
    kept, frontier = set(), [root]
    for _ in range(choose.between(2, _MOST_CALLS)):
        if frontier and (call := call_behind(node := frontier.pop(choose.below(len(frontier))))):
            kept |= {node, call}
            frontier += [each for each in operands_of(call) if call_behind(each) and each not in kept]
    new: dict[n.Expr, n.Expr] = {}

    def copy(node: n.Expr) -> n.Expr:
        if node not in new:
            if node in kept:
                new[node] = with_operands(node, [copy(each) for each in operands_of(node)])
            else:
                new[node] = n.Var("x", tensor_type(node)) if call_behind(node) else node
        return new[node]

    return Graph((copy(root),))
