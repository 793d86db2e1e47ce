"""Programs per CPU-second of the default campaign, and each stage's share.

The floor is the time that LLVM alone takes on the same modules. Start-up and cold kernels are included.
"""

import argparse
import tempfile
from pathlib import Path

from ircheck.campaign.start import start_campaign
from ircheck.campaign.store import read_summary


def run(programs, seed, jobs):
    with tempfile.TemporaryDirectory() as folder:
        return start_campaign({"seed": seed, "programs": programs, "out": Path(folder)}).run(jobs)


def show(summary):
    programs, total = summary.programs, summary.cpu_seconds
    stages = summary.tally.table("seconds")
    stages["the rest"] = total - sum(stages.values())
    rows = sorted(stages.items(), key=lambda row: -row[1])
    print(f"{programs:,} programs, {len(summary.findings)} findings, {programs / total:.1f} per CPU-second")
    print(f"{summary.per_program('nodes'):.0f} live nodes, {summary.per_program('operator_calls'):.1f} calls")
    print(f"generation alone: {programs / stages['generate']:.0f} per CPU-second\n")
    for stage, seconds in [*rows, ("floor: LLVM alone", summary.tally.get("floor", "llvm"))]:
        print(f"{stage:<26}{1000 * seconds / programs:6.2f} ms {seconds / total:5.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=5_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--stored", type=Path, help="show a campaign's JSON file, and run nothing")
    options = parser.parse_args()
    show(
        read_summary(options.stored) if options.stored else run(options.programs, options.seed, options.jobs)
    )
