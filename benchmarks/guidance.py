"""CPU time to kill a mutant with plain generation, with swarm, and with swarm plus each kind of feedback.

A hunt runs the mutant's own pass alone, as `ircheck fuzz --passes` does, in a new worker. The clock starts
once the mutant is planted. Each mutant and round has a seed of its own, which the arms share.

An arm's cost for a mutant is all the time spent on it, censored hunts included, divided by the kills (by one
if there was none, which flatters that arm). Ratios are geometric means over mutants, and intervals come from
resampling the mutants.
"""

import argparse
import hashlib
import itertools
import json
import random
import statistics
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from feedback import Feedback, feature_pairs, tracing

import ircheck.passes
from ircheck.campaign.catalog import Catalog
from ircheck.campaign.examine import Examiner
from ircheck.campaign.lab import Lab, Limits
from ircheck.campaign.mutants import all_mutants
from ircheck.campaign.routes import Route
from ircheck.campaign.sandbox import Death
from ircheck.campaign.steps import Failed, Stage
from ircheck.generators import DEFAULT, program_at
from ircheck.oracles.activity import measure_activity
from ircheck.text import Case

GENERATORS = ("plain", "swarm")
SIGNALS = ("branches", "pairs")
BASELINE = "swarm"
# Those that took the most programs in earlier hunts, with swarm and on other seeds.
HARD = (
    "anf-hoists-clause-call",
    "canonicalize-repeats-call-in-tuple",
    "cse-ignores-constructor",
    "inline-through-ref",
    "pe-effects-ignore-captures",
    "pe-effects-ignore-fields",
    "pe-take-back-keeps-store",
    "pe-widened-fields-keep-type",
)
LIMITS = Limits(timeout=2.0)
PASSES_FOLDER = str(Path(ircheck.passes.__file__).parent)
RESAMPLES = 2_000


class TracingExaminer(Examiner):
    """Traces the pass and not the checks around it, if `arcs` is a dict."""

    arcs = None

    def _transform(self, pass_, suspect):
        with nullcontext() if self.arcs is None else tracing(PASSES_FOLDER, self.arcs):
            return super()._transform(pass_, suspect)


def trials(arm, seed, pass_name, watch=lambda suspect, calls: None):
    """Yields each program that passes, with the behaviours that it reached. Raises Failed."""
    profile = replace(DEFAULT, swarm=arm != "plain")
    feedback = Feedback(seed, profile) if arm in SIGNALS else None
    for index in itertools.count():
        program = feedback.program(index) if feedback else program_at(seed, index, profile)
        # A campaign measures every program, so the pairs come at no cost.
        activity = measure_activity(program.module, program.inputs, LIMITS.budget)
        examiner = TracingExaminer(Catalog(), LIMITS.budget, watch)
        examiner.arcs = {} if arm == "branches" else None
        examiner.follow(Stage(program.module, program.inputs, runs=activity.runs), [Route((pass_name,))])
        changed_by = examiner.tally.table("pass_changes")
        behaviours = feature_pairs(activity, changed_by) if arm == "pairs" else list(examiner.arcs or ())
        if feedback:
            feedback.learn(behaviours)
        yield program, behaviours


def hunt_inside(inside, arm, seed, pass_name, cap):
    start, programs, suspect = time.process_time(), 1, None
    try:
        for _ in trials(arm, seed, pass_name, lambda _, calls: inside.allow(LIMITS.seconds(calls))):
            if (spent := time.process_time() - start) >= cap:
                break
            programs += 1
            inside.note((spent, programs))
    except Failed as failed:
        suspect = failed.failure.suspect
    return time.process_time() - start, programs, suspect


def hunt(mutant, arm, seed, cap, control):
    """A hang is a kill, timed to its start. A failure that also comes without the mutant is an error."""
    with Lab(Catalog(), mutant) as lab:
        result = lab.call(hunt_inside, arm, seed, mutant.culprits[0], cap)
    if isinstance(result, Death):
        (seconds, programs), outcome = result.note or (0.0, 1), "hung" if result.hung else "error"
    else:
        seconds, programs, suspect = result
        outcome = "killed" if suspect else "censored"
        if suspect:
            cases = [Case(args) for args in suspect.inputs]
            if control.examine(suspect.module, cases, [suspect.route], LIMITS).failure:
                outcome = "error"
    row = {"mutant": mutant.name, "arm": arm, "seed": seed}
    return row | {"outcome": outcome, "seconds": seconds, "programs": programs}


def number_for(text):
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])


def sample(count, seed):
    """The hard mutants, and a draw from the other mutants of passes."""
    others = [name for name, each in all_mutants().items() if each.module.startswith("ircheck.passes.")]
    ranked = sorted(set(others) - set(HARD), key=lambda name: number_for(f"{seed} {name}"))
    return [*HARD, *ranked[:count]]


def run(options):
    # Workers inherit the caches that this fills.
    list(itertools.islice(trials("plain", options.seed, "pe"), 30))
    rows, names = [], sample(options.count, options.seed)
    arms = GENERATORS if options.no_feedback else GENERATORS + SIGNALS
    with Lab(Catalog()) as control:
        for round_, name in itertools.product(range(options.rounds), names):
            seed = number_for(f"{options.seed} {name} {round_}")
            rows += [hunt(all_mutants()[name], arm, seed, options.cap, control) for arm in arms]
            print(round_, name, *[f"{row['seconds']:.2f}" for row in rows[-len(arms) :]], file=sys.stderr)
            if options.json:
                options.json.write_text(json.dumps(rows), "utf-8")
    return rows


def where(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def kills(rows):
    return sum(row["outcome"] in ("killed", "hung") for row in rows)


def cost(rows, unit):
    return sum(row[unit] for row in rows) / max(1, kills(rows))


def ratio(rows, names, arm, unit):
    """To the baseline: the geometric mean over these mutants, and its 95% interval."""
    ratios = [
        cost(where(rows, mutant=name, arm=arm), unit) / cost(where(rows, mutant=name, arm=BASELINE), unit)
        for name in names
    ]
    draw = random.Random(0)
    means = [statistics.geometric_mean(draw.choices(ratios, k=len(ratios))) for _ in range(RESAMPLES)]
    low, *_, high = statistics.quantiles(means, n=40)
    return statistics.geometric_mean(ratios), low, high


def show(rows):
    names = list(dict.fromkeys(row["mutant"] for row in rows))
    arms = list(dict.fromkeys(row["arm"] for row in rows))
    print("| mutant: CPU-seconds per kill (censored hunts) |", " | ".join(arms), "|")
    print("|---" * (1 + len(arms)) + "|")
    for name in names:
        hunts = [where(rows, mutant=name, arm=arm) for arm in arms]
        cells = [f"{cost(each, 'seconds'):.2f} ({len(where(each, outcome='censored'))})" for each in hunts]
        print(f"| {name} |", " | ".join(cells), "|")
    print(f"\n| mutants | arm | killed | ms per program | CPU / {BASELINE} | programs / {BASELINE} |")
    print("|---" * 6 + "|")
    hard, drawn = [name for name in names if name in HARD], [name for name in names if name not in HARD]
    for (label, group), arm in itertools.product((("all", names), ("hard", hard), ("drawn", drawn)), arms):
        if hunts := [row for row in where(rows, arm=arm) if row["mutant"] in group]:
            pace = 1000 * cost(hunts, "seconds") / cost(hunts, "programs")
            ratios = [ratio(rows, group, arm, unit) for unit in ("seconds", "programs")]
            cells = ["1" if arm == BASELINE else "{:.2f} ({:.2f} to {:.2f})".format(*each) for each in ratios]
            print(
                f"| {label} | {arm} | {kills(hunts)} of {len(hunts)} | {pace:.1f} |", " | ".join(cells), "|"
            )
    for row in where(rows, outcome="error"):
        print("not a kill, since the mutant may not be the cause:", row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=24, help="how many mutants to draw, besides the hard")
    parser.add_argument("--rounds", type=int, default=4, help="how many seeds for each mutant")
    parser.add_argument("--cap", type=float, default=4.0, help="CPU-seconds after which a hunt is censored")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-feedback", action="store_true", help="compare only plain and swarm")
    parser.add_argument("--json", type=Path, help="write the results here as they come")
    parser.add_argument("--stored", type=Path, help="show such a file, and run nothing")
    options = parser.parse_args()
    show(json.loads(options.stored.read_text("utf-8")) if options.stored else run(options))
