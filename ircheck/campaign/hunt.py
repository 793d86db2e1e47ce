"""Hunts a mutant with generated programs alone, until the first failure."""

import itertools
import time
from dataclasses import dataclass, replace

from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.campaign.mutants import Mutant
from ircheck.campaign.pool import run_trials
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.ir.traverse import count_nodes


@dataclass(frozen=True, slots=True)
class Hunt:
    """`cpu_seconds` is the time to the kill, from a cold worker; reduction is timed apart."""

    name: str
    killed: bool
    cpu_seconds: float
    programs: int
    nodes: int | None = None
    symptom: str | None = None
    right_culprit: bool = False
    reduce_cpu_seconds: float | None = None


def hunt(mutant: Mutant, settings: Settings, cpu_seconds: float, reduce: bool = True) -> Hunt:
    settings = replace(settings, validate=settings.validate or mutant.solver_only)
    start, programs = time.process_time(), 0
    with Lab(Catalog(settings.passes, settings.target), mutant) as lab:

        def spent() -> float:
            return time.process_time() - start + lab.sandbox.cpu_seconds

        indices = itertools.takewhile(lambda _: spent() < cpu_seconds, settings.indices())
        for _, examination in run_trials([lab], settings, indices):
            programs += 1
            if failure := examination.failure:
                to_kill = spent()
                # The worker has begun the next batch.
                lab.sandbox.close()
                reduced = Minimizer(lab, failure, settings.limits).run() if reduce else failure
                right = failure.suspect.name.partition("-O")[0] in mutant.culprits
                nodes = count_nodes(reduced.suspect.module)
                return Hunt(
                    mutant.name, True, to_kill, programs, nodes, failure.symptom, right, spent() - to_kill
                )
        return Hunt(mutant.name, False, spent(), programs)
