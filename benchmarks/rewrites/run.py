"""Runs a default campaign on each wrong pass of a set, or on each right twin."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile

from rewrite_support import entries


def campaign(source, seed, seconds):
    """The exit status and the JSON of one campaign. The JSON is empty if the command gave none."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--jobs", "1", "--first", "--time", f"{seconds:g}", "--seed", str(seed), "--json"]
        command = [sys.executable, "-m", "ircheck", "fuzz", "--passes", source, *options, "--out", out]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    try:
        return done.returncode, json.loads(done.stdout)
    except json.JSONDecodeError:
        return done.returncode, {}


def campaign_of_cpu_time(source, seed, seconds):
    """`--time` limits the wall clock, so a campaign that had only part of a core is run again for longer."""
    allowed = seconds
    while True:
        status, report = campaign(source, seed, allowed)
        used = report.get("cpu_seconds", math.inf)
        if status == 1 or used > 0.95 * seconds or allowed > 5 * seconds:
            return status, report
        allowed *= 1.1 * seconds / used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["tuning", "opened", "held_out", "relax"])
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these passes, by name or row number")
    parser.add_argument("--seeds", type=int, default=1, help="campaigns for each pass, from seed 0")
    parser.add_argument("--time", type=float, help="CPU-seconds for each campaign (20, or 40 for relax)")
    parser.add_argument("--twins", action="store_true", help="run the right twins")
    parser.add_argument("--open", action="store_true", help="show the names and findings of held_out")
    args = parser.parse_intermixed_args()
    seconds = args.time or (40 if args.set == "relax" else 20)
    blind = args.set == "held_out" and not args.open
    rows = {str(row): entry for row, entry in enumerate(entries(args.set), 1)}
    if unknown := set(args.names) - set(rows) - {entry.name for entry in rows.values()}:
        parser.error(f"{args.set} has no pass {', '.join(sorted(unknown))}")

    times, good, errors = [], 0, 0
    for row, entry in rows.items():
        if args.names and not {row, entry.name} & set(args.names):
            continue
        name = entry.name + ("_fixed" if args.twins else "")
        for seed in range(args.seeds):
            status, report = campaign_of_cpu_time(f"{entry.path}:{name}", seed, seconds)
            findings, cpu = report.get("findings", []), report.get("cpu_seconds", math.nan)
            caught = status == 1 and bool(findings) and cpu <= seconds
            errors += "cpu_seconds" not in report
            good += status == 0 if args.twins else caught
            times.append(cpu if caught else math.inf)
            if "cpu_seconds" not in report:
                outcome = f"ERROR, exit {status}"
            elif args.twins:
                outcome = f"exit {status}, rewritten {report.get('rewritten', '?')}"
            else:
                outcome = "caught" if caught else f"missed, exit {status}"
            label, found = ("", "") if blind else (f"{name:34}", findings[0]["signature"] if findings else "")
            print(f"{row:>2} {label} seed {seed} {cpu:6.1f} CPU-s  {outcome}  {found}".rstrip(), flush=True)

    if args.twins:
        print(f"{good} of {len(times)} exit 0; {errors} errors")
    else:
        median = statistics.median(times)
        print(
            f"{good} of {len(times)} caught; median {median:.1f} CPU-s, misses as infinite; {errors} errors"
        )
    return 2 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
