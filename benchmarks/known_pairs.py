"""Whether a known bug hides a new one, on random pairs of planted bugs that have one culprit.

The signatures that a campaign prints with the first bug alone become the known-findings file. With it, a
campaign must pass with the first alone, and fail with both: on the same seed, and on a fresh one.
"""

import argparse
import json
import math
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from ircheck.campaign.hunt import hunt
from ircheck.campaign.mutants import all_mutants
from ircheck.campaign.settings import Settings
from ircheck.campaign.start import start_campaign
from ircheck.ir.errors import InputError
from ircheck.passes import PASSES


def subject_of(mutant):
    culprit = mutant.culprits[0]
    return {"passes": (culprit,)} if culprit in PASSES else {"target": culprit}


def shows(mutant, programs, seed):
    return hunt(mutant, Settings(seed, programs, **subject_of(mutant)), math.inf, reduce=False).killed


def campaign(mutants, programs, seed, signatures=(), first=True):
    options = {"mutant": ",".join(x.name for x in mutants), "programs": programs, "seed": seed}
    options |= subject_of(mutants[0])
    with tempfile.TemporaryDirectory() as folder:
        known = Path(folder) / "known.toml"
        known.write_text("".join(f"[[known]]\nsignature = {json.dumps(x)}\n" for x in signatures))
        return start_campaign(options | {"first": first, "known": [known], "out": Path(folder)}).run()


def random_pairs(draw, without):
    """Each bug is as likely as another to be the first."""
    mutants = [each for each in all_mutants().values() if not each.solver_only]
    mutants = [each for each in mutants if not (without and re.search(without, each.name))]
    random_ = random.Random(draw)
    for first in random_.sample(mutants, len(mutants)):
        if others := [x for x in mutants if x is not first and x.culprits[0] == first.culprits[0]]:
            yield first, random_.choice(others)


def measure(first, second, programs, seeds):
    """None if a bug does not show in so few programs, so that the pair would test nothing."""
    if not all(shows(second, programs, seed) for seed in seeds.values()):
        return None
    listing = campaign([first], programs, seeds["same"], first=False)
    if not (signatures := [each.signature for each in listing.new_findings]):
        return None
    print(f"{first.name} + {second.name}", *[f"  listed: {each}" for each in signatures], sep="\n")
    right = {}
    for name, seed in seeds.items():
        alone, both = (campaign(x, programs, seed, signatures) for x in ([first], [first, second]))
        right[f"{name} seed, passes with the first alone"] = alone.status() == 0
        # A false alarm about the first bug is no credit.
        raised = {(each.program_number, each.signature) for each in alone.new_findings}
        found = [each for each in both.new_findings if (each.program_number, each.signature) not in raised]
        if both.new_findings and not found:
            more = [each.signature for each in campaign([first], programs, seed, first=False).new_findings]
            found = campaign([first, second], programs, seed, signatures + more).new_findings
        right[f"{name} seed, fails on the second"] = bool(found)
        for each in alone.new_findings:
            print(f"  {name} seed, false alarm: {each.signature}")
        if not found:
            print(f"  {name} seed, hidden")
    return right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--programs", type=int, default=300)
    parser.add_argument("--draw", type=int, default=0, help="decides the pairs, and the two seeds")
    parser.add_argument("--without", help="a pattern for bugs to leave out, such as slow ones: fuel|counter")
    options = parser.parse_args()
    seeds = {"same": 2 * options.draw, "fresh": 2 * options.draw + 1}
    totals, pairs, left_out = Counter(), 0, 0
    for pair in random_pairs(options.draw, options.without):
        try:
            right = measure(*pair, options.programs, seeds)
        except InputError as error:
            right = print(f"left out: {error}")
        pairs, left_out = pairs + bool(right), left_out + (not right)
        totals.update({key: int(value) for key, value in (right or {}).items()})
        if pairs == options.pairs:
            break
    for key, count in totals.items():
        print(f"{key}: {count} of {pairs}")
    print(f"{left_out} more pairs were left out: a bug did not show, or the two cannot be planted together")
