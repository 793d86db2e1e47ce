"""Makes a campaign of resolved options."""

import secrets
from pathlib import Path

from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT, Limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings.known import read_known
from ircheck.campaign.loop import Campaign, new_summary
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.options import Options, catalog_for, our_operators, profile_for
from ircheck.campaign.programs import read_originals
from ircheck.campaign.settings import Settings
from ircheck.campaign.steering import steered
from ircheck.campaign.store import stopped_campaign
from ircheck.ir.names import unknown_name
from ircheck.ops import OPERATORS

DEFAULT_SECONDS = 60.0


def start_campaign(options: Options, any_seed: bool | None = None, kind: str = "campaign") -> Campaign:
    """Raises InputError. With `any_seed` it may resume a campaign of another seed. `kind` names its file."""
    known, folder = read_known(options.get("known", ())), options.get("out", Path("reports"))
    lab = Lab(catalog_for(options), find_mutant(options["mutant"]) if "mutant" in options else None)
    try:
        passes, target = lab.chosen
        cards = lab.cards(Route(passes, (target,) if target else ()))
        # The target's format, or else the first on the way.
        outside = next((x for x in (*cards[len(passes) :], *cards) if x.dialect), None)
        format_name = outside.format if outside else None
        profile = profile_for(options, format_name)
        profile = profile.within(outside.dialect) if outside and outside.dialect else profile
        mine, shards = map(int, options.get("shard", "1/1").split("/"))
        settings = Settings(
            seed=options.get("seed", secrets.randbelow(1_000_000)),
            programs=options.get("programs"),
            seconds=options.get("time", None if "programs" in options else DEFAULT_SECONDS),
            start=options.get("start", 0),
            shard=(mine - 1, shards),
            passes=passes,
            target=target,
            sources=tuple([each.options[-1] for each in cards if each.options]),
            profile=profile.narrowed_to(cards[-1].supports) if target else profile,
            limits=Limits(timeout=options.get("timeout", DEFAULT_TIMEOUT)),
            mutant=options.get("mutant"),
            validate=options.get("validate", False),
            strict=options.get("strict", False),
            originals=str(options["originals"]) if "originals" in options else None,
            chain=_chain(options, format_name),
            graph_share=cards[-1].graph_share if target else None,
            first=options.get("first", False),
            min_tested=options.get("min_tested"),
        )
        settings = steered(settings, lab, format_name, known)
        originals = read_originals(lab, Path(settings.originals)) if settings.originals else ()
        any_seed = "seed" not in options if any_seed is None else any_seed
        stopped = stopped_campaign(folder, kind, settings, any_seed) if options.get("resume") else None
    except BaseException:
        lab.sandbox.close()
        raise
    settings, summary = stopped or (settings, new_summary(settings, kind))
    return Campaign(settings, lab, summary, folder, known, originals)


def _chain(options: Options, format_name: str | None) -> tuple[str, ...]:
    chain = tuple([our_operators([name], format_name)[0] for name in options.get("chain", ())])
    for name in (name for name in chain if name not in OPERATORS):
        raise unknown_name("operator", name, OPERATORS)
    return chain
