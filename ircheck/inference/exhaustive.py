"""Finds a value that no clause of a match takes."""

from collections.abc import Mapping, Sequence

from ircheck.ir.nodes import ConstructorPattern, Pattern, TuplePattern, TypeDef, Wildcard

_ANYTHING = Wildcard()
_Row = tuple[Pattern, ...]


def uncovered(patterns: Sequence[Pattern], types: Mapping[str, TypeDef]) -> str | None:
    """A pattern for values that none of `patterns` takes, or None if they take all."""
    missing = _missing([(pattern,) for pattern in patterns], 1, types)
    return None if missing is None else missing[0]


def _missing(rows: list[_Row], width: int, types: Mapping[str, TypeDef]) -> list[str] | None:
    if not rows:
        return ["_"] * width
    if any(not any(isinstance(each, ConstructorPattern | TuplePattern) for each in row) for row in rows):
        return None
    heads = [row[0] for row in rows if isinstance(row[0], ConstructorPattern | TuplePattern)]
    if not heads:
        rest = _missing([row[1:] for row in rows], width - 1, types)
        return None if rest is None else ["_", *rest]
    if isinstance(heads[0], TuplePattern):
        shapes = [("", len(heads[0].fields))]
    else:
        shapes = [(each.name, len(each.fields)) for each in types[heads[0].constructor.owner].constructors]
    for name, arity in shapes:
        opened = [(*fields, *row[1:]) for row in rows if (fields := _open(row[0], name, arity)) is not None]
        found = _missing(opened, arity + width - 1, types)
        if found is not None:
            return [name if name and not arity else f"{name}({', '.join(found[:arity])})", *found[arity:]]
    return None


def _open(pattern: Pattern, name: str, arity: int) -> _Row | None:
    """What the pattern asks of the fields of a value built with `name`, or None if it refuses it."""
    if isinstance(pattern, ConstructorPattern):
        return pattern.fields if pattern.constructor.name == name else None
    return pattern.fields if isinstance(pattern, TuplePattern) else (_ANYTHING,) * arity
