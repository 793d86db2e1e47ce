"""Planted bugs, to show what a campaign would catch. Each is a source replacement in a TOML file here.

A mutant is planted only in a worker process, so the product's code has no switch for it.
"""

from ircheck.campaign.mutants.listing import Mutant, all_mutants, find_mutant
from ircheck.campaign.mutants.planting import plant

__all__ = ["Mutant", "all_mutants", "find_mutant", "plant"]
