"""Small seeded campaigns on integer arithmetic."""

from ircheck.campaign.options import profile_for, resolve
from ircheck.campaign.start import start_campaign

ARITHMETIC = profile_for(
    {"profile": "small", "operators": ["add", "subtract", "negative", "less"], "dtypes": ["int32", "bool"]}
)


def campaign(folder, *passes, on_progress=None, **options):
    usual = {"passes": passes, "programs": 40, "seed": 3, "profile": ARITHMETIC, "out": folder}
    made = start_campaign(resolve(usual, options, campaign=False))
    made.on_progress = on_progress or made.on_progress
    return made
