"""The share of random mechanical mutations of the passes and the LLVM engine that a short campaign kills.

The draw is uniform over all sites (see mutations.py). To be cheap, a mutation in a pass is hunted only on the
routes that run its file, each for as many programs as the default campaign gives that pass. This leaves out
what earlier passes of a pipeline would feed it, so confirm a survivor with --default-campaign.

Survivors are labelled in mechanical_labels.toml, by a language model that reads them. One with no label
counts as changing behaviour. A mutant that cannot be planted, or whose killer also fails without it, is an
error and no kill.
"""

import argparse
import ast
import functools
import hashlib
import importlib
import inspect
import json
import math
import multiprocessing
import pkgutil
import sys
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from mutations import mutations_of

from ircheck.campaign.hunt import hunt
from ircheck.campaign.lab import Limits
from ircheck.campaign.routes import PE_AND_DCE, draw_routes
from ircheck.campaign.settings import Settings
from ircheck.choices import SeededChoices
from ircheck.ir.errors import InputError
from ircheck.passes import PASSES

PACKAGES = ("ircheck.passes", "ircheck.llvm")
LABELS_FILE = Path(__file__).with_name("mechanical_labels.toml")
HARMLESS = ("equivalent", "only-optimizes-less", "only-speed", "outside-campaigns")
HARMFUL = "changes-behaviour"
# Many mutants loop for ever, and each hang is waited for twice.
LIMITS = Limits(timeout=2.0)


@functools.cache
def modules():
    paths = {name: importlib.import_module(name).__path__ for name in PACKAGES}
    found = [each for name, path in paths.items() for each in pkgutil.walk_packages(path, f"{name}.")]
    return [each.name for each in found if not each.ispkg]


@functools.cache
def all_mutations():
    return {each.id: each for module in modules() for each in mutations_of(module)}


def draw(count, seed):
    """Ranks by a hash, so that an edit of the source leaves most of the draw, and its labels, in place."""
    return sorted(all_mutations(), key=lambda id_: hashlib.sha256(f"{seed} {id_}".encode()).digest())[:count]


@functools.cache
def imports(module):
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    lines = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    names = {
        name for line in lines for each in line.names for name in (line.module, f"{line.module}.{each.name}")
    }
    return names.intersection(modules())


def runs_code_of(pass_, module):
    function = pass_.transform
    reached = {getattr(function, "func", function).__module__}
    while more := {name for each in reached for name in imports(each)} - reached:
        reached |= more
    return module in reached


@functools.cache
def programs_for_each_pass(seed, programs):
    choose, counts = SeededChoices(f"shares {seed}"), Counter()
    for _ in range(programs):
        counts.update({name for route in draw_routes(choose, (), None) for name in route.passes})
    return counts


def campaigns_for(module, default):
    """The parts of the default campaign that run the module."""
    users = [name for name, each in PASSES.items() if runs_code_of(each, module)]
    if not users or (set(users) - set(PE_AND_DCE) and set(users) & set(PE_AND_DCE)):
        return [default]
    if set(users) <= set(PE_AND_DCE):
        return [replace(default, passes=PE_AND_DCE)]
    counts, campaigns, start = programs_for_each_pass(default.seed, default.programs), [], 0
    for name in users:
        campaigns.append(replace(default, passes=(name,), start=start, programs=start + counts[name]))
        start += counts[name]
    return campaigns


def judge(id_, default, narrowed):
    mutation = all_mutations()[id_]
    row = {"id": id_, "place": mutation.place, "line": mutation.line, "change": mutation.change}
    row |= {"outcome": "survived", "executed": False, "cpu_seconds": 0.0}

    def kill(mutant, settings):
        """The number of the program that kills it, if any."""
        found = hunt(mutant, settings, math.inf, reduce=False)
        row["cpu_seconds"] += found.cpu_seconds
        return settings.start + found.programs - 1 if found.killed else None, found.symptom

    try:
        for settings in campaigns_for(mutation.module, default) if narrowed else [default]:
            # Until a program executes the site, the mutant is the original.
            first, _ = kill(mutation.tripwire(), settings)
            if first is None:
                continue
            row["executed"] = True
            killer, symptom = kill(mutation.mutant(), replace(settings, start=first))
            if killer is None:
                continue
            if kill(mutation.control(), replace(settings, start=killer, programs=killer + 1))[0] is not None:
                return row | {"outcome": "error", "detail": f"program {killer} fails without the mutation"}
            return row | {"outcome": "killed", "detail": symptom, "program": killer}
    except (InputError, RuntimeError) as error:
        return row | {"outcome": "error", "detail": str(error).strip().splitlines()[-1]}
    return row


def read_labels():
    labels = {id_: each["label"] for id_, each in tomllib.loads(LABELS_FILE.read_text("utf-8")).items()}
    if unknown := set(labels.values()) - {*HARMLESS, HARMFUL}:
        sys.exit(f"{LABELS_FILE} has unknown labels: {', '.join(sorted(unknown))}")
    return labels


def show(rows, labels):
    verdicts = Counter()
    for row in rows:
        verdict = labels.get(row["id"], "unlabelled") if row["outcome"] == "survived" else row["outcome"]
        verdicts[verdict] += 1
        if verdict != "killed":
            detail = row.get("detail") or ("executed" if row["executed"] else "never executed")
            print(f"{row['id']}  {row['place']}  {verdict}, {detail}\n    {row['line']}\n    {row['change']}")
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    killed, judged = verdicts["killed"], len(rows) - verdicts["error"]
    harmful = judged - sum(verdicts[label] for label in HARMLESS)
    for total, which in ((judged, "mutations"), (harmful, "that change behaviour (model-labelled)")):
        if total:
            print(f"killed {killed} of {total} {which}: {killed / total:.1%}")


def run(options):
    if unknown := [id_ for id_ in options.ids if id_ not in all_mutations()]:
        sys.exit(f"no such mutation: {', '.join(unknown)}")
    ids = options.ids or draw(options.count, options.seed)
    default = Settings(options.seed, options.programs, limits=LIMITS)
    work = functools.partial(judge, default=default, narrowed=not options.default_campaign)
    report = {"seed": options.seed, "programs": options.programs, "sites": len(all_mutations()), "rows": []}
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for number, row in enumerate(pool.map(work, ids), 1):
            report["rows"].append(row)
            progress = f"{number}/{len(ids)} {row['outcome']:<9}{row['cpu_seconds']:5.1f} s  {row['id']}"
            print(progress, file=sys.stderr)
            if options.json:
                draft = options.json.with_suffix(".partial")
                draft.write_text(json.dumps(report, indent=1), "utf-8")
                draft.replace(options.json)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="hunt these mutations, and draw none")
    parser.add_argument("--count", type=int, default=200, help="how many mutations to draw")
    parser.add_argument("--programs", type=int, default=1_000, help="the length of the campaign")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--default-campaign", action="store_true", help="hunt on every route")
    parser.add_argument("--json", type=Path, help="write the results here as they come")
    parser.add_argument("--stored", type=Path, help="show such a file with today's labels, and run nothing")
    options, labels = parser.parse_args(), read_labels()
    show((json.loads(options.stored.read_text("utf-8")) if options.stored else run(options))["rows"], labels)
