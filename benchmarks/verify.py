"""The verdicts of z3 on PE and DCE for generated programs, and the CPU time that each takes."""

import argparse
import statistics
import time
from collections import Counter

from ircheck.generators import DEFAULT, program_at
from ircheck.oracles.verify import VERDICTS, verify
from ircheck.passes import eliminate_dead_code, partial_evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    verdicts: Counter[str] = Counter()
    shortfalls: Counter[str] = Counter()
    seconds = []
    for index in range(options.programs):
        before = program_at(options.seed, index, DEFAULT).module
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
    print(", ".join(f"{verdicts[each] / options.programs:.1%} {each}" for each in VERDICTS))
    median, mean = statistics.median(seconds), statistics.mean(seconds)
    print(f"CPU-seconds: median {median:.3f}, mean {mean:.3f}, most {max(seconds):.1f}")
    for reason, count in shortfalls.most_common():
        print(f"{count:5} {reason}")


if __name__ == "__main__":
    main()
