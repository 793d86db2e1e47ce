"""Small seeded campaigns on integer arithmetic."""

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.loop import Campaign, new_summary
from ircheck.campaign.settings import Settings, choose_profile
from ircheck.campaign.steering import fitted

ARITHMETIC = choose_profile(
    "small", operators=["add", "subtract", "negative", "less"], dtypes=["int32", "bool"]
)


def campaign(folder, *passes, target=None, programs=40, profile=ARITHMETIC, known=(), settings=None, **more):
    catalog = Catalog()
    names, target = catalog.choose(passes, target)
    chosen = Settings(3, programs, passes=names, target=target, profile=profile, **settings or {})
    chosen = fitted(chosen, catalog, known)
    return Campaign(chosen, catalog, new_summary(chosen), folder, known, **more)
