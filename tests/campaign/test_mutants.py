import importlib
import inspect

import pytest
from support.command import TESTS

from ircheck.campaign.hunt import hunt
from ircheck.campaign.mutants import Mutant, all_mutants, find_mutant, plant
from ircheck.campaign.settings import Settings
from ircheck.ir.errors import InputError


@pytest.mark.parametrize("mutant", all_mutants().values(), ids=all_mutants())
def test_each_mutant_still_fits_the_source(mutant):
    source = inspect.getsource(importlib.import_module(mutant.module))
    assert source.count(mutant.old) == 1
    compile(source.replace(mutant.old, mutant.new), mutant.module, "exec")


def test_every_known_bug_of_the_original_evaluator_has_a_mutant():
    cases = {path.stem for path in (TESTS / "corpus" / "language").glob("pe_trap_*.rly")}
    assert len(cases) == 13
    assert cases <= {name for mutant in all_mutants().values() for name in mutant.shown_by}


@pytest.mark.parametrize(
    "name", ["pe-no-rollback", "dce-unknown-call-is-pure", "llvm-callee-before-arguments"]
)
def test_a_campaign_finds_and_reduces_a_planted_bug(name):
    found = hunt(find_mutant(name), Settings(seed=0, programs=600), cpu_seconds=float("inf"))
    assert found.killed
    assert found.right_culprit
    assert found.nodes <= 25


def test_a_harmless_change_survives():
    harmless = Mutant("harmless", "", "ircheck.oracles.verdict", "exhausts its budget", "runs out")
    assert not hunt(harmless, Settings(seed=0, programs=5), cpu_seconds=float("inf")).killed


def test_a_mutant_that_does_not_fit_is_an_error_and_no_kill():
    stale = Mutant("stale", "", "ircheck.passes.dce", "no such text", "")
    with pytest.raises(InputError, match="stands 0 times"):
        hunt(stale, Settings(seed=0, programs=1), cpu_seconds=float("inf"))


def test_a_file_edited_after_its_import_is_an_error_and_no_survivor(tmp_path, monkeypatch):
    path = tmp_path / "edited_later.py"
    path.write_text("def answer():\n    return 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("edited_later")
    path.write_text(f"# One line more.\n{path.read_text()}")
    with pytest.raises(InputError, match="no live function"):
        plant(Mutant("late", "", "edited_later", "return 1", "return 2"))
