"""The share of random mechanical mutations of the passes and the LLVM engine that a short campaign kills.

The draw is uniform over all sites (see mutations.py). To be cheap, the default campaign is recorded once, and
each mutation repeats only the steps that run its file. A later step never sees what a mutated pass made, so
the real campaign (--default-campaign) may kill a little more.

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

from ircheck.campaign.examine.lab import Lab, new_walk
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route, draw_routes
from ircheck.campaign.examine.steps import Failed, Stage
from ircheck.campaign.examine.walk import Walk
from ircheck.campaign.hunt import hunt
from ircheck.campaign.sandbox.process import Death
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.choices import SeededChoices
from ircheck.generators import program_at
from ircheck.ir.equality import structurally_equal
from ircheck.ir.errors import InputError
from ircheck.ir.stack import deep_stack
from ircheck.passes import PASSES

PACKAGES = ("ircheck.passes", "ircheck.llvm")
LABELS_FILE = Path(__file__).with_name("mechanical_labels.toml")
HARMLESS = ("equivalent", "only-optimizes-less", "only-speed", "outside-campaigns")
HARMFUL = "changes-behaviour"
# Many mutants loop for ever.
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
@deep_stack()
def recorded(settings):
    """For each program of the campaign, its steps: a stage, one pass or engine, and what a pass made."""
    programs = []
    for index in settings.indices():
        program = program_at(settings.seed, index, settings.profile)
        source, steps = Stage(program.module, program.inputs), []
        walk = Walk(Catalog(), LIMITS, lambda *_: None)
        for route in draw_routes(SeededChoices(f"routes {settings.seed} {index}"), walk.catalog):
            stage = source
            for name in route.passes:
                walk.transform(stage, [Route((name,))])
                before, stage = stage, walk.trails[-1].stages[-1]
                steps.append((before, Route((name,)), stage.module))
            if route.targets:
                walk.references(stage)
                steps.append((stage, Route(targets=route.targets), None))
        programs.append(steps)
    # Or a mutant would find the work of its function done already.
    for module in modules():
        for held in vars(importlib.import_module(module)).values():
            if hasattr(held, "cache_clear"):
                held.cache_clear()
    return programs


def repeat_steps(inside, settings, module, indices):
    """The first failure. Each program's number is noted first, in case the process dies."""
    users = {(name,) for name, each in PASSES.items() if runs_code_of(each, module)} or {()}
    for index in indices:
        inside.note(index)
        for stage, route, usual in recorded(settings)[index]:
            if route.passes not in users:
                continue
            walk = new_walk(inside, LIMITS, noting=False)
            try:
                walk.transform(stage, [route])
                if usual is None or not is_usual(walk.trails[0].stages[-1], usual):
                    walk.compare_passes()
                    walk.compile()
                    walk.compare_targets()
            except Failed as failed:
                return index, failed.failure.symptom
    return None


def is_usual(stage, usual):
    maps_args = stage.made_by and stage.made_by.map_args
    return not maps_args and structurally_equal(stage.module, usual)


def kill_in_record(mutant, settings, indices):
    """The number of the program that kills it and the symptom, if any; and the CPU-seconds spent."""
    with Lab(Catalog(), mutant) as lab:
        found = lab.call(repeat_steps, settings, mutant.module, indices)
        if isinstance(found, Death):
            if found.note is None:
                raise RuntimeError(f"a worker died with {found} before it began")
            found = found.note, "hang" if found.hung else "abort"
        return found, lab.sandbox.cpu_seconds


def kill_in_campaign(mutant, settings, indices):
    found = hunt(
        mutant, replace(settings, start=indices.start, programs=indices.stop), math.inf, reduce=False
    )
    return (indices.start + found.programs - 1, found.symptom) if found.killed else None, found.cpu_seconds


def judge(id_, settings, method):
    mutation = all_mutations()[id_]
    row = {"id": id_, "place": mutation.place, "line": mutation.line, "change": mutation.change}
    row |= {"outcome": "survived", "executed": False, "cpu_seconds": 0.0}

    def kill(mutant, start, stop=settings.programs):
        found, seconds = method(mutant, settings, range(start, stop))
        row["cpu_seconds"] += seconds
        return found

    try:
        # Until a program executes the site, the mutant is the original.
        if not (first := kill(mutation.tripwire(), 0)):
            return row
        row["executed"] = True
        if not (found := kill(mutation.mutant(), first[0])):
            return row
        killer, symptom = found
        if kill(mutation.control(), killer, killer + 1):
            return row | {"outcome": "error", "detail": f"program {killer} fails without the mutation"}
    except (InputError, RuntimeError) as error:
        return row | {"outcome": "error", "detail": str(error).strip().splitlines()[-1]}
    return row | {"outcome": "killed", "detail": symptom, "program": killer}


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
    settings = Settings(options.seed, options.programs, limits=LIMITS)
    method = kill_in_campaign if options.default_campaign else kill_in_record
    if method is kill_in_record:
        # Before any fork, so that all share it.
        recorded(settings)
    work = functools.partial(judge, settings=settings, method=method)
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
    parser.add_argument("--default-campaign", action="store_true", help="run the whole campaign for each")
    parser.add_argument("--json", type=Path, help="write the results here as they come")
    parser.add_argument("--stored", type=Path, help="show such a file with today's labels, and run nothing")
    options, labels = parser.parse_args(), read_labels()
    show((json.loads(options.stored.read_text("utf-8")) if options.stored else run(options))["rows"], labels)
