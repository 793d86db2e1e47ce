"""Whose failure it is. A user's pass stands on a compiler's machinery, which has bugs of its own."""

from dataclasses import replace

from ircheck.campaign.examine.failure import Failure
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route, split_route
from ircheck.campaign.sandbox.worker import Inside
from ircheck.campaign.subjects.catalog import STOCK_PART
from ircheck.text import Case


def compilers_own(lab: Lab, failure: Failure, limits: Limits) -> Failure | None:
    """The same failure with none of the user's passes, if they are under test and it shows without them."""
    suspect, route = failure.suspect, failure.suspect.route
    if all(lab.card("pass", name).stock for name in lab.chosen[0]) or not lab.format_of(route):
        return None
    if not all(lab.card("target", name).stock for name in route.targets):
        return None
    users = [name for name in route.passes if not lab.card("pass", name).stock]
    if not users:
        return failure
    cases = [Case(args) for args in suspect.inputs]
    for control in lab.load("the controls", _controls, route, users[-1]):
        passes = [x for name in route.passes for x in (control if name in users else (name,))]
        if passes or route.targets:
            found = lab.examine(suspect.module, cases, [replace(route, passes=tuple(passes))], limits).failure
            if failure.is_like(found):
                return found
    return None


def _controls(inside: Inside, route: Route, name: str) -> list[tuple[str, ...]]:
    """What may stand in for the user's pass: nothing, its stock parts, or the bare machinery."""
    format_ = split_route(route, inside.context)[2]
    assert format_
    part = [(name + STOCK_PART,)] if getattr(inside.context.find_pass(name), "stock_part", None) else []
    return [(), *part, *[(each.name,) for each in (*format_.controls, *format_.matching_controls)]]
