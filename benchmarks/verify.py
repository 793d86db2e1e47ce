"""The verdicts of z3 on PE and DCE for generated programs, and the CPU time that each takes.

With --without-solver: whether the default campaign, with no validation, finds the solver-only mutants.
"""

import argparse
import itertools
import statistics
import time
from collections import Counter
from dataclasses import replace

from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.mutants import Mutant, all_mutants
from ircheck.campaign.pool import run_trials
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.generators import DEFAULT, program_at
from ircheck.oracles.verify import VERDICTS, verify
from ircheck.passes import eliminate_dead_code, partial_evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-solver", type=float, metavar="CPU_SECONDS")
    options = parser.parse_args()
    if options.without_solver is None:
        return count_verdicts(options.seed, options.programs)
    print(hunt_at_random(all_together(), options.seed, options.without_solver))


def all_together() -> Mutant:
    """Each adds one rule at the head of the simplifier's table, so one campaign can face them all."""
    first, *others = [mutant for mutant in all_mutants().values() if mutant.solver_only]
    for other in others:
        assert (other.module, other.old) == (first.module, first.old) and other.old in other.new, other.name
        first = replace(first, new=first.new.replace(other.old, other.new))
    return first


def hunt_at_random(mutant: Mutant, seed: int, cpu_seconds: float) -> str:
    """In batches, as `ircheck fuzz` runs, which gets through more programs than `ircheck mutants` does."""
    settings, start, programs = Settings(seed), time.process_time(), 0
    with Lab(Catalog(), mutant) as lab:

        def spent() -> float:
            return time.process_time() - start + lab.sandbox.cpu_seconds

        indices = itertools.takewhile(lambda _: spent() < cpu_seconds, settings.indices())
        for index, examination in run_trials([lab], settings, indices):
            programs += 1
            if examination.failure:
                return f"{examination.failure.symptom} in program {index}, after {spent():.1f} CPU-seconds"
        return f"missed by {programs} programs, in {spent():.1f} CPU-seconds"


def count_verdicts(seed: int, programs: int) -> None:
    verdicts: Counter[str] = Counter()
    shortfalls: Counter[str] = Counter()
    seconds = []
    for index in range(programs):
        before = program_at(seed, index, DEFAULT).module
        after = eliminate_dead_code(partial_evaluate(before))
        start = time.process_time()
        result = verify(before, after)
        seconds.append(time.process_time() - start)
        verdicts[result.verdict] += 1
        if result.verdict == "counterexample":
            shortfalls[f"counterexample for program {index}: {result.reason}"] += 1
        elif result.verdict == "unknown":
            shortfalls[f"unknown: {result.reason}"] += 1
        elif narrowed := result.reason.partition("; ")[2]:
            shortfalls[f"bounded more narrowly: {narrowed}"] += 1
    print(", ".join(f"{verdicts[each] / programs:.1%} {each}" for each in VERDICTS if verdicts[each]))
    median, mean = statistics.median(seconds), statistics.mean(seconds)
    print(f"CPU-seconds: median {median:.3f}, mean {mean:.3f}, most {max(seconds):.1f}")
    for reason, count in shortfalls.most_common():
        print(f"{count:5} {reason}")


if __name__ == "__main__":
    main()
