"""Modules of many small graphs, to see which of them a pass rewrites."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ircheck.choices import SeededChoices
from ircheck.generators.graphs import growth, leaf_edits
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.edits import edited
from ircheck.generators.graphs.graph import Graph, joined
from ircheck.generators.graphs.idioms import Idiom, expand, idioms_in, operator_classes
from ircheck.generators.graphs.placing import place
from ircheck.generators.graphs.reading import read
from ircheck.generators.graphs.spelling import Speller, draw_style, spell
from ircheck.generators.graphs.stateful import stateful_module
from ircheck.generators.graphs.vocabulary import Vocabulary, vocabulary_of
from ircheck.generators.profile import Profile
from ircheck.generators.program import generate_module
from ircheck.ir.nodes import Module
from ircheck.ir.stack import tree_work

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Hints:
    """Scouts lean to the `operators`, and each holds the `chain`, in which every operator feeds the next."""

    operators: frozenset[str] = frozenset()
    chain: tuple[str, ...] = ()
    # What the pass may compare a constant or an attribute with.
    numbers: tuple[float, ...] = ()
    # Whether a call of the pass costs so much that most scouts should keep to the `operators`.
    dear: bool = False


NO_HINTS = Hints()
# The kinds of scout, in turn. Likely patterns open a campaign, then a sweep meets every pair of operators
# once, and for the rest of it the likely ones have most of the time again.
_LIKELY = (
    *(
        "idioms",
        "stateful",
        "hinted",
        "idioms",
        "large",
        "stateful",
        "idioms",
        "common",
        "stateful",
        "general",
    ),
    *("idioms", "stateful", "hinted", "idioms", "large", "stateful", "idioms", "repeated", "chains", "pairs"),
)
_SWEEP = (
    "pairs",
    "idioms",
    "pairs",
    "stateful",
    "pairs",
    "hinted",
    "pairs",
    "stateful",
    "pairs",
    "large",
    "pairs",
    "idioms",
    "pairs",
    "general",
)
_OPENING = 2 * len(_LIKELY)
_GRAPHS = {"idioms": 48, "large": 32, "common": 48, "repeated": 48, "pairs": 128, "chains": 24, "hinted": 40}
_HINTED_IF_DEAR = 0.6
_FURTHER_PROGRAMS = 9
_TYPES = ((3, leaf_edits.enlarge), (1, leaf_edits.enlarge_several), (2, leaf_edits.make_symbolic))
_LONGEST_CHAIN = 6


def _schedule(number: int, pairs: int) -> tuple[str, int]:
    """The kind of a scout, and how many of that kind came before it."""
    sweep = len(_SWEEP) * math.ceil(pairs / _GRAPHS["pairs"] / _SWEEP.count("pairs"))
    in_sweep = min(max(number - _OPENING, 0), sweep)
    phases = ((_LIKELY, number - in_sweep), (_SWEEP, in_sweep))
    kinds, count = phases[_OPENING <= number < _OPENING + sweep]
    kind = kinds[count % len(kinds)]
    return kind, sum(
        done // len(each) * each.count(kind) + each[: done % len(each)].count(kind) for each, done in phases
    )


@tree_work()
def scout_at(seed: int, number: int, profile: Profile, hints: Hints = NO_HINTS) -> Module:
    """Scout `number` of the campaign `seed`. It is the same in every process."""
    choose, vocabulary = SeededChoices(f"{seed} scout {number}"), vocabulary_of(profile)
    kind, turn = _schedule(number, len(vocabulary.names) ** 2)
    if hints.dear and hints.operators and choose.chance(_HINTED_IF_DEAR):
        kind = "hinted"
    if not vocabulary.names or (kind not in _GRAPHS and not hints.chain):
        return (kind == "stateful" and stateful_module(choose, vocabulary)) or generate_module(
            choose, profile
        )
    builder = Builder(choose, vocabulary)
    kind = kind if kind in _GRAPHS else "hinted"
    # Without tuples a program has one result.
    count = _GRAPHS[kind] if "tuple" in vocabulary.features else 1
    scout = _Scout(builder, seed, range(turn * count, (turn + 1) * count), hints)
    graphs = list(filter(None, itertools.chain(scout.asked_for(), getattr(scout, kind)())))
    graphs = graphs[: 1 if count == 1 else None] or [growth.start(builder, vocabulary.names)]
    style = draw_style(choose, vocabulary)
    if kind == "chains" and turn % 2:
        # A pass on loops or branches needs no particular operator, and a few graphs will do.
        return place(builder, Speller(joined(graphs[:3]), style))
    return spell(joined(graphs), style)


def further_scouts(seed: int, number: int, profile: Profile) -> Iterator[Module]:
    """More like a scout that is one small program, which tries far less than one of many graphs does."""
    choose, vocabulary = SeededChoices(f"{seed} further {number}"), vocabulary_of(profile)
    if _schedule(number, len(vocabulary.names) ** 2)[0] == "stateful":
        yield from filter(None, (stateful_module(choose, vocabulary) for _ in range(_FURTHER_PROGRAMS)))


def halves(scout: Module) -> list[Module]:
    """Each with half of its graphs. There are none if it is all of a piece."""
    reading = read(scout)
    parts = reading.graph.parts() if reading.whole else []
    middle = len(parts) // 2
    return [spell(joined(each), reading.style) for each in (parts[:middle], parts[middle:]) if middle]


class _Scout:
    """Each kind goes through a list in order, and `places` is this scout's share of it."""

    def __init__(self, builder: Builder, seed: int, places: range, hints: Hints) -> None:
        self.builder = builder
        self.choose = builder.choose
        self.vocabulary = builder.vocabulary
        self.seed = seed
        self.places = places
        self.chain = hints.chain
        self.favourites = tuple(
            [name for name in self.vocabulary.names if name in {*hints.operators, *hints.chain}]
        )

    def share(self, items: Sequence[T]) -> list[T]:
        return [items[at % len(items)] for at in self.places] if items else []

    def varied(self, graph: Graph | None, share: float) -> Graph | None:
        if graph is None or not self.choose.chance(share):
            return graph
        return edited(self.builder, graph, _TYPES) if self.choose.chance(0.4) else edited(self.builder, graph)

    def asked_for(self) -> Iterator[Graph | None]:
        """With hints, a few graphs of every scout follow them."""
        yield from itertools.islice(self.hinted(), len(self.places) // 6 if self.favourites else 0)
        for _ in range(max(len(self.places) // 4, 1) if self.chain else 0):
            yield growth.chain(self.builder, self.chain, tries=40)

    def idioms(self) -> Iterator[Graph | None]:
        listed = _idioms(self.seed, self.vocabulary)
        for at, (idiom, copy) in zip(self.places, self.share(listed), strict=False):
            number = self.seed + at // len(listed) * idiom.weight + copy
            yield self.varied(expand(self.builder, idiom, self.favourites, number), 0.1)

    def large(self) -> Iterator[Graph | None]:
        """One call, on tensors that are large or of unknown size."""
        for name in self.share(_by_likelihood(self.seed, self.vocabulary)):
            name = (
                self.choose.one_of(self.favourites) if self.favourites and self.choose.chance(0.4) else name
            )
            if made := growth.chain(self.builder, [name], tries=2):
                yield edited(self.builder, made, _TYPES)

    def repeated(self) -> Iterator[Graph | None]:
        for name in self.share(_by_likelihood(self.seed, self.vocabulary)):
            yield growth.chain(self.builder, [name, name], tries=2)

    def common(self) -> Iterator[Graph | None]:
        for _ in self.places:
            names = (
                self.favourites if self.favourites and self.choose.chance(0.6) else _common(self.vocabulary)
            )
            yield growth.chain(self.builder, [self.choose.one_of(names) for _ in range(2)], tries=3)

    def pairs(self) -> Iterator[Graph | None]:
        """A pair that starts where the last one ended goes on with its chain, which saves a call."""
        graph, last = None, ""
        for producer, consumer in self.share(_pairs(self.seed, self.vocabulary)):
            longer = None
            if graph and last == producer and len(graph.calls) < _LONGEST_CHAIN:
                longer = growth.extend(self.builder, graph, consumer)
            if longer is None:
                yield graph
            graph, last = longer or growth.chain(self.builder, (producer, consumer)), consumer
        yield graph

    def chains(self) -> Iterator[Graph | None]:
        common = _common(self.vocabulary)
        for _ in self.places:
            yield self._grown(common if self.choose.chance(0.8) else self.vocabulary.names)

    def _grown(self, names: Sequence[str]) -> Graph | None:
        graph = growth.chain(self.builder, [self.choose.one_of(names) for _ in range(2)], tries=3)
        for _ in range(self.choose.between(1, 3)):
            graph = graph and growth.grow(self.builder, graph, names)
        return self.varied(graph, 0.2)

    def hinted(self) -> Iterator[Graph | None]:
        """With no hint, a few common operators stand in, so that they meet in many ways."""
        choose = self.choose
        idioms = _idioms_with(self.vocabulary, self.favourites)
        for _ in self.places:
            names = self.favourites or _common(self.vocabulary)
            make: Callable[[], Graph | None] = functools.partial(
                self._grown, [choose.one_of(names) for _ in range(3)]
            )
            if idioms and choose.chance(0.5):
                yield self.varied(expand(self.builder, choose.weighted(idioms), self.favourites), 0.3)
            elif choose.chance(0.5):
                made = growth.chain(
                    self.builder, [choose.one_of(names) for _ in range(choose.between(1, 3))], tries=3
                )
                yield self.varied(made, 0.4)
            else:
                yield make()


@functools.lru_cache(maxsize=16)
def _shuffled(seed: int, items: tuple[T, ...]) -> list[T]:
    return SeededChoices(f"{seed} order").shuffled(items)


@functools.lru_cache(maxsize=16)
def _common(vocabulary: Vocabulary) -> tuple[str, ...]:
    return (
        tuple([name for name in operator_classes()["Common"] if name in vocabulary.accepts])
        or vocabulary.names
    )


@functools.lru_cache(maxsize=16)
def _by_likelihood(seed: int, vocabulary: Vocabulary) -> list[str]:
    """Operators that are tiled or split come up more often."""
    heavy = [name for each in ("Linear", "Layer", "Reduction", "Shape") for name in operator_classes()[each]]
    return _shuffled(seed, (*vocabulary.names, *[name for name in heavy if name in vocabulary.accepts]))


@functools.lru_cache(maxsize=4)
def _pairs(seed: int, vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """Every ordered pair once, as walks through the operators with each length of step."""
    names, pairs = _shuffled(seed, vocabulary.names), []
    count = len(names)
    for step in range(count):
        walks = math.gcd(step, count)
        for first, at in itertools.product(range(walks), range(count // walks)):
            pairs.append((names[(first + at * step) % count], names[(first + (at + 1) * step) % count]))
    return pairs


@functools.lru_cache(maxsize=4)
def _idioms(seed: int, vocabulary: Vocabulary) -> list[tuple[Idiom, int]]:
    """Each as often as its weight says."""
    return _shuffled(
        seed, tuple([(each, copy) for each in idioms_in(vocabulary) for copy in range(each.weight)])
    )


@functools.lru_cache(maxsize=16)
def _idioms_with(vocabulary: Vocabulary, favourites: tuple[str, ...]) -> list[tuple[int, Idiom]]:
    """Each with a weight, which is highest for one that is all favourites."""
    found = []
    for idiom in idioms_in(vocabulary):
        liked = [not set(members).isdisjoint(favourites) for members in idiom.callees.values()]
        if any(liked):
            found.append((sum(liked) ** 2 * (10 if all(liked) else 1), idiom))
    return found
