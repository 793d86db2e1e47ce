"""The verdict and CPU time of each rule in examples/tensor_rules.py, over all its ranks and attributes."""

import argparse
import runpy
import statistics
import time
from collections import Counter
from pathlib import Path

from ircheck.oracles.rules import verify_rule
from ircheck.oracles.verify.verification import worst

TABLES = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "tensor_rules.py"))
WANTED = {"RIGHT": "proved", "REGROUPED": "proved-over-reals", "WRONG": "counterexample"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="Rules or tables. Default: all.")
    names = parser.parse_args().names
    for table, wanted in WANTED.items():
        verdicts: Counter[str] = Counter()
        seconds = []
        for rule in TABLES[table]:
            if not names or table in names or rule.name in names:
                start = time.process_time()
                by_dtype = verify_rule(rule, reals=table == "REGROUPED").values()
                seconds.append(time.process_time() - start)
                # A wrong rule may be right at some rank, but no rank may be left open.
                ranks = [each for whole in by_dtype for each in whole.parts.values()]
                found = worst([each for each in ranks if each.verdict in ("bounded", "unknown")] or by_dtype)
                verdicts[found.verdict] += 1
                if found.verdict != wanted or seconds[-1] > 2:
                    print(f"  {rule.name}, {seconds[-1]:.1f} s, {found.verdict}: {found.reason}", flush=True)
        if seconds:
            median, most = statistics.median(seconds), max(seconds)
            print(f"{table}: {dict(verdicts)}; CPU-seconds: median {median:.2f}, most {most:.1f}")


if __name__ == "__main__":
    main()
