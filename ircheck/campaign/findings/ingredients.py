"""What a program is made of. In a reduced program that is a fair guess at the cause of the failure."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from ircheck import ir, ops
from ircheck.campaign.findings.constructs import IMPLIES, constructs_of, details_of
from ircheck.ir.errors import InputError
from ircheck.ops import OPERATORS
from ircheck.targets.kit.registry import format_name_of

# For a program that has no other ingredient.
PLAIN = "plain"
_SIBLINGS_TRIED, _SIBLINGS_NEEDED = 6, 2
_CONTROL = {"function", "branch", "ref"}
# Every loop needs some of these, whatever is wrong with it.
_LOOP_TESTS = {"binary", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
_LOOP_STEPS = {"add", "subtract"}


def held_by(module: ir.Module) -> set[str]:
    """All that an entry or a group may ask for."""
    return (implied(constructs_of(module) | operators_of(module)) or {PLAIN}) | details_of(module)


def needed_by(module: ir.Module, still_fails: Callable[[ir.Module], bool] | None = None) -> list[str]:
    """Of a reduced program. An operator stands as its family if most of the family fail in its place."""
    needed = constructs_of(module)
    ignored = _LOOP_TESTS if "recursion" in needed else set()
    for name in sorted(operators_of(module) - ignored):
        siblings = _with_siblings(module, name) if still_fails else []
        failing = sum(map(still_fails, siblings)) if still_fails else 0
        replaceable = failing >= _SIBLINGS_NEEDED and 2 * failing > len(siblings)
        needed.add(OPERATORS[name].family if replaceable else name)
    return _shortest(needed - ignored) or [PLAIN]


def accounts_for(listed: Collection[str], symptom: str, held: Collection[str], needed: Iterable[str]) -> bool:
    """Whether a reduced program holds what is listed, and needs nothing that points to another cause."""
    if not holds(held, listed):
        return False
    if says_where(symptom):
        return True
    named, needed = _with_coarser(choices_in(listed)), _with_coarser(needed)
    loops = "recursion" in needed
    beside = needed - named - (_LOOP_STEPS if loops else set())
    if any(OPERATORS[name].family not in named for name in operators_in(beside)):
        return False
    families = {each.family for each in OPERATORS.values()}
    of_operators = operators_in(named) or named & families
    # Where constructs are the cause, an operator that could be any other only carries values.
    for family in beside & families if of_operators else ():
        members = {name for name in operators_in(held) if OPERATORS[name].family == family}
        if not members or members - named:
            return False
    # A loop may stay because an operator goes wrong only in a later turn of it.
    return bool(loops and of_operators) or not beside & _CONTROL


def common_cause(symptom: str, one: Collection[str], other: Collection[str]) -> list[str] | None:
    """What two lists of ingredients share, if that is most of one of them and accounts for both."""
    sides = _with_coarser(one), _with_coarser(other)
    for general, special in ((one, other), (other, one)):
        if accounts_for(general, symptom, implied(special), special):
            return list(general)
    shared = sides[0] & sides[1]
    if 2 * len(shared) < min(map(len, sides)):
        return None
    fits = all(accounts_for(shared, symptom, implied(each), each) for each in sides)
    return _shortest(shared) if fits else None


def says_where(symptom: str) -> bool:
    """A compiler's own words for what went wrong say more than the operators that led there."""
    culprit, _, way = symptom.partition(": ")
    return bool(format_name_of(culprit) and re.match(r"(crash|ill-formed) (?!\w+Error$|by )", way))


def holds(held: Collection[str], listed: Iterable[str]) -> bool:
    return all(any(name in held for name in each.split("|")) for each in listed)


def choices_in(listed: Iterable[str]) -> set[str]:
    return {name for each in listed for name in each.split("|")}


def implied(ingredients: Collection[str]) -> set[str]:
    return _with_coarser(ingredients) | {OPERATORS[name].family for name in operators_in(ingredients)}


def operators_in(ingredients: Iterable[str]) -> set[str]:
    return {name for name in choices_in(ingredients) if name in OPERATORS and name not in IMPLIES}


def operators_of(module: ir.Module) -> set[str]:
    nodes = (node for each in module.functions.values() for node in ir.walk(each))
    return operators_in(node.op for node in nodes if isinstance(node, ir.OpCall))


def _with_coarser(ingredients: Iterable[str]) -> set[str]:
    return {x for name in ingredients for x in (name, *_with_coarser(IMPLIES.get(name, ())))}


def _shortest(ingredients: set[str]) -> list[str]:
    return sorted(ingredients - _with_coarser(x for name in ingredients for x in IMPLIES.get(name, ())))


def _with_siblings(module: ir.Module, name: str) -> list[ir.Module]:
    """The program with each call of one operator given to another of its family, where the types allow."""
    found: list[ir.Module] = []
    for sibling in (x for x in OPERATORS.values() if x.family == OPERATORS[name].family and x.name != name):
        if len(found) < _SIBLINGS_TRIED:
            with suppress(InputError):
                found.append(ir.rewrite(module, lambda expr: _swapped(expr, name, sibling)))  # noqa: B023
    return found


def _swapped(expr: ir.Expr, name: str, sibling: ops.Operator) -> ir.Expr:
    if not isinstance(expr, ir.OpCall) or expr.op != name:
        return expr
    shared = {each.name: expr.attrs[each.name] for each in sibling.attributes if each.name in expr.attrs}
    call = ops.call(sibling.name, *expr.args, **shared)
    if call.type != expr.type:
        raise InputError(f"{sibling.name} gives another type")
    return call
