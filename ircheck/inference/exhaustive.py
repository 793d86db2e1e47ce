"""Finds a value that no clause of a match takes."""

from collections.abc import Mapping, Sequence

from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import ConstructorPattern, Pattern, TuplePattern, TypeDef, Wildcard

# Deciding this takes exponential time at worst, so the patterns that it looks at are counted.
_MAX_WORK = 2_000_000
_ANYTHING = Wildcard()
_Row = tuple[Pattern, ...]


def uncovered(patterns: Sequence[Pattern], types: Mapping[str, TypeDef]) -> str | None:
    """A pattern for values that none of `patterns` takes, or None if they take all."""
    try:
        missing = _Search(types).missing([(pattern,) for pattern in patterns], 1)
    except (RecursionError, _TooLong):
        hint = "end it with a clause for _, or write match?"
        raise CheckError("this match is too intricate to show that it is complete", hint=hint) from None
    return None if missing is None else missing[0]


class _TooLong(Exception):
    pass


class _Search:
    def __init__(self, types: Mapping[str, TypeDef]) -> None:
        self.types = types
        self.work_left = _MAX_WORK

    def missing(self, rows: list[_Row], width: int) -> list[str] | None:
        if not rows:
            return ["_"] * width
        self.work_left -= len(rows) * width + 1
        if self.work_left < 0:
            raise _TooLong
        if any(not any(isinstance(each, ConstructorPattern | TuplePattern) for each in row) for row in rows):
            return None
        by_name: dict[str, list[_Row]] = {}
        catch_all = []
        shapes: list[tuple[str, int]] = []
        for row in rows:
            head = row[0]
            if isinstance(head, ConstructorPattern):
                owner = self.types[head.constructor.owner]
                shapes = shapes or [(each.name, len(each.fields)) for each in owner.constructors]
                by_name.setdefault(head.constructor.name, []).append((*head.fields, *row[1:]))
            elif isinstance(head, TuplePattern):
                shapes = [("", len(head.fields))]
                by_name.setdefault("", []).append((*head.fields, *row[1:]))
            else:
                catch_all.append(row[1:])
        if not shapes:
            rest = self.missing(catch_all, width - 1)
            return None if rest is None else ["_", *rest]
        # A constructor that no row names has the fewest rows to take it, so it alone decides.
        for name, arity in [shape for shape in shapes if shape[0] not in by_name][:1] or shapes:
            opened = by_name.get(name, []) + [(*[_ANYTHING] * arity, *rest) for rest in catch_all]
            found = self.missing(opened, arity + width - 1)
            if found is not None:
                return [name if name and not arity else f"{name}({', '.join(found[:arity])})", *found[arity:]]
        return None
