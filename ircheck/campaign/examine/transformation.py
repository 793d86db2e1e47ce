"""What some passes make of a file, and whether z3 finds that right: `opt`, `verify` and `rules`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ircheck.campaign.examine.files import format_of_file, read_source, takes_as_written
from ircheck.campaign.examine.lab import LOADING_SECONDS, Examination, Lab
from ircheck.campaign.examine.replay import file_limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.examine.solver import prove
from ircheck.campaign.examine.steps import UNREACHED, Stage
from ircheck.campaign.examine.walk import Walk
from ircheck.campaign.sandbox.worker import Inside
from ircheck.campaign.subjects.loading import load_object
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.oracles.invariants import ill_formed, incomparable, unreached_changes
from ircheck.passes import Rule
from ircheck.passes.rules import algebraic_rules
from ircheck.targets.kit import load_format

if TYPE_CHECKING:
    from ircheck.oracles.verify import Verification


@dataclass(frozen=True, slots=True, eq=False)
class Verified:
    before: Module
    after: Module
    verification: "Verification"
    changed_nothing: bool


def transform_file(lab: Lab, path: Path, timeout: float | None) -> Examination:
    """Its answer is the module after the chosen passes, unless one failed or declined."""
    module = read_source(lab, path).module
    return lab.walk(file_limits(module, None, timeout), _transformed, module, _route_for(lab, path))


def verify_files(
    lab: Lab, before: Path, after: Path | None, timeout: float | None, limits: Mapping[str, Any]
) -> Examination:
    """Its answer is a `Verified`. With no `after`, that is what the chosen passes make."""
    source = read_source(lab, before).module
    result = read_source(lab, after, before).module if after else None
    for path, module in ((before, source), (after, result)):
        if module and (message := ill_formed(module) or incomparable(source, module)):
            raise InputError(f"{path}: {message}")
    owner = format_of_file(before) if after and format_of_file(after) == format_of_file(before) else None
    route = _route_for(lab, before)
    return lab.walk(file_limits(source, None, timeout), _verified, source, result, route, limits, owner)


def _route_for(lab: Lab, path: Path) -> Route:
    route = Route(lab.chosen[0])
    return replace(route, written=path) if takes_as_written(lab, path, route) else route


def _transformed(walk: Walk, module: Module, route: Route) -> Module:
    walk.size_up(source := Stage(module, ()))
    return walk.carry(source, route).result()


def _verified(
    walk: Walk,
    before: Module,
    after: Module | None,
    route: Route,
    limits: Mapping[str, Any],
    owner: str | None,
) -> Verified:
    """`owner` is the format of both modules' files, if they have one."""
    from ircheck.oracles.verify import Verification

    for pass_ in map(walk.catalog.find_pass, route.passes):
        if pass_.reorders_floats and len(route.passes) > 1:
            raise InputError(f"{pass_.name} may round differently, so verify it on its own")
    walk.size_up(source := Stage(before, ()))
    trail = walk.carry(source, route)
    after = after or trail.result()
    if abroad := trail.excursion:
        if abroad.precision:
            why = f"a pass computes in {abroad.precision}, and no proof allows for that: use check"
            return Verified(before, after, Verification("unknown", why), False)
        before = abroad.meant()
        source = Stage(before, ())
    unsaid = load_format(owner).unsaid if owner else frozenset()
    found = prove(walk, source, after, trail.applied, route, limits, unsaid)
    if found.args is None and (
        unreached := walk.unreached if route.passes else unreached_changes(before, after)
    ):
        found = Verification("unknown", f"{UNREACHED}: @{', @'.join(unreached)}")
    return Verified(before, after, found, bool(route.passes) and not trail.applied)


def verify_rules(inside: Inside, source: str | None, limits: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """For a worker: each rule's name with its verdicts. With no `source`, the rules are the simplifier's."""
    from ircheck.oracles.rules import verify_rule

    inside.allow(LOADING_SECONDS)
    loaded = load_object(source) if source else algebraic_rules()
    chosen = loaded if isinstance(loaded, list | tuple) else [loaded]
    if not chosen or not all(isinstance(each, Rule) for each in chosen):
        raise InputError(f"{source} must be an ircheck.passes.Rule, or a list of them")
    inside.allow(0)
    return [(rule.name, verify_rule(rule, **limits)) for rule in chosen]
