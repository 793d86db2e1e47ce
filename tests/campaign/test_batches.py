import os
import signal

import pytest

from ircheck.campaign import trial
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.mutants import Mutant
from ircheck.campaign.pool import run_trials
from ircheck.campaign.sandbox import worker
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.generators import PROFILES

SETTINGS = Settings(3, profile=PROFILES["small"])
SWAPPED = Mutant(
    "swapped", "", "ircheck.llvm.codegen", "        branch(expr.then)", "        branch(expr.otherwise)"
)
REFUSED = Mutant("refused", "", "ircheck.llvm.codegen", "phi i64", "phi i65")


def account(examination):
    tables = {
        name: each for name, each in examination.tally.tables.items() if name not in ("seconds", "floor")
    }
    failure = examination.failure
    return tables, failure and (failure.suspect.name, failure.symptom)


@pytest.mark.parametrize("mutant", [None, SWAPPED, REFUSED], ids=["sound", "wrong code", "refused code"])
def test_a_batch_finds_what_each_program_finds_alone(mutant):
    with Lab(Catalog(), mutant) as lab:
        together = [account(each) for each in lab.call(trial.run_batch, SETTINGS, range(30), ())]
        alone = [account(lab.call(trial.run_trial, SETTINGS, index, (), False)) for index in range(30)]
    assert together == alone
    assert {failure is None for _, failure in together} == ({True, False} if mutant else {True})


def test_a_death_in_a_batch_is_traced_to_its_program(monkeypatch):
    generate = trial.program_of

    def deadly(settings, index, *more):
        if index == 31:
            os.kill(os.getpid(), signal.SIGSEGV)
        return generate(settings, index, *more)

    monkeypatch.setattr(trial, "program_of", deadly)
    with Lab(Catalog()) as lab:
        found = dict(run_trials([lab], SETTINGS, range(40)))
    assert list(found) == list(range(40))
    assert {index: each.failure.symptom for index, each in found.items() if each.failure} == {
        31: "generator: abort SIGSEGV"
    }


def grow(inside, size):
    inside.cargo += (b"x" * size,)
    return os.getpid()


@pytest.mark.parametrize(("young", "replaced"), [(0, True), (60, False)])
def test_a_worker_that_has_grown_is_replaced_unless_it_is_young(monkeypatch, young, replaced):
    monkeypatch.setattr(worker, "_MAX_GROWTH_KIB", 50 << 10)
    monkeypatch.setattr(worker, "_YOUNG_CPU_SECONDS", young)
    with Lab(Catalog()) as lab:
        first, second, third = (lab.call(grow, size) for size in (0, 80 << 20, 0))
    assert first == second
    assert (third != second) == replaced
