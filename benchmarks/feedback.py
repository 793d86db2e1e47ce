"""Feedback for guidance.py: keep the programs that reach something new, and mutate their choices.

A program is recorded as the tree of choices that made it. Any such tree gives a well-typed program.
"""

import heapq
import itertools
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ircheck.choices import SeededChoices
from ircheck.generators.building.context import PartChoices
from ircheck.generators.profile import draw_palette
from ircheck.generators.program import BATCH, generate_program

# A generation depends only on those before it, so its programs could be examined in any order.
GENERATION = 8
# Parents are the first programs to reach this many of the rarest behaviours.
RAREST = 24
SMALLEST_PART = 6


@dataclass(slots=True, eq=False)
class Tape:
    """The choices of one part of a program, each with what was asked, and the parts inside it."""

    picks: list = field(default_factory=list)
    coins: list = field(default_factory=list)
    parts: list = field(default_factory=list)


BLANK = Tape()


class Replay(PartChoices):
    """Follows a tape where it can and `fresh` elsewhere, and records what was chosen in `made`."""

    def __init__(self, tape, fresh):
        self.made, self._tape, self._fresh = Tape(), tape, fresh

    def below(self, count):
        old, new = self._tape.picks, self.made.picks
        if len(new) < len(old):
            old_count, old_answer = old[len(new)]
            answer = (2 * old_answer + 1) * count // (2 * old_count)
        else:
            answer = self._fresh.below(count)
        new.append((count, answer))
        return answer

    def chance(self, probability):
        old, new = self._tape.coins, self.made.coins
        same = len(new) < len(old) and old[len(new)][0] == probability
        answer = old[len(new)][1] if same else self._fresh.chance(probability)
        new.append((probability, answer))
        return answer

    def part(self, make):
        tape, made = self._tape, self.made
        self._tape = tape.parts[len(made.parts)] if len(made.parts) < len(tape.parts) else BLANK
        self.made = Tape()
        made.parts.append(self.made)
        result = make()
        self._tape, self.made = tape, made
        return result


def size(tape):
    return len(tape.picks) + sum(map(size, tape.parts))


def large_parts(tape):
    """Their places, weighted by size. To draw a small part again mostly gives the same program."""
    return [(size(part), at) for at, part in enumerate(tape.parts) if size(part) >= SMALLEST_PART]


def redrawn(choose, tape):
    """With one part, at any depth, left to be drawn again."""
    if not (places := large_parts(tape)) or choose.chance(0.3):
        return BLANK
    at = choose.weighted(places)
    return with_part(tape, at, redrawn(choose, tape.parts[at]))


def some_statement(choose, tape):
    """The outermost parts are the signature, the statements, the result and the inputs."""
    places = [(weight, at) for weight, at in large_parts(tape) if 0 < at < len(tape.parts) - 2]
    return choose.weighted(places) if places else 1


def with_part(tape, at, part):
    return replace(tape, parts=[*tape.parts[:at], part, *tape.parts[at + 1 :]])


def mutated(choose, tape, donor):
    """A few changes to the statements, and new inputs."""
    for _ in range(choose.between(1, 4)):
        at = some_statement(choose, tape)
        match choose.weighted([(5, "redraw"), (1, "splice"), (1, "repeat"), (1, "new tail")]):
            case "redraw":
                tape = with_part(tape, at, redrawn(choose, tape.parts[at]))
            case "splice":
                tape = with_part(tape, at, donor.parts[some_statement(choose, donor)])
            case "repeat":
                tape = with_part(tape, at, tape.parts[choose.between(1, len(tape.parts) - 3)])
            case "new tail":
                tape = replace(tape, parts=tape.parts[:at] + [BLANK] * (len(tape.parts) - at))
    return with_part(tape, len(tape.parts) - 1, BLANK)


class Feedback:
    """Every other program is a mutation. The rest are those of `program_at`, in order."""

    def __init__(self, seed, profile):
        self._seed, self._profile = seed, profile
        self._fresh = itertools.count()
        self._hits, self._first, self._parents = Counter(), {}, []
        self._last = None

    def program(self, index):
        if index % GENERATION == 0:
            self._parents = [
                self._first[each] for each in heapq.nsmallest(RAREST, self._hits, self._hits.get)
            ]
        if self._parents and index % 2:
            choose = SeededChoices(f"{self._seed} mutation {index}")
            (palette, parent), (_, donor) = choose.one_of(self._parents), choose.one_of(self._parents)
            replay = Replay(mutated(choose, parent, donor), choose)
        else:
            number, profile = next(self._fresh), self._profile
            palette = draw_palette(
                SeededChoices(f"{self._seed} batch {number // BATCH}"), profile, profile.swarm
            )
            replay = Replay(BLANK, SeededChoices(f"{self._seed} {number}"))
        self._last = palette, replay.made
        return generate_program(replay, self._profile, palette)

    def learn(self, behaviours):
        """Hears what the last program reached."""
        self._first.update(
            dict.fromkeys([each for each in behaviours if each not in self._first], self._last)
        )
        self._hits.update(behaviours)


@contextmanager
def tracing(place, arcs):
    """Adds to the dict `arcs` each step from line to line, in the files whose path starts with `place`."""

    def on_call(frame, event, argument):
        file = frame.f_code.co_filename
        if not file.startswith(place):
            return None
        last = -frame.f_lineno

        def on_line(frame, event, argument):
            nonlocal last
            line = frame.f_lineno if event == "line" else 0
            arcs[file, last, line] = None
            last = line
            return on_line

        return on_line

    outer = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(outer)


def feature_pairs(activity, passes):
    """A few programs show every single feature, so operators count too, and two features at once."""
    features = sorted(activity.features)
    operators = sorted({name for name, _ in activity.operators})
    return list(itertools.product([*features, *itertools.combinations(features, 2), *operators], passes))
