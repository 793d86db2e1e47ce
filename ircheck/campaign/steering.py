"""Fits a campaign's programs to what it tests, and steers them around the findings that are known."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.known import Known
from ircheck.campaign.outside import split_route
from ircheck.campaign.routes import Route
from ircheck.campaign.settings import Settings
from ircheck.generators import Profile
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.errors import InputError
from ircheck.ops import OPERATORS
from ircheck.targets.interface import FEATURES, Support
from ircheck.targets.kit.interfaces import Format, FormatPass
from ircheck.targets.kit.registry import format_name_of


def fitted(settings: Settings, catalog: Catalog, known: Sequence[Known] = ()) -> Settings:
    """An entry steers only the campaigns on its culprit's compiler."""
    compiler = _compiler_of(catalog, settings.passes, settings.target)
    name = compiler.name if compiler else None
    entries = [each for each in known if format_name_of(each.culprit) == name]
    for entry in entries:
        try:
            for pass_ in entry.avoid.get("passes", ()):
                catalog.find_pass(pass_)
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from None

    def avoided(key: str) -> frozenset[str]:
        return frozenset(name for entry in entries for name in entry.avoid.get(key, ()))

    profile = fitted_to(settings.profile, catalog, settings.target, settings.passes)
    support = profile.support
    steered = Support(
        _without(support.features, FEATURES, avoided("features")),
        _without(support.operators, OPERATORS, avoided("operators")),
        _without(support.dtypes, DTYPES, avoided("dtypes")),
        support.without | {pair for pair in avoided("operators") if " " in pair},
    )
    everything = avoided("features") | avoided("operators") | avoided("dtypes") | avoided("passes")
    everything |= avoided("hazards")
    return replace(settings, profile=replace(profile, support=steered), avoided=tuple(sorted(everything)))


def fitted_to(profile: Profile, catalog: Catalog, target: str | None, passes: Sequence[str] = ()) -> Profile:
    """Keeps the generator within what the target supports, and what an outside compiler can say."""
    if compiler := _compiler_of(catalog, passes, target):
        profile = profile.within(compiler.dialect)
    return profile.narrowed_to(catalog.find_target(target).supports) if target else profile


def _compiler_of(catalog: Catalog, passes: Sequence[str], target: str | None) -> Format[Any] | None:
    on_the_way = (each.format for each in map(catalog.find_pass, passes) if isinstance(each, FormatPass))
    return split_route(Route((), (target,) if target else ()), catalog)[2] or next(on_the_way, None)


def _without(
    allowed: frozenset[str] | None, every: Collection[str], avoided: frozenset[str]
) -> frozenset[str] | None:
    """If the user asked for nothing but what is avoided, the user wins."""
    return (frozenset(every if allowed is None else allowed) - avoided or allowed) if avoided else allowed
