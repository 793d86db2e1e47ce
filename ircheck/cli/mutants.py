"""`ircheck mutants`."""

import dataclasses
import functools
import statistics
import sys
from typing import Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option


def mutants(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Default: all.")] = None,
    time: Annotated[float, option("CPU-seconds for each mutant. Default: 60.", "S", 0.01)] = 60,
    seed: Annotated[int, option("Decides every program. Default: 0.", "N")] = 0,
    jobs: options.Jobs = None,
    validate: options.Validate = False,
    list_: Annotated[bool, typer.Option("--list", help="Describe the mutants.")] = False,
    json: options.Json = False,
) -> None:
    """Tests ircheck itself: plants known bugs, and looks for each."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    from ircheck.campaign.hunt import hunt
    from ircheck.campaign.mutants import all_mutants, find_mutant
    from ircheck.campaign.settings import Settings

    chosen = [find_mutant(name) for name in options.names(names) or all_mutants()]
    width = max(len(each.name) for each in chosen) + 2
    if list_:
        if json:
            return options.print_json({"mutants": [dataclasses.asdict(each) for each in chosen]})
        return print(*[f"{each.name:<{width}}{each.mistake}" for each in chosen], sep="\n")
    hunts, settings = [], Settings(seed, validate=validate)
    with ProcessPoolExecutor(options.workers(jobs), multiprocessing.get_context("fork")) as pool:
        for each in pool.map(functools.partial(hunt, settings=settings, cpu_seconds=time), chosen):
            hunts.append(each)
            found = f"killed  {each.nodes:>4} nodes  {each.symptom}" if each.killed else "SURVIVED"
            line = f"{each.name:<{width}}{each.cpu_seconds:6.1f} s  {found}"
            print(line, file=sys.stderr if json else sys.stdout, flush=True)
    killed = [each for each in hunts if each.killed]
    if json:
        options.print_json({"mutants": [dataclasses.asdict(each) for each in hunts]})
    else:
        median = statistics.median(each.cpu_seconds for each in hunts)
        print(f"{len(killed)} of {len(hunts)} killed, in a median of {median:.1f} CPU-seconds")
    sys.exit(0 if len(killed) == len(hunts) else 1)
