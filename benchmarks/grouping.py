"""How many groups a campaign with one mutant reports, and whether they all name the right culprit."""

import argparse
import random
import tempfile
from pathlib import Path

from ircheck.campaign.mutants import all_mutants, find_mutant
from ircheck.campaign.start import start_campaign

MOST_GROUPS = 3


def findings_of(mutant, seconds, seed):
    options = {"seed": seed, "time": seconds, "mutant": mutant.name}
    with tempfile.TemporaryDirectory() as folder:
        return start_campaign(options | {"out": Path(folder)}).run().findings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sample", type=int, help="how many mutants, drawn at random; default: all")
    options = parser.parse_args()
    mutants = [each for each in map(find_mutant, all_mutants()) if not each.solver_only]
    mutants = random.Random(options.seed).sample(mutants, options.sample or len(mutants))
    few = right = 0
    for mutant in mutants:
        findings = findings_of(mutant, options.time, options.seed)
        few += 1 <= len(findings) <= MOST_GROUPS
        right += bool(findings) and all(x.culprit.partition("-O")[0] in mutant.culprits for x in findings)
        print(f"{mutant.name}: {'; '.join(each.signature for each in findings) or 'none'}", flush=True)
    print(f"of {len(mutants)}: {few} have 1 to {MOST_GROUPS} groups, {right} name only the right culprit")
