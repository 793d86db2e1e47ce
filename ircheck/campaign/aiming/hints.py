"""The operators that a pass written in Python mentions. They only make scouting quicker."""

import functools
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MethodType

from ircheck.campaign.examine.failure import LIBRARIES
from ircheck.ops import OPERATORS
from ircheck.passes import Pass
from ircheck.targets.kit import FormatPass

_MOST_OBJECTS = 2_000


@functools.cache
def operators_named_in(pass_: Pass) -> frozenset[str]:
    if not isinstance(pass_, FormatPass):
        return frozenset(_strings(pass_.transform)).intersection(OPERATORS)
    return frozenset(name for word in _strings(pass_.rewrite) for name in pass_.format.operators_for(word))


def _strings(root: object) -> Iterator[str]:
    """Those in its code, and in the user's code and tables that it refers to."""
    seen, pending = {id(root): root}, [root]
    while pending and len(seen) < _MOST_OBJECTS:
        if isinstance(held := pending.pop(0), str):
            yield held
        for each in _parts(held):
            if id(each) not in seen:
                seen[id(each)] = each
                pending.append(each)


def _parts(held: object) -> list[object]:
    match held:
        case FunctionType():
            captured: list[object] = [held.__defaults__]
            # A cell may be empty.
            with suppress(ValueError):
                captured += [cell.cell_contents for cell in held.__closure__ or ()]
            if held.__code__.co_filename.startswith(LIBRARIES):
                return captured
            return [*captured, held.__code__, *[held.__globals__.get(name) for name in _names(held.__code__)]]
        case CodeType():
            return list(held.co_consts)
        case MethodType():
            return [held.__func__, held.__self__]
        case functools.partial():
            return [held.func, held.args, held.keywords]
        case tuple() | list() | frozenset() | set() | dict():
            return [*held, *(held.values() if isinstance(held, dict) else ())]
    return []


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *[name for each in inner for name in _names(each)]]
