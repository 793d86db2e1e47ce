"""Proves that two tensors are equal, or that a requirement holds, looking no deeper than it must."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ircheck.oracles.indexed.domain import Requirement
from ircheck.oracles.indexed.equality import Comparison, Doubt
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.rewriting import Rewriter, load
from ircheck.oracles.indexed.structure import Node, cone, nodes_read
from ircheck.oracles.symbolic.limits import Undecided, Work
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.terms import Term

# What both sides share is first taken for unknown. Then so many layers of it are expanded, one at a time.
_LAYERS = 2
# So few nodes are all expanded in the end, and an assumption that needs more is left out.
_FEW_NODES = 40


class Goals:
    """Each goal may take `steps` of the `work`, so that one hard place leaves some for the others."""

    def __init__(self, work: Work, steps: int, search: Search) -> None:
        self._work, self._steps, self._search = work, steps, search
        self.assumptions: list[Requirement] = []
        # Those of the last goal that failed.
        self.doubts: list[Doubt] = []

    def equal(self, a: Node, b: Node, facts: Facts) -> bool:
        if a is b or (a.dtype, len(a.shape)) != (b.dtype, len(b.shape)):
            return a is b
        shape, other = Rewriter(facts).shape(a.shape), Rewriter(facts).shape(b.shape)
        for ours, theirs in zip(shape, other, strict=True):
            if not self.holds(Requirement(facts, facts.zero(ours - theirs))):
                return False
        inner, index = facts.inside(shape)
        theirs_too = cone([b])
        shared = [node for node in cone([a]) if node in theirs_too]
        return self._same(load(inner, a, index), load(inner, b, index), inner, shared)

    def holds(self, requirement: Requirement, settled: Iterable[Node] = ()) -> bool:
        """`settled` are the nodes of the source."""
        facts = requirement.facts
        return self._same(requirement.condition, facts.terms.true, facts, list(settled))

    def _same(self, a: Term, b: Term, facts: Facts, shared: Sequence[Node]) -> bool:
        if a is b:
            return True
        spare = max(self._work.left - self._steps, 0)
        self._work.left -= spare
        doubts: list[list[Doubt]] = []
        try:
            for kept in _frontiers(nodes_read([a, b]), shared):
                opens = _all_but(kept)
                near = [each for each in self.assumptions if _is_near(each, kept)]
                comparison, rewriter = Comparison(near, opens, self._search), Rewriter(facts, opens=opens)
                doubts.append(comparison.doubts)
                if comparison.same(rewriter.term(a), rewriter.term(b), facts):
                    return True
        except Undecided:
            if not spare:
                raise
        finally:
            self._work.left += spare
        # The deepest look goes first, since it has seen the most.
        self.doubts = [doubt for each in doubts[::-1] for doubt in each]
        return False


def _all_but(kept: set[Node]) -> Callable[[Node], bool]:
    return lambda node: node not in kept


def _is_near(assumption: Requirement, kept: set[Node]) -> bool:
    return len(cone(nodes_read([assumption.condition]), kept)) <= _FEW_NODES


def _frontiers(roots: Sequence[Node], shared: Sequence[Node]) -> Iterator[set[Node]]:
    """Ever smaller sets of nodes to leave unexpanded."""
    kept = set(shared)
    for _ in range(_LAYERS + 1):
        yield kept
        reached = {node for node in cone(roots, kept) if node in kept and node.body}
        if not reached:
            return
        kept = kept - reached
    if len(cone(roots)) <= _FEW_NODES:
        yield set()
