"""Steers a campaign's programs around the findings that are known."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.findings.known import Known
from ircheck.campaign.settings import Settings
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.errors import InputError
from ircheck.ops import OPERATORS
from ircheck.targets.interface import FEATURES, Support
from ircheck.targets.kit.registry import format_name_of


def steered(settings: Settings, lab: Lab, format_name: str | None, known: Sequence[Known]) -> Settings:
    """An entry steers only the campaigns on its culprit's compiler."""
    entries = [each for each in known if format_name_of(each.culprit) == format_name]
    for entry in entries:
        try:
            for pass_ in entry.avoid.get("passes", ()):
                lab.card("pass", pass_)
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from None

    def avoided(key: str) -> frozenset[str]:
        return frozenset(name for entry in entries for name in entry.avoid.get(key, ()))

    support = settings.profile.support
    narrower = Support(
        _without(support.features, FEATURES, avoided("features")),
        _without(support.operators, OPERATORS, avoided("operators")),
        _without(support.dtypes, DTYPES, avoided("dtypes")),
        support.without | {pair for pair in avoided("operators") if " " in pair},
    )
    everything = {name for entry in entries for names in entry.avoid.values() for name in names}
    profile = replace(settings.profile, support=narrower)
    return replace(settings, profile=profile, avoided=tuple(sorted(everything)))


def _without(
    allowed: frozenset[str] | None, every: Collection[str], avoided: frozenset[str]
) -> frozenset[str] | None:
    """If the user asked for nothing but what is avoided, the user wins."""
    return (frozenset(every if allowed is None else allowed) - avoided or allowed) if avoided else allowed
