"""Tests the prover for every size on graph programs and their variants, against the interpreter."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.prover_bugs import BUGS, RULES, hunt
from support.prover_engine import judge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--planted", nargs="*", metavar="BUG", help="Hunt planted bugs instead. Default: all."
    )
    options = parser.parse_args()
    if options.planted is not None:
        for name in options.planted or BUGS:
            shown = hunt(name, [rule.name for rule in RULES["WRONG"]], options.programs)
            print(f"{name}: {shown or 'missed'}", flush=True)
        return
    counts: Counter[str] = Counter()
    for index in range(options.start, options.start + options.programs):
        try:
            found = judge(options.seed, index)
        except Exception as error:
            print(f"program {index}: {error!r}", flush=True)
            found = Counter(["failed"])
        if found["wrongly proved"]:
            print(f"program {index} is wrongly proved", flush=True)
        counts += found
    print(f"{dict(counts)}, in {time.process_time():.0f} CPU-seconds")
    sys.exit(bool(counts["wrongly proved"] or counts["failed"]))


if __name__ == "__main__":
    main()
