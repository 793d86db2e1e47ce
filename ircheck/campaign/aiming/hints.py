"""The operators and numbers that a pass written in Python mentions. They only make scouting quicker."""

import functools
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MethodType

from ircheck.campaign.examine.failure import LIBRARIES
from ircheck.generators.aiming import Hints
from ircheck.ops import OPERATORS
from ircheck.passes import Pass
from ircheck.targets.kit import FormatPass

_MOST_OBJECTS = 2_000


@functools.cache
def hints_in(pass_: Pass) -> Hints:
    """Those in its code, and in the user's code and tables that it refers to, or else in its file."""
    function = pass_.rewrite if isinstance(pass_, FormatPass) else pass_.transform
    held = _reachable([function, inspect.unwrap(function)])
    # A compiler's own pass object does not show the function that it wraps.
    wrappers = [pass_, *[each for each in held if callable(each) and not inspect.isroutine(each)]]
    held = held if _operators(pass_, held) else _reachable(list(_code_of_homes(wrappers)))
    numbers = {float(each) for each in held if isinstance(each, int | float) and abs(each) < 2**63}
    return Hints(_operators(pass_, held), numbers=tuple(sorted(numbers)))


def _operators(pass_: Pass, held: list[object]) -> frozenset[str]:
    words = [each for each in held if isinstance(each, str)]
    if isinstance(pass_, FormatPass):
        if pass_.format.operators_are_functions:
            words += [name for each in held if isinstance(each, CodeType) for name in each.co_names]
        return frozenset(name for word in words for name in pass_.format.operators_for(word))
    # Names may be listed in one string, but a sentence that holds "all" or "max" is no hint.
    return frozenset(name for word in words if set(word.split()) <= OPERATORS.keys() for name in word.split())


def _code_of_homes(objects: list[object]) -> Iterator[CodeType]:
    """That of each module of the user's that holds one of the objects."""
    wanted = set(map(id, objects))
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        file = names.get("__file__")
        if (
            isinstance(file, str)
            and not file.startswith(LIBRARIES)
            and not wanted.isdisjoint(map(id, names.values()))
        ):
            with suppress(OSError, TypeError, SyntaxError):
                yield compile(inspect.getsource(module), file, "exec")


def _reachable(root: object) -> list[object]:
    seen, pending = {id(root): root}, [root]
    while pending and len(seen) < _MOST_OBJECTS:
        for each in _parts(pending.pop(0)):
            if id(each) not in seen:
                seen[id(each)] = each
                pending.append(each)
    return list(seen.values())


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
