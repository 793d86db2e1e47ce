"""Three-valued matching: a clause surely fits, surely does not, or leaves some tests for run time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from ircheck.ir import (
    Clause,
    ConstructorPattern,
    DataType,
    Pattern,
    TuplePattern,
    TupleType,
    Type,
    Var,
    Wildcard,
)
from ircheck.passes.partial_eval.casts import Casts
from ircheck.passes.partial_eval.let_list import LetList
from ircheck.passes.partial_eval.values import Compound, Partial, Static

# The way from the subject to one of its parts, as field numbers.
Path: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A clause that fits if each unknown part in `tests` fits its pattern."""

    clause: Clause
    tests: dict[Path, Pattern]


@contextmanager
def assuming(facts: Sequence[tuple[Partial, Static | None]]) -> Iterator[None]:
    """Inside a branch, the unknown values that chose it are known, under every name that they have."""
    for value, static in facts:
        value.static, value.assumed = static, True
    try:
        yield
    finally:
        for value, _ in facts:
            value.static, value.assumed = None, False


class Matcher:
    """Matches one subject. `unknowns` are its parts that some candidate tests."""

    def __init__(self, lets: LetList, casts: Casts, subject: Partial, clauses: Sequence[Clause]) -> None:
        self._lets = lets
        self._casts = casts
        self._subject = subject
        self.unknowns: dict[Path, Partial] = {}
        self.candidates: list[Candidate] = []
        for clause in clauses:
            tests: dict[Path, tuple[Partial, Pattern]] = {}
            if self._may_fit(clause.pattern, subject, (), tests):
                self.unknowns.update({path: value for path, (value, _) in tests.items()})
                self.candidates.append(Candidate(clause, {path: test for path, (_, test) in tests.items()}))
                if not tests:
                    break

    def learn(self, candidate: Candidate) -> dict[Path, Partial]:
        """The tested parts as the clause sees them: known down to the pattern's variables."""
        learned = {}
        for path, pattern in candidate.tests.items():
            unknown = self.unknowns[path]
            learned[path] = self._shaped(pattern, unknown.type, unknown.harmless)
        return learned

    def bind(self, clause: Clause, learned: dict[Path, Partial], values: dict[Var, Partial]) -> None:
        pending: list[tuple[Pattern, Partial, Path]] = [(clause.pattern, self._subject, ())]
        while pending:
            pattern, value, path = pending.pop()
            if isinstance(pattern, Var):
                value.name = value.name or pattern.name
                values[pattern] = value
            elif not isinstance(pattern, Wildcard):
                fields = self._casts.fields(learned.get(path, value))
                pending += [(each, fields[at], (*path, at)) for at, each in enumerate(pattern.fields)]

    def residual_pattern(self, learned: dict[Path, Partial], candidate: Candidate) -> Pattern:
        """Ask once the clause's body is done, when it is known which variables that uses."""
        patterns = [
            _with_residual_vars(candidate.tests[path], learned[path]) if path in learned else Wildcard()
            for path in self.unknowns
        ]
        if not learned:
            return Wildcard()
        return patterns[0] if len(patterns) == 1 else TuplePattern(tuple(patterns))

    def _may_fit(
        self, pattern: Pattern, value: Partial, path: Path, tests: dict[Path, tuple[Partial, Pattern]]
    ) -> bool:
        if isinstance(pattern, Var | Wildcard) or _always_fits(pattern):
            return True
        static = value.static
        if not isinstance(static, Compound):
            tests[path] = value, pattern
            return True
        if isinstance(pattern, ConstructorPattern):
            assert static.constructor
            if pattern.constructor.name != static.constructor.name:
                return False
        fields = self._casts.fields(value)
        return all(
            self._may_fit(each, fields[at], (*path, at), tests) for at, each in enumerate(pattern.fields)
        )

    def _shaped(self, pattern: Pattern, type_: Type, harmless: bool) -> Partial:
        if isinstance(pattern, Var | Wildcard):
            return Partial(type_, None, harmless)
        if isinstance(pattern, TuplePattern):
            assert isinstance(type_, TupleType)
            constructor, types = None, type_.fields
        else:
            assert isinstance(type_, DataType)
            constructor, types = pattern.constructor, pattern.constructor.field_types(type_.args)
        fields = [self._shaped(each, types[at], harmless) for at, each in enumerate(pattern.fields)]
        return self._lets.compound(constructor, fields, type_)


def _always_fits(pattern: Pattern) -> bool:
    if isinstance(pattern, TuplePattern):
        return all(_always_fits(field) for field in pattern.fields)
    return not isinstance(pattern, ConstructorPattern)


def _with_residual_vars(pattern: Pattern, shaped: Partial) -> Pattern:
    if isinstance(pattern, Var | Wildcard):
        return shaped.atom if isinstance(shaped.atom, Var) else Wildcard()
    assert isinstance(shaped.static, Compound)
    fields = tuple(map(_with_residual_vars, pattern.fields, shaped.static.fields))
    if isinstance(pattern, TuplePattern):
        return TuplePattern(fields)
    return ConstructorPattern(pattern.constructor, fields)
