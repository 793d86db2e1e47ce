"""The benchmark of feedback measures what it says, and can be repeated."""

import importlib
import itertools
from dataclasses import replace
from pathlib import Path

import pytest

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.lab import Lab
from ircheck.campaign.mutants import find_mutant
from ircheck.generators import program_at
from ircheck.inference import check

SIGNALS = ("branches", "pairs")


@pytest.fixture
def guidance(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("guidance")


def first_trials(guidance, arm):
    return list(itertools.islice(guidance.trials(arm, 1, "dce"), 20))


@pytest.mark.parametrize("arm", SIGNALS)
def test_feedback_repeats_from_its_seed(guidance, arm):
    once, again = ([repr(program) for program, _ in first_trials(guidance, arm)] for _ in range(2))
    assert once == again


@pytest.mark.parametrize("arm", SIGNALS)
def test_feedback_mixes_well_typed_mutations_with_the_programs_of_a_campaign(guidance, arm):
    programs = [program for program, _ in first_trials(guidance, arm)]
    campaign = [repr(program_at(1, index)) for index in range(20)]
    fresh, mutations = programs[:8] + programs[8::2], programs[9::2]
    assert list(map(repr, fresh)) == campaign[: len(fresh)]
    for program in mutations:
        check(program.module)
        assert repr(program) not in campaign


def test_a_hunt_kills_only_with_a_mutant_that_changes_behaviour(guidance):
    mutant = find_mutant("dce-unknown-call-is-pure")
    harmless = replace(mutant, new=f"{mutant.old}\n")
    with Lab(Catalog()) as control:
        assert guidance.hunt(mutant, "branches", 1, 60, control)["outcome"] == "killed"
        assert guidance.hunt(harmless, "branches", 1, 0, control)["outcome"] == "censored"


def test_censored_hunts_add_to_the_cost_of_a_kill(guidance):
    hunts = [("swarm", "killed", 1), ("swarm", "killed", 3), ("pairs", "killed", 2), ("pairs", "censored", 4)]
    rows = [{"mutant": "m", "arm": arm, "outcome": end, "seconds": spent} for arm, end, spent in hunts]
    assert guidance.ratio(rows, ["m"], "pairs", "seconds") == pytest.approx((3, 3, 3))
